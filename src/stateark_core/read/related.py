"""Items that are alike, for a save's hints and a review's groups. Nothing is decided on them."""

from collections.abc import Callable, Sequence

from stateark_core.language.similarity import Match, Similarity
from stateark_core.model.results import DatedItem
from stateark_core.model.state import Item, item_key

# For each of the first texts, its cosine with each of the second. None when there is no embedder at hand.
Cosines = Callable[[Sequence[str], Sequence[str]], Sequence[Sequence[float]] | None]

_MOST_HINTED = 12
_LEAST_SCORE = 0.03
# A second item that is far behind the first is noise.
_SHARE_OF_THE_FIRST = 0.4
_LARGEST_GROUP = 4
# Items that one save brought were written together, and seldom contradict each other.
_SAME_SAVE = 0.25
_UNRELATED_COSINE = 0.3


def nearest_older(new: Sequence[Item], items: Sequence[Item], cosines: Cosines) -> list[tuple[Item, list[Item]]]:
    """For the new items that most resemble another, the one or two nearest among the rest of `items`."""
    keys = set(map(item_key, new))
    older = [item for item in items if item_key(item) not in keys]
    found = [(item, matches) for item, matches in zip(new, _matches(new, older, 2, cosines), strict=True) if matches]
    likeliest = {item for item, _ in sorted(found, key=lambda each: -each[1][0].score)[:_MOST_HINTED]}
    return [
        (item, [older[match.place] for match in matches if match.score >= matches[0].score * _SHARE_OF_THE_FIRST])
        for item, matches in found
        if item in likeliest
    ]


def related_groups(dated: Sequence[DatedItem], cosines: Cosines) -> list[list[DatedItem]]:
    """Small groups, the most alike first, each in the order of `dated`. The closest pairs are joined first."""
    items = [each.item for each in dated]
    pairs = sorted(
        (
            (
                match.score * (_SAME_SAVE if dated[place].version == dated[match.place].version else 1),
                place,
                match.place,
            )
            for place, matches in enumerate(_matches(items, items, _LARGEST_GROUP + 1, cosines))
            for match in matches
            if match.place != place
        ),
        reverse=True,
    )
    groups: dict[int, list[int]] = {}
    for score, one, other in pairs:
        ones, others = groups.get(one, [one]), groups.get(other, [other])
        # Two groups that each have their reason to be stay apart.
        is_joinable = min(len(ones), len(others)) == 1 and len(ones) + len(others) <= _LARGEST_GROUP
        if score >= _LEAST_SCORE and ones is not others and is_joinable:
            joined, single = (ones, others) if len(others) == 1 else (others, ones)
            joined += single
            groups |= dict.fromkeys(joined, joined)
    distinct = {id(group): group for group in groups.values()}
    return [[dated[place] for place in sorted(group)] for group in distinct.values()]


def _matches(wanted: Sequence[Item], among: Sequence[Item], most: int, cosines: Cosines) -> list[list[Match]]:
    if not (wanted and among):
        return [[] for _ in wanted]
    texts, candidates = [item.text for item in wanted], [item.text for item in among]
    similarity = Similarity(candidates, None if wanted is among else texts)
    if (by_meaning := cosines(texts, candidates)) is None:
        return [[m for m in similarity.nearest(text, most) if m.score >= _LEAST_SCORE] for text in texts]
    blended = []
    for text, row in zip(texts, by_meaning, strict=True):
        by_words = {match.place: match.score for match in similarity.nearest(text, len(among))}
        scores = ((by_words.get(place, 0) + max(each - _UNRELATED_COSINE, 0)) / 2 for place, each in enumerate(row))
        best = sorted((Match(score, place) for place, score in enumerate(scores)), reverse=True)[:most]
        blended.append([match for match in best if match.score >= _LEAST_SCORE])
    return blended

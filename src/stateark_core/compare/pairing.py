"""Pairing statements that vanished with new ones that resemble them. Every pair is shown, since it is no verdict."""

from collections.abc import Sequence

from stateark_core.language.similarity import Match, Similarity
from stateark_core.model.state import GUARDED_LISTS, REJECTED, RETIRED, Item, Unconfirmed, text_key

_LEAST_SCORE = 0.22
# One word in common, such as "use", is too little unless it is nearly all that one of the two says.
_LEAST_SCORE_FOR_ONE_TERM = 0.4
_CANDIDATES = 8
# A new item may be about something else that stands, and then resemble the vanished one only in passing.
_SHARE_OF_THE_NEAREST = 0.8


def pair_up(old: Sequence[Item], new: Sequence[Item], standing: Sequence[Item] = ()) -> list[tuple[Item, Item]]:
    """The best pairs first. A new statement stands in for one item, and for one note, at most."""
    if not (old and new):
        return []
    similarity = Similarity([item.text for item in [*old, *standing]], [item.text for item in new])
    same_text = {text_key(item.text): place for place, item in enumerate(old)}
    candidates = []
    for number, item in enumerate(new):
        matches = similarity.nearest(item.text, _CANDIDATES)
        rival = max((match.score for match in matches if match.place >= len(old)), default=0)
        near = [m for m in matches if m.place < len(old) and _is_near(m) and m.score >= rival * _SHARE_OF_THE_NEAREST]
        if (place := same_text.get(text_key(item.text))) is not None:
            near.append(Match(2, place))
        candidates += [(-match.score, match.place, number) for match in near if _may_stand_in(item, old[match.place])]
    pairs: dict[int, int] = {}
    used: set[tuple[int, bool]] = set()
    for _, place, number in sorted(candidates):
        if place not in pairs and (use := (number, _is_note(old[place]))) not in used:
            pairs[place] = number
            used.add(use)
    return [(old[place], new[number]) for place, number in pairs.items()]


def _is_near(match: Match) -> bool:
    return match.score >= (_LEAST_SCORE if match.shared > 1 else _LEAST_SCORE_FOR_ONE_TERM)


def _is_note(item: Item) -> bool:
    return isinstance(item, Unconfirmed) and item.origin == "journal"


def _may_stand_in(new: Item, old: Item) -> bool:
    """This goes by the lists alone: a rejection is no wording of a decision, and a question states nothing."""
    if not _is_note(old):
        return new.field in GUARDED_LISTS and (new.field == REJECTED) == (old.field == REJECTED)
    if old.field == REJECTED:
        return new.field not in ("open_questions", "next_steps")
    is_ruled_out = new.field in (REJECTED, RETIRED)
    return not is_ruled_out and (new.field != "open_questions" or old.field not in GUARDED_LISTS)

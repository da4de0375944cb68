"""Finding what was said in other words, when a plugin gives an embedder."""

import time
from collections.abc import Sequence

from stateark_core.context import Context
from stateark_core.logs import suppress_and_log
from stateark_core.model.text import count
from stateark_core.search.cache_files import CANNOT_WRITE, lock_if_free
from stateark_core.search.entries import PROSE, Entry
from stateark_core.search.hits import Texts
from stateark_core.search.indexes import Indexed
from stateark_core.search.meaning import EmbedderError, Meaning, meaning_of
from stateark_core.search.memory import memory_of
from stateark_core.search.query import Query
from stateark_core.search.ranking import Candidate, everything
from stateark_core.search.vectors import Vector, add_vectors, cosine, key_of

# What the same meaning is worth, where having all the words is worth about 1.5. A vector says less of a long text.
_WEIGHT_IN_STATEMENTS, _WEIGHT_IN_PASSAGES = 2.0, 0.5
# The most hits that share no word with the query.
_MOST_WITHOUT_WORDS = 10
# Whoever searches for a name wants the name first, even if it stands only in code.
_BESIDE_A_FULL_MATCH = 0.1
# Hosts give up on a slow call, so a large store is embedded over several searches.
_EMBEDDING_SECONDS = 10.0
_BATCH = 16


def with_meaning(
    context: Context, projects: Sequence[Indexed], query: Query, by_words: list[Candidate], texts: Texts
) -> tuple[list[Candidate], str | None]:
    """The candidates `by_words`, raised and joined by those that mean much the same, and any notice."""
    try:
        if not projects or (meaning := meaning_of(context)) is None:
            return by_words, None
        asked = tuple(meaning.of_query(query.text))
        vectors, waiting = _vectors(context, meaning, projects, query, texts)
    except EmbedderError as error:
        memory = memory_of(context)
        has_told, memory.has_told_of_failure = memory.has_told_of_failure, True
        return by_words, None if has_told else f"Search by meaning is off, so this went by words alone. {error}"

    known = {(each.project, each.entry.id): each for each in by_words}
    others, floor = [], meaning.unrelated_below
    for candidate, vector in vectors:
        if len(vector) == len(asked) and (closeness := cosine(asked, vector)) > floor:
            if (found := known.get((candidate.project, candidate.entry.id))) is None:
                found = Candidate(candidate.project, candidate.entry, by_meaning_alone=True)
                others.append(found)
            weight = _WEIGHT_IN_PASSAGES if found.entry.name else _WEIGHT_IN_STATEMENTS
            found.score += weight * (closeness - floor) / (1 - floor)
    if any(each.has_every_term for each in by_words):
        for other in others:
            other.score *= _BESIDE_A_FULL_MATCH
    others.sort(key=lambda each: -each.score)
    notice = (
        f"{count(waiting, 'text')} could be found only by words so far. Each search embeds more." if waiting else None
    )
    return by_words + others[:_MOST_WITHOUT_WORDS], notice


def _has_meaning(entry: Entry) -> bool:
    """Code says little to a model of sentences, and old versions of documents would be most of the work."""
    return not entry.name or (entry.origin == PROSE and entry.status == "current" and entry.end > 0)


def _vectors(
    context: Context, meaning: Meaning, projects: Sequence[Indexed], query: Query, texts: Texts
) -> tuple[list[tuple[Candidate, Vector]], int]:
    """Each entry's vector, and the number of entries that there was no time for."""
    known = {project: meaning.known(project.folder) for project in projects}
    # A passage's key stands for its text, so that its file is read only to embed it.
    wanted = [
        (each, key_of(each.entry.key if each.entry.name else each.entry.whole_text))
        for each in everything(projects, query)
        if _has_meaning(each.entry)
    ]
    missing = [(each, key) for each, key in wanted if key not in known[each.project]]
    missing.sort(key=lambda pair: (bool(pair[0].entry.name), pair[0].entry.status != "current"))
    deadline, waiting = time.monotonic() + _EMBEDDING_SECONDS, len(missing)
    for start in range(0, len(missing), _BATCH):
        batch = missing[start : start + _BATCH]
        for project in dict.fromkeys(each.project for each, _ in batch):
            own = {key: texts.of(each) for each, key in batch if each.project is project}
            meaning.learn(known[project], {key: text for key, text in own.items() if text.strip()})
        waiting -= len(batch)
        if time.monotonic() > deadline:
            break

    ready = [(each, key, known[each.project][key]) for each, key in wanted if key in known[each.project]]
    to_store: dict[Indexed, dict[bytes, Vector]] = {
        each.project: {} for each, key in missing if key in known[each.project]
    }
    for each, key, vector in ready:
        to_store.get(each.project, {})[key] = vector
    for project, new in to_store.items():
        with suppress_and_log(*CANNOT_WRITE), lock_if_free(context, project.folder):
            if project.is_unchanged():
                add_vectors(project.folder, meaning.model, new)
    return [(each, vector) for each, _, vector in ready], waiting

"""The embedder that a plugin gives, and what it has embedded."""

import functools
import threading
from collections.abc import Mapping
from typing import Any

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.logs import logger
from stateark_core.model.text import clip, one_line, without_paths
from stateark_core.plugins.embedder import Embedder
from stateark_core.search.memory import memory_of
from stateark_core.search.vectors import Vector, read_vectors, unit


class EmbedderError(Exception):
    """The embedder failed, now or before. The message is fit for a reply."""


class Meaning:
    def __init__(self, embedder: Embedder) -> None:
        self.model = embedder.name
        self.unrelated_below = embedder.unrelated_below
        self.is_loaded = False
        self.saves_passed_over = 0
        # Held while the model works.
        self.turn = threading.RLock()
        self.of_query = functools.lru_cache(64)(lambda text: self._embed([text])[0])
        self._embedder = embedder
        self._failure: str | None = None
        self._dimensions = 0
        self._vectors: dict[str, dict[bytes, Vector]] = {}

    @property
    def has_failed(self) -> bool:
        return self._failure is not None

    def known(self, folder: ProjectFolder) -> dict[bytes, Vector]:
        """The project's vectors so far, by `key_of` their texts."""
        if (vectors := self._vectors.get(folder.slug)) is None:
            vectors = self._vectors.setdefault(folder.slug, read_vectors(folder, self.model))
        return vectors

    def learn(self, known: dict[bytes, Vector], texts: Mapping[bytes, str]) -> None:
        """Embed those of `texts` whose keys are not `known` yet."""
        with self.turn:
            if new := {key: text for key, text in texts.items() if key not in known}:
                known.update(zip(new, self._embed(list(new.values())), strict=True))

    def forget(self, slug: str) -> None:
        self._vectors.pop(slug, None)

    def _embed(self, texts: list[str]) -> list[Vector]:
        with self.turn:
            if self._failure:
                raise EmbedderError(self._failure)
            try:
                vectors = list(map(unit, self._embedder.embed(texts)))
                self._dimensions = self._dimensions or len(vectors[0])
                if list(map(len, vectors)) != [self._dimensions] * len(texts):
                    raise ValueError("The embedder did not give one vector of the same length for each text.")
            except (Exception, SystemExit) as error:
                logger.warning("The embedder failed", exc_info=error)
                self._failure = without_paths(clip(one_line(str(error) or type(error).__name__), 300))
                raise EmbedderError(self._failure) from error
            self.is_loaded = True
            return vectors


def meaning_of(context: Context) -> Meaning | None:
    """None when no plugin gives an embedder. They are asked each time, so a model may be installed meanwhile."""
    memory = memory_of(context)
    if memory.meaning is None:
        gives: type[Any] = Embedder
        embedders, failures = context.plugins.call("stateark_embedder", gives, settings=context.settings)
        if failures and not embedders:
            raise EmbedderError(failures[0].message)
        if embedders:
            try:
                meaning = Meaning(embedders[-1])
            except AttributeError as error:
                raise EmbedderError(f"The embedder has no name ({error}).") from error
            with memory.guard:
                memory.meaning = memory.meaning or meaning
    found: Meaning | None = memory.meaning
    return found

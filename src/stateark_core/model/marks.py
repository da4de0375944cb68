"""The purge marks of several machines, each with its own salt, as one."""

from collections.abc import Collection, Iterable, Iterator

from attrs import frozen

from stateark_core.model.purged import Purged


@frozen
class Marks(Purged):
    parts: tuple[Purged, ...] = ()
    # More marks, for the files of an incoming revision that are not UTF-8.
    outside_utf8: Purged | None = None

    @classmethod
    def of(cls, marks: Iterable[Purged], *, without: Collection[str] = ()) -> "Marks":
        """In an order that is the same on every machine. `without` holds digests."""
        everything, parts = list(marks), []
        for salt in sorted({each.salt for each in everything}):
            salted = [each for each in everything if each.salt == salt]
            texts = {mark.digest: mark for each in salted for mark in each.texts if mark.digest not in without}
            files = {digest for each in salted for digest in each.files if digest not in without}
            if texts or files:
                parts.append(Purged(salt, tuple(texts[digest] for digest in sorted(texts)), tuple(sorted(files))))
        return cls(
            texts=tuple(mark for part in parts for mark in part.texts),
            files=tuple(digest for part in parts for digest in part.files),
            parts=tuple(parts),
        )

    @property
    def digests(self) -> tuple[str, ...]:
        return (*(mark.digest for mark in self.texts), *self.files)

    def beyond(self, digests: Collection[str]) -> "Marks":
        return self.of(self.parts, without=digests)

    def has_file(self, name: str, sha256: str) -> bool:
        return any(part.has_file(name, sha256) for part in self.parts)

    def texts_in_utf8(self, data: bytes) -> Iterator[str]:
        for part in self.parts:
            yield from part.texts_in_utf8(data)

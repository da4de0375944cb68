"""Vectors of length 1, and the file that keeps a project's."""

import array
import math
from collections.abc import Mapping, Sequence

from blake3 import blake3

from stateark_core.disk.folder import ProjectFolder
from stateark_core.search.cache_files import VECTORS_FILE, read_cache, write_cache

Vector = Sequence[float]
_KEY_BYTES = 12


def key_of(text: str) -> bytes:
    return blake3(text.encode()).digest(_KEY_BYTES)


def unit(values: Sequence[float]) -> Vector:
    length = math.hypot(*values)
    if not (len(values) and math.isfinite(length)):
        raise ValueError("a vector is empty or not finite")
    return array.array("f", [value / (length or 1) for value in values])


def cosine(one: Vector, other: Vector) -> float:
    # `dist` is the one product of vectors that every Python has in C.
    return 1 - math.dist(one, other) ** 2 / 2


def read_vectors(folder: ProjectFolder, model: str) -> dict[bytes, Vector]:
    data = read_cache(folder, VECTORS_FILE, _layout(model)) or b""
    step = _KEY_BYTES + 4 * int.from_bytes(data[:4], "little")
    records = (data[start : start + step] for start in range(4, len(data) - step + 1, step))
    return {record[:_KEY_BYTES]: array.array("f", record[_KEY_BYTES:]) for record in records}


def add_vectors(folder: ProjectFolder, model: str, new: Mapping[bytes, Vector]) -> None:
    """Call with the lock held, and only with vectors of texts that the project holds at this moment."""
    stored = read_vectors(folder, model)
    if new.keys() - stored.keys():
        dimensions = len(next(iter(new.values())))
        records = (key + array.array("f", each).tobytes() for key, each in {**stored, **new}.items())
        write_cache(folder, VECTORS_FILE, _layout(model), dimensions.to_bytes(4, "little") + b"".join(records))


def _layout(model: str) -> str:
    return f"StateArk vectors 1, {model}"

"""How project names become folders, and which names count as near each other."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator

from attrs import frozen

from stateark_core.errors import InvalidInputError
from stateark_core.model.file_names import is_reserved
from stateark_core.model.limits import MAX_PROJECT_NAME_CHARS
from stateark_core.model.strict import optional_line
from stateark_core.model.text import fold, head_bytes, normalized

# Leaves room for a suffix, a version and a file name within a Windows path.
_MAX_SLUG_BYTES = 90


def checked_name(name: str) -> str:
    checked = optional_line(name, "The project name", MAX_PROJECT_NAME_CHARS)
    if checked is None:
        raise InvalidInputError("A project name is needed.")
    return checked


def name_key(name: str) -> str:
    """Names with the same key are the same project."""
    return " ".join(fold(name).split())


def _words(text: str) -> list[str]:
    return "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in text).split()


@functools.lru_cache(maxsize=256)
def _best_slug(name: str) -> str:
    slug = "-".join(_words(normalized("NFKC", name).lower()))
    slug = head_bytes(slug, _MAX_SLUG_BYTES).rstrip("-") or "project"
    return f"{slug}-project" if is_reserved(slug) else slug


def slugs_for(name: str) -> Iterator[str]:
    """The folder names that a project may take, best first."""
    yield (slug := _best_slug(name))
    yield from (f"{slug}-{number}" for number in itertools.count(2))


@frozen
class LooseName:
    """A name without its spacing and punctuation, ready for comparing."""

    letters: str
    numbers: frozenset[str]

    @classmethod
    def of(cls, name: str) -> "LooseName":
        key = name_key(name)
        return cls("".join(_words(key)) or key, frozenset(re.findall(r"\d+", key)))


def near_matches(wanted: str, names: Iterable[tuple[str, LooseName]]) -> list[str]:
    """The slugs that fit best: by spacing, else by substring, else by a small typo.

    A different number is never a typo: Report 2025 is not Report 2024.
    """
    loose = LooseName.of(wanted)
    fitting = [(slug, name) for slug, name in names if loose.numbers <= name.numbers]
    found = [slug for slug, name in fitting if name.letters == loose.letters]
    if not found and len(loose.letters) >= 2:
        found = [slug for slug, name in fitting if loose.letters in name.letters]
    if not found:
        found = [slug for slug, name in fitting if name.numbers == loose.numbers and is_typo(loose, name)]
    return list(dict.fromkeys(found))


def is_typo(one: LooseName, other: LooseName) -> bool:
    from rapidfuzz.distance import OSA

    length = max(len(one.letters), len(other.letters))
    allowed = 0 if length < 4 else 1 if length < 9 else 2
    return OSA.distance(one.letters, other.letters, score_cutoff=allowed) <= allowed

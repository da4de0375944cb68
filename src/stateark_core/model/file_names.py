"""File names that are safe, and distinct, on Windows, macOS and Linux alike."""

import functools
import re
from collections.abc import Iterable, Mapping

from blake3 import blake3

from stateark_core.model.artifacts import FileEntry
from stateark_core.model.text import byte_length, head_bytes, normalized

_ILLEGAL = '[<>:"|?*\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\u2028\u2029]'
_RESERVED = r"(?i)(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)"
_MAX_PART_BYTES = 240
_MAX_PATH_CHARS = 240
_MAX_PATH_BYTES = 600


def is_reserved(part: str) -> bool:
    return re.match(_RESERVED, part) is not None


# Each version's manifest repeats the names of the one before.
@functools.lru_cache(maxsize=8192)
def is_contained(path: str) -> bool:
    """True when a stored relative path cannot leave its folder on any system."""
    if "\\" in path or ":" in path or "\0" in path:
        return False
    return all(part.strip(". ") for part in path.split("/"))


def plain_name(name: str) -> str:
    """The name with differences of spelling removed: `\\`, `./`, doubled slashes and Unicode form."""
    name = normalized("NFC", name).strip().replace("\\", "/")
    parts = "/".join(part for part in name.split("/") if part not in ("", "."))
    return "/" + parts if name.startswith("/") else parts


def with_plain_spaces(name: str) -> str:
    """macOS names a screenshot with a narrow no-break space, which a model or a person retypes as a plain one."""
    return re.sub(r"\s", " ", normalized("NFC", name))


def safe_name(name: str) -> str:
    """The nearest name that every system can hold."""
    path = re.sub(r"^[A-Za-z]:/", "", plain_name(name))
    parts = [_safe_part(part) for part in path.split("/") if part not in ("", "..")] or ["unnamed"]
    safe = "/".join(parts)
    if len(safe) > _MAX_PATH_CHARS or byte_length(safe) > _MAX_PATH_BYTES:
        return f"long-{blake3(safe.encode()).hexdigest(4)}/{_shortened(parts[-1], 200)}"
    return safe


def _safe_part(part: str) -> str:
    part = re.sub(_ILLEGAL, "_", part).rstrip(". ") or "_"
    # A folder named .git would turn a version into a repository whose config runs commands.
    if is_reserved(part) or part.lower() in (".git", "git~1"):
        part = "_" + part
    return _shortened(part, _MAX_PART_BYTES)


def _shortened(part: str, size: int) -> str:
    if byte_length(part) <= size:
        return part
    stem, ending = _split_ending(part)
    tail = f"-{blake3(part.encode()).hexdigest(4)}{ending}"
    return head_bytes(stem, size - byte_length(tail)) + tail


def _split_ending(part: str) -> tuple[str, str]:
    stem, dot, ending = part.rpartition(".")
    return (stem, dot + ending) if stem and len(ending) <= 12 else (part, "")


def _twin_key(path: str) -> str:
    # Windows compares upper case and macOS folded case; this equates what either does.
    return path.lower() if path.isascii() else normalized("NFD", path).upper().casefold()


class NameSpace:
    """The names taken in one version."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._files: set[str] = set()
        self._folders: dict[str, str] = {}
        self._last_number: dict[str, int] = {}
        for name in names:
            self._add(name)

    def is_free(self, path: str) -> bool:
        """True when `claim` would give this very name."""
        *folders, _ = path.split("/")
        parents = ["/".join(folders[:depth]) for depth in range(1, len(folders) + 1)]
        return not self._is_taken(path) and all(
            _twin_key(parent) not in self._files and self._folders.get(_twin_key(parent), parent) == parent
            for parent in parents
        )

    def _is_taken(self, path: str) -> bool:
        return _twin_key(path) in self._files or _twin_key(path) in self._folders

    def claim(self, name: str) -> str:
        """Take the safe `name`, or a numbered one if a twin, a file or a folder is in its way."""
        *folders, last = name.split("/")
        parent = ""
        for part in folders:
            parent = self._folder_in(parent, part) + "/"
        path = parent + last
        wanted = _twin_key(path)
        while self._is_taken(path):
            number = self._last_number[wanted] = self._last_number.get(wanted, 1) + 1
            stem, ending = _split_ending(last)
            path = f"{parent}{stem}-{number}{ending}"
        self._add(path)
        return path

    def _folder_in(self, parent: str, part: str) -> str:
        path, number = parent + part, 1
        while _twin_key(path) in self._files:
            number += 1
            path = f"{parent}{part}-{number}"
        return self._folders.get(_twin_key(path), path)

    def _add(self, path: str) -> None:
        self._files.add(_twin_key(path))
        while (path := path.rpartition("/")[0]) and _twin_key(path) not in self._folders:
            self._folders[_twin_key(path)] = path


class FileFinder:
    """Finds a file by its name, or by the name it was sent under."""

    def __init__(self, files: Mapping[str, FileEntry]) -> None:
        self._files = files
        self._aliases: dict[str, FileEntry] | None = None
        self._by_spacing: dict[str, list[FileEntry]] | None = None

    def exact(self, name: str) -> FileEntry | None:
        if name in self._files:
            return self._files[name]
        if self._aliases is None:
            entries = self._files.values()
            self._aliases = {plain_name(entry.original_name): entry for entry in entries if entry.original_name}
            self._aliases |= {plain_name(entry.name): entry for entry in entries}
        return self._aliases.get(plain_name(name))

    def find(self, name: str) -> FileEntry | None:
        """Like `exact`, or else the one file whose name differs only in its kind of spaces."""
        if (entry := self.exact(name)) or not any(map(str.isspace, name)):
            return entry
        if self._by_spacing is None:
            self._by_spacing = {}
            for entry in self._files.values():
                self._by_spacing.setdefault(with_plain_spaces(entry.name), []).append(entry)
        fitting = self._by_spacing.get(with_plain_spaces(plain_name(name)), [])
        return fitting[0] if len(fitting) == 1 else None

    def similar(self, name: str) -> list[FileEntry]:
        """Files that differ from `name` only by case, or that end in it."""
        wanted = _twin_key("/" + with_plain_spaces(plain_name(name)))
        return [
            entry for entry in self._files.values() if _twin_key("/" + with_plain_spaces(entry.name)).endswith(wanted)
        ]

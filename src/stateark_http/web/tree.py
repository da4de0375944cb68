"""A flat manifest as folders."""

from collections.abc import Iterable

from attrs import Factory, define

from stateark_core import FileEntry

# Deeper folders stay part of the file's label.
_DEEPEST = 12


@define
class Folder:
    path: str = ""
    folders: dict[str, "Folder"] = Factory(dict)
    files: dict[str, FileEntry] = Factory(dict)


def file_tree(entries: Iterable[FileEntry]) -> Folder:
    top = Folder()
    for entry in sorted(entries, key=lambda each: each.name.casefold()):
        *folders, label = entry.name.split("/", _DEEPEST)
        place = top
        for name in folders:
            place = place.folders.setdefault(name, Folder(f"{place.path}{name}/"))
        place.files[label] = entry
    return top

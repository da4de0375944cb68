"""Files that other programs leave in a store: litter, and the conflict copies of cloud drives."""

import functools
import re
from collections.abc import Iterable

from stateark_core.model.records import JOURNAL

_LITTER = (".ds_store", "thumbs.db", "desktop.ini", "icon\r")
# Dropbox, OneDrive and iCloud each add their own words to a name, in the user's language.
_COPIED_RECORD = r"(?i)(journal|project|names|state|meta|manifest)(.+\.(nd)?json|\.(nd)?json.+|.+\.md)"
# Some drives take the minor number for a file ending, and put their words in front of it.
_COPIED_VERSION = r"(v[0-9]+)(?:(\.[0-9]+)[^0-9].*|[^0-9.].*(\.[0-9]+))"


def is_litter(name: str) -> bool:
    return name.lower() in _LITTER or name.startswith("._")


def is_copied_version(name: str) -> bool:
    return re.fullmatch(_COPIED_VERSION, name) is not None


def copied_label(name: str) -> str:
    """The version that the folder `name` is a copy of."""
    return re.sub(f"^{_COPIED_VERSION}$", r"\1\2\3", name)


@functools.lru_cache(maxsize=256)
def is_conflict_copy(name: str) -> bool:
    return is_copied_version(name) or re.fullmatch(_COPIED_RECORD, name) is not None


def conflicted_journals(names: Iterable[str]) -> list[str]:
    """Where notes may be waiting in the conflict copies among a project folder's `names`."""
    copies = list(filter(is_conflict_copy, names))
    journals = [name for name in copies if name.lower().startswith("journal")]
    return journals + [f"{name}/{JOURNAL}" for name in copies if is_copied_version(name)]

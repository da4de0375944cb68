"""Version labels and branch names."""

import functools
import re

from stateark_core.errors import InvalidInputError
from stateark_core.model.strict import optional_line
from stateark_core.model.text import fold, normalized, quote

MAIN = "main"
LATEST = "latest"
_LABEL = r"v(0|[1-9][0-9]{0,8})\.(0|[1-9][0-9]{0,8})"


def is_label(text: str) -> bool:
    return re.fullmatch(_LABEL, text) is not None


@functools.lru_cache(maxsize=4096)
def numbers(label: str) -> tuple[int, int]:
    major, _, minor = label[1:].partition(".")
    return int(major), int(minor)


def parse_version(text: str) -> str:
    """`0.3` and `V0.3` as `v0.3`, and `2` as `v2.0`; `latest` stays."""
    if not is_version(text):
        raise InvalidInputError(f"{quote(text, 40)} is not a version. Write it as v0.3, or latest.")
    return _normalised(text)


def is_version(text: str) -> bool:
    label = _normalised(text)
    return label == LATEST or is_label(label)


def _normalised(text: str) -> str:
    folded = fold(text).strip()
    return LATEST if folded == LATEST else "v" + folded.removeprefix("v") + ("" if "." in folded else ".0")


def next_label(highest: str | None, *, major: bool) -> str:
    old_major, old_minor = numbers(highest) if highest else (0, 0)
    return f"v{old_major + 1}.0" if major else f"v{old_major}.{old_minor + 1}"


def parse_branch(text: str | None) -> str | None:
    name = optional_line(text, "branch", 80)
    if name is None:
        return None
    if is_label(fold(name)) or fold(name) == LATEST:
        raise InvalidInputError(f"{quote(name)} reads as a version. Give the branch another name.")
    return MAIN if fold(name) == MAIN else normalized("NFC", name)

"""Editors that change one value in a config's text and leave every other character alone.

Each raises `ValueError` for a text that it cannot handle. `Document` checks what they return.
"""

from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from stateark_core.cli import needs_extra

# The keys and list positions that lead to a value.
Keys = tuple[str | int, ...]

_MODULES = {
    ".json": "json_text",
    ".jsonc": "json_text",
    ".toml": "toml_text",
    ".yaml": "yaml_text",
    ".yml": "yaml_text",
}
SUFFIXES = tuple(_MODULES)


class Format(Protocol):
    def parse(self, text: str) -> Any:
        """The data. A text that holds none gives an empty mapping."""

    def put(self, text: str, keys: Keys, value: Any) -> str:
        """Add or replace a value whose parent exists. The position after a list's last item appends."""

    def delete(self, text: str, keys: Keys) -> str:
        """Take out a value that exists."""


def format_of(path: Path) -> Format:
    with needs_extra("mcp"):
        return import_module(f"{__name__}.{_MODULES[path.suffix]}")

"""A config's content. Every edit is read back, and refused unless it changed just what was meant."""

import codecs
import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from attrs import evolve, field, frozen

from stateark_core import StateArkError
from stateark_mcp.hosts.formats import Keys, format_of
from stateark_mcp.logs import suppress_and_log


class ConfigError(StateArkError):
    """A host's config cannot be read or changed safely. It is as it was."""

    def __init__(self, path: Path, reason: object) -> None:
        super().__init__(f"{path} was left as it is: {reason}.")


@frozen(slots=False)
class Document:
    path: Path
    text: str = field(default="", repr=False)
    has_bom: bool = False
    newline: str = "\n"

    @classmethod
    def decode(cls, path: Path, content: bytes) -> Self:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise ConfigError(path, "it is not UTF-8") from error
        newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
        return cls(path, text.replace(newline, "\n"), content.startswith(codecs.BOM_UTF8), newline)

    def encode(self) -> bytes:
        with self._refusing():
            return self.text.replace("\n", self.newline).encode("utf-8-sig" if self.has_bom else "utf-8")

    @functools.cached_property
    def data(self) -> dict[str, Any]:
        with self._refusing():
            data = format_of(self.path).parse(self.text)
        if not isinstance(data, dict):
            raise ConfigError(self.path, "it does not hold a mapping of settings")
        return data

    def get(self, keys: Keys, kind: type = object) -> Any:
        """The value, or None when it is absent. One of another kind is an error."""
        if not keys:
            return self.data
        key = keys[-1]
        if isinstance(key, int):
            items = self.get(keys[:-1], list) or []
            value = items[key] if key < len(items) else None
        else:
            value = (self.get(keys[:-1], dict) or {}).get(key)
        if value is not None and not isinstance(value, kind):
            expected = "list" if kind is list else "mapping"
            raise ConfigError(self.path, f'"{".".join(map(str, keys))}" is not a {expected}')
        return value

    def put(self, keys: Keys, value: Any) -> Self:
        """Set a value, making its parents as needed."""
        if self.get(keys) == value:
            return self
        if self.get(keys[:-1]) is None:
            return self.put(keys[:-1], [value] if isinstance(keys[-1], int) else {keys[-1]: value})
        with self._refusing():
            edited = evolve(self, text=format_of(self.path).put(self.text, keys, value))
        return self._checked(edited, keys, value)

    def delete(self, keys: Keys) -> Self:
        with self._refusing():
            edited = evolve(self, text=format_of(self.path).delete(self.text, keys))
        return self._checked(edited, keys, None)

    def _checked(self, edited: Self, keys: Keys, value: Any) -> Self:
        with suppress_and_log(ConfigError, RecursionError):
            if _comparable(edited.data) == _comparable(_changed(self.data, keys, value)):
                return edited
        raise ConfigError(self.path, "its layout cannot be edited without touching other settings")

    @contextlib.contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, RecursionError) as error:
            raise ConfigError(self.path, error) from error


def _changed(data: Any, keys: Keys, value: Any) -> Any:
    """A copy with the value set, or taken out if it is None."""
    key, copy = keys[0], data.copy()
    if len(keys) > 1:
        copy[key] = _changed(data[key], keys[1:], value)
    elif value is None:
        del copy[key]
    elif isinstance(key, int):
        copy[key : key + 1] = [value]
    else:
        copy[key] = value
    return copy


def _comparable(data: dict[str, Any]) -> dict[str, Any]:
    """A section that loses its last entry is null in YAML, and gone in TOML."""
    return {key: value for key, value in data.items() if value not in (None, {})}

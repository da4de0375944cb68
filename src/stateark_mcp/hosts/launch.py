"""The command that a host runs."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from attrs import frozen

ROOT_VARIABLE = "STATEARK_LOCAL_ROOT"
LASTING_INSTALL = 'In a clone of StateArk, run `pipx install ".[all]"` or `uv tool install ".[all]"`'

_HOOK_MODULE = "stateark_mcp.session_hook"
_HOOK_OPTIONS = {"--root", "--env-file", "--host", "--event"}
# Where uvx, `uv run --with`, `pipx run` and test runners keep environments.
_THROW_AWAY_FOLDERS = {".cache", "cache", "caches", "archive-v0", "builds-v0", ".tox", ".nox"}


@frozen
class Launch:
    """An interpreter, and the store that it is to serve."""

    python: str
    root: str | None = None
    env_file: str | None = None

    @classmethod
    def current(cls, root: str | None, env_file: str | None) -> Self:
        # Links are not followed: a virtual environment's interpreter is one, and leads out of it.
        return cls(os.path.abspath(sys.executable), _absolute(root), _absolute(env_file))

    @property
    def server_arguments(self) -> list[str]:
        return self._module("stateark_core", "serve", "stdio")

    def hook_arguments(self, host: str, event: str) -> list[str]:
        return [*self._module(_HOOK_MODULE), "--host", host, "--event", event]

    def _module(self, *words: str) -> list[str]:
        options = {"--root": self.root, "--env-file": self.env_file}
        # -P: hosts start this inside other people's repositories, whose modules must not be imported.
        return ["-P", "-m", *words, *(word for pair in options.items() if pair[1] for word in map(str, pair))]


def _absolute(path: str | None) -> str | None:
    return os.path.abspath(os.path.expanduser(path)) if path else None


def option_in(arguments: Sequence[str], flag: str) -> str | None:
    """The value of `--flag VALUE` or `--flag=VALUE`."""
    for word, following in zip(arguments, [*arguments[1:], None], strict=False):
        if word == flag:
            return following
        if word.startswith(f"{flag}="):
            return word.partition("=")[2]
    return None


def is_hook_command(words: Sequence[str]) -> bool:
    """Whether some release of `setup` wrote it. A line that does more than run the hook is the user's own."""
    return list(words[1:4]) == ["-P", "-m", _HOOK_MODULE] and set(words[4::2]) <= _HOOK_OPTIONS


def is_throw_away(program: str) -> bool:
    """Whether it lies where a cleaner or a package manager may delete it unasked."""
    folder = Path(os.path.realpath(os.path.dirname(program)))
    return any(part.lower() in _THROW_AWAY_FOLDERS for part in folder.parts) or any(
        folder.is_relative_to(os.path.realpath(scratch)) for scratch in (tempfile.gettempdir(), "/tmp", "/var/tmp")
    )

"""The server's entry in a host's config."""

import os
import re
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from stateark_mcp.hosts.document import ConfigError, Document
from stateark_mcp.hosts.formats import Keys
from stateark_mcp.hosts.host import BuiltinHost, Host
from stateark_mcp.hosts.launch import ROOT_VARIABLE, Launch, option_in
from stateark_mcp.hosts.machine import Machine

NAME = "stateark"
_ADDRESS_KEYS = ("url", "httpUrl", "serverUrl")
# As the argument of a bridge such as mcp-remote.
_MCP_ADDRESS = r"https?://\S+/mcp(/\S*)?"
VARIABLES_KEYS = ("env", "environment")


@frozen
class Command:
    """What a config tells its host to run."""

    words: tuple[str, ...]
    env: tuple[tuple[str, str], ...] = ()
    cwd: str | None = None

    @classmethod
    def of(cls, entry: dict[str, Any]) -> "Command":
        program, arguments = entry.get("command") or "", entry.get("args")
        words = program if isinstance(program, list) else [program, *(arguments if isinstance(arguments, list) else [])]
        env = next((entry[key] for key in VARIABLES_KEYS if key in entry), None)
        return cls(
            tuple(map(str, words)),
            tuple((str(name), str(value)) for name, value in (env if isinstance(env, dict) else {}).items()),
            str(entry["cwd"]) if entry.get("cwd") else None,
        )

    @property
    def is_this_server(self) -> bool:
        """False for the TypeScript StateArk."""
        return "serve" in self.words and "stdio" in self.words

    @property
    def root(self) -> str | None:
        return option_in(self.words, "--root") or dict(self.env).get(ROOT_VARIABLE)

    @property
    def env_file(self) -> str | None:
        """Node has the same option, and the TypeScript StateArk's settings hold here too."""
        path = option_in(self.words, "--env-file")
        if path is None or self.is_this_server:
            return path
        path = os.path.join(self.cwd or "", path)
        return path if os.path.isabs(path) and os.path.isfile(path) else None


@frozen
class ServerEntry:
    host: Host
    label = "server"

    @property
    def settings(self) -> dict[str, object]:
        """The top-level settings that come and go with the entry."""
        return dict(self.host.settings) if isinstance(self.host, BuiltinHost) else {}

    def places(self, machine: Machine) -> list[Path]:
        return list(self.host.places(machine))

    def find(self, document: Document) -> Keys | None:
        """An entry that connects to an address is the user's own, whatever its name."""
        keys = self._keys(document)
        entry = document.get(keys, dict)
        if entry is None or any(key in entry for key in _ADDRESS_KEYS):
            return None
        return None if any(re.fullmatch(_MCP_ADDRESS, word) for word in Command.of(entry).words) else keys

    def read(self, document: Document) -> dict[str, Any] | None:
        keys = self.find(document)
        return document.get(keys) if keys else None

    def value(self, launch: Launch) -> dict[str, Any]:
        if isinstance(self.host, BuiltinHost) and self.host.lists_command:
            return {**self.host.defaults, "command": [launch.python, *launch.server_arguments]}
        return {"command": launch.python, "args": launch.server_arguments, **self.host.defaults}

    def launch_for(self, document: Document, launch: Launch, machine: Machine) -> Launch:
        """Registering again must not switch stores unasked, and a host does not see the shell's variables."""
        old = Command.of(document.get(self._keys(document), dict) or {})
        from_shell = machine.folder(ROOT_VARIABLE, Path())
        return evolve(
            launch,
            root=launch.root
            or option_in(old.words, "--root")
            or (str(from_shell) if from_shell.is_absolute() and not old.root else None),
            env_file=launch.env_file or old.env_file,
        )

    def add(self, document: Document, value: dict[str, Any]) -> Document:
        for key, setting in self.settings.items():
            if key not in document.data:
                document = document.put((key,), setting)
        keys = self._keys(document)
        old = document.get(keys, dict)
        if old is None:
            return document.put(keys, value)
        if self.find(document) is None:
            raise ConfigError(document.path, f'its "{NAME}" entry connects to an address; rename that first')
        for key, item in value.items():
            if not (key in self.host.defaults and key in old):
                document = document.put((*keys, key), item)
        # The TypeScript StateArk's folder may be deleted, and a host cannot start anything in a missing one.
        if "cwd" in old and not Command.of(old).is_this_server:
            document = document.delete((*keys, "cwd"))
        return document

    def _keys(self, document: Document) -> Keys:
        names = document.get((self.host.section,), dict) or {}
        twins = (name for name in names if str(name).lower() == NAME and NAME not in names)
        return (self.host.section, next(twins, NAME))

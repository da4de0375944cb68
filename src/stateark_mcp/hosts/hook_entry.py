"""StateArk's hooks in a host's settings, as one entry: a mapping of the host's event names to handlers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import frozen

from stateark_mcp.hosts import shell_line
from stateark_mcp.hosts.document import Document
from stateark_mcp.hosts.formats import Keys
from stateark_mcp.hosts.host import HookLayout, Host
from stateark_mcp.hosts.launch import Launch, is_hook_command
from stateark_mcp.hosts.machine import Machine

_SECTION = "hooks"
# Room for a pull from the mirror, or for the first reading of a long transcript.
_TIMEOUT_SECONDS = 60


def words_of(handler: dict[str, Any]) -> list[str]:
    """The command that a handler runs."""
    command, arguments = str(handler.get("command")), handler.get("args")
    return [command, *map(str, arguments)] if isinstance(arguments, list) else shell_line.split(command)


@frozen
class HookEntry:
    host: Host
    layout: HookLayout
    label = "hooks"

    @property
    def settings(self) -> dict[str, object]:
        """Empty: the layout's `file_defaults` stay at a removal, because other hooks in the file need them too."""
        return {}

    def places(self, machine: Machine) -> list[Path]:
        return [self.layout.file(machine)]

    def locate(self, document: Document) -> Iterator[Keys]:
        """Where each of StateArk's handlers is. The second key is its event."""
        for event, items in (document.get((_SECTION,), dict) or {}).items():
            for keys, item in _mappings_in(items, (_SECTION, event)):
                handlers = _mappings_in(item.get("hooks"), (*keys, "hooks")) if self.layout.grouped else [(keys, item)]
                yield from (place for place, handler in handlers if is_hook_command(words_of(handler)))

    def find(self, document: Document) -> Keys | None:
        return next(self.locate(document), None)

    def read(self, document: Document) -> dict[str, Any] | None:
        return {str(keys[1]): document.get(keys) for keys in self.locate(document)} or None

    def value(self, launch: Launch, machine: Machine) -> dict[str, Any]:
        return {name: self._handler(event, launch, machine) for event, name in self.layout.events.items()}

    def add(self, document: Document, value: dict[str, Any]) -> Document:
        for key, setting in self.layout.file_defaults.items():
            if key not in document.data:
                document = document.put((key,), setting)
        for event, handler in value.items():
            places = [keys for keys in self.locate(document) if keys[1] == event]
            for keys in places:
                document = _updated(document, keys, handler)
            if not places:
                document = self._appended(document, event, handler)
        return document

    def _handler(self, event: str, launch: Launch, machine: Machine) -> dict[str, Any]:
        arguments = launch.hook_arguments(self.host.name, event)
        handler: dict[str, Any] = {"type": "command"} if self.layout.typed else {}
        if machine.is_windows and self.layout.takes_args:
            handler |= {"command": launch.python, "args": arguments}
        else:
            handler["command"] = shell_line.join([launch.python, *arguments], is_windows=machine.is_windows)
        seconds = self.layout.end_seconds if event == "end" else _TIMEOUT_SECONDS
        return handler | {"timeout": seconds * self.layout.ticks_per_second}

    def _appended(self, document: Document, event: str, handler: dict[str, Any]) -> Document:
        """At the end, because Codex knows the hooks that it trusts by their positions."""
        matcher = self.layout.start_matcher if event == self.layout.events["start"] else None
        group = {"matcher": matcher, "hooks": [handler]} if matcher else {"hooks": [handler]}
        position = len(document.get((_SECTION, event), list) or [])
        return document.put((_SECTION, event, position), group if self.layout.grouped else handler)


def _mappings_in(items: object, keys: Keys) -> list[tuple[Keys, dict[str, Any]]]:
    numbered = enumerate(items if isinstance(items, list) else [])
    return [((*keys, position), item) for position, item in numbered if isinstance(item, dict)]


def _updated(document: Document, keys: Keys, handler: dict[str, Any]) -> Document:
    """The command is StateArk's. A timeout or another key that is there is the user's."""
    old = document.get(keys)
    for key, item in handler.items():
        if key in ("command", "args") or key not in old:
            document = document.put((*keys, key), item)
    return document.delete((*keys, "args")) if "args" in old and "args" not in handler else document

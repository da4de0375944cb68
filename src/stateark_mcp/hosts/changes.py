"""Planning what `setup` and `remove` do to a config. Nothing is written before `ConfigChange.apply`."""

import json
from pathlib import Path
from typing import Any

from attrs import field, frozen

from stateark_mcp.hosts import config_file
from stateark_mcp.hosts.document import ConfigError, Document
from stateark_mcp.hosts.entries import NAME, Command, ServerEntry
from stateark_mcp.hosts.formats import Keys
from stateark_mcp.hosts.hook_entry import HookEntry
from stateark_mcp.hosts.host import Host, hook_layout
from stateark_mcp.hosts.launch import Launch
from stateark_mcp.hosts.machine import Machine
from stateark_mcp.logs import suppress_and_log

Entry = ServerEntry | HookEntry

_COMMENT_MARKS = ("//", "/*", "#")


@frozen
class ConfigChange:
    """`old` and `new` are the file's content, where None is no file. `was` and `becomes` are the entry."""

    entry: Entry
    path: Path
    old: bytes | None = field(repr=False)
    new: bytes | None = field(repr=False)
    was: dict[str, Any] | None = field(repr=False)
    becomes: dict[str, Any] | None = field(repr=False)

    @property
    def is_needed(self) -> bool:
        return self.old != self.new

    @property
    def changed_settings(self) -> dict[str, object]:
        """The top-level settings that are added or taken out with the entry."""
        old, new = (Document.decode(self.path, content or b"") for content in (self.old, self.new))
        return {key: value for key, value in self.entry.settings.items() if (key in old.data) != (key in new.data)}

    def apply(self) -> Path | None:
        """Returns the backup, if one was made."""
        return config_file.replace(self.path, self.old, self.new) if self.is_needed else None


def plan_server(host: Host, machine: Machine, launch: Launch) -> ConfigChange:
    entry, path = ServerEntry(host), host.config(machine)
    old = config_file.read(path)
    document = Document.decode(path, old or b"")
    return _addition(entry, old, document, entry.value(entry.launch_for(document, launch, machine)))


def hook_entry(host: Host) -> HookEntry | None:
    """None for a host that has no hooks."""
    layout = hook_layout(host)
    return HookEntry(host, layout) if layout else None


def plan_hooks(entry: HookEntry, machine: Machine, launch: Launch, *, adds: bool = True) -> ConfigChange | None:
    """Unless it `adds`, only the hooks that are there are brought up to date. None when that leaves nothing to do."""
    path = entry.layout.file(machine)
    old = config_file.read(path)
    document = Document.decode(path, old or b"")
    present = entry.read(document) or {}
    value = {event: handler for event, handler in entry.value(launch, machine).items() if adds or event in present}
    return _addition(entry, old, document, value) if value else None


def _addition(entry: Entry, old: bytes | None, document: Document, value: dict[str, Any]) -> ConfigChange:
    edited = entry.add(document, value)
    return ConfigChange(entry, document.path, old, edited.encode(), entry.read(document), entry.read(edited))


def plan_removal(entry: Entry, path: Path) -> ConfigChange | None:
    """None when there is nothing to remove."""
    old = config_file.read(path)
    if old is None or NAME.encode() not in old.lower():
        return None
    document = Document.decode(path, old)
    if (value := entry.read(document)) is None:
        return None
    earlier = _before_setup(entry, path)
    start = earlier or Document(path)
    # If nothing else has changed since setup, the file goes back to the very byte, or away if setup made it.
    with suppress_and_log(ConfigError):
        if entry.add(start, value).encode() == old:
            return ConfigChange(entry, path, old, start.encode() if earlier or path.is_symlink() else None, value, None)
    while keys := entry.find(document):
        document = _pruned(document.delete(keys), keys[:-1], start)
    for key, setting in entry.settings.items():
        if document.data.get(key) == setting and key not in start.data:
            document = document.delete((key,))
    return ConfigChange(entry, path, old, document.encode(), value, None)


def _before_setup(entry: Entry, path: Path) -> Document | None:
    for backup in config_file.backups(path):
        with suppress_and_log(ConfigError):
            if entry.find(backup) is None:
                return backup
    return None


def _pruned(document: Document, keys: Keys, earlier: Document) -> Document:
    """Take out the containers that were made for the entry and are now empty."""
    if len(keys) > 1 and isinstance(keys[-2], int):
        # A group of hooks goes with its last hook.
        return document if document.get(keys) else _pruned(document.delete(keys[:-1]), keys[:-2], earlier)
    if not keys or document.get(keys) or keys[-1] not in document.get(keys[:-1]):
        return document
    if keys[-1] not in (earlier.get(keys[:-1]) or {}):
        without = document.delete(keys)
        # An empty container may still hold the user's comment.
        loses_comment = any(without.text.count(mark) < document.text.count(mark) for mark in _COMMENT_MARKS)
        return document if loses_comment else _pruned(without, keys[:-1], earlier)
    return document if earlier.get(keys) is None or document.get(keys) is not None else document.put(keys, {})


def registered(entry: Entry, path: Path) -> dict[str, Any] | None:
    """The entry as this config has it."""
    return entry.read(config_file.load(path))


def hook_launch(python: str, server: Command) -> Launch:
    """The hooks must use the store that the server uses."""
    return Launch(python, server.root, server.env_file)


def snippet(entry: Entry, path: Path, value: dict[str, Any]) -> str:
    """The entry alone, in the format of this config."""
    return entry.add(Document(path), value).text


def may_be_rejected(host: Host, content: bytes | None) -> bool:
    """Whether a config has comments or trailing commas that its host is not known to take."""
    if not (host.strict_json and content and content.strip()):
        return False
    try:
        json.loads(content)
    except ValueError:
        return True
    return False

"""What StateArk needs to know about a host."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from attrs import field, frozen

from stateark_mcp.hosts.machine import Machine


@frozen
class Host:
    """An application that starts MCP servers. `name` is for `--host`, and `title` for messages.

    `places` gives every place where its config may be, the likeliest first; the suffix says whether that is JSON,
    TOML or YAML. `section` is the key under which the config lists servers. `defaults` are what an entry needs
    besides the command; one that the user has changed is left alone. A host with `strict_json` rejects comments
    and trailing commas. `next_step` tells the user how to make it notice the entry.
    """

    name: str
    title: str
    places: Callable[[Machine], Sequence[Path]]
    section: str = field(default="mcpServers", kw_only=True)
    defaults: Mapping[str, object] = field(factory=dict, kw_only=True)
    strict_json: bool = field(default=False, kw_only=True)
    next_step: str = field(default="Restart it.", kw_only=True)

    def config(self, machine: Machine) -> Path:
        """The file to edit on `machine`: the first place whose folder exists, or else the likeliest."""
        places = self.places(machine)
        return next((place for place in places if os.path.isdir(place.parent)), places[0])

    def is_installed(self, machine: Machine) -> bool:
        """Whether the config's folder exists on `machine`. For a config in the home folder, the file must."""
        config = self.config(machine)
        return os.path.lexists(config) or (config.parent != machine.home and os.path.isdir(config.parent))


@frozen(kw_only=True)
class HookLayout:
    """Where and how a host takes hooks."""

    file: Callable[[Machine], Path]
    # The host's name for each value of the hook program's --event that it has.
    events: Mapping[str, str]
    # Whether handlers stand in groups, and whether they say `"type": "command"`.
    grouped: bool = True
    typed: bool = True
    start_matcher: str | None = None
    # Whether a handler can do without a shell, which is slow to start on Windows.
    takes_args: bool = False
    end_seconds: int = 10
    ticks_per_second: int = 1
    file_defaults: Mapping[str, object] = field(factory=dict)
    # What the user must do before hooks that are new or changed will run.
    next_step: str | None = None


@frozen
class BuiltinHost(Host):
    """A host with needs that the public `Host` does not express."""

    hooks: HookLayout | None = field(default=None, kw_only=True)
    # Top-level settings that the entry needs. One that the config already has is left alone.
    settings: Mapping[str, object] = field(factory=dict, kw_only=True)
    # Whether `command` is the whole list of words, with no `args`.
    lists_command: bool = field(default=False, kw_only=True)

    def is_installed(self, machine: Machine) -> bool:
        if self.hooks and self.config(machine).parent == machine.home:
            return super().is_installed(machine) or os.path.isdir(self.hooks.file(machine).parent)
        return super().is_installed(machine)


def hook_layout(host: Host) -> HookLayout | None:
    return host.hooks if isinstance(host, BuiltinHost) else None

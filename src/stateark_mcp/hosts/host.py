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


@frozen
class HostWithHooks(Host):
    """A host that takes Claude Code's SessionStart hook, in the file that `hook_settings` gives."""

    hook_settings: Callable[[Machine], Path] = field(kw_only=True)

    def is_installed(self, machine: Machine) -> bool:
        return os.path.lexists(self.config(machine)) or os.path.isdir(self.hook_settings(machine).parent)

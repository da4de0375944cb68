"""The hosts. To support another, add a row."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from attrs import field, frozen

from stateark_mcp.hosts.machine import Machine


@frozen
class Host:
    name: str
    title: str
    # Every place where its config may be, the likeliest first. The suffix gives the format.
    places: Callable[[Machine], Sequence[Path]]
    # The key under which the config lists servers.
    section: str = "mcpServers"
    # What an entry needs besides the command. A value that the user has changed is left alone.
    defaults: Mapping[str, object] = field(factory=dict)
    # The host is known or assumed to reject comments and trailing commas.
    strict_json: bool = False
    # The file that takes a SessionStart hook.
    hook_settings: Callable[[Machine], Path] | None = None
    next_step: str = "Restart it."

    def config(self, machine: Machine) -> Path:
        places = self.places(machine)
        return next((place for place in places if os.path.isdir(place.parent)), places[0])

    def is_installed(self, machine: Machine) -> bool:
        config = self.config(machine)
        folder = self.hook_settings(machine).parent if self.hook_settings else config.parent
        return os.path.lexists(config) or os.path.isdir(folder)


def _claude_desktop(machine: Machine) -> list[Path]:
    # The packaged (MSIX) application sees a private copy of the roaming folder.
    packages = sorted(machine.local_app_data.glob("Packages/Claude_*")) if machine.is_windows else []
    folders = [*(package / "LocalCache/Roaming" for package in packages), machine.app_config]
    return [folder / "Claude/claude_desktop_config.json" for folder in folders]


def _windsurf(machine: Machine) -> list[Path]:
    old = machine.home / ".codeium/windsurf/mcp_config.json"
    new = machine.dot_config / "devin/mcp_config.json"
    return [new, old] if os.path.exists(new) else [old, new]


def _hermes(machine: Machine) -> list[Path]:
    defaults = [machine.local_app_data / "hermes"] if machine.is_windows else []
    defaults.append(machine.home / ".hermes")
    return list(dict.fromkeys(machine.folder("HERMES_HOME", each) / "config.yaml" for each in defaults))


HOSTS = (
    Host(
        "claude-desktop",
        "Claude Desktop",
        _claude_desktop,
        strict_json=True,
        next_step="Quit it completely (closing the window is not enough) and open it again.",
    ),
    Host(
        "claude-code",
        "Claude Code",
        lambda machine: [machine.folder("CLAUDE_CONFIG_DIR", machine.home) / ".claude.json"],
        defaults={"type": "stdio"},
        strict_json=True,
        hook_settings=lambda machine: machine.folder("CLAUDE_CONFIG_DIR", machine.home / ".claude") / "settings.json",
        next_step="Start a new session.",
    ),
    Host(
        "codex",
        "Codex",
        lambda machine: [machine.folder("CODEX_HOME", machine.home / ".codex") / "config.toml"],
        section="mcp_servers",
        # Its own 10 seconds are too few for a first start under a virus scanner.
        defaults={"startup_timeout_sec": 30},
        next_step="Start a new session.",
    ),
    Host("cursor", "Cursor", lambda machine: [machine.home / ".cursor/mcp.json"]),
    Host(
        "vscode",
        "VS Code",
        lambda machine: [machine.app_config / "Code/User/mcp.json"],
        section="servers",
        defaults={"type": "stdio"},
    ),
    Host(
        "gemini",
        "Gemini CLI",
        lambda machine: [machine.folder("GEMINI_CLI_HOME", machine.home) / ".gemini/settings.json"],
        next_step="Start a new session.",
    ),
    Host("windsurf", "Windsurf", _windsurf),
    Host("hermes", "Hermes", _hermes, section="mcp_servers", next_step="Start a new session."),
)
DEFAULT_HOST = HOSTS[0]


def host_named(name: str) -> Host | None:
    """By name or title, whatever the case and spacing."""
    wanted = _letters(name)
    return next((host for host in HOSTS if wanted in (_letters(host.name), _letters(host.title))), None)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))

"""The built-in hosts, and the terms on which a plugin's hosts join them. To support another, add a row."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from stateark_core import Store
from stateark_mcp.hosts.formats import SUFFIXES
from stateark_mcp.hosts.host import Host, HostWithHooks
from stateark_mcp.hosts.machine import Machine
from stateark_mcp.registry import gather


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


BUILTIN_HOSTS = (
    Host(
        "claude-desktop",
        "Claude Desktop",
        _claude_desktop,
        strict_json=True,
        next_step="Quit it completely (closing the window is not enough) and open it again.",
    ),
    HostWithHooks(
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
DEFAULT_HOST = BUILTIN_HOSTS[0]


def load_hosts(store: Store, machine: Machine) -> tuple[list[Host], list[str]]:
    """Every usable host, and a sentence for each that is not."""
    return gather(
        store, "stateark_hosts", Host, BUILTIN_HOSTS, lambda host, earlier: _require_usable(host, earlier, machine)
    )


def _require_usable(host: Host, earlier: Sequence[Host], machine: Machine) -> None:
    """A plugin's code is tried here, so that it cannot stop a command halfway through the other hosts."""
    if not all(isinstance(text, str) and text for text in (host.name, host.title, host.section, host.next_step)):
        raise TypeError("name, title, section and next_step must be text")
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]*", host.name):
        raise ValueError("a name has only lower-case letters, digits and -")
    if host_named(host.name, earlier) or host_named(host.title, earlier):
        raise ValueError("another host has that name or title")
    places = host.places(machine)
    if not (isinstance(places, Sequence) and places and all(isinstance(p, Path) and p.is_absolute() for p in places)):
        raise TypeError("places must give a list of one or more absolute paths")
    if any(place.suffix not in SUFFIXES for place in places):
        raise ValueError(f"a config's name must end in one of {', '.join(SUFFIXES)}")
    if {"command", "args"} & host.defaults.keys():
        raise ValueError("defaults cannot hold command or args")
    json.dumps(dict(host.defaults))
    host.is_installed(machine)


def host_named(name: str, hosts: Sequence[Host] = BUILTIN_HOSTS) -> Host | None:
    """By name or title, whatever the case and spacing."""
    wanted = _letters(name)
    return next((host for host in hosts if wanted in (_letters(host.name), _letters(host.title))), None)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))

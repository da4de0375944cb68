"""The built-in hosts, and the terms on which a plugin's hosts join them. To support another, add a row."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from stateark_core import Store
from stateark_mcp.hosts.formats import SUFFIXES
from stateark_mcp.hosts.host import BuiltinHost, HookLayout, Host
from stateark_mcp.hosts.machine import Machine
from stateark_mcp.logs import suppress_and_log
from stateark_mcp.registry import gather


def _claude_desktop(machine: Machine) -> list[Path]:
    # The packaged (MSIX) application sees a private copy of the roaming folder.
    packages = sorted(machine.local_app_data.glob("Packages/Claude_*")) if machine.is_windows else []
    folders = [*(package / "LocalCache/Roaming" for package in packages), machine.app_config]
    return [folder / "Claude/claude_desktop_config.json" for folder in folders]


def _windsurf(machine: Machine) -> list[Path]:
    # Its newer name is Devin Desktop, and an upgrade leaves the old folder behind.
    return [machine.dot_config / "devin/mcp_config.json", machine.home / ".codeium/windsurf/mcp_config.json"]


def _hermes(machine: Machine) -> list[Path]:
    defaults = [machine.local_app_data / "hermes"] if machine.is_windows else []
    homes = dict.fromkeys(machine.folder("HERMES_HOME", each) for each in [*defaults, machine.home / ".hermes"])
    return [profile / "config.yaml" for home in homes for profile in _hermes_profiles(home)]


def _hermes_profiles(home: Path) -> list[Path]:
    """The active one comes first. The default one is the home itself."""
    active, named = "", []
    with suppress_and_log(OSError, ValueError):
        named = sorted(home.glob("profiles/*/"))
        active = (home / "active_profile").read_text("utf-8-sig").strip()
    return sorted([home, *named], key=lambda profile: profile != home / "profiles" / active)


def _opencode(machine: Machine) -> list[Path]:
    # It uses this folder on Windows too. It merges the three files, and the first here wins.
    folder = machine.folder("XDG_CONFIG_HOME", machine.home / ".config") / "opencode"
    places = [folder / name for name in ("opencode.jsonc", "opencode.json", "config.json")]
    return [place for place in places if os.path.exists(place)] or [folder / "opencode.json"]


def _codex_home(machine: Machine) -> Path:
    return machine.folder("CODEX_HOME", machine.home / ".codex")


def _gemini_settings(machine: Machine) -> Path:
    return machine.folder("GEMINI_CLI_HOME", machine.home) / ".gemini/settings.json"


_CLAUDE_EVENTS = {"start": "SessionStart", "prompt": "UserPromptSubmit", "stop": "Stop", "end": "SessionEnd"}
# A resumed or forked session still has what the start hook gave it.
_FRESH_CONTEXT = "startup|clear|compact"

BUILTIN_HOSTS: tuple[Host, ...] = (
    Host(
        "claude-desktop",
        "Claude Desktop",
        _claude_desktop,
        strict_json=True,
        next_step="Quit it completely (closing the window is not enough) and open it again.",
    ),
    BuiltinHost(
        "claude-code",
        "Claude Code",
        lambda machine: [machine.folder("CLAUDE_CONFIG_DIR", machine.home) / ".claude.json"],
        defaults={"type": "stdio"},
        strict_json=True,
        hooks=HookLayout(
            file=lambda machine: machine.folder("CLAUDE_CONFIG_DIR", machine.home / ".claude") / "settings.json",
            events=_CLAUDE_EVENTS,
            start_matcher=_FRESH_CONTEXT,
            takes_args=True,
        ),
        next_step="Start a new session.",
    ),
    BuiltinHost(
        "codex",
        "Codex",
        lambda machine: [_codex_home(machine) / "config.toml"],
        section="mcp_servers",
        # Its own 10 seconds are too few for a first start under a virus scanner. A deferred tool is hidden behind
        # a search, and its server's instructions are cut short.
        defaults={"startup_timeout_sec": 30, "omit_tools_from": ["deferred"]},
        # It would ask the model after one second, without our tools. `required = true` would make it wait too,
        # but then Codex does not start once our Python is gone.
        settings={"mcp_optional_startup_grace_ms": 30_000},
        hooks=HookLayout(
            file=lambda machine: _codex_home(machine) / "hooks.json",
            events=_CLAUDE_EVENTS,
            start_matcher=_FRESH_CONTEXT,
            # Codex allows no longer.
            end_seconds=3,
            next_step="Type /hooks there, and trust StateArk's hooks. It skips a new or changed hook until you do.",
        ),
        next_step="Start a new session.",
    ),
    BuiltinHost(
        "cursor",
        "Cursor",
        lambda machine: [machine.home / ".cursor/mcp.json"],
        hooks=HookLayout(
            file=lambda machine: machine.home / ".cursor/hooks.json",
            events={
                "start": "sessionStart",
                "prompt": "beforeSubmitPrompt",
                # It documents no transcript, so its replies and edits are recorded from these two.
                "reply": "afterAgentResponse",
                "edit": "afterFileEdit",
                "stop": "stop",
                "end": "sessionEnd",
            },
            grouped=False,
            typed=False,
            file_defaults={"version": 1},
        ),
    ),
    BuiltinHost(
        "vscode",
        "VS Code",
        lambda machine: [machine.app_config / "Code/User/mcp.json"],
        section="servers",
        defaults={"type": "stdio"},
        hooks=HookLayout(
            file=lambda machine: machine.home / ".copilot/hooks/stateark.json",
            events={event: name for event, name in _CLAUDE_EVENTS.items() if event != "end"},
            grouped=False,
        ),
    ),
    BuiltinHost(
        "gemini",
        "Gemini CLI",
        lambda machine: [_gemini_settings(machine)],
        hooks=HookLayout(
            file=_gemini_settings,
            events={"start": "SessionStart", "prompt": "BeforeAgent", "stop": "AfterAgent", "end": "SessionEnd"},
            ticks_per_second=1000,
        ),
        next_step="Start a new session, and trust the folder when it asks: elsewhere it runs no server and no hook. "
        "With -p, add `--allowed-mcp-server-names stateark`, or the model gets no tools.",
    ),
    BuiltinHost(
        "opencode",
        "opencode",
        _opencode,
        section="mcp",
        defaults={"type": "local"},
        lists_command=True,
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

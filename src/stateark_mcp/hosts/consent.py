"""What a host holds back until its user allows it. StateArk reads those settings, and never writes them."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from stateark_mcp.check import Check
from stateark_mcp.hosts import config_file
from stateark_mcp.hosts.document import Document
from stateark_mcp.hosts.formats import Keys
from stateark_mcp.hosts.hook_entry import HookEntry
from stateark_mcp.hosts.host import Host
from stateark_mcp.hosts.machine import Machine


def server_obstacles(host: Host, machine: Machine, entry: dict[str, Any], linked: Sequence[Path]) -> Iterator[Check]:
    if host.name != "gemini":
        return
    settings = config_file.load(host.config(machine))
    if settings.get(("security", "folderTrust", "enabled")) is not False:
        yield _gemini_folders(host, machine, linked)
    if entry.get("trust") is not True:
        message = "With -p, the model gets none of StateArk's tools."
        yield Check(host.name, "note", message, "Add `--allowed-mcp-server-names stateark` to such a command.")


def _gemini_folders(host: Host, machine: Machine, linked: Sequence[Path]) -> Check:
    path = machine.folder("GEMINI_CLI_TRUSTED_FOLDERS_PATH", host.config(machine).with_name("trustedFolders.json"))
    rules = Document.decode(path.with_suffix(".json"), config_file.read(path) or b"").data
    rule = "It runs servers and hooks only in folders that you have trusted"
    if untrusted := [str(folder) for folder in linked if not _is_trusted(folder, rules)]:
        fix = "Start Gemini CLI there, and trust the folder when it asks, or with /permissions."
        return Check(host.name, "note", "\n".join([f"{rule}, and not in:", *untrusted]), fix)
    return Check(host.name, "ok", f"{rule}.")


def _is_trusted(folder: Path, rules: dict[str, Any]) -> bool:
    """Of the rules that cover a folder, the one with the longest path decides."""
    for path in sorted(rules, key=len, reverse=True):
        covered = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        # Gemini CLI stores paths in lower case on macOS and Windows.
        if "\0" not in covered and _folded(folder).is_relative_to(_folded(covered)):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _folded(path: str | Path) -> Path:
    return Path(os.path.realpath(path).lower())


def hook_obstacles(entry: HookEntry, machine: Machine, hooks: Document) -> Iterator[Check]:
    host = entry.host
    if host.name == "claude-code" and hooks.get(("disableAllHooks",)) is True:
        yield _switched_off(host, "disableAllHooks", hooks)
    if host.name == "gemini" and hooks.get(("hooksConfig", "enabled")) is False:
        yield _switched_off(host, "hooksConfig.enabled", hooks)
    if host.name == "codex":
        config = config_file.load(host.config(machine))
        if config.get(("features", "hooks")) is False:
            yield _switched_off(host, "features.hooks", config)
        if skipped := [str(keys[1]) for keys in entry.locate(hooks) if not _codex_runs(config, hooks.path, keys)]:
            message = f"Codex skips the hooks that you have not trusted or have switched off: {', '.join(skipped)}."
            yield Check(host.name, "note", message, "Type /hooks in Codex, and review them.")


def _switched_off(host: Host, setting: str, document: Document) -> Check:
    return Check(host.name, "note", f"{setting} in {document.path} switches all hooks off.", "Take that setting out.")


def _codex_runs(config: Document, path: Path, keys: Keys) -> bool:
    """Whether the user has ever trusted the hook at this place. Only Codex can tell if it has changed since."""
    _, event, group, _, position = keys
    place = f"{re.sub(r'(?<=.)(?=[A-Z])', '_', str(event)).lower()}:{group}:{position}"
    states = (config.get(("hooks", "state", f"{file}:{place}"), dict) for file in (path, os.path.realpath(path)))
    return any(state and state.get("trusted_hash") and state.get("enabled") is not False for state in states)

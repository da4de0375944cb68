"""`stateark setup` and `stateark remove`: apply the planned changes, and tell the user."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import define, field

from stateark_core.cli import echo
from stateark_mcp.hosts import changes
from stateark_mcp.hosts.changes import ConfigChange
from stateark_mcp.hosts.document import ConfigError
from stateark_mcp.hosts.entries import Command, Entry, HookEntry, ServerEntry
from stateark_mcp.hosts.host import Host, HostWithHooks
from stateark_mcp.hosts.launch import LASTING_INSTALL, Launch, is_throw_away
from stateark_mcp.hosts.machine import Machine
from stateark_mcp.hosts.probe import start_failure
from stateark_mcp.hosts.table import DEFAULT_HOST
from stateark_mcp.logs import logger

_WHAT_TO_SAY = """\
Then, in a chat, say:
  Savepoint        to save the project's state and files
  Resume NAME      to continue from them in any other chat
  History NAME     to list the versions
  Diff NAME        to see what the last one changed"""


@define
class Installer:
    """One run. A host that fails does not stop the others; it only clears `ok`."""

    machine: Machine
    dry_run: bool = False
    ok: bool = field(default=True, init=False)
    _has_hook: bool = field(default=False, init=False)

    def set_up(self, hosts: Sequence[Host], launch: Launch, *, hooks: bool = False) -> None:
        commands = {host.name: self._register(host, launch, hooks) for host in hosts}
        if hooks and not any(isinstance(host, HostWithHooks) for host in hosts):
            _warn("Claude Code was not found here, so --hooks adds nothing.")
        warn_if_throw_away(launch)
        if self.dry_run:
            echo("This was a dry run: nothing was changed.")
            return
        working = {command for command in set(commands.values()) if command and self._answers(command)}
        if working:
            echo("Started the registered command: it answers.", fg="green")
            echo()
            for host in (host for host in hosts if commands[host.name] in working):
                echo(f"Next, for {host.title}: {host.next_step}")
            echo(_WHAT_TO_SAY)
            if self._has_hook:
                echo("The hook speaks in folders that you link: stateark link NAME FOLDER")

    def remove(self, hosts: Sequence[Host], *, hooks_only: bool = False) -> None:
        kinds: list[type[Entry]] = [HookEntry] if hooks_only else [ServerEntry, HookEntry]
        entries = [kind(host) for host in hosts for kind in kinds]
        removed = [self._remove(entry, path) for entry in entries for path in entry.places(self.machine)]
        if self.ok and not any(removed):
            echo("There is nothing to remove.")
        elif self.dry_run:
            echo("This was a dry run: nothing was changed.")
        elif any(removed):
            echo("Your savepoints are untouched.")

    def _register(self, host: Host, launch: Launch, hooks: bool) -> Command | None:
        was_installed = host.is_installed(self.machine)
        try:
            server = changes.plan_server(host, self.machine, launch)
            self._apply(server)
        except ConfigError as error:
            entry = ServerEntry(host)
            self._give_snippet(error, entry, host.config(self.machine), entry.value(launch))
            return None
        if not was_installed:
            _warn(f"{host.title} was not found here. For another host, use `stateark setup --host NAME`.")
        if changes.may_be_rejected(host, server.new):
            _warn(f"{server.path} has comments or trailing commas, which {host.title} may reject.")
        self._register_hook(HookEntry(host), changes.hook_launch(launch, server), hooks)
        return Command.of(server.becomes or {})

    def _register_hook(self, entry: HookEntry, launch: Launch, is_wanted: bool) -> None:
        """A hook that is already there follows the server, asked for or not."""
        for path in entry.places(self.machine):
            try:
                change = changes.plan_hook(entry.host, self.machine, launch)
                if is_wanted or change.was:
                    self._apply(change)
                    self._has_hook = True
            except ConfigError as error:
                logger.debug("The hook's settings cannot be used", exc_info=True)
                if is_wanted:
                    self._give_snippet(error, entry, path, entry.value(launch, self.machine))

    def _remove(self, entry: Entry, path: Path) -> bool:
        try:
            if change := changes.plan_removal(entry, path):
                self._apply(change)
        except ConfigError as error:
            self._fail(f"{error} Take StateArk's {entry.label} out by hand.")
            return False
        return change is not None

    def _apply(self, change: ConfigChange) -> None:
        host, label = change.entry.host.title, change.entry.label
        if not change.is_needed:
            echo(f"{host}: the {label} is already registered in {change.path}")
            return
        verb, done = (
            ("remove", "removed") if not change.becomes else ("update", "updated") if change.was else ("add", "added")
        )
        if self.dry_run:
            echo(f"{host}: would {verb} the {label} in {change.path}")
            for line in difflib.ndiff(_shown(change, change.was), _shown(change, change.becomes)):
                if line[0] != "?":
                    echo(line, fg={"+": "green", "-": "red"}.get(line[0]))
            return
        backup = change.apply()
        echo(f"{host}: {done} the {label} in {change.path}")
        if backup:
            echo(f"  Backup: {backup}", dim=True)

    def _answers(self, command: Command) -> bool:
        if failure := start_failure(command):
            self._fail(f"The registered command does not work: {failure}. Correct that and run setup again.")
        return failure is None

    def _give_snippet(self, error: ConfigError, entry: Entry, path: Path, value: dict[str, Any]) -> None:
        self._fail(f"{error} Correct it and run setup again, or merge this into it by hand:")
        echo(changes.snippet(entry, path, value))

    def _fail(self, message: str) -> None:
        self.ok = False
        echo(f"Error: {message}", err=True, fg="red")


def print_snippet(name: str, launch: Launch, known: Sequence[Host]) -> None:
    """For a host that is not in the table. Only the snippet goes to stdout."""
    names = [host.name for host in known]
    near = difflib.get_close_matches(name.lower(), names, 1)
    hint = f"Did you mean {near[0]}?" if near else f"It knows {', '.join(names)}."
    echo(f'StateArk does not know where "{name}" keeps its config. {hint}', err=True)
    echo("Most hosts take this in their MCP settings:", err=True)
    entry = ServerEntry(DEFAULT_HOST)
    echo(changes.snippet(entry, Path("snippet.json"), entry.value(launch)))
    warn_if_throw_away(launch)


def warn_if_throw_away(launch: Launch) -> None:
    if is_throw_away(launch.python):
        _warn(
            f"{launch.python} lies in a throw-away environment, and StateArk stops working when that is "
            f"cleaned up. {LASTING_INSTALL}, then run setup again."
        )


def _shown(change: ConfigChange, value: dict[str, Any] | None) -> list[str]:
    """The entry alone and without the values of its variables, because configs hold keys."""
    if value is None:
        return []
    if isinstance(value.get("env"), dict):
        value = value | {"env": dict.fromkeys(value["env"], "(hidden)")}
    return changes.snippet(change.entry, change.path, value).splitlines()


def _warn(message: str) -> None:
    echo(f"Warning: {message}", err=True, fg="yellow")

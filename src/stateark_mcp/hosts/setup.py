"""`stateark setup` and `stateark remove`: apply the planned changes, and tell the user."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import define, field

from stateark_core.cli import echo
from stateark_mcp.hosts import changes
from stateark_mcp.hosts.changes import ConfigChange, Entry
from stateark_mcp.hosts.document import ConfigError
from stateark_mcp.hosts.entries import VARIABLES_KEYS, Command, ServerEntry
from stateark_mcp.hosts.hook_entry import HookEntry
from stateark_mcp.hosts.host import Host, hook_layout
from stateark_mcp.hosts.launch import LASTING_INSTALL, Launch, is_throw_away
from stateark_mcp.hosts.machine import Machine
from stateark_mcp.hosts.probe import start_failure
from stateark_mcp.hosts.table import DEFAULT_HOST
from stateark_mcp.logs import logger

_WHAT_TO_SAY = """
In a chat, say:
  Savepoint      to save the project's state and files
  Resume NAME    to continue from them in any other chat
  Review NAME    to retire what is outdated or done
  History NAME   to list the versions
  Diff NAME      to see what the last one changed"""
_INIT = """
If a project has a folder, run `stateark init` in it. Chats can then save its files by path."""
_INIT_FOR_HOOKS = """
The hooks act only in a folder where you have run one of these:
  stateark init              a new chat there starts with the project's state
  stateark init --autosave   chats there are also recorded, on this machine"""
_WITHOUT_HOOKS = "Chats are not recorded there. Their savepoints and the model's notes are kept."


@define
class Installer:
    """One run. A host that fails does not stop the others; it only clears `ok`."""

    machine: Machine
    dry_run: bool = False
    ok: bool = field(default=True, init=False)
    _hooked: set[str] = field(factory=set, init=False)

    def set_up(self, hosts: Sequence[Host], launch: Launch, *, hooks: bool = False) -> None:
        commands = {host.name: self._register(host, launch, hooks) for host in hosts}
        if hooks and (without := [host.title for host in hosts if not hook_layout(host)]):
            echo(f"--hooks adds nothing to {', '.join(without)}. {_WITHOUT_HOOKS}")
        warn_if_throw_away(launch)
        if self.dry_run:
            echo("This was a dry run: nothing was changed.")
            return
        working = {command for command in set(commands.values()) if command and self._answers(command)}
        if working:
            echo("Started the registered command: it answers.", fg="green")
            echo()
            for host in (host for host in hosts if commands[host.name] in working):
                echo(f"Next, for {host.title}: {self._next_steps(host)}")
            echo(_INIT_FOR_HOOKS if self._hooked else _INIT)
            echo(_WHAT_TO_SAY)

    def _next_steps(self, host: Host) -> str:
        layout = hook_layout(host) if host.name in self._hooked else None
        return f"{host.next_step} {layout.next_step}" if layout and layout.next_step else host.next_step

    def remove(self, hosts: Sequence[Host], *, hooks_only: bool = False) -> None:
        # In the reverse of setup's order, so that a file that holds both goes back through its backups.
        entries: list[Entry] = [entry for entry in map(changes.hook_entry, hosts) if entry]
        entries += [] if hooks_only else map(ServerEntry, hosts)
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
        command = Command.of(server.becomes or {})
        if hook_entry := changes.hook_entry(host):
            self._register_hooks(hook_entry, changes.hook_launch(launch.python, command), hooks)
        return command

    def _register_hooks(self, entry: HookEntry, launch: Launch, is_wanted: bool) -> None:
        """A hook that is already there follows the server, asked for or not."""
        change = None
        try:
            if change := changes.plan_hooks(entry, self.machine, launch, adds=is_wanted):
                self._apply(change)
                self._hooked.add(entry.host.name)
        except ConfigError as error:
            logger.debug("The hooks' settings cannot be used", exc_info=True)
            if is_wanted or change:
                self._give_snippet(error, entry, entry.layout.file(self.machine), entry.value(launch, self.machine))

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
            echo(f"{host}: already registered the {label} in {change.path}")
            return
        verb, done = (
            ("remove", "removed") if not change.becomes else ("update", "updated") if change.was else ("add", "added")
        )
        if self.dry_run:
            echo(f"{host}: would {verb} the {label} in {change.path}")
            _show_settings(change)
            for line in difflib.ndiff(_shown(change, change.was), _shown(change, change.becomes)):
                if line[0] != "?":
                    echo(line, fg={"+": "green", "-": "red"}.get(line[0]))
            return
        backup = change.apply()
        echo(f"{host}: {done} the {label} in {change.path}")
        _show_settings(change)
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
    return changes.snippet(change.entry, change.path, _without_secrets(value)).splitlines()


def _without_secrets(value: dict[str, Any]) -> dict[str, Any]:
    inner = {key: item for key, item in value.items() if isinstance(item, dict)}
    return value | {
        key: dict.fromkeys(item, "(hidden)") if key in VARIABLES_KEYS else _without_secrets(item)
        for key, item in inner.items()
    }


def _show_settings(change: ConfigChange) -> None:
    """These reach beyond StateArk's own entry, so the user is told of each."""
    for key, value in change.changed_settings.items():
        echo(f"  With it, the setting for all servers: {key} = {value}")


def _warn(message: str) -> None:
    echo(f"Warning: {message}", err=True, fg="yellow")

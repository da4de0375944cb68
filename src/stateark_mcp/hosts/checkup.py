"""What `stateark doctor` finds in the hosts' configs."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from attrs import define, field

from stateark_core import Settings, StateArkError
from stateark_mcp.check import Check
from stateark_mcp.hosts import changes, config_file, consent
from stateark_mcp.hosts.entries import Command, ServerEntry
from stateark_mcp.hosts.hook_entry import HookEntry, words_of
from stateark_mcp.hosts.host import Host
from stateark_mcp.hosts.launch import LASTING_INSTALL, ROOT_VARIABLE, is_throw_away
from stateark_mcp.hosts.machine import Machine
from stateark_mcp.hosts.probe import start_failure


@define
class Checkup:
    """`root` is the store that doctor was run on, if its settings could be read, and `linked` are its folders."""

    machine: Machine
    root: Path | None
    linked: Sequence[Path]
    found_stop_hook: bool = field(default=False, init=False)
    # Hosts mostly share one command, which is then started once and remarked on once.
    _pythons_seen: set[str] = field(factory=set, init=False)
    _probe: Callable[[Command], str | None] = field(factory=lambda: functools.cache(start_failure), init=False)

    def examine(self, hosts: Sequence[Host]) -> Iterator[Check]:
        absent = [host for host in hosts if not host.is_installed(self.machine)]
        for host in (host for host in hosts if host not in absent):
            try:
                entry = changes.registered(ServerEntry(host), host.config(self.machine))
                yield from self._server(host, entry)
                if hook_entry := changes.hook_entry(host):
                    yield from self._hooks(hook_entry, Command.of(entry or {}), is_registered=entry is not None)
            except StateArkError as error:
                yield Check(host.name, "problem", str(error), f"Correct that, then run `{_setup(host)}`.")
        if absent:
            yield Check("other hosts", "ok", f"Not found here: {', '.join(host.name for host in absent)}.")

    def _server(self, host: Host, entry: dict[str, Any] | None) -> Iterator[Check]:
        path, again = host.config(self.machine), f"Run `{_setup(host)}`."
        if changes.may_be_rejected(host, config_file.read(path)):
            message = f"{path} has comments or trailing commas, which {host.title} may reject."
            yield Check(host.name, "note", message, "Take them out.")
        if entry is None:
            with_hooks = f"Run `{_setup(host)} --hooks`." if changes.hook_entry(host) else again
            yield Check(host.name, "note", f"Not registered in {path}.", with_hooks)
            return
        command = Command.of(entry)
        # Another command is not tried: the TypeScript StateArk's would download and run a package.
        if not command.is_this_server:
            yield Check(host.name, "problem", f"{path} starts another StateArk, such as the TypeScript one.", again)
            return
        if failure := self._probe(command):
            yield Check(host.name, "problem", f"Registered in {path}, but it does not start: {failure}.", again)
            return
        yield Check(host.name, "ok", f"Registered in {path}, and it starts.")
        yield from self._remarks(host, entry, command)
        yield from consent.server_obstacles(host, self.machine, entry, self.linked)

    def _remarks(self, host: Host, entry: dict[str, Any], command: Command) -> Iterator[Check]:
        """About a server that starts."""
        if entry.get("disabled") is True or entry.get("enabled") is False:
            yield Check(host.name, "note", "The entry is switched off.", f"Switch it on in {host.title}.")
        config = config_file.load(host.config(self.machine))
        lacking = [key for key in host.defaults if key not in entry]
        if lacking := lacking + [key for key in ServerEntry(host).settings if key not in config.data]:
            yield Check(host.name, "note", f"The config lacks {', '.join(lacking)}.", f"Run `{_setup(host)}`.")
        if (python := command.words[0]) not in self._pythons_seen and is_throw_away(python):
            message = f"{python} lies in a throw-away environment."
            yield Check(host.name, "note", message, f"{LASTING_INSTALL}, then run setup again for each host.")
        self._pythons_seen.add(python)
        theirs = self.root and self._store_of(command)
        if self.root and theirs and os.path.realpath(theirs) != os.path.realpath(self.root):
            fix = f'To use one store, run `{_setup(host)} --root "{self.root}"`.'
            yield Check(host.name, "note", f"It saves to another store, {theirs}.", fix)

    def _store_of(self, command: Command) -> Path:
        """The store that a host's command opens. It does not see this shell's variables."""
        if command.root:
            return Settings(command.root).root
        if self.machine.variables.get(ROOT_VARIABLE, "").strip():
            return Settings().root
        return Settings.from_env(env_file=command.env_file).root

    def _hooks(self, entry: HookEntry, server: Command, *, is_registered: bool) -> Iterator[Check]:
        name, again = entry.host.name, f"Run `{_setup(entry.host)} --hooks`."
        document = config_file.load(entry.layout.file(self.machine))
        commands = {event: Command(tuple(words_of(handler))) for event, handler in (entry.read(document) or {}).items()}
        if not commands:
            # Otherwise the fix for the server adds them too.
            if is_registered:
                yield Check(name, "note", "No hooks load a linked project or record its chats.", again)
            return
        self.found_stop_hook |= entry.layout.events["stop"] in commands
        if gone := [command.words[0] for command in commands.values() if not os.path.isfile(command.words[0])]:
            yield Check(name, "problem", f"A hook runs {gone[0]}, which is gone.", again)
        elif server.is_this_server and any(_install_of(each) != _install_of(server) for each in commands.values()):
            yield Check(name, "problem", "A hook has another Python, store or settings file than the server.", again)
        elif missing := [event for event in entry.layout.events.values() if event not in commands]:
            yield Check(name, "note", f"{document.path} lacks StateArk's hooks for {', '.join(missing)}.", again)
        else:
            yield Check(name, "ok", f"The hooks are in {document.path}.")
        yield from consent.hook_obstacles(entry, self.machine, document)


def _install_of(command: Command) -> tuple[str | None, ...]:
    return command.words[0], command.root, command.env_file


def _setup(host: Host) -> str:
    return f"stateark setup --host {host.name}"

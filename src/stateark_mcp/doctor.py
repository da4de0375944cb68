"""`stateark doctor`: what works, what does not, and the fix for each problem."""

import functools
import os
import re
import shlex
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from attrs import frozen

from stateark_core import Progress, Settings, StateArkError, Store
from stateark_mcp.hosts import changes, config_file
from stateark_mcp.hosts.entries import Command, HookEntry, ServerEntry
from stateark_mcp.hosts.host import Host
from stateark_mcp.hosts.launch import LASTING_INSTALL, ROOT_VARIABLE, is_throw_away
from stateark_mcp.hosts.machine import Machine
from stateark_mcp.hosts.probe import start_failure
from stateark_mcp.hosts.table import load_hosts
from stateark_mcp.tools.table import load_tools

Probe = Callable[[Command], str | None]

_PROBLEMS_SHOWN = 5
_MIRROR_VARIABLES = ("STATEARK_SYNC_URL", "SUPABASE_URL")
_EXTRAS = {
    "mcp": ("mcp", "ruamel", "tomlkit"),
    "http": ("falcon", "jinja2", "markdown_it", "pygments", "waitress"),
    "sync": ("httpx2", "obstore", "pyrage"),
}
# The names of the folders that each service keeps in step.
_CLOUD_FOLDERS = {
    "iCloud Drive": r"Mobile Documents|iCloud ?Drive",
    "Dropbox": r"Dropbox([ -].*)?",
    "OneDrive": r"OneDrive([ -].*)?",
    "Google Drive": r"Google ?Drive([ -].*)?|My Drive|マイドライブ",
    "Nextcloud": r"Nextcloud",
    "a cloud drive": r"CloudStorage",
}
_CLOUD_MARKERS = {"Syncthing": ".stfolder", "Dropbox": ".dropbox.cache"}


@frozen
class Check:
    """Only a `problem` fails the command."""

    topic: str
    status: Literal["ok", "note", "problem"]
    message: str
    fix: str | None = None


def examine(open_store: Callable[[], Store], machine: Machine, progress: Progress) -> list[Check]:
    try:
        store = open_store()
    except StateArkError as error:
        unusable = Check("settings", "problem", str(error), "Correct that setting, then run doctor again.")
        return [unusable, *_extras(), *_hosts(Store(), machine, None)]
    return [
        *_health(store, progress),
        *_cloud_folder(store.root, machine),
        *_plugins(store),
        *_extras(),
        *_hosts(store, machine, store.root),
        *_mirror(store, machine),
    ]


def _health(store: Store, progress: Progress) -> Iterator[Check]:
    nearest = next(folder for folder in (store.root, *store.root.parents) if os.path.lexists(folder))
    if not (os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK)):
        message = f"Nothing can be saved in {store.root}: {nearest} is not a folder that you can write to."
        yield Check("store", "problem", message, "Correct its permissions, or choose another with --root.")
    elif nearest != store.root:
        yield Check("store", "ok", f"{store.root} does not exist yet. The first savepoint creates it.")
    if not os.path.isdir(store.root):
        return
    try:
        result = store.verify(progress=progress)
    except StateArkError as error:
        yield Check("store", "problem", str(error), f"Make {store.root} readable, then run `stateark verify`.")
        return
    counts = f"projects: {result.projects:,}, versions: {result.versions:,}, files: {result.files:,}"
    if result.ok:
        yield Check("store", "ok", f"{store.root} is intact ({counts}).")
        return
    lines = [f"{store.root} is damaged ({counts}, problems: {len(result.problems):,})."]
    lines += [f"{problem.place}: {problem.message}" for problem in result.problems[:_PROBLEMS_SHOWN]]
    fix = f'Run `stateark verify --repair --root "{store.root}"`. It discards nothing.'
    yield Check("store", "problem", "\n".join(lines), fix)


def cloud_service(root: Path, machine: Machine) -> str | None:
    """The service that seems to keep this folder in step with other machines."""
    real = Path(os.path.realpath(root))
    for service, pattern in _CLOUD_FOLDERS.items():
        if any(re.fullmatch(pattern, part, re.IGNORECASE) for part in real.parts):
            return service
    for service, marker in _CLOUD_MARKERS.items():
        if any(os.path.exists(folder / marker) for folder in (real, *real.parents)):
            return service
    # With "Desktop & Documents Folders" on, both stay where they are and iCloud Drive gains a link to each.
    icloud = machine.home / "Library/Mobile Documents/com~apple~CloudDocs"
    for name in ("Desktop", "Documents"):
        if root.is_relative_to(machine.home / name) and os.path.lexists(icloud / name):
            return "iCloud Drive"
    return None


def _cloud_folder(root: Path, machine: Machine) -> Iterator[Check]:
    if service := cloud_service(root, machine):
        yield Check(
            "cloud folder",
            "note",
            f"The store is in a folder synced by {service}. On one machine that is safe. Locks do not reach "
            "a second machine, so two that save before syncing take the same version number, and the "
            "service makes a conflict copy.",
            "Keep the folder downloaded, and let it sync before you change machines. To work on two at once, "
            "give each its own store and share a mirror (STATEARK_SYNC_URL).",
        )


def _plugins(store: Store) -> Iterator[Check]:
    plugins = store.plugins()
    names = [
        plugin.name for plugin in plugins if not (plugin.error or plugin.disabled or plugin.name.startswith("builtin:"))
    ]
    yield Check("plugins", "ok", ", ".join(["the built-in checks", *names]))
    yield from (_plugin_fault(f"{plugin.name} failed to load: {plugin.error}") for plugin in plugins if plugin.error)
    _, faults = load_tools(store)
    yield from map(_plugin_fault, faults)


def _plugin_fault(message: str) -> Check:
    return Check("plugins", "problem", message, "Upgrade or uninstall the package that it comes from.")


def _extras() -> Iterator[Check]:
    missing = [extra for extra, modules in _EXTRAS.items() if not all(map(find_spec, modules))]
    if present := [extra for extra in _EXTRAS if extra not in missing]:
        yield Check("extras", "ok", ", ".join(present))
    for extra in missing:
        yield Check(
            "extras",
            "problem" if extra == "mcp" else "note",
            f'The "{extra}" extra is not installed.',
            f"{LASTING_INSTALL}, with --force to replace this install.",
        )


def _hosts(store: Store, machine: Machine, root: Path | None) -> Iterator[Check]:
    hosts, faults = load_hosts(store, machine)
    yield from map(_plugin_fault, faults)
    probe = functools.cache(start_failure)
    absent = [host for host in hosts if not host.is_installed(machine)]
    for host in (host for host in hosts if host not in absent):
        try:
            yield from _server(host, machine, root, probe)
            yield from _hook(host, machine)
        except StateArkError as error:
            yield Check(host.name, "problem", str(error), f"Correct that, then run `{_setup(host)}`.")
    if absent:
        yield Check("other hosts", "ok", f"Not found here: {', '.join(host.name for host in absent)}.")


def _server(host: Host, machine: Machine, root: Path | None, probe: Probe) -> Iterator[Check]:
    path, again = host.config(machine), f"Run `{_setup(host)}`."
    entry = changes.registered(ServerEntry(host), path)
    if changes.may_be_rejected(host, config_file.read(path)):
        message = f"{path} has comments or trailing commas, which {host.title} may reject."
        yield Check(host.name, "note", message, "Take them out.")
    if entry is None:
        yield Check(host.name, "note", f"Not registered in {path}.", again)
        return
    command = Command.of(entry)
    # Another command is not tried: the TypeScript StateArk's would download and run a package.
    if not command.is_this_server:
        yield Check(host.name, "problem", f"{path} starts another StateArk, such as the TypeScript one.", again)
        return
    if failure := probe(command):
        yield Check(host.name, "problem", f"Registered in {path}, but it does not start: {failure}.", again)
        return
    yield Check(host.name, "ok", f"Registered in {path}, and it starts.")
    if entry.get("disabled") is True or entry.get("enabled") is False:
        yield Check(host.name, "note", "The entry is switched off.", f"Switch it on in {host.title}.")
    if is_throw_away(command.words[0]):
        message = f"{command.words[0]} lies in a throw-away environment."
        yield Check(host.name, "note", message, f"{LASTING_INSTALL}, then `{_setup(host)}`.")
    theirs = root and _store_of(command, machine)
    if root and theirs and os.path.realpath(theirs) != os.path.realpath(root):
        fix = f'To use one store, run `{_setup(host)} --root "{root}"`.'
        yield Check(host.name, "note", f"It saves to another store, {theirs}.", fix)


def _store_of(command: Command, machine: Machine) -> Path:
    """The store that a host's command opens. It does not see this shell's variables."""
    if command.root:
        return Settings(command.root).root
    if machine.variables.get(ROOT_VARIABLE, "").strip():
        return Settings().root
    return Settings.from_env(env_file=command.env_file).root


def _hook(host: Host, machine: Machine) -> Iterator[Check]:
    entry, again = HookEntry(host), f"Run `{_setup(host)} --hooks`."
    for path in entry.places(machine):
        hook = changes.registered(entry, path)
        if hook is None:
            yield Check(host.name, "note", "No SessionStart hook restores the state after compaction.", again)
        elif os.path.isfile(program := _program_of(hook)):
            yield Check(host.name, "ok", f"The SessionStart hook is in {path}.")
        else:
            yield Check(host.name, "problem", f"The SessionStart hook runs {program}, which is gone.", again)


def _program_of(hook: dict[str, object]) -> str:
    line = str(hook.get("command"))
    try:
        return line if "args" in hook else shlex.split(line)[0]
    except (ValueError, IndexError):
        return line


def _setup(host: Host) -> str:
    return f"stateark setup --host {host.name}"


def _mirror(store: Store, machine: Machine) -> Iterator[Check]:
    try:
        if not store.mirror.configured:
            yield Check("mirror", "ok", "None is set up, so nothing leaves this machine.")
            return
        store.mirror.check()
        status = store.mirror.status()
    except StateArkError as error:
        yield Check("mirror", "problem", str(error), "Correct that, then run `stateark sync check`.")
        return
    message = status.text.strip().removeprefix("Mirror: ")
    if status.ok and not status.unsent:
        yield Check("mirror", "ok", message)
    else:
        yield Check("mirror", "note" if status.ok else "problem", message, "Run `stateark sync`.")
    for name in (name for name in _MIRROR_VARIABLES if machine.variables.get(name, "").strip()):
        message = f"{name} is set in this shell, and a host does not see the shell's variables."
        yield Check("mirror", "note", message, f"Keep the mirror's settings in {store.root / '.env'} instead.")

"""`stateark doctor`: what works, what does not, and the fix for each problem."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from attrs import frozen

from stateark_core import Progress, ProjectSummary, StateArkError, Store
from stateark_mcp.check import Check
from stateark_mcp.extras import EXTRAS, has_extra
from stateark_mcp.hosts.checkup import Checkup
from stateark_mcp.hosts.launch import LASTING_INSTALL
from stateark_mcp.hosts.machine import Machine
from stateark_mcp.hosts.table import load_hosts
from stateark_mcp.logs import suppress_and_log
from stateark_mcp.tools.table import load_tools

_PROBLEMS_SHOWN = 5
_MIRROR_VARIABLES = ("STATEARK_SYNC_URL", "SUPABASE_URL")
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
class _Link:
    project: ProjectSummary
    folder: Path
    autosave: bool

    @property
    def is_dead(self) -> bool:
        return not os.path.isdir(self.folder)


def examine(open_store: Callable[[], Store], machine: Machine, progress: Progress) -> list[Check]:
    try:
        store = open_store()
    except StateArkError as error:
        unusable = Check("settings", "problem", str(error), "Correct that setting, then run doctor again.")
        return [unusable, *_extras(), *_hosts(Store(), machine, None, [])]
    links = _links_of(store)
    return [
        *_health(store, progress),
        *_cloud_folder(store.root, machine),
        *_linked_folders(links),
        *_plugins(store),
        *_extras(),
        *_hosts(store, machine, store.root, links),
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


def _links_of(store: Store) -> list[_Link]:
    links = []
    # The check of the store reports what cannot be read.
    with suppress_and_log(StateArkError):
        for summary in store.projects():
            project = store.project(summary.slug)
            recording = project.links(autosave=True)
            links += [_Link(summary, folder, folder in recording) for folder in project.links()]
    return links


def _linked_folders(links: Sequence[_Link]) -> Iterator[Check]:
    if alive := [link for link in links if not link.is_dead]:
        recording = sum(link.autosave for link in alive)
        yield Check("links", "ok", f"Linked folders: {len(alive):,}, with autosave: {recording:,}.")
    for link in (link for link in links if link.is_dead):
        slug, flag = link.project.slug, " --autosave" if link.autosave else ""
        yield Check(
            "links",
            "problem",
            f"{link.project.name} is linked to {link.folder}, which is gone.",
            f"If it has moved, run `stateark init {slug}{flag}` in its new place. "
            f'To forget it, run `stateark link {slug} "{link.folder}" --remove`.',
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
    missing = [extra for extra in EXTRAS if not has_extra(extra)]
    if present := [extra for extra in EXTRAS if extra not in missing]:
        yield Check("extras", "ok", ", ".join(present))
    for extra in missing:
        yield Check(
            "extras",
            "problem" if extra == "mcp" else "note",
            f'The "{extra}" extra is not installed.',
            f"{LASTING_INSTALL}, with --force to replace this install.",
        )


def _hosts(store: Store, machine: Machine, root: Path | None, links: Sequence[_Link]) -> Iterator[Check]:
    hosts, faults = load_hosts(store, machine)
    yield from map(_plugin_fault, faults)
    checkup = Checkup(machine, root, [link.folder for link in links if not link.is_dead])
    yield from checkup.examine(hosts)
    if any(link.autosave for link in links) and not checkup.found_stop_hook:
        message = "A link asks for autosave, but setup has given no host the hook that records chats."
        yield Check("links", "note", message, "Run `stateark setup --all --hooks`, unless a plugin brings the hooks.")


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

"""The notes, or the earlier chats, that importers know of for a working folder."""

from pathlib import Path

from stateark_core.context import Context
from stateark_core.exchange.importing.run import import_sources
from stateark_core.exchange.importing.sources import Sources
from stateark_core.model.results import Import, Progress, no_progress


class Offer:
    def __init__(self, context: Context, name: str, folder: Path, *, chats: bool) -> None:
        self._context = context
        self._name = name
        self._folder = folder
        self._sources = Sources(context)
        self._found = self._sources.offered_for(folder, chats=chats)

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in self._found]

    def is_new(self) -> bool:
        rehearsed = self._import(no_progress, dry_run=True) if self._found else None
        return bool(rehearsed and (rehearsed.items or rehearsed.retired or rehearsed.files or rehearsed.chats))

    def take(self, progress: Progress = no_progress) -> Import:
        return self._import(progress, dry_run=False)

    def _import(self, progress: Progress, *, dry_run: bool) -> Import:
        return import_sources(
            self._context, self._sources, self._found, self._name, self._folder, dry_run=dry_run, progress=progress
        )

"""Finding the files that importers understand, and reading them so that a fault costs only its own file."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from attrs import frozen

from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.errors import StateArkError
from stateark_core.folders.places import below, real_path
from stateark_core.logs import logger
from stateark_core.model.artifacts import InputProblem
from stateark_core.model.importing import ImportedChat, ImportedFile, ImportedItem
from stateark_core.model.results import Progress
from stateark_core.model.text import clip, one_line, scrub
from stateark_core.plugins.importer import Importer


@frozen
class Source:
    importer: Importer
    path: Path


class Sources:
    """`problems` gathers what went wrong on the way, each once."""

    def __init__(self, context: Context) -> None:
        self.importers, failures = context.plugins.call("stateark_importers", Importer)
        self.problems = dict.fromkeys(failure.message for failure in failures)

    def at(self, path: Path) -> list[Source]:
        return self._gather(path, [(each, each.find) for each in self.importers])

    def offered_for(self, folder: Path, *, chats: bool) -> list[Source]:
        finders = [(each, each.offer) for each in self.importers if each.offer and each.holds_chats == chats]
        return self._gather(folder, finders, may_lie_elsewhere=chats)

    def _gather(
        self,
        path: Path,
        finders: list[tuple[Importer, Callable[[Path], Iterable[Path]]]],
        may_lie_elsewhere: bool = False,
    ) -> list[Source]:
        """A file goes to the first importer that claims it, once, under however many names."""
        boundary = real_path(path if fs.isdir(path) else path.parent)
        sources: dict[Path, Source] = {}
        for importer, find in finders:
            try:
                found = [Path(each) for each in find(path)]
            except Exception as error:
                self._report(importer, path, error)
                continue
            for each in found:
                real = real_path(each)
                if below(real, boundary) or may_lie_elsewhere:
                    sources.setdefault(real, Source(importer, real))
                elif each == path:
                    sources.setdefault(real, Source(importer, each))
                else:
                    # A cloned repository must not be able to point at the user's other files.
                    self._tell(f"{each.name}: It lies outside {boundary}. Import it by its own path.")
        return [source for source in sources.values() if fs.isfile(source.path)]

    def read(self, sources: list[Source], progress: Progress) -> Iterator[ImportedItem | ImportedFile | ImportedChat]:
        for done, source in enumerate(sources):
            name = scrub(source.path.name)
            progress(done, len(sources), name)
            try:
                for part in source.importer.read(source.path, progress):
                    if isinstance(part, InputProblem):
                        self._tell(f"{name}, {part.field}: {part.message}")
                    elif isinstance(part, ImportedItem | ImportedFile | ImportedChat):
                        yield part
                    else:
                        raise TypeError(f"it gave {type(part).__name__}, which is no part of an import")
            except Exception as error:
                self._report(source.importer, source.path, error)

    def _report(self, importer: Importer, path: Path, error: Exception) -> None:
        if isinstance(error.__cause__, ModuleNotFoundError):
            # A missing extra is one line, however many files it costs.
            message = str(error)
        elif isinstance(error, StateArkError | OSError):
            message = f"{path.name}: {getattr(error, 'strerror', None) or error}"
        else:
            logger.warning("An importer failed", exc_info=error)
            reason = clip(one_line(f"{type(error).__name__}: {error}"), 300)
            message = f"{path.name}: The importer of {importer.name} failed on it ({reason})."
        self._tell(message)

    def _tell(self, message: str) -> None:
        self.problems[scrub(message)] = None

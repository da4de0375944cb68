"""Work on the mirror that nobody waits for. Failures are recorded in meta.json, and logged."""

from collections.abc import Iterator, Sequence

from stateark_core.context import Context
from stateark_core.disk.journal import Journal
from stateark_core.errors import NotFoundError, StateArkError
from stateark_core.logs import logger, suppress_and_log
from stateark_core.mirror.pull import pull
from stateark_core.mirror.push import push
from stateark_core.mirror.status import FAILED, PENDING, meta_of
from stateark_core.model.results import Progress, no_progress
from stateark_core.model.text import clip, without_paths


def push_quietly(context: Context, slug: str, labels: Sequence[str], progress: Progress = no_progress) -> None:
    with suppress_and_log(Exception):
        push(context, context.catalog.folder(slug), labels, progress, after_save=True)


def pull_quietly(context: Context, names: Sequence[str], progress: Progress = no_progress) -> str | None:
    """Pull the first of these projects that the mirror has. Gives the reason if the store may still be behind."""
    for name in names:
        try:
            result = pull(context, name, salvage=False, progress=progress)
        except NotFoundError:
            continue
        except Exception as error:
            logger.debug("A pull failed", exc_info=True)
            cause = str(error) if isinstance(error, StateArkError | OSError) else type(error).__name__
            return clip(without_paths(cause), 200)
        return None if result.ok else clip(without_paths(result.problems[0]), 200)
    return None


def unsent_work(context: Context) -> Iterator[tuple[str, list[str]]]:
    """Each project that has versions on their way, or notes that may be, with those versions."""
    for folder in context.catalog.all_folders():
        with suppress_and_log(StateArkError, OSError):
            index, notes = Journal(folder).pending()
            metas = (meta_of(folder, label) for label in index.versions)
            labels = [meta.version for meta in metas if meta.sync_to_cloud and meta.cloud_sync in (PENDING, FAILED)]
            if labels or (notes and meta_of(folder, index.latest).cloud_sync == "synced"):
                yield folder.slug, labels

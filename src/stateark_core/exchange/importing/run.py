"""An import from start to end: recognise the source, read it, and save what is new."""

import os
from collections.abc import Iterable
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.errors import InvalidInputError
from stateark_core.exchange.archive import CONTENTS, import_zip, missing_from_zip
from stateark_core.exchange.importing.conversations import Conversations
from stateark_core.exchange.importing.news import News
from stateark_core.exchange.importing.reply import SaveIn, call_in, import_call
from stateark_core.exchange.importing.sources import Source, Sources
from stateark_core.folders.linking import nearest_link
from stateark_core.logs import suppress_and_log
from stateark_core.model.importing import LONGEST_REPLY_BYTES, ImportedChat, ImportedFile, ImportedItem, SaveCall
from stateark_core.model.project_names import checked_name
from stateark_core.model.results import Import, Progress
from stateark_core.model.text import count
from stateark_core.plugins.importer import read_document
from stateark_core.render.imported import import_text
from stateark_core.write.save import save


def import_path(
    context: Context,
    given: str | os.PathLike[str],
    name: str | None,
    save_in: SaveIn,
    *,
    match: str | None,
    dry_run: bool,
    progress: Progress,
) -> Import:
    path = Path(os.path.abspath(os.path.expanduser(given)))
    if not fs.exists(path):
        raise InvalidInputError(f"There is no file or folder {path}.")
    sources = Sources(context)
    found = [] if _is_own_export(path) else sources.at(path)
    if match is not None and not any(source.importer.holds_chats for source in found):
        raise InvalidInputError(f"--match chooses among conversations, and {path.name} holds none.")
    if found:
        folder = path if fs.isdir(path) else path.parent
        name = _project_for(context, folder, name)
        return import_sources(context, sources, found, name, folder, match=match, dry_run=dry_run, progress=progress)
    # A zip that is cut short gets a more exact refusal there.
    if _is_own_export(path) or (path.suffix.lower() == ".zip" and fs.isfile(path) and not is_zipfile(path)):
        return _import_export(context, path, name, dry_run=dry_run, progress=progress)
    return import_call(context, _require_call(context, sources, path), name, None if dry_run else save_in)


def _is_own_export(path: Path) -> bool:
    if not fs.isfile(path):
        return False
    with suppress_and_log(OSError, BadZipFile, UnicodeError, NotImplementedError), ZipFile(path) as archive:
        return CONTENTS in archive.namelist()
    return False


def _import_export(context: Context, path: Path, name: str | None, *, dry_run: bool, progress: Progress) -> Import:
    result = missing_from_zip(context, path, name) if dry_run else import_zip(context, path, name, progress)
    done = f"{'Would import' if dry_run else 'Imported'} {count(len(result.versions), 'new version')}"
    return evolve(result, text="\n".join([f"{done} of {result.project}.", *result.conflicts]) + "\n")


def import_sources(
    context: Context,
    sources: Sources,
    found: list[Source],
    name: str,
    folder: Path,
    *,
    match: str | None = None,
    dry_run: bool,
    progress: Progress,
) -> Import:
    """`folder` is where the sources were found, which may be a worktree of a linked one."""
    parts = sources.read(found, progress)
    return import_parts(context, name, parts, folder, match=match, dry_run=dry_run, problems=sources.problems)


def import_parts(
    context: Context,
    name: str,
    parts: Iterable[ImportedItem | ImportedFile | ImportedChat],
    folder: Path | None = None,
    *,
    match: str | None = None,
    dry_run: bool,
    problems: Iterable[str] = (),
) -> Import:
    """`problems` are those of reading, and grow with it."""
    news, chats = News(context, name, folder), Conversations(context, name, match=match, dry_run=dry_run)
    was_read = False
    for part in parts:
        chats.take(part) if isinstance(part, ImportedChat) else news.take(part)
        was_read = True
    problems = (*problems, *news.problems, *chats.problems)
    if problems and not was_read:
        raise InvalidInputError(" ".join([*problems[:3], "Nothing was imported."]))
    request = news.request()
    saved = save(context, name, request) if request and not dry_run else None
    project = context.catalog.exact(name)
    result = Import(
        project=(project and project.name()) or name,
        versions=(*chats.versions, *([saved.version] if saved else [])),
        conflicts=(),
        items=tuple(news.added),
        retired=(*news.retired, *news.retired_before),
        files=tuple(news.files),
        chats=chats.new,
        problems=problems,
        saved=saved,
    )
    return evolve(result, text=import_text(result, news.days, list(news.unread), chats.lines, dry_run=dry_run))


def _project_for(context: Context, folder: Path, name: str | None) -> str:
    if name is not None:
        return checked_name(name)
    if linked := nearest_link(context, folder):
        return linked[0].name() or linked[0].slug
    raise InvalidInputError("Say which project this goes to, with --name. It may be a new one.")


def _require_call(context: Context, sources: Sources, path: Path) -> SaveCall:
    """What no importer knows may still be a chat's answer."""
    is_small_file = fs.isfile(path) and fs.getsize(path) <= LONGEST_REPLY_BYTES
    if is_small_file and (call := call_in(context, read_document(path, peek=LONGEST_REPLY_BYTES))):
        # Peeking forgives bytes that are not text, and what is saved must have none.
        read_document(path)
        return call
    if is_small_file and not fs.getsize(path):
        raise InvalidInputError(f"{path.name} is empty.")
    known = ["a zip that `stateark export` made", "a chat's answer to a handoff, with its `stateark` block"]
    known += dict.fromkeys(importer.name for importer in sources.importers)
    lines = [f"StateArk found nothing that it can import in {path.name or path}. It understands:"]
    raise InvalidInputError("\n".join([*lines, *(f"  {each}" for each in known), *sources.problems]))

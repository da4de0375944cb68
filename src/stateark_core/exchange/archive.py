"""A whole project as a zip, and back.

Members have their paths from the store, but each content is stored once, under the newest path
that has it. `stateark-export.json` lists every path of every version with its hash.
"""

import contextlib
import hashlib
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

from attrs import evolve, field, frozen

from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.disk.contents import find_verified
from stateark_core.disk.files import TEMPORARY_PREFIX, chunks, random_suffix
from stateark_core.disk.folder import Names, ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.journal import Journal
from stateark_core.disk.strays import is_litter
from stateark_core.errors import DamagedError, InvalidInputError
from stateark_core.exchange.adopt import adopt, check_bundle, open_bundle, reconcile
from stateark_core.exchange.bundles import Bundle, pack
from stateark_core.exchange.export import outside_the_store
from stateark_core.exchange.zipped_chats import chat_members, take_in_chats, write_chats
from stateark_core.model import codec
from stateark_core.model.artifacts import Blob
from stateark_core.model.file_names import is_contained
from stateark_core.model.journal import JournalEntry
from stateark_core.model.limits import MIB
from stateark_core.model.project_names import checked_name, name_key
from stateark_core.model.purged import Eraser
from stateark_core.model.results import Export, Import, Progress
from stateark_core.model.text import human_size, quote
from stateark_core.write.locking import lock_project
from stateark_core.write.writer import Writer

CONTENTS = "stateark-export.json"
_EXPORT_FORMAT = 1
_MAX_CONTENTS_BYTES = 256 * MIB
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, UnicodeError)


@frozen(kw_only=True)
class _Contents:
    export_format: int
    name: str
    description: str | None = None
    former_names: tuple[str, ...] = ()
    journal: tuple[JournalEntry, ...] = ()
    versions: tuple[Bundle, ...]
    # By id. Only an export that was asked for them has any.
    chats: Mapping[str, Blob] = field(factory=dict)


def export_zip(
    context: Context, folder: ProjectFolder, destination: Path, *, force: bool, progress: Progress, chats: bool = False
) -> Export:
    target = outside_the_store(context, destination)
    if fs.lexists(target) and not force:
        raise InvalidInputError(f"{target} exists. Choose another name, or force the export.")
    folder.disk.make_folders(str(target.parent))
    temporary = f"{target.parent}/{TEMPORARY_PREFIX}{random_suffix()}"
    try:
        with open(fs.extended(temporary), "xb") as stream:
            written, skipped = write_project_zip(folder, stream, progress, chats=chats)
        folder.disk.sync_files([temporary])
        folder.disk.move(temporary, str(target))
    finally:
        folder.disk.remove(temporary)
    return Export(path=target, written=tuple(written), unchanged=(), skipped=tuple(skipped))


def write_project_zip(
    folder: ProjectFolder, stream: IO[bytes], progress: Progress, *, chats: bool = False
) -> tuple[list[str], list[str]]:
    """Returns the versions, and the files that were too damaged to go along."""
    index, notes = Journal(folder).pending()
    lost, skipped = _lost_content(folder, index)
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        bundles = list(_write_versions(archive, folder, index, lost, progress))[::-1]
        contents = _Contents(
            export_format=_EXPORT_FORMAT,
            name=index.name,
            description=index.description,
            former_names=index.former_names,
            journal=tuple(notes),
            versions=tuple(bundles),
            chats=write_chats(archive, folder) if chats else {},
        )
        archive.writestr(CONTENTS, codec.encode_lines([codec.as_row(contents)]))
    return list(index.versions), skipped


def _lost_content(folder: ProjectFolder, index: VersionIndex) -> tuple[set[str | None], list[str]]:
    """One damaged file must not stand between the user and a backup of all the rest."""
    seen: set[str | None] = {None}
    lost, descriptions = set(), []
    for label in index.versions:
        for entry in folder.load(label).files:
            try:
                if entry.sha256 not in seen:
                    find_verified(folder, entry, [label])
            except DamagedError:
                lost.add(entry.sha256)
                descriptions.append(f"{label}/{entry.name} (damaged, so it goes as pending)")
            seen.add(entry.sha256)
    return lost, descriptions


def _write_versions(
    archive: zipfile.ZipFile, folder: ProjectFolder, index: VersionIndex, lost: set[str | None], progress: Progress
) -> Iterator[Bundle]:
    stored = set()
    for done, label in enumerate(reversed(index.versions)):
        progress(done, len(index.versions), label)
        packed = pack(folder, index, label, index.versions, lost=lost)
        for path, blob in packed.bundle.files.items():
            if blob.sha256 not in stored:
                stored.add(blob.sha256)
                with packed.openers[blob.sha256]() as source, archive.open(f"{label}/{path}", "w") as member:
                    shutil.copyfileobj(source, member)
        yield packed.bundle


def import_zip(context: Context, source: Path, name: str | None, progress: Progress) -> Import:
    """Everything is verified before anything is written. Running it again adds only what is missing."""
    if not fs.isfile(source):
        raise InvalidInputError(f"There is no file {source}.")
    with _refusing(source), zipfile.ZipFile(source) as archive:
        contents = _read_contents(archive)
        members = _verified_members(context, archive, contents)

        def fetch(blob: Blob) -> IO[bytes]:
            return archive.open(members[blob.sha256])

        for bundle in contents.versions:
            open_bundle(bundle, fetch, context.settings)
        project_name = checked_name(name or contents.name)
    with zipfile.ZipFile(source) as archive, lock_project(context, project_name, create=True) as writer:
        known = set(writer.index.labels_by_id)
        exported = {bundle.id for bundle in contents.versions}
        if known and known.isdisjoint(exported):
            raise InvalidInputError(
                f"A different project is already called {quote(writer.index.name)}. Import it under another name."
            )
        if not known:
            writer.index = evolve(writer.index, description=contents.description)
        missing = [bundle for bundle in contents.versions if bundle.id not in known]
        for done, bundle in enumerate(missing):
            progress(done, len(missing), bundle.version)
            adopt(writer, bundle, fetch, as_it_is=known <= exported)
        conflicts = [] if known <= exported else reconcile(writer)
        _take_in_notes_and_names(writer, contents)
        take_in_chats(
            context, writer.folder, archive, {each: members[blob.sha256] for each, blob in contents.chats.items()}
        )
        change = writer.change("import")
    context.announce(change)
    versions = tuple(savepoint.version for savepoint in change.saved)
    return Import(project=change.project, versions=versions, conflicts=tuple(conflicts))


def missing_from_zip(context: Context, source: Path, name: str | None) -> Import:
    """What `import_zip` would add, under the labels that the export gives them."""
    with _refusing(source), zipfile.ZipFile(source) as archive:
        contents = _read_contents(archive)
        _verified_members(context, archive, contents)
    project_name = checked_name(name or contents.name)
    folder = context.catalog.exact(project_name)
    known = folder.index().labels_by_id if folder else {}
    versions = tuple(bundle.version for bundle in contents.versions if bundle.id not in known)
    return Import(project=project_name, versions=versions, conflicts=())


@contextlib.contextmanager
def _refusing(source: Path) -> Iterator[None]:
    try:
        yield
    except (*_ZIP_FAULTS, codec.MalformedError, DamagedError) as error:
        raise DamagedError(f"Nothing was imported from {source.name}: {error}") from error


def _read_contents(archive: zipfile.ZipFile) -> _Contents:
    for member in archive.infolist():
        if not is_contained(member.filename.rstrip("/")):
            raise DamagedError(f"It has a path that leads out of its folder: {quote(member.filename)}.")
        # Other methods can expand a few bytes without bound in a single step.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise DamagedError(f"{quote(member.filename)} is packed with a method that exports never use.")
    if CONTENTS not in archive.namelist():
        raise DamagedError(f"It has no {CONTENTS}, so it is not a StateArk export.")
    if archive.getinfo(CONTENTS).file_size > _MAX_CONTENTS_BYTES:
        raise DamagedError(f"Its {CONTENTS} is past the limit of {human_size(_MAX_CONTENTS_BYTES)}.")
    with archive.open(CONTENTS) as stream:
        document = codec.parse(b"".join(chunks(stream)))
    if isinstance(document, dict) and document.get("export_format") != _EXPORT_FORMAT:
        raise DamagedError("It has a format that needs a newer StateArk.")
    contents = codec.structure(document, _Contents)
    if not contents.versions or len({bundle.id for bundle in contents.versions}) < len(contents.versions):
        raise DamagedError("It lists no version, or one twice.")
    return contents


def _verified_members(context: Context, archive: zipfile.ZipFile, contents: _Contents) -> Mapping[str, str]:
    """The member that holds each content."""
    for bundle in contents.versions:
        check_bundle(bundle, context.settings)
    listed = {f"{bundle.version}/{path}": blob for bundle in contents.versions for path, blob in bundle.files.items()}
    listed |= chat_members(contents.chats)
    _require_room(context, contents)
    members = {}
    for member in archive.infolist():
        if member.is_dir() or member.filename == CONTENTS or is_litter(member.filename.rpartition("/")[2]):
            continue
        blob, digest = listed.get(member.filename), hashlib.sha256()
        if blob is None or member.file_size != blob.size:
            raise DamagedError(f"{quote(member.filename)} is not listed, or not with this size.")
        with archive.open(member) as stream:
            for chunk in chunks(stream):
                digest.update(chunk)
        if digest.hexdigest() != blob.sha256:
            raise DamagedError(f"{quote(member.filename)} does not match its hash.")
        members[blob.sha256] = member.filename
    if absent := next((path for path, blob in listed.items() if blob.sha256 not in members), None):
        raise DamagedError(f"{quote(absent)} is missing from it.")
    return members


def _require_room(context: Context, contents: _Contents) -> None:
    files = {(path, blob) for bundle in contents.versions for path, blob in bundle.files.items()}
    files.update(contents.chats.items())
    existing = next(path for path in (context.settings.root, *context.settings.root.parents) if path.exists())
    if (needed := sum(blob.size for _, blob in files)) > shutil.disk_usage(existing).free:
        raise DamagedError(f"It expands to {human_size(needed)}, which is more than the disk has free.")


def _take_in_notes_and_names(writer: Writer, contents: _Contents) -> None:
    folder, index = writer.folder, writer.index
    eraser = Eraser(purged=folder.purged())
    if notes := [eraser.in_note(note) for note in writer.new_among(contents.journal)]:
        writer.journal.append(notes)
    former = contents.former_names if name_key(index.name) == name_key(contents.name) else ()
    newest = folder.meta(index.newest or "")
    if former or (newest and newest.project_name != index.name):
        folder.write_names(Names(index.name, tuple(dict.fromkeys([*index.former_names, *former]))))

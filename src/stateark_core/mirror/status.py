"""Which versions the mirror has, lacks or refused, as their meta.json records it."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Sequence

from stateark_core.context import Context
from stateark_core.disk.files import TEMPORARY_PREFIX, random_suffix
from stateark_core.disk.folder import ProjectFolder
from stateark_core.errors import MirrorError
from stateark_core.mirror.address import location, not_configured
from stateark_core.mirror.cipher import KEY_VARIABLE, cipher_for
from stateark_core.mirror.connection import Connection
from stateark_core.model import codec
from stateark_core.model.mirror import MirroredVersion, MirrorStatus
from stateark_core.model.records import META
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.text import count, listing, one_line

SYNCED, PENDING, FAILED = "synced", "pending", "failed"


def meta_of(folder: ProjectFolder, label: str) -> Savepoint:
    """A version whose meta.json is unreadable counts as unsent, so that pushing it reports the damage."""
    return folder.meta(label) or Savepoint(version=label)


def with_status(meta: bytes, status: str, reason: str | None = None) -> bytes:
    """meta.json with every other key as it is."""
    fields = codec.parse(meta)
    if (fields.get("cloud_sync"), fields.get("cloud_sync_error")) == (status, reason):
        return meta
    fields.pop("cloud_sync_error", None)
    return codec.encode(fields | {"cloud_sync": status} | ({"cloud_sync_error": reason} if reason else {}))


def set_status(folder: ProjectFolder, label: str, status: str, reason: str | None = None) -> None:
    """Call with the lock held."""
    path = f"{folder.version_path(label)}/{META}"
    old = folder.meta(label) and folder.disk.read(path)
    if old and (new := with_status(old, status, reason)) != old:
        # Written beside the versions, so that a crash leaves no stray file inside one.
        staged = f"{folder.path}/{TEMPORARY_PREFIX}{random_suffix()}"
        folder.disk.create(staged, [new], durable=True)
        folder.disk.swap_in(staged, path)


def status(context: Context, folders: Iterable[ProjectFolder]) -> MirrorStatus:
    configured = context.is_mirrored()
    tally: Counter[str] = Counter()
    unsent = []
    for folder in folders if configured else ():
        index = folder.index()
        for meta in (meta_of(folder, label) for label in index.versions):
            tally[meta.cloud_sync if meta.sync_to_cloud else "local"] += 1
            if meta.sync_to_cloud and meta.cloud_sync != SYNCED:
                standing = FAILED if meta.cloud_sync == FAILED else PENDING
                unsent.append(MirroredVersion(index.name, meta.version, standing, meta.cloud_sync_error))
    problem = _problem_with_settings(context) if configured else None
    encrypted = configured and context.settings.get(KEY_VARIABLE) is not None
    lines = [
        f"Mirror: {location(context)} ({'encrypted' if encrypted else 'not encrypted'})",
        *filter(None, [problem]),
        f"{count(tally[SYNCED], 'version')} synced, {len(unsent) - tally[FAILED]:,} pending, "
        f"{tally[FAILED]:,} failed, {tally['local']:,} local only.",
        *_unsent_lines(unsent),
    ]
    return MirrorStatus(
        location=location(context) if configured else None,
        encrypted=encrypted,
        problem=problem,
        synced=tally[SYNCED],
        local_only=tally["local"],
        unsent=tuple(unsent),
        ok=not (problem or tally[FAILED]),
        text="\n".join(lines) if configured else not_configured(context),
    )


def _problem_with_settings(context: Context) -> str | None:
    try:
        with contextlib.closing(Connection(context)):
            cipher_for(context.settings)
    except MirrorError as error:
        return str(error)
    return None


def _unsent_lines(unsent: Sequence[MirroredVersion]) -> list[str]:
    groups: dict[tuple[str, str], list[str]] = {}
    for each in unsent:
        standing = f"{each.status}: {each.reason}" if each.reason else each.status
        groups.setdefault((each.project, standing), []).append(each.version)
    lines = [one_line(f"{name} {listing(labels, 5)} {standing}") for (name, standing), labels in groups.items()]
    return [*lines, "They are safe on this machine. `stateark sync push` sends them."] if lines else []

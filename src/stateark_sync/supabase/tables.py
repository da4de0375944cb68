"""The TypeScript StateArk's three tables, kept filled for people and programs that query them.

A pull does not use these rows: jsonb cannot give back the bytes that were saved.
"""

import contextlib
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import attrs

from stateark_core import MirrorUnavailableError, Savepoint
from stateark_sync.supabase.client import Client, Row, TakenError

PROJECTS, SAVEPOINTS, ARTIFACTS = "stateark_projects", "stateark_savepoints", "stateark_artifacts"
FILE_COLUMNS = ("name", "kind", "mime_type", "status", "size_bytes", "sha256", "note")
# A statement may run for eight seconds, and each row may have the database copy 2 MB.
_ROWS_AT_ONCE = 100
_CLOCK_SKEW = timedelta(minutes=1)


def show(client: Client, savepoint: Savepoint, project_id: str, page: str, keys: Mapping[str, str]) -> None:
    project = _project_row(client, savepoint, project_id)
    row_id, is_new = _savepoint_row(client, savepoint, project, page)
    if not is_new:
        _clear_files(client, row_id)
    rows = [
        {column: _storable(getattr(entry, column)) for column in FILE_COLUMNS}
        | {"project_id": project, "savepoint_id": row_id, "object_key": keys.get(entry.name)}
        for entry in savepoint.files
    ]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        client.insert(ARTIFACTS, rows[start : start + _ROWS_AT_ONCE], replacing="savepoint_id,name")


def _project_row(client: Client, savepoint: Savepoint, project_id: str) -> str:
    values = {
        "name": _storable(savepoint.project_name),
        "description": _storable(savepoint.project_description),
        "updated_at": datetime.now(UTC).isoformat(),
        "mirror_id": project_id,
    }
    if row := client.first(PROJECTS, "id", mirror_id=project_id):
        client.update(PROJECTS, values, id=row["id"])
    else:
        values["slug"] = _storable(savepoint.project_slug)
        (row,) = client.insert(PROJECTS, [values], returning="id", replacing="owner_id,slug")
    return str(row["id"])


def _savepoint_row(client: Client, savepoint: Savepoint, project: str, page: str) -> tuple[str, bool]:
    """Its id, and whether it was made just now."""
    state = attrs.asdict(savepoint.state, filter=lambda field, _: field.name != "unknown_keys")
    values = _storable(
        {
            "mirror_id": savepoint.id,
            "title": savepoint.title,
            "checkpoint_type": savepoint.checkpoint_type,
            "source_platform": savepoint.source_platform or "other",
            "state": state,
            "rendered_markdown": page,
        }
    )
    major, minor = map(int, savepoint.version[1:].split("."))
    place = {"project_id": project, "version_major": major, "version_minor": minor}
    for _ in range(10):
        with contextlib.suppress(TakenError):
            row = values | place | {"created_at": moment(savepoint.created_at).isoformat()}
            return client.insert(SAVEPOINTS, [row], returning="id")[0]["id"], True
        own = client.first(SAVEPOINTS, "id", project_id=project, mirror_id=savepoint.id)
        holder = own or client.first(SAVEPOINTS, "id,mirror_id,state,created_at", **place)
        if holder and (own or _is_legacy_row_of(savepoint, values["state"], holder)):
            client.update(SAVEPOINTS, values, id=holder["id"])
            return holder["id"], False
        # Another machine's version has the number, so this one takes the next that is free.
        filters = ("project_id", f"eq.{project}"), ("version_major", f"eq.{major}")
        taken = client.every(SAVEPOINTS, "version_minor", "version_minor", *filters)
        place["version_minor"] = max((row["version_minor"] for row in taken), default=0) + 1
    raise MirrorUnavailableError("Other machines keep taking the next version number.")


def _is_legacy_row_of(savepoint: Savepoint, state: Row, row: Row) -> bool:
    if savepoint.parents:
        return False
    is_same = all((row["state"].get(name) or None) == (value or None) for name, value in state.items())
    if row["mirror_id"] is not None:
        # The old store and the old mirror give one version two ids. Neither has a fingerprint.
        return is_same and savepoint.fingerprint is None
    # A purge changes the state. A version that was saved after the row was written is another one.
    is_older = moment(savepoint.created_at) <= moment(row["created_at"]) + _CLOCK_SKEW
    was_pulled = uuid.UUID(row["id"]).hex == savepoint.id
    return was_pulled or is_same or (savepoint.revised_at is not None and is_older)


def _clear_files(client: Client, row_id: str) -> None:
    rows = list(client.every(ARTIFACTS, "id,storage_path", "id", ("savepoint_id", f"eq.{row_id}")))
    # The TypeScript StateArk's copy of a file has a successor by now, unless it was purged.
    for path in filter(None, (row["storage_path"] for row in rows)):
        if not path.startswith(client.objects_folder):
            client.remove(path)
    client.delete(ARTIFACTS, savepoint_id=row_id)


def moment(text: str) -> datetime:
    try:
        parsed = datetime.fromisoformat(text)
    except ValueError:
        return datetime.now(UTC)
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def _storable(value: Any) -> Any:
    """PostgreSQL takes neither NUL nor a lone surrogate."""
    if isinstance(value, dict):
        return {key: _storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    return value.replace("\0", "\ufffd").encode(errors="replace").decode() if isinstance(value, str) else value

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
from stateark_sync.supabase import text_copies
from stateark_sync.supabase.bucket import Bucket
from stateark_sync.supabase.client import Client, Row, among, below
from stateark_sync.supabase.failures import TakenError
from stateark_sync.supabase.schema import ARTIFACTS, FILE_COLUMNS, OBJECTS, PROJECTS, SAVEPOINTS

# A statement may run for eight seconds, and each row may have the database copy 2 MB.
_ROWS_AT_ONCE = 100
_CLOCK_SKEW = timedelta(minutes=1)


def show(
    client: Client, bucket: Bucket, savepoint: Savepoint, project_id: str, page: str, keys: Mapping[str, str]
) -> str | None:
    """Returns the id of the version's row if it is still the TypeScript StateArk's, to `take_over` later."""
    project = _project_row(client, savepoint, project_id)
    row_id, earlier = _savepoint_row(client, savepoint, project, page)
    # The database fills in the content, from the object that the key names.
    common = {"project_id": project, "savepoint_id": row_id, "text_content": None, "storage_path": None}
    rows = [
        {column: _storable(getattr(entry, column)) for column in FILE_COLUMNS}
        | common
        | {"object_key": keys.get(entry.name)}
        for entry in savepoint.files
    ]
    if earlier:
        _replace_files(client, bucket, row_id, rows)
    else:
        _upsert(client, ARTIFACTS, rows, "savepoint_id,name")
    text_copies.thin_out(client, bucket, savepoint, keys, project, row_id)
    return row_id if earlier and earlier["mirror_id"] is None else None


def take_over(client: Client, row_id: str, savepoint_id: str) -> None:
    """From now on a pull passes over the row, so the version's record must be in the mirror."""
    client.update(SAVEPOINTS, {"mirror_id": savepoint_id}, id=row_id)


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


def _savepoint_row(client: Client, savepoint: Savepoint, project: str, page: str) -> tuple[str, Row | None]:
    """Its id, and the row as it was before, if there was one."""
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
            return client.insert(SAVEPOINTS, [row], returning="id")[0]["id"], None
        own = client.first(SAVEPOINTS, "id,mirror_id", project_id=project, mirror_id=savepoint.id)
        holder = own or client.first(SAVEPOINTS, "id,mirror_id,state,created_at", **place)
        if holder and (own or _is_legacy_row_of(savepoint, values["state"], holder)):
            still_legacy = {"mirror_id": None} if holder["mirror_id"] is None else {}
            client.update(SAVEPOINTS, values | still_legacy, id=holder["id"])
            return holder["id"], holder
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


def _replace_files(client: Client, bucket: Bucket, row_id: str, rows: list[Row]) -> None:
    """The new rows go in before anything is deleted."""
    earlier = list(client.every(ARTIFACTS, "id,name,storage_path", "id", ("savepoint_id", f"eq.{row_id}")))
    # The new rows forget where the TypeScript StateArk kept its copies. If this is cut short, the next
    # attempt must still find them, so they are noted first.
    prefix = f"superseded/{row_id}/"
    notes = [
        {"key": prefix + row["id"], "storage_path": row["storage_path"]}
        for row in earlier
        if row["storage_path"] and not row["storage_path"].startswith(bucket.objects_folder)
    ]
    _upsert(client, OBJECTS, notes, "owner_id,key")
    _upsert(client, ARTIFACTS, rows, "savepoint_id,name")
    names = {row["name"] for row in rows}
    for batch in among("id", [row["id"] for row in earlier if row["name"] not in names]):
        client.delete(ARTIFACTS, batch)
    for note in client.every(OBJECTS, "key,storage_path", "key", *below(prefix)):
        bucket.remove([note["storage_path"]])
        client.delete(OBJECTS, key=note["key"])


def _upsert(client: Client, table: str, rows: list[Row], unique_columns: str) -> None:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        client.insert(table, rows[start : start + _ROWS_AT_ONCE], replacing=unique_columns)


def moment(text: str) -> datetime:
    try:
        parsed = datetime.fromisoformat(text)
    except ValueError:
        return datetime.now(UTC)
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def _storable(value: Any) -> Any:
    """PostgreSQL takes no NUL."""
    if isinstance(value, dict):
        return {key: _storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value

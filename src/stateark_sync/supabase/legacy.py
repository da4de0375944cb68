"""Reading the savepoints that the TypeScript StateArk left in the tables."""

import functools
import hashlib
import io
import json
import uuid
from collections.abc import Callable, Iterator, Mapping

from stateark_sync.supabase.bucket import Bucket
from stateark_sync.supabase.client import Client, Row
from stateark_sync.supabase.schema import ARTIFACTS, FILE_COLUMNS, PROJECTS, SAVEPOINTS
from stateark_sync.supabase.tables import moment


def versions(client: Client, bucket: Bucket) -> Iterator[tuple[Mapping[str, bytes], Callable[[str], bytes]]]:
    rows = list(client.every(SAVEPOINTS, "*", "id", ("mirror_id", "is.null")))
    projects = {row["id"]: row for row in client.every(PROJECTS, "*", "id")} if rows else {}
    rows.sort(key=lambda row: (row["version_major"], row["version_minor"]))
    previous: dict[str, str] = {}
    for row in (row for row in rows if row["project_id"] in projects):
        read = functools.partial(_read, client, bucket, row["id"])
        files = client.every(ARTIFACTS, ",".join(["id", *FILE_COLUMNS]), "id", ("savepoint_id", f"eq.{row['id']}"))
        meta = _meta(row, projects[row["project_id"]], previous.get(row["project_id"]))
        previous[row["project_id"]] = meta["version"]
        documents = {
            "meta.json": meta,
            "state.json": row["state"],
            "manifest.json": [_entry(file, read) for file in sorted(files, key=lambda file: file["name"])],
        }
        texts = {name: json.dumps(value, ensure_ascii=False, indent=2) for name, value in documents.items()}
        texts["state.md"] = row["rendered_markdown"] or ""
        yield {name: text.encode() for name, text in texts.items()}, read


def _meta(row: Row, project: Row, previous: str | None) -> Row:
    return {
        "id": uuid.UUID(row["id"]).hex,
        "project_name": project["name"],
        "project_slug": project["slug"],
        "project_description": project["description"],
        "version": f"v{row['version_major']}.{row['version_minor']}",
        "major": row["version_major"],
        "minor": row["version_minor"],
        "title": row["title"],
        "checkpoint_type": row["checkpoint_type"],
        "source_platform": row["source_platform"],
        "created_at": moment(row["created_at"]).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "previous_version": previous,
        "cloud_sync": "synced",
        "format_version": 1,
        "integrity_warnings": [],
        "journal_entries_consumed": 0,
    }


def _entry(file: Row, read: Callable[[str], bytes]) -> Row:
    entry = {column: file[column] for column in FILE_COLUMNS}
    if entry["status"] != "stored":
        return entry | {"status": "pending", "size_bytes": None, "sha256": None}
    if entry["sha256"] is None or entry["size_bytes"] is None:
        data = read(entry["name"])
        entry |= {"sha256": entry["sha256"] or hashlib.sha256(data).hexdigest(), "size_bytes": len(data)}
    return entry | {"size_bytes": int(entry["size_bytes"]), "relative_path": f"artifacts/{entry['name']}"}


def _read(client: Client, bucket: Bucket, row_id: str, name: str) -> bytes:
    """What is missing reads as no bytes, which the file's hash then refuses."""
    target = io.BytesIO()
    if row := client.first(ARTIFACTS, "text_content,storage_path", savepoint_id=row_id, name=name):
        bucket.read_content(row, target)
    return target.getvalue()

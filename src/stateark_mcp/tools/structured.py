"""Structured content for scripts, with the field names of the TypeScript StateArk."""

from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from stateark_core import Diff, Finding, JournalEntry, Resume, Savepoint, SaveResult
from stateark_mcp.tools.replies import visible_path
from stateark_mcp.tools.tool import ToolContext

Fields = dict[str, Any]


def plain(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if not attrs.has(type(value)):
        return value
    return {field.name: plain(getattr(value, field.name)) for field in attrs.fields(type(value)) if field.repr}


def warnings(findings: Iterable[Finding]) -> list[Fields]:
    return [
        {"code": finding.code, "message": finding.message}
        | ({"artifact": finding.artifact} if finding.artifact else {})
        for finding in findings
    ]


def notes(entries: Sequence[JournalEntry]) -> list[Fields]:
    return [{key: value for key, value in plain(entry).items() if value is not None} for entry in entries]


def _files(savepoint: Savepoint) -> Fields:
    return {
        "project": savepoint.project_name,
        "version": savepoint.version,
        "artifact_manifest": plain(savepoint.files),
        "pending_artifacts": [entry.name for entry in savepoint.pending_files],
    }


def saved(context: ToolContext, result: SaveResult) -> Fields:
    savepoint = result.savepoint
    return _files(savepoint) | {
        "project_slug": savepoint.project_slug,
        "local_path": visible_path(context, savepoint.path),
        "renamed_artifacts": [{"from": entry.original_name, "to": entry.name} for entry in result.renamed],
        "carried_forward": [entry.name for entry in savepoint.files if entry.carried_forward_from],
        "integrity_warnings": warnings(result.warnings),
        "journal_entries_consumed": len(savepoint.journal),
        "cloud_sync": {"enabled": savepoint.cloud_sync != "disabled", "status": savepoint.cloud_sync},
        "upload_page": context.caller.upload_page,
        "next_base_version": result.next_base,
    }


def resumed(project: str, result: Resume) -> Fields:
    savepoint = result.savepoint
    return _files(savepoint) | {
        "project": project,
        "updated_at": savepoint.created_at,
        "state": plain(savepoint.state),
        "integrity_warnings": warnings(dict.fromkeys([*result.warnings, *savepoint.warnings])),
        "pending_journal_entries": notes(result.journal),
        "cloud_sync": savepoint.cloud_sync,
    }


def compared(diff: Diff) -> Fields:
    heading = ("project", "from_version", "to_version", "from_created_at", "to_created_at", "attention")
    changes = {**diff.texts, **diff.lists, "artifacts": diff.files}
    return {name: plain(value) for name, value in ({name: getattr(diff, name) for name in heading} | changes).items()}

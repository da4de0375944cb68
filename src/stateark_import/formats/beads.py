"""beads issues. An item's text holds nothing that changes as the work goes on, so that closing it retires it."""

from collections.abc import Iterator
from pathlib import Path

from stateark_core import ImportedFile, ImportedItem, Importer, InputProblem, Progress
from stateark_import.dates import time_of
from stateark_import.json_lines import Row, first_rows, read_rows
from stateark_import.notes import LONGEST_ITEM
from stateark_import.places import located

_ACTIVE = ("open", "in_progress", "blocked", "hooked")
_ENDED = ("closed", "tombstone")
_USUAL_PRIORITY = 2


def find(path: Path) -> list[Path]:
    if path.is_dir():
        return located(path, "issues.jsonl" if path.name == ".beads" else ".beads/issues.jsonl")
    return [path] if any({"id", "title", "issue_type"} <= row.keys() for row in first_rows(path)) else []


def read(path: Path, _: Progress) -> Iterator[ImportedFile | InputProblem]:
    ranked, problems = read_rows(path, _ranked)
    parts = [part for _, part in sorted(ranked, key=lambda each: each[0])]
    items = [each for each in parts if isinstance(each, ImportedItem)]
    yield ImportedFile(path, items, [each for each in parts if isinstance(each, str)])
    yield from problems


def _ranked(row: Row) -> Iterator[tuple[int, ImportedItem | str]]:
    if row.get("_type") == "memory":
        yield 0, ImportedItem("validated_findings", row["value"])
    elif row.get("_type", "issue") == "issue" and not row.get("ephemeral") and row.get("status") != "deferred":
        yield priority if isinstance(priority := row.get("priority"), int) else _USUAL_PRIORITY, _item(row)


def _item(row: Row) -> ImportedItem | str:
    """The item, or what to call an issue that the model must judge."""
    title, status, at = row["title"].strip(), row.get("status") or "open", time_of(row.get("created_at"))
    reason = (row.get("close_reason") or "").strip()
    if row.get("issue_type") == "decision":
        detail = " ".join((row.get("description") or "").split())
        text = f"{title}: {detail}" if 0 < len(detail) <= LONGEST_ITEM else title
        # Closing a decision may mean that it was made. Only a successor or a deletion ends it.
        is_over = status == "tombstone" or reason.lower().startswith("superseded")
        if not is_over and reason.lower() not in ("", "closed"):
            return f"decision {row['id']}"
        return ImportedItem(
            "decisions", f"{text} ({row['id']})", at=at, retired=(reason or "deleted") if is_over else None
        )
    if status not in _ACTIVE + _ENDED:
        return f"{status} issues"
    retired = None if status in _ACTIVE else f"closed in beads: {reason}".removesuffix(": ")
    return ImportedItem("next_steps", f"{title} ({row['id']})", at=at, retired=retired)


IMPORTER = Importer("beads issues", find, read, offer=find)

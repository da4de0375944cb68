"""An anonymous summary of a store. Every word in it comes from this file; the store gives only counts."""

import re
from collections import Counter
from datetime import date

from attrs import Factory, define, fields

from stateark_core import JournalEntry, Project, Savepoint, StateArkError, Store, __version__
from stateark_mcp.logs import suppress_and_log

_OTHER = "other"
_COMMON_TYPES = 10
_FILE_TYPES = """
    7z bat bmp c cc cfg conf cpp cs css csv dart db doc docx gif go graphql gz h heic hpp htm html ico ini ipynb
    java jpeg jpg js json jsonl jsx kt lock log lua md mjs mov mp3 mp4 ndjson odt parquet pdf php png pptx prisma
    proto ps1 py r rb rs rst rtf scala scss sh sql sqlite svelte svg swift tar tex tf toml ts tsv tsx txt vue wav
    webp xls xlsx xml yaml yml zip
"""
# A longer name stands before the one that it starts with.
_PLATFORMS = """
    claude-code claude-desktop claude chatgpt codex copilot cursor vscode gemini opencode windsurf hermes cli import
"""
_WARNING_CODES = """
    artifact_became_pending artifact_carried_forward artifact_damaged artifact_shrank
    artifacts_mentioned_but_missing edit_failed input_problem journal_not_reflected merge_conflict no_change
    plugin_failed secret_detected similar_project_exists state_items_dropped state_over_budget truncation_marker
"""


@define
class Report:
    """Files and bytes are summed over savepoints, so a carried file counts in each."""

    stateark_version: str = __version__
    projects: int = 0
    projects_saved_more_than_once: int = 0
    savepoints: int = 0
    unreadable_savepoints: int = 0
    files_stored: int = 0
    files_pending: int = 0
    files_carried: int = 0
    bytes_stored: int = 0
    journal_entries: int = 0
    journal_entries_pending: int = 0
    active_days: int = 0
    file_types: dict[str, int] = Factory(dict)
    platforms: dict[str, int] = Factory(dict)
    warnings: dict[str, int] = Factory(dict)

    @property
    def text(self) -> str:
        lines = []
        for field in fields(Report)[1:]:
            value = getattr(self, field.name)
            counts = value if isinstance(value, dict) else {"": value}
            shown = ", ".join(f"{name} {number:,}".strip() for name, number in counts.items())
            lines.append(f"{field.name.replace('_', ' ').capitalize():<31}{shown or 'none'}")
        closing = "This holds no name or text of yours, and was sent nowhere."
        return "\n".join([f"StateArk {self.stateark_version}", "", *lines, "", closing])


def summarise(store: Store) -> Report:
    tally = _Tally()
    for summary in store.projects():
        tally.report.projects += 1
        tally.report.savepoints += summary.savepoint_count
        tally.report.projects_saved_more_than_once += summary.savepoint_count > 1
        with suppress_and_log(StateArkError):
            tally.add_project(store.project(summary.slug))
    return tally.finished()


class _Tally:
    def __init__(self) -> None:
        self.report = Report()
        self._readable = 0
        self._days: set[date] = set()
        self._types: Counter[str] = Counter()
        self._platforms: Counter[str] = Counter()
        self._warnings: Counter[str] = Counter()

    def add_project(self, project: Project) -> None:
        names: set[str] = set()
        for version in project.history().versions:
            self._add_day(version.created_at)
            self._platforms[_platform(version.source_platform)] += 1
            with suppress_and_log(StateArkError):
                savepoint = project.get(version.version)
                self._add_savepoint(savepoint)
                names.update(entry.name for entry in savepoint.files)
        self._types.update(
            _listed(name.rpartition(".")[2].lower() if "." in name else "", _FILE_TYPES) for name in names
        )
        pending = project.journal()
        self.report.journal_entries_pending += len(pending)
        self._add_notes(pending)

    def _add_savepoint(self, savepoint: Savepoint) -> None:
        self._readable += 1
        for entry in savepoint.files:
            self.report.files_pending += entry.pending
            self.report.files_stored += not entry.pending
            self.report.files_carried += bool(entry.carried_forward_from) and not entry.pending
            self.report.bytes_stored += 0 if entry.pending else entry.size_bytes or 0
        self._warnings.update(_listed(finding.code, _WARNING_CODES) for finding in savepoint.warnings)
        self._add_notes(savepoint.journal)

    def _add_notes(self, notes: tuple[JournalEntry, ...]) -> None:
        self.report.journal_entries += len(notes)
        for note in notes:
            self._add_day(note.at)

    def _add_day(self, moment: str) -> None:
        with suppress_and_log(ValueError):
            self._days.add(date.fromisoformat(moment[:10]))

    def finished(self) -> Report:
        report = self.report
        report.unreadable_savepoints = max(report.savepoints - self._readable, 0)
        report.active_days = len(self._days)
        report.file_types = _ranked(self._types, _COMMON_TYPES)
        report.platforms = _ranked(self._platforms)
        report.warnings = _ranked(self._warnings)
        return report


def _listed(word: str, known: str) -> str:
    return word if word in known.split() else _OTHER


def _platform(text: str | None) -> str:
    if not text:
        return "unknown"
    words = re.sub(r"[\W_]+", "-", text.lower()).replace("vs-code", "vscode")
    return next((name for name in _PLATFORMS.split() if f"-{name}-" in f"-{words}-"), _OTHER)


def _ranked(counts: Counter[str], most: int | None = None) -> dict[str, int]:
    """The commonest first, and the rest as one."""
    named = sorted(counts.keys() - {_OTHER}, key=lambda name: (-counts[name], name))[:most]
    ranked = {name: counts[name] for name in named}
    rest = counts.total() - sum(ranked.values())
    return ranked | {_OTHER: rest} if rest else ranked

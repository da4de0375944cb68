"""Builders for testing an integrity rule without a store."""

import hashlib
import io
from collections.abc import Iterable, Mapping

from stateark_core.model.artifacts import FileEntry, guess_kind, with_content
from stateark_core.model.candidate import Candidate
from stateark_core.model.journal import JournalEntry
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.model.state import State
from stateark_core.plugins.manager import Plugins

Files = Mapping[str, str | bytes | None]


def candidate(
    state: State | None = None,
    files: Files | None = None,
    *,
    parent_state: State | None = None,
    parent_files: Files | None = None,
    journal: Iterable[JournalEntry] = (),
) -> Candidate:
    """A save of `state` and `files`, where None is a pending file.

    `parent_state` and `parent_files` make its parent, whose other files carry forward. `journal` is the notes since.
    """
    contents: dict[str | None, bytes] = {}
    before, sent = _entries(parent_files or {}, contents), _entries(files or {}, contents)
    has_parent = parent_state is not None or parent_files is not None
    parent = Savepoint(version="v0.1", state=parent_state or State(), files=tuple(before.values()))
    return Candidate(
        project="test",
        state=state or parent.state,
        files=before | sent,
        parent=parent if has_parent else None,
        journal=tuple(journal),
        changed_files=tuple(entry for entry in sent.values() if not entry.pending),
        carried_files=tuple(entry for name, entry in before.items() if name not in sent),
        previous_files=before,
        opener=lambda entry: io.BytesIO(contents[entry.sha256]),
    )


def findings(plugin: object, candidate: Candidate) -> list[Finding]:
    """What the rule of `plugin` reports on `candidate`. A fault that a save would turn into a warning raises here."""
    plugins = Plugins([plugin], discover=False, rules=False)
    found, failures = plugins.call("stateark_check_savepoint", Finding, candidate=candidate)
    if faults := [*plugins.load_failures(), *failures]:
        raise AssertionError(faults[0].message)
    return found


def _entries(files: Files, contents: dict[str | None, bytes]) -> dict[str, FileEntry]:
    entries = {}
    for name, content in files.items():
        entries[name] = FileEntry(name, guess_kind(name), status="pending")
        if content is not None:
            data = content.encode() if isinstance(content, str) else content
            entries[name] = with_content(entries[name], hashlib.sha256(data).hexdigest(), len(data))
            contents[entries[name].sha256] = data
    return entries

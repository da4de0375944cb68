"""Warns when a saved file still has a FIXME in it."""

from collections.abc import Iterator

from stateark_core import Candidate, Finding, hookimpl


@hookimpl
def stateark_check_savepoint(candidate: Candidate) -> Iterator[Finding]:
    for entry in candidate.changed_files:
        text = candidate.text(entry.name) or ""
        if "FIXME" in text:
            line = text.count("\n", 0, text.index("FIXME")) + 1
            yield Finding("fixme_left", f"{entry.name}, line {line} has a FIXME.", entry.name, lasting=True)

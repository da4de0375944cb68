"""The warnings of a version: from the rules, from its ancestors, and those that need the store to tell."""

from collections.abc import Iterable, Mapping, Sequence

from stateark_core.disk.folder import PURGED_FILE
from stateark_core.errors import DamagedError
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.candidate import Candidate
from stateark_core.model.purged import SAVED_AGAIN
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.model.state import TEXT_FIELDS, all_items
from stateark_core.read.head import Head
from stateark_core.render.savepoint import state_size
from stateark_core.write.writer import Writer

# What Resume needs beside the state: its heading, and room to list some files.
_FRAME_BYTES = 300


def run_checks(writer: Writer, candidate: Candidate) -> list[Finding]:
    plugins = writer.context.plugins
    findings, failures = plugins.call("stateark_check_savepoint", Finding, candidate=candidate)
    return [*_purged_again(writer, candidate), *findings, *failures, *plugins.load_failures()]


def _purged_again(writer: Writer, candidate: Candidate) -> Iterable[Finding]:
    """A chat that was open during a purge still has the content, and may send it again."""
    if PURGED_FILE not in writer.index.other_names:
        return
    try:
        purged = writer.folder.purged()
    except DamagedError:
        return
    advice = f"{SAVED_AGAIN}. Leave it out, and tell them to run `stateark purge` again."
    for entry in candidate.changed_files:
        blocks = candidate.text_blocks(entry.name) if purged.texts else ()
        if purged.has_file(entry.name, entry.sha256 or "") or any(
            any(purged.texts_in_utf8(b.encode())) for _, b in blocks
        ):
            yield Finding("secret_detected", f"{entry.name} {advice}", entry.name, lasting=True)
    texts = [*(getattr(candidate.state, name) for name in TEXT_FIELDS), *map(str, all_items(candidate.state))]
    if any(purged.texts_in_utf8("\n".join(texts).encode())):
        yield Finding("secret_detected", f"The state {advice}")


def distinct(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The first of each. A file has one lasting finding for each code."""
    first: dict[object, Finding] = {}
    for finding in findings:
        first.setdefault((finding.code, finding.artifact) if finding.lasting and finding.artifact else finding, finding)
    return tuple(first.values())


def still_lasting(sources: Sequence[Head], files: Mapping[str, FileEntry], sent: frozenset[str]) -> Iterable[Finding]:
    for source in sources:
        lasting = [finding for finding in source.savepoint.warnings if finding.lasting]
        held = source.snapshot.files if lasting else {}
        for finding in lasting:
            name = finding.artifact or ""
            unchanged = name in files and name in held and files[name].sha256 == held[name].sha256
            # What was found of bytes in no known encoding does not hold once the other side has stated it.
            unchanged = unchanged and (finding.code != "encoding_unknown" or not files[name].encoding)
            # A file that was sent again has just been checked afresh.
            if unchanged and (name not in sent or files[name].pending):
                yield finding


def over_budget(savepoint: Savepoint, budget: int) -> Iterable[Finding]:
    size = state_size(savepoint) + _FRAME_BYTES
    if size > budget:
        message = f"The state takes {size:,} bytes and a reply holds {budget:,}, so Resume folds it. "
        yield Finding("state_over_budget", message + "Review it, and retire what no longer matters.")

"""Rules about the files of a savepoint."""

import codecs
from collections.abc import Iterator

from stateark_core.checks.secrets import find_secret, mask_secrets
from stateark_core.language.markers import find_marker
from stateark_core.model.artifacts import has_shrunk
from stateark_core.model.candidate import Candidate
from stateark_core.model.encodings import looks_like_text, needs_encoding
from stateark_core.model.savepoint import Finding
from stateark_core.model.text import count, marked_encoding, quote

_SNIFFED_BYTES = 1 << 19


def artifact_carried_forward(candidate: Candidate) -> Iterator[Finding]:
    if candidate.parent and candidate.carried_files:
        files = count(len(candidate.carried_files), "file")
        yield Finding("artifact_carried_forward", f"{files} carried forward from {candidate.parent.version}.")


def artifact_became_pending(candidate: Candidate) -> Iterator[Finding]:
    # A carried file turns pending only when it is damaged, and then the parent does not have it either.
    carried = {entry.name for entry in candidate.carried_files}
    for name, entry in candidate.files.items():
        before = candidate.previous_files.get(name)
        if entry.pending and name not in carried and before and not before.pending and candidate.parent:
            message = f"{name} was stored and is now pending. {candidate.parent.version} still has it."
            yield Finding("artifact_became_pending", message, name, lasting=True)


def artifact_shrank(candidate: Candidate) -> Iterator[Finding]:
    for entry in candidate.changed_files:
        before = candidate.previous_files.get(entry.name)
        if before and has_shrunk(before.size_bytes, entry.size_bytes):
            sizes = f"from {before.size_bytes:,} to {entry.size_bytes:,} bytes"
            message = f"{entry.name} shrank {sizes}. If it was cut short, send it again whole."
            yield Finding("artifact_shrank", message, entry.name, lasting=True)


def truncation_marker(candidate: Candidate) -> Iterator[Finding]:
    for entry in candidate.changed_files:
        for lines_before, block in candidate.text_blocks(entry.name):
            if marker := find_marker(entry.name, block):
                place = f"{entry.name}, line {lines_before + marker.line}"
                shown = quote(mask_secrets(marker.text), 100)
                advice = f"Send the whole file.{_where_it_was(candidate, entry.name)}"
                message = f"{place}: {shown} looks like a placeholder for left-out content. {advice}"
                yield Finding("truncation_marker", message, entry.name, lasting=True)
                break


def encoding_unknown(candidate: Candidate) -> Iterator[Finding]:
    for entry in candidate.changed_files:
        with candidate.open(entry.name) as stream:
            start = stream.read(_SNIFFED_BYTES)
        if not entry.encoding and looks_like_text(entry, start):
            # The end of what was read may cut a character in two.
            is_whole = len(start) < _SNIFFED_BYTES
            if not (marked_encoding(start) or _is_utf8(start, is_whole)):
                yield Finding("encoding_unknown", needs_encoding(entry.name), entry.name, lasting=True)


def _is_utf8(data: bytes, is_whole: bool) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data, final=is_whole)
    except UnicodeDecodeError:
        return False
    return True


def _where_it_was(candidate: Candidate, name: str) -> str:
    parent = candidate.parent
    had_it = parent and any(entry.name == name and not entry.pending for entry in parent.files)
    return f" {parent.version} has its earlier content." if parent and had_it else ""


def secret_in_file(candidate: Candidate) -> Iterator[Finding]:
    for entry in candidate.changed_files:
        for lines_before, block in candidate.text_blocks(entry.name):
            if secret := find_secret(block):
                place = f"{entry.name}, line {lines_before + secret.line}"
                message = f"{place} seems to hold {secret.kind}. The user can erase it with `stateark purge`."
                yield Finding("secret_detected", message, entry.name, lasting=True)
                break

"""Mirror format 1: the keys, and the JSON documents that lie under them."""

import json
import re
from collections.abc import Iterable, Mapping

from attrs import field, frozen
from blake3 import blake3

from stateark_core.exchange.adopt import VersionContent
from stateark_core.exchange.bundles import Bundle
from stateark_core.model import codec, records
from stateark_core.model.artifacts import Blob
from stateark_core.model.journal import JournalEntry
from stateark_core.model.purged import Purged

FORMAT = 1
MARKER = "stateark-mirror.json"
PROJECTS, CONTENTS = "projects/", "contents/"
_NAME = "([0-9a-f]{16,64})"


@frozen(kw_only=True)
class Marker:
    """Created once, so that every machine agrees on whether the mirror is encrypted, and with which key."""

    format: int
    encryption: str | None = None
    key_check: str | None = None


@frozen(kw_only=True)
class Record:
    """One revision of one version. It is written after all the contents that it names."""

    project_id: str
    revision: str
    revised: bool = False
    # Earlier revisions that this one includes.
    replaces: tuple[str, ...] = ()
    # The purge marks that the version has already been through.
    applied_purges: tuple[str, ...] = field(default=(), metadata={"key": "heeds"})
    # False from the first release, which overlooks a marked text in most files that are not UTF-8.
    heeds_encodings: bool = False
    bundle: Bundle
    # meta.json and the other records, by name. One that is not UTF-8 is among the contents instead.
    texts: Mapping[str, str] = field(factory=dict)

    @property
    def contents(self) -> dict[str, Blob]:
        """The files that are stored apart from the record, by path."""
        return {path: blob for path, blob in self.bundle.files.items() if path not in self.texts}


@frozen(kw_only=True)
class ProjectInfo:
    """What a project has beside its versions, as one machine last saw it."""

    # The first is the one that it is filed under. The others were made elsewhere under the same name.
    project_ids: tuple[str, ...]
    name: str
    former_names: tuple[str, ...] = ()
    renames: int = 0
    description: str | None = None
    trashed: bool = False
    notes: tuple[JournalEntry, ...] = ()
    purged: tuple[Purged, ...] = ()

    @property
    def digest(self) -> str:
        return blake3(encode(self)).hexdigest(16)


@frozen
class ProjectKeys:
    """The mirror's keys under one project id."""

    infos: list[str] = field(factory=list)
    # By the version's name in the mirror.
    records: dict[str, list[str]] = field(factory=dict)


def encode(document: Marker | Record | ProjectInfo) -> bytes:
    return codec.encode_lines([codec.as_row(document)])


def sort_keys(keys: Iterable[str]) -> dict[str, ProjectKeys]:
    """By the project's name in the mirror. Anything else, such as a drive's conflict copy, is ignored."""
    projects: dict[str, ProjectKeys] = {}
    for key in sorted(keys):
        if match := re.fullmatch(rf"{PROJECTS}{_NAME}/(?:about|versions/{_NAME})/{_NAME}", key):
            project_keys = projects.setdefault(match[1], ProjectKeys())
            (project_keys.records.setdefault(match[2], []) if match[2] else project_keys.infos).append(key)
    return projects


def revision_of(content: VersionContent) -> str:
    """Names all that attach and purge can change, and nothing that renumbering does."""
    savepoint = content.savepoint
    identity = [
        savepoint.id,
        records.fingerprint(savepoint),
        savepoint.revised_at,
        [savepoint.title, savepoint.project_description, savepoint.source_platform],
        sorted([entry.name, entry.note or "", entry.original_name or ""] for entry in savepoint.files),
        sorted({finding.message for finding in savepoint.warnings}),
        sorted([path, blob.sha256] for path, blob in content.kept.items()),
    ]
    return blake3(json.dumps(identity, separators=(",", ":")).encode("ascii")).hexdigest(16)

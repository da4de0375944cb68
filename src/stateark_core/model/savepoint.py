"""A saved version, and the part of it that carries forward."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from attrs import field, frozen
from blake3 import blake3

from stateark_core.model.artifacts import FileEntry
from stateark_core.model.drift import GitFacts
from stateark_core.model.journal import JournalEntry
from stateark_core.model.lineage import Lineage
from stateark_core.model.state import Retired, Reworded, State, Unconfirmed
from stateark_core.model.strict import require, text_field
from stateark_core.model.tending import ProjectOptions, Tending
from stateark_core.model.versions import MAIN

# These report that all is well, so they never count as open warnings.
INFORMATIONAL_CODES = ("artifact_carried_forward", "no_change")


@frozen
class Finding:
    """A warning with a `code` and a `message`. With `lasting`, it stays while the file `artifact` is carried."""

    code: str = text_field()
    message: str = text_field(default="")
    artifact: str | None = text_field(optional=True, default=None)
    lasting: bool = field(default=False, validator=lambda _, __, value: require(value, bool, "lasting"))

    @property
    def id(self) -> str:
        """A short name by which `retire` dismisses it. It outlasts a change of line number or of version."""
        gist = "" if self.code == "state_over_budget" else re.sub(r"line \d+| v\d+\.\d+ has .*", "", self.message)
        gist = self.artifact or "" if self.code == "file_gone" else gist
        return blake3(f"{self.code}\n{gist}".encode()).hexdigest(3)


@frozen(kw_only=True)
class Savepoint:
    """One version of a project. Field names follow `meta.json`; `parents` holds ids."""

    project_name: str = ""
    project_slug: str = ""
    project_description: str | None = None
    version: str = ""
    id: str = ""
    fingerprint: str | None = None
    title: str | None = None
    checkpoint_type: str = "minor"
    source_platform: str | None = None
    created_at: str = ""
    # Set when attach, purge or a repair changed the version after it was saved.
    revised_at: str | None = None
    previous_version: str | None = None
    branch: str = MAIN
    # Set on a parallel chat's own line of versions: the branch that it was saving to.
    merges_into: str | None = None
    parents: tuple[str, ...] = ()
    # Set on a version from another store whose parents did not come along: the nearest ancestors that did.
    known_ancestors: tuple[str, ...] | None = None
    sync_to_cloud: bool = True
    cloud_sync: str = "disabled"
    # Why the last push failed.
    cloud_sync_error: str | None = None
    warnings: tuple[Finding, ...] = ()
    retired: tuple[Retired, ...] = ()
    unconfirmed: tuple[Unconfirmed, ...] = ()
    # The items and notes that this save paired with new wordings, and the retirements that matched no item.
    reworded: tuple[Reworded, ...] = ()
    failed_retirements: tuple[Retired, ...] = ()
    # True when this save answered a review.
    reviewed: bool = False
    # Where the linked repository stood. A save that saw none keeps what the last one saw.
    git: GitFacts | None = None
    state: State = field(factory=State)
    files: tuple[FileEntry, ...] = ()
    journal: tuple[JournalEntry, ...] = ()
    path: Path = field(factory=Path, eq=False)
    _lineage: Lineage = field(factory=Lineage, repr=False)
    _tending: Tending | None = field(default=None, repr=False)
    _options: ProjectOptions | None = field(default=None, repr=False)
    unknown_keys: Mapping[str, Any] = field(factory=dict, eq=False, repr=False)

    @property
    def open_warnings(self) -> tuple[Finding, ...]:
        """The warnings that ask for attention."""
        return tuple(finding for finding in self.warnings if finding.code not in INFORMATIONAL_CODES)

    @property
    def pending_files(self) -> tuple[FileEntry, ...]:
        """The files whose bytes were never handed over."""
        return tuple(entry for entry in self.files if entry.pending)


# These three are no part of the public API.
def lineage_of(savepoint: Savepoint) -> Lineage:
    return savepoint._lineage


def tending_of(savepoint: Savepoint) -> Tending | None:
    """None for a version that an earlier release or the TypeScript StateArk saved."""
    return savepoint._tending


def options_of(savepoint: Savepoint) -> ProjectOptions | None:
    return savepoint._options


@frozen(kw_only=True)
class VersionInfo:
    """One row of a project's history."""

    version: str
    created_at: str = ""
    title: str | None = None
    checkpoint_type: str = "minor"
    source_platform: str | None = None
    id: str = ""
    branch: str = MAIN
    merges_into: str | None = None
    parent_versions: tuple[str, ...] = ()
    unknown_keys: Mapping[str, Any] = field(factory=dict, eq=False, repr=False)


@frozen
class Snapshot:
    """What a save starts from, and what a merge combines."""

    state: State = field(factory=State)
    files: Mapping[str, FileEntry] = field(factory=dict)
    unconfirmed: tuple[Unconfirmed, ...] = ()

    @classmethod
    def of(cls, savepoint: Savepoint) -> Self:
        return cls(savepoint.state, {entry.name: entry for entry in savepoint.files}, savepoint.unconfirmed)

    def same_content(self, other: "Snapshot") -> bool:
        return self.state == other.state and self._hashes() == other._hashes()

    def _hashes(self) -> dict[str, str | None]:
        return {name: entry.sha256 for name, entry in self.files.items()}

"""StateArk: a project's state and files as versioned, ordinary folders.

The names in `__all__` are the public API, together with `stateark_core.testing`,
`stateark_core.cli` and the hooks. Everything else may change.
"""

from stateark_core.errors import (
    BusyError,
    ConflictError,
    DamagedError,
    InvalidInputError,
    MirrorError,
    MirrorUnavailableError,
    NotFoundError,
    SettingsError,
    StateArkError,
    StorageError,
)
from stateark_core.mirror import Mirror
from stateark_core.model.artifacts import Artifact, Edit, FileEntry, InputProblem
from stateark_core.model.candidate import Candidate
from stateark_core.model.diff import Diff
from stateark_core.model.journal import JournalEntry, NoteType
from stateark_core.model.mirror import MirrorBackend, MirroredVersion, MirrorStatus, SyncResult
from stateark_core.model.results import (
    AttachResult,
    Export,
    FileContent,
    History,
    Import,
    Listing,
    NoteResult,
    PluginInfo,
    ProjectSummary,
    Resolution,
    Resume,
    SaveResult,
    SearchHit,
    Verification,
)
from stateark_core.model.savepoint import Finding, Savepoint, VersionInfo
from stateark_core.model.state import Item, Rejected, State
from stateark_core.model.text import without_paths
from stateark_core.plugins.hooks import hookimpl
from stateark_core.project import Project
from stateark_core.render.pages import paginate
from stateark_core.settings import Settings
from stateark_core.store import Store

__version__ = "1.0.0"

__all__ = [
    "Artifact",
    "AttachResult",
    "BusyError",
    "Candidate",
    "ConflictError",
    "DamagedError",
    "Diff",
    "Edit",
    "Export",
    "FileContent",
    "FileEntry",
    "Finding",
    "History",
    "Import",
    "InputProblem",
    "InvalidInputError",
    "Item",
    "JournalEntry",
    "Listing",
    "Mirror",
    "MirrorBackend",
    "MirrorError",
    "MirrorStatus",
    "MirrorUnavailableError",
    "MirroredVersion",
    "NotFoundError",
    "NoteResult",
    "NoteType",
    "PluginInfo",
    "Project",
    "ProjectSummary",
    "Rejected",
    "Resolution",
    "Resume",
    "SaveResult",
    "Savepoint",
    "SearchHit",
    "Settings",
    "SettingsError",
    "State",
    "StateArkError",
    "StorageError",
    "Store",
    "SyncResult",
    "Verification",
    "VersionInfo",
    "__version__",
    "hookimpl",
    "paginate",
    "without_paths",
]

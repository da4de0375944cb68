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
from stateark_core.language.spans import find_words
from stateark_core.mirror.face import Mirror
from stateark_core.model.artifacts import Artifact, Edit, FileEntry, InputProblem
from stateark_core.model.candidate import Candidate
from stateark_core.model.change import Change, ChangeKind
from stateark_core.model.chats import Chat, Recorded, Rewind, Turn, UnsavedChat
from stateark_core.model.diff import Diff, FileChange, FileChanges, ListChange, TextChange
from stateark_core.model.drift import Drift, GitFacts
from stateark_core.model.importing import ImportedChat, ImportedFile, ImportedItem, SaveCall
from stateark_core.model.journal import JournalEntry, NoteType
from stateark_core.model.mirror import MirroredVersion, MirrorStatus, SyncResult
from stateark_core.model.results import (
    AttachResult,
    Conflict,
    DatedItem,
    Export,
    FileContent,
    History,
    Import,
    Listing,
    NoteResult,
    PluginInfo,
    Problem,
    Progress,
    ProjectSummary,
    Resolution,
    Resume,
    Review,
    SaveResult,
    SearchHit,
    Verification,
)
from stateark_core.model.savepoint import Finding, Savepoint, VersionInfo
from stateark_core.model.state import Item, Rejected, Retired, Reworded, State, Unconfirmed
from stateark_core.model.text import without_paths
from stateark_core.plugins.backend import MirrorBackend
from stateark_core.plugins.embedder import Embedder
from stateark_core.plugins.files import Files
from stateark_core.plugins.hooks import hookimpl, hookspec
from stateark_core.plugins.importer import Importer, read_document
from stateark_core.project import Project
from stateark_core.project_chats import Chats
from stateark_core.render.pages import paginate
from stateark_core.settings import Settings
from stateark_core.store import Store

__version__ = "1.0.0"

__all__ = [
    "Artifact",
    "AttachResult",
    "BusyError",
    "Candidate",
    "Change",
    "ChangeKind",
    "Chat",
    "Chats",
    "Conflict",
    "ConflictError",
    "DamagedError",
    "DatedItem",
    "Diff",
    "Drift",
    "Edit",
    "Embedder",
    "Export",
    "FileChange",
    "FileChanges",
    "FileContent",
    "FileEntry",
    "Files",
    "Finding",
    "GitFacts",
    "History",
    "Import",
    "ImportedChat",
    "ImportedFile",
    "ImportedItem",
    "Importer",
    "InputProblem",
    "InvalidInputError",
    "Item",
    "JournalEntry",
    "ListChange",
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
    "Problem",
    "Progress",
    "Project",
    "ProjectSummary",
    "Recorded",
    "Rejected",
    "Resolution",
    "Resume",
    "Retired",
    "Review",
    "Rewind",
    "Reworded",
    "SaveCall",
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
    "TextChange",
    "Turn",
    "Unconfirmed",
    "UnsavedChat",
    "Verification",
    "VersionInfo",
    "__version__",
    "find_words",
    "hookimpl",
    "hookspec",
    "paginate",
    "read_document",
    "without_paths",
]

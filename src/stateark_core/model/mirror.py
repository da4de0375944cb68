"""What the mirror's operations report."""

from attrs import frozen


@frozen
class MirroredVersion:
    """Whether the mirror has a version: `status` is synced, pending or failed, and `reason` explains a failure."""

    project: str
    version: str
    status: str
    reason: str | None = None


@frozen(kw_only=True)
class MirrorStatus:
    """What the store knows without asking the mirror. `problem` is a fault in the settings."""

    location: str | None
    encrypted: bool
    problem: str | None
    synced: int
    local_only: int
    unsent: tuple[MirroredVersion, ...]
    ok: bool
    text: str


@frozen(kw_only=True)
class SyncResult:
    """What a push or a pull did. `problems` names what was left out, and `notices` what else to know."""

    versions: tuple[MirroredVersion, ...]
    files: int
    size_bytes: int
    conflicts: tuple[str, ...]
    problems: tuple[str, ...]
    notices: tuple[str, ...]
    ok: bool
    text: str

"""What a mirror backend provides, and what the mirror's operations report."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import IO, ClassVar

from attrs import frozen

from stateark_core.model.savepoint import Savepoint


class MirrorBackend(ABC):
    """Bytes under keys. StateArk calls the class with the mirror's URL and the store's `Settings`.

    Keys are ASCII paths such as `contents/ab/ab12`. Methods are called from several threads at once.
    Raise `MirrorUnavailableError` for what may pass, and `MirrorError` for what the user must fix.
    """

    scheme: ClassVar[str]

    @abstractmethod
    def read(self, key: str, target: IO[bytes]) -> bool:
        """Write the object's bytes to `target`. False when there is no such object."""

    @abstractmethod
    def write(self, key: str, source: IO[bytes]) -> None:
        """Store a seekable stream, replacing any object. Readers see all of it or none."""

    @abstractmethod
    def create(self, key: str, data: bytes) -> bool:
        """Store `data` unless the key is taken. Of several callers at once, exactly one gets True."""

    @abstractmethod
    def exists(self, key: str) -> bool:
        """Whether there is an object under the key."""

    @abstractmethod
    def keys(self, prefix: str) -> Iterable[str]:
        """Every key below `prefix`, which ends in a slash, at any depth and in any order."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Remove the object, if there is one."""

    def close(self) -> None:  # noqa: B027
        """Optional: release connections."""

    def show(self, savepoint: Savepoint, project_id: str, page: str, keys: Mapping[str, str]) -> None:  # noqa: B027
        """Optional: present a version to the service's own users. Never called for an encrypted mirror.

        `page` is its state.md and `keys` gives each stored file's key by name. Repeats replace it.
        """

    def legacy_versions(self) -> Iterable[tuple[Mapping[str, bytes], Callable[[str], bytes]]]:
        """Optional: versions that another program left, each as its records and a reader of its files."""
        return ()


@frozen
class MirroredVersion:
    """A version's standing with the mirror. `status` is that of meta.json, and `reason` explains a failure."""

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

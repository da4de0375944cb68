"""What a mirror backend provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import IO, ClassVar

from stateark_core.model.savepoint import Savepoint
from stateark_core.settings import Settings


class MirrorBackend(ABC):
    """Bytes under keys. StateArk calls the class with the mirror's URL and the store's `Settings`.

    Keys are ASCII paths such as `contents/ab/ab12`. Methods are called from several threads at once.
    Raise `MirrorUnavailableError` for what may pass, and `MirrorError` for what the user must fix.
    """

    scheme: ClassVar[str]

    @classmethod
    def url_from(cls, settings: Settings) -> str | None:
        """Optional: the URL that the backend's own variables in `settings` imply when `STATEARK_SYNC_URL` is unset.

        Raise `MirrorError` to say which of them are still missing.
        """
        return None

    @classmethod
    def describe(cls, url: str, settings: Settings) -> str:
        """Optional: what to call the mirror that `url` and `settings` name, for a person to read."""
        return url

    @abstractmethod
    def read(self, key: str, target: IO[bytes]) -> bool:
        """Write the bytes of the object `key` to `target`. False when there is no such object."""

    @abstractmethod
    def write(self, key: str, source: IO[bytes]) -> None:
        """Store the seekable stream `source` under `key`, replacing any object. Readers see all of it or none."""

    @abstractmethod
    def create(self, key: str, data: bytes) -> bool:
        """Store `data` unless `key` is taken. Of several callers at once, exactly one gets True."""

    @abstractmethod
    def exists(self, key: str) -> bool:
        """Whether there is an object under `key`."""

    @abstractmethod
    def keys(self, prefix: str) -> Iterable[str]:
        """Every key below `prefix`, which ends in a slash, at any depth and in any order."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Remove the object `key`, if there is one."""

    def close(self) -> None:  # noqa: B027
        """Optional: release connections."""

    def show(self, savepoint: Savepoint, project_id: str, page: str, keys: Mapping[str, str]) -> None:  # noqa: B027
        """Optional: present `savepoint` to the service's own users. Never called for an encrypted mirror.

        `project_id` outlasts renames, `page` is state.md, and `keys` gives each file's key. Repeats replace it.
        """

    def legacy_versions(self) -> Iterable[tuple[Mapping[str, bytes], Callable[[str], bytes]]]:
        """Optional: versions that another program left, each as its records and a reader of its files."""
        return ()

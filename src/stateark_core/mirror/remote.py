"""The mirror as documents and verified contents, whatever the backend and the cipher."""

import contextlib
import io
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import IO, TypeVar

from stateark_core.context import Context
from stateark_core.disk.contents import Opener
from stateark_core.errors import DamagedError, MirrorError, MirrorUnavailableError
from stateark_core.mirror.cipher import AGE_HEADER, KEY_VARIABLE, Cipher, cipher_for, scratch_file, sha256_of
from stateark_core.mirror.connection import Connection
from stateark_core.mirror.documents import (
    CONTENTS,
    FORMAT,
    MARKER,
    PROJECTS,
    Marker,
    ProjectInfo,
    ProjectKeys,
    Record,
    encode,
    sort_keys,
)
from stateark_core.mirror.sink import sink
from stateark_core.model import codec
from stateark_core.model.artifacts import Blob
from stateark_core.model.limits import MIB
from stateark_core.plugins.backend import MirrorBackend

T = TypeVar("T")
R = TypeVar("R")
_MAX_DOCUMENT_BYTES = 256 * MIB
_THREADS = 6


class Remote:
    def __init__(self, connection: Connection, cipher: Cipher) -> None:
        self.call = connection.call
        self.cipher = cipher
        # Objects that proved damaged. They count as missing, so that a push writes them anew.
        self.unusable: set[str] = set()

    def project_key(self, project_id: str) -> str:
        return f"{PROJECTS}{self.cipher.name(project_id)}/"

    def infos_key(self, project_id: str) -> str:
        return f"{self.project_key(project_id)}about/"

    def info_key(self, project_id: str, digest: str) -> str:
        return self.infos_key(project_id) + self.cipher.name(digest)

    def version_key(self, project_id: str, savepoint_id: str) -> str:
        return f"{self.project_key(project_id)}versions/{self.cipher.name(savepoint_id)}/"

    def record_key(self, record: Record) -> str:
        return self.version_key(record.project_id, record.bundle.id) + self.cipher.name(record.revision)

    def content_key(self, sha256: str) -> str:
        name = self.cipher.name(sha256)
        return f"{CONTENTS}{name[:2]}/{name}"

    def among(self, keys: Iterable[str], digests: Iterable[str]) -> list[str]:
        """The keys of the documents with these revisions or digests."""
        names = set(map(self.cipher.name, digests))
        return [key for key in keys if key.rpartition("/")[2] in names]

    def keys(self, prefix: str) -> list[str]:
        return self.call(lambda backend: [key for key in backend.keys(prefix) if key not in self.unusable])

    def keys_by_project(self, prefix: str = PROJECTS) -> dict[str, ProjectKeys]:
        return sort_keys(self.keys(prefix))

    def exists(self, key: str) -> bool:
        return key not in self.unusable and self.call(lambda backend: backend.exists(key))

    def delete(self, key: str) -> None:
        self.call(lambda backend: backend.delete(key))
        self.unusable.discard(key)

    def put(self, key: str, document: Record | ProjectInfo) -> None:
        """Returns only once the mirror is seen to have the document, whatever it answered to the write."""
        data = self.cipher.seal(key, encode(document))

        def send(backend: MirrorBackend) -> None:
            if key in self.unusable:
                backend.write(key, io.BytesIO(data))
            else:
                backend.create(key, data)
            if not backend.exists(key):
                raise MirrorUnavailableError("The mirror took a record, and then did not have it.")

        self.call(send)
        self.unusable.discard(key)

    def get(self, key: str, shape: type[T]) -> T | None:
        """None when the document has gone, as it does when another machine replaces it."""
        try:
            if (data := self.read(key)) is None:
                return None
            document = codec.structure(codec.parse(self.cipher.unseal(key, data)), shape)
            if isinstance(document, Record) and self.record_key(document) != key:
                raise DamagedError("it belongs elsewhere")
        except (DamagedError, codec.MalformedError) as error:
            raise damaged(key, str(error)) from error
        return document

    def read(self, key: str) -> bytes | None:
        with scratch_file() as raw:
            return raw.read() if self._receive(key, raw, _MAX_DOCUMENT_BYTES) else None

    def upload(self, sha256: str, opener: Opener) -> None:
        with opener() as source, self.cipher.encrypted(source, sha256) as sealed:

            def send(backend: MirrorBackend) -> None:
                sealed.seek(0)
                backend.write(self.content_key(sha256), sealed)

            self.call(send)
        self.unusable.discard(self.content_key(sha256))

    def is_intact(self, content_key: str, limit: int) -> bool:
        """A content is named by its hash, so it can be checked without any record. False if it has gone."""
        with scratch_file() as raw, scratch_file() as plain, contextlib.suppress(DamagedError):
            if self._receive(content_key, raw, limit):
                self.cipher.decrypt(raw, plain)
                return self.content_key(sha256_of(plain)) == content_key
        return False

    def download(self, blob: Blob, target: IO[bytes]) -> None:
        key = self.content_key(blob.sha256)
        try:
            with scratch_file() as raw:
                # age adds a header, and 16 bytes to every 64 KiB.
                if not self._receive(key, raw, blob.size + blob.size // 1024 + 4096):
                    raise DamagedError("it is missing")
                self.cipher.decrypt(raw, target)
            if (target.tell(), sha256_of(target)) != (blob.size, blob.sha256):
                raise DamagedError("it does not match its hash")
        except DamagedError as error:
            raise damaged(key, str(error)) from error

    def _receive(self, key: str, target: IO[bytes], limit: int) -> bool:
        def receive(backend: MirrorBackend) -> bool:
            target.seek(0)
            target.truncate()
            with sink(target, limit) as stream:
                return backend.read(key, stream)

        found = self.call(receive)
        target.seek(0)
        return found

    def agree_on_key(self, *, create: bool) -> None:
        """Refuse a mirror that is encrypted differently, before anything is sent or called empty."""
        encryption = self.cipher.encryption
        own = Marker(format=FORMAT, encryption=encryption, key_check=encryption and self.cipher.name(MARKER))
        if (data := self.read(MARKER)) is None:
            _require_same(self._guessed_marker(own), own)
            if not create or self.call(lambda backend: backend.create(MARKER, encode(own))):
                return
            data = self.read(MARKER)
        try:
            _require_same(codec.structure(codec.parse(data or b""), Marker), own)
        except codec.MalformedError as error:
            raise MirrorError(
                f"{damaged(MARKER, str(error))} Delete it there; the next push writes it anew."
            ) from error

    def _guessed_marker(self, own: Marker) -> Marker:
        """What the mirror's documents say, where the marker is not there to say it."""
        plain = Marker(format=FORMAT)
        for project_keys in self.keys_by_project().values():
            key = next(itertools.chain(project_keys.infos, *project_keys.records.values()))
            if not (data := self.read(key) or b"").startswith(AGE_HEADER):
                return plain
            with contextlib.suppress(DamagedError):
                if own.encryption and self.cipher.unseal(key, data):
                    return own
            return Marker(format=FORMAT, encryption="age")
        return plain if own.encryption and self.call(lambda backend: any(backend.legacy_versions())) else own


def _require_same(found: Marker, own: Marker) -> None:
    if found.format != FORMAT:
        raise MirrorError(f"The mirror has format {found.format}, which needs a newer StateArk.")
    if found.encryption and not own.encryption:
        raise MirrorError(f"The mirror is encrypted. Set {KEY_VARIABLE} to the key file that it was made with.")
    if own.encryption and not found.encryption:
        raise MirrorError(
            f"The mirror is not encrypted, but {KEY_VARIABLE} is set. Give an encrypted mirror a place of its "
            "own (another folder, prefix or STATEARK_OWNER_ID), or unset the key to use this one."
        )
    if found != own:
        raise MirrorError(f"The mirror is encrypted with another key. Set {KEY_VARIABLE} to that key's file.")


def damaged(key: str, fault: str) -> DamagedError:
    return DamagedError(f"The mirror's {key} cannot be used: {fault}.")


@contextlib.contextmanager
def opened(context: Context, *, create: bool) -> Iterator[Remote]:
    with contextlib.closing(Connection(context)) as connection:
        remote = Remote(connection, cipher_for(context.settings))
        remote.agree_on_key(create=create)
        yield remote


def in_parallel(step: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Like `map`. Unlike an executor's, these threads never keep a process waiting on a dead mirror."""
    waiting = list(enumerate(items))[::-1]
    results: dict[int, R] = {}
    errors: list[BaseException] = []

    def work() -> None:
        while not errors:
            try:
                position, item = waiting.pop()
            except IndexError:
                return
            try:
                results[position] = step(item)
            except BaseException as error:
                errors.append(error)

    helpers = [threading.Thread(target=work, daemon=True) for _ in range(min(len(waiting), _THREADS) - 1)]
    for helper in helpers:
        helper.start()
    work()
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[0]
    return [results[position] for position in sorted(results)]

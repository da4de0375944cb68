"""How names and bytes look in the mirror: as they are, or encrypted with age."""

import contextlib
import hashlib
import hmac
import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO

from blake3 import blake3

from stateark_core.disk.files import CHUNK_BYTES, chunks
from stateark_core.errors import DamagedError, MirrorError
from stateark_core.mirror.sink import sink
from stateark_core.model.text import decode_document
from stateark_core.settings import Settings

KEY_VARIABLE = "STATEARK_SYNC_KEY_FILE"
AGE_HEADER = b"age-encryption.org/"
_MAX_KEY_FILE_BYTES = 1 << 16


def scratch_file() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(CHUNK_BYTES)


class Cipher:
    """The cipher of a mirror without a key."""

    encryption: str | None = None

    def name(self, text: str) -> str:
        """A part of a key. It is always hexadecimal, whatever `text` holds."""
        return text if re.fullmatch("[0-9a-f]{16,64}", text) else blake3(text.encode()).hexdigest(16)

    def seal(self, key: str, document: bytes) -> bytes:
        return document

    def unseal(self, key: str, data: bytes) -> bytes:
        return data

    @contextlib.contextmanager
    def encrypted(self, source: IO[bytes], sha256: str) -> Iterator[IO[bytes]]:
        yield source

    def decrypt(self, source: IO[bytes], target: IO[bytes]) -> None:
        shutil.copyfileobj(source, target)


class AgeCipher(Cipher):
    encryption = "age"

    def __init__(self, secret: str) -> None:
        import pyrage  # type: ignore[import-untyped]

        self._age = pyrage
        self._identity = pyrage.x25519.Identity.from_str(secret)
        self._recipients = [self._identity.to_public()]
        self._name_key = blake3(secret.encode(), derive_key_context="StateArk mirror 1 names").digest()
        self._tag_key = blake3(secret.encode(), derive_key_context="StateArk mirror 1 tags").digest()

    def name(self, text: str) -> str:
        return blake3(text.encode(), key=self._name_key).hexdigest(16)

    def seal(self, key: str, document: bytes) -> bytes:
        return bytes(self._age.encrypt(document + self._tag(key, document), self._recipients))

    def unseal(self, key: str, data: bytes) -> bytes:
        self.decrypt(io.BytesIO(data), plain := io.BytesIO())
        tag_length = len(self._tag(key, b""))
        document, tag = plain.getvalue()[:-tag_length], plain.getvalue()[-tag_length:]
        if not hmac.compare_digest(tag, self._tag(key, document)):
            raise DamagedError("it was not written there with this key")
        return document

    def _tag(self, key: str, document: bytes) -> bytes:
        """age proves no sender: anyone who learns the public key can encrypt to it."""
        tag = blake3(f"{key} ".encode() + document, key=self._tag_key).hexdigest()
        return f'"{tag}"\n'.encode()

    @contextlib.contextmanager
    def encrypted(self, source: IO[bytes], sha256: str) -> Iterator[IO[bytes]]:
        with scratch_file() as sealed, scratch_file() as opened:
            with sink(sealed) as stream:
                self._age.encrypt_io(source, stream, self._recipients)
            # The file may have changed since it was hashed, and nobody can check that once it is encrypted.
            sealed.seek(0)
            self.decrypt(sealed, opened)
            if sha256_of(opened) != sha256:
                raise DamagedError("A file changed while it was being encrypted. Push again.")
            yield sealed

    def decrypt(self, source: IO[bytes], target: IO[bytes]) -> None:
        with sink(target) as stream:
            try:
                self._age.decrypt_io(source, stream, [self._identity])
            except (self._age.DecryptError, OSError) as error:
                raise DamagedError(f"it cannot be decrypted ({error})") from error


def sha256_of(stream: IO[bytes]) -> str:
    stream.seek(0)
    digest = hashlib.sha256()
    for chunk in chunks(stream):
        digest.update(chunk)
    return digest.hexdigest()


def cipher_for(settings: Settings) -> Cipher:
    """A key that is named but unusable is an error: nothing may go out unencrypted in its place."""
    if (named := settings.get(KEY_VARIABLE)) is None:
        return Cipher()
    if "AGE-SECRET-KEY-" in named.upper():
        raise MirrorError(f"{KEY_VARIABLE} must be the path of the key file, not the key itself.")
    path = settings.root / os.path.expanduser(named)
    try:
        with open(path, "rb") as file:
            text = decode_document(file.read(_MAX_KEY_FILE_BYTES), errors="replace")
    except OSError as error:
        raise MirrorError(
            f"The key file {path} cannot be read: {error.strerror}. Restore it from your backup, "
            "or, for a new mirror, run `stateark sync keygen`."
        ) from error
    secrets = re.findall(r"(?m)^\s*(AGE-SECRET-KEY-1\w+)\s*$", text)
    try:
        (secret,) = secrets
        return AgeCipher(secret)
    except ModuleNotFoundError as error:
        raise MirrorError(
            'Encryption needs the "sync" extra. In a clone of StateArk, run: pip install ".[sync]"'
        ) from error
    except Exception:  # pyrage's own errors cannot be named before it is imported.
        raise MirrorError(f"The key file {path} must hold exactly one valid age identity.") from None

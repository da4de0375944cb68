"""Bearer tokens, OAuth grants and OAuth clients, in `.tokens.json`. The file holds no usable secret."""

import contextlib
import hashlib
import hmac
import json
import secrets
import time
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cattrs
from attrs import Factory, define

from stateark_core import DamagedError, InvalidInputError, NotFoundError
from stateark_http.access.private_file import PrivateFile

MAX_NAME_CHARS = 64


@define(kw_only=True)
class Grant:
    """What OAuth adds to a token. Times are seconds since the epoch."""

    client_id: str
    redirect_uri: str
    resource: str
    scopes: list[str]
    # The current access token was asked for with less than the grant allows.
    narrowed: bool = False
    expires_at: int = 0
    refresh_sha256: str = ""
    refresh_expires_at: int = 0
    # The hashes of the latest used refresh tokens, and when each was used.
    spent: dict[str, int] = Factory(dict)


@define(kw_only=True)
class Token:
    name: str
    read_only: bool
    sha256: str = ""
    created_at: str = Factory(lambda: time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))
    grant: Grant | None = None


@define
class TokenTable:
    tokens: list[Token] = Factory(list)
    # Registrations by client id, oldest first.
    clients: dict[str, dict[str, Any]] = Factory(dict)

    def named(self, name: str) -> Token | None:
        return next((token for token in self.tokens if _name_key(token.name) == _name_key(name)), None)


def new_secret() -> tuple[str, str]:
    """A secret and its hash. With 256 random bits, a slow or salted hash would add nothing."""
    secret = f"stateark_{secrets.token_urlsafe(32)}"
    return secret, hashed(secret)


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _name_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


class Tokens:
    """Every look-up reads the file, so a revocation by another process holds at once."""

    def __init__(self, root: Path) -> None:
        self._file = PrivateFile(root, ".tokens.json")

    def read(self) -> TokenTable:
        try:
            return cattrs.structure(json.loads(self._file.read() or b"{}"), TokenTable)
        except (ValueError, TypeError, cattrs.BaseValidationError) as error:
            raise DamagedError(
                f"{self._file.path} is damaged, so no token is accepted. "
                "Restore it, or move it away and create the tokens again."
            ) from error

    @contextlib.contextmanager
    def changing(self) -> Iterator[TokenTable]:
        """The table is written back unless the block raises."""
        with self._file.locked():
            table = self.read()
            yield table
            self._file.write(json.dumps(cattrs.unstructure(table), ensure_ascii=False, indent=2).encode())

    def create(self, name: str, *, read_only: bool) -> str:
        name = name.strip()
        if not (0 < len(name) <= MAX_NAME_CHARS and unicodedata.normalize("NFKC", name).isprintable()):
            raise InvalidInputError(f"A token's name is one line of 1 to {MAX_NAME_CHARS} characters.")
        secret, sha256 = new_secret()
        with self.changing() as table:
            if table.named(name):
                raise InvalidInputError(f'A token is already named "{name}". Choose another name.')
            table.tokens.append(Token(name=name, read_only=read_only, sha256=sha256))
        return secret

    def revoke(self, name: str) -> Token:
        with self.changing() as table:
            token = table.named(name)
            if token is None:
                known = ", ".join(each.name for each in table.tokens) or "none"
                raise NotFoundError(f'No token is named "{name}". The tokens: {known}.')
            table.tokens.remove(token)
        return token

    def accepted(self, secret: str, resource: str | None) -> Token | None:
        """The live token with this secret. An OAuth token counts only at the `resource` it was made for."""
        sha256 = hashed(secret).encode()
        for token in self.read().tokens:
            if hmac.compare_digest(token.sha256.encode(), sha256):
                grant = token.grant
                is_live = grant is None or (grant.resource == resource and time.time() < grant.expires_at)
                return token if is_live else None
        return None

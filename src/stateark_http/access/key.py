"""The secret in the owner's addresses."""

import hmac
import re
import secrets
from urllib.parse import quote

from attrs import field, frozen

from stateark_core import Settings, SettingsError
from stateark_http.access.private_file import PrivateFile
from stateark_http.logs import suppress_and_log

STRONG_LENGTH = 24
MASK = "<key>"
# In an address, a short key may be only the start of another word.
END_OF_KEY = r"(?![A-Za-z0-9_%-])"
_VARIABLE, _FILE = "STATEARK_ACCESS_KEY", ".access-key"
# A shorter key could be an ordinary word, so it is masked only where it is part of an address.
_UNMISTAKABLE_LENGTH = 16


@frozen
class AccessKey:
    secret: str = field(repr=False)
    source: str

    @property
    def in_url(self) -> str:
        return quote(self.secret, safe="")

    @property
    def is_strong(self) -> bool:
        return len(self.secret) >= STRONG_LENGTH

    def matches(self, offered: str) -> bool:
        return hmac.compare_digest(self.secret.encode(), offered.encode())

    def derive(self, purpose: str) -> str:
        """A secret that need not be stored, and that does not give the key away."""
        return hmac.new(self.secret.encode(), purpose.encode(), "sha256").hexdigest()

    def masked_in(self, text: str) -> str:
        spellings = f"(?:{re.escape(self.secret)}|{re.escape(self.in_url)})"
        if len(self.secret) < _UNMISTAKABLE_LENGTH:
            spellings = f"(?:(?<=/mcp/)|(?<=/upload/)|(?<=/ui/)){spellings}{END_OF_KEY}"
        return re.sub(spellings, MASK, text)


def load_key(settings: Settings) -> AccessKey:
    """The key from the settings or the store. The first server to start makes one."""
    given = settings.get(_VARIABLE)
    key = AccessKey(given, _VARIABLE) if given else _stored_key(PrivateFile(settings.root, _FILE))
    if not key.secret.isprintable() or re.search(r"[/\\\ufffd]|^\.\.?$", key.secret):
        raise SettingsError(
            f"The key in {key.source} cannot be part of an address. Use one line of letters, digits, - and _."
        )
    return key


def _stored_key(file: PrivateFile) -> AccessKey:
    def read() -> str:
        return file.read().decode("utf-8-sig", "replace").strip()

    if not read():
        with file.locked():
            if not read():
                file.write(secrets.token_urlsafe(32).encode() + b"\n")
    # A copy or a cloud drive may have widened the mode.
    with suppress_and_log(OSError):
        if file.path.stat().st_mode & 0o077:
            file.path.chmod(0o600)
    return AccessKey(read(), str(file.path))

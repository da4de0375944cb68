"""Where the server listens, and the names under which it may be reached."""

import ipaddress
import re
import secrets
from typing import Self
from urllib.parse import urlsplit

from attrs import field, frozen

from stateark_core import Settings, SettingsError
from stateark_http.access.key import STRONG_LENGTH, AccessKey, load_key

_AUTHORITY = r"(?P<name>[a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?"
_ORIGIN = rf"(?P<scheme>[a-z][a-z0-9+.-]*)://(?P<authority>{_AUTHORITY})"
_PUBLIC_URL = "STATEARK_PUBLIC_BASE_URL"
_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or ipaddress.ip_address(name.strip("[]")).is_loopback
    except ValueError:
        return False


@frozen(kw_only=True)
class Site:
    bind: str
    port: int
    key: AccessKey
    public_url: str | None
    allowed_hosts: frozenset[str]
    allowed_origins: frozenset[str]
    oauth: bool
    # Tells this run of this store's server from whatever else may answer at its port.
    run_id: str = field(factory=lambda: secrets.token_hex(16))

    @classmethod
    def from_settings(cls, settings: Settings, *, port: int | None, oauth: bool) -> Self:
        port = settings.get_int("PORT", 8787) if port is None else port
        if port > 65535:
            raise SettingsError(f"PORT must be 65535 or less, not {port}.")
        site = cls(
            bind=(settings.get("STATEARK_BIND") or "127.0.0.1").strip("[]").lower(),
            port=port,
            public_url=_public_url(settings),
            allowed_hosts=_listed(settings, "STATEARK_ALLOWED_HOSTS", _AUTHORITY, "ark.example.com"),
            allowed_origins=_listed(settings, "STATEARK_ALLOWED_ORIGINS", _ORIGIN, "https://app.example.com"),
            oauth=oauth,
            key=load_key(settings),
        )
        site._require_safety()
        return site

    @property
    def local_url(self) -> str:
        name = _EVERY_INTERFACE.get(self.bind, self.bind)
        return f"http://[{name}]:{self.port}" if ":" in name else f"http://{name}:{self.port}"

    @property
    def url(self) -> str:
        """What links start with."""
        return self.public_url or self.local_url

    @property
    def token_url(self) -> str:
        """The endpoint for bearer tokens, and the audience of those that OAuth gives out."""
        return f"{self.url}/mcp"

    def secret_url(self, route: str) -> str:
        return f"{self.url}/{route}/{self.key.in_url}"

    def allows_host(self, host: str) -> bool:
        match = re.fullmatch(_AUTHORITY, host.lower())
        if match is None:
            return False
        own_names = (urlsplit(self.url).hostname, urlsplit(self.local_url).hostname)
        return (
            is_loopback(match["name"])
            or match["name"].strip("[]") in own_names
            or not self.allowed_hosts.isdisjoint((match[0], match["name"]))
        )

    def allows_origin(self, origin: str, host: str) -> bool:
        """`host` has passed `allows_host`, so a page from that very address is one of ours."""
        match = re.fullmatch(_ORIGIN, origin.lower())
        if match is None:
            return False
        return (
            match[0] in self.allowed_origins
            or f"{self.url}/".startswith(f"{match[0]}/")
            or (
                match["scheme"] in ("http", "https")
                and (is_loopback(match["name"]) or match["authority"] == host.lower())
            )
        )

    def _require_safety(self) -> None:
        if not self.key.is_strong and (self.oauth or not is_loopback(self.bind)):
            exposure = "--oauth" if self.oauth else f"STATEARK_BIND={self.bind}"
            raise SettingsError(
                f"{exposure} lets other machines in, so the key needs at least {STRONG_LENGTH} characters. "
                f"Lengthen the one in {self.key.source}, or remove it to get a random one."
            )
        url = urlsplit(self.url)
        if self.oauth and (url.path or not (url.scheme == "https" or is_loopback(url.hostname or ""))):
            raise SettingsError(
                f"--oauth needs {_PUBLIC_URL} to be an https address with no path, such as https://ark.example.com."
            )


def _public_url(settings: Settings) -> str | None:
    text = settings.get(_PUBLIC_URL)
    if text is None:
        return None
    match = re.fullmatch(rf"(?ia)(https?://{_AUTHORITY})(?P<path>(?:/[\w.~%-]+)*)/?", text)
    if match is None:
        raise SettingsError(f"{_PUBLIC_URL} must be an address such as https://ark.example.com, not {text!r}.")
    return _without_default_port(match[1].lower()) + match["path"]


def _without_default_port(origin: str) -> str:
    return re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", origin)


def _listed(settings: Settings, variable: str, pattern: str, example: str) -> frozenset[str]:
    entries = [entry.strip().rstrip("/").lower() for entry in (settings.get(variable) or "").split(",")]
    for entry in filter(None, entries):
        if not re.fullmatch(pattern, entry):
            raise SettingsError(f"{variable} takes entries such as {example}, with commas between them, not {entry!r}.")
    return frozenset(map(_without_default_port, filter(None, entries)))

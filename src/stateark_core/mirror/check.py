"""Proving that the user's real service does what a mirror needs."""

import io
import os

from stateark_core.context import Context
from stateark_core.disk.files import random_suffix
from stateark_core.errors import MirrorError
from stateark_core.logs import suppress_and_log
from stateark_core.mirror.address import location
from stateark_core.mirror.remote import Remote, opened

_PREFIX = "checks/"


def check(context: Context) -> str:
    # No marker is left behind, so that checking does not settle whether the mirror is encrypted.
    with opened(context, create=False) as remote:
        written, created = _PREFIX + random_suffix(), _PREFIX + random_suffix()
        try:
            _prove(remote, written, created)
        except MirrorError:
            with suppress_and_log(MirrorError):
                remote.delete(written)
                remote.delete(created)
            raise
        encrypted = "Encryption is on." if remote.cipher.encryption else "It is not encrypted."
    advice = " If other machines use it too, set STATEARK_SYNC_PULL=auto: Resume then pulls first."
    abilities = f"The mirror {location(context)} can write, read, list, create conditionally and delete."
    return f"{abilities} {encrypted}{'' if context.settings.pulls_on_resume else advice}"


def _prove(remote: Remote, written: str, created: str) -> None:
    # A backend may keep text and other bytes in different places.
    binary, text = b"\0\xff" + os.urandom(64), random_suffix().encode()
    remote.call(lambda backend: backend.write(written, io.BytesIO(binary)))
    remote.call(lambda backend: backend.create(created, text))
    _require((remote.read(written), remote.read(created)) == (binary, text), "give back what was written")
    overwrote = remote.call(lambda backend: backend.create(created, b"second"))
    _require(not overwrote and remote.read(created) == text, "honour a conditional create (If-None-Match)")
    _require({written, created}.issubset(remote.keys(_PREFIX)), "list what was written")
    remote.delete(written)
    remote.delete(created)
    _require(not (remote.exists(written) or remote.exists(created)), "delete")


def _require(holds: bool, ability: str) -> None:
    if not holds:
        raise MirrorError(f"The service does not {ability}, which a mirror needs. Use another service.")

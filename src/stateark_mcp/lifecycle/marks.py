"""Small files in the store by which one run of the hook tells another. They hold none of a chat's words."""

import contextlib
import hashlib
import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_BRIEFED, _UNBRIEFED, _UNREAD = ".briefed", ".unbriefed", ".unread"
# Longer than any host waits for a hook.
_BRIEFED_SECONDS = 60
# Hosts keep a transcript for about this long.
_UNREAD_SECONDS = 30 * 86_400
_LONGEST_TURN_SECONDS = 86_400


class Session(NamedTuple):
    host: str
    id: str
    folder: str
    transcript_path: str


class Marks:
    def __init__(self, root: Path) -> None:
        self._folder = root / ".hooks"

    def claim_briefing(self, host: str, session_id: str) -> bool:
        """False if the hook is registered twice with this host, and the other registration is briefing the session."""
        self._create_folder()
        self._current(_BRIEFED, _BRIEFED_SECONDS)
        path = self._path(host, session_id, _BRIEFED)
        registration = ascii([sys.executable, *sys.argv[1:]]).encode()
        try:
            with path.open("xb") as stream:
                stream.write(registration)
        except FileExistsError:
            return path.read_bytes() == registration
        return True

    def put_off_briefing(self, host: str, session_id: str) -> None:
        self._create_folder()
        self._current(_UNBRIEFED, _UNREAD_SECONDS)
        self._path(host, session_id, _UNBRIEFED).touch()

    def take_briefing(self, host: str, session_id: str) -> bool:
        """True once after it was put off."""
        try:
            self._path(host, session_id, _UNBRIEFED).unlink()
        except OSError:
            return False
        return True

    def set_unread(self, session: Session) -> None:
        """Until this is cleared, the transcript may hold turns that no hook of its own session will come to read."""
        self._create_folder()
        path, data = self._path(session.host, session.id, _UNREAD), json.dumps(session).encode()
        # Not truncated first, so that a kill cannot empty a mark that is there. Padding covers a longer one.
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as stream:
            stream.write(data.ljust(os.fstat(stream.fileno()).st_size))

    def clear_unread(self, session: Session) -> None:
        self._path(session.host, session.id, _UNREAD).unlink(missing_ok=True)

    def clear_unread_if_abandoned(self, session: Session) -> None:
        """For another session's hook, which cannot tell a killed host from one that is in mid-turn."""
        with contextlib.suppress(FileNotFoundError):
            if _age(self._path(session.host, session.id, _UNREAD)) > _LONGEST_TURN_SECONDS:
                self.clear_unread(session)

    def unread(self) -> Iterator[Session]:
        for path in self._current(_UNREAD, _UNREAD_SECONDS):
            with contextlib.suppress(OSError, ValueError, TypeError):
                yield Session(*map(str, json.loads(path.read_bytes())))

    def _current(self, suffix: str, seconds: int) -> list[Path]:
        """Removes the marks that are older."""
        current = []
        for path in self._folder.glob(f"*{suffix}"):
            with contextlib.suppress(OSError):
                if _age(path) < seconds:
                    current.append(path)
                else:
                    path.unlink()
        return current

    def _path(self, host: str, session_id: str, suffix: str) -> Path:
        return self._folder / (hashlib.sha256(ascii((host, session_id)).encode()).hexdigest()[:16] + suffix)

    def _create_folder(self) -> None:
        if not (ignore := self._folder / ".gitignore").exists():
            self._folder.mkdir(exist_ok=True)
            ignore.write_bytes(b"*\n")


def _age(path: Path) -> float:
    return abs(time.time() - path.stat().st_mtime)

"""Doing a thing once, however often its form is sent."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from attrs import Factory, define

T = TypeVar("T")
_SECONDS, _MOST = 600, 128


@define
class _Attempt(Generic[T]):
    lock: threading.Lock = Factory(threading.Lock)
    expires_at: float = Factory(lambda: time.monotonic() + _SECONDS)
    result: T | None = None


class Once(Generic[T]):
    """After a double click, a browser shows only the second reply. That waits for the first, and repeats it."""

    def __init__(self) -> None:
        self._attempts: dict[Hashable, _Attempt[T]] = {}
        self._lock = threading.Lock()

    def run(self, key: Hashable, work: Callable[[], T]) -> T:
        """Work that raises is not remembered, so it can be tried again."""
        with self._lock:
            live = [each for each in self._attempts.items() if each[1].expires_at > time.monotonic()]
            self._attempts = dict(live[-_MOST:])
            attempt = self._attempts.setdefault(key, _Attempt())
        with attempt.lock:
            if attempt.result is None:
                attempt.result = work()
            return attempt.result

"""Short-lived memory that no visitor can make grow."""

import secrets
import threading
import time
from collections import deque
from typing import Generic, TypeVar

T = TypeVar("T")


class Tickets(Generic[T]):
    """Random names for values. Each works once and expires; when there are too many, the oldest goes."""

    def __init__(self, *, seconds: float, most: int) -> None:
        self._seconds = seconds
        self._most = most
        self._held: dict[str, tuple[float, T]] = {}
        self._lock = threading.Lock()

    def issue(self, value: T) -> str:
        ticket = secrets.token_urlsafe(32)
        with self._lock:
            while self._held and (len(self._held) >= self._most or next(iter(self._held.values()))[0] < time.time()):
                del self._held[next(iter(self._held))]
            self._held[ticket] = (time.time() + self._seconds, value)
        return ticket

    def peek(self, ticket: str) -> T | None:
        return _unless_expired(self._held.get(ticket))

    def redeem(self, ticket: str) -> T | None:
        with self._lock:
            return _unless_expired(self._held.pop(ticket, None))


def _unless_expired(held: tuple[float, T] | None) -> T | None:
    return held[1] if held and time.time() < held[0] else None


class RateLimit:
    """Counts for all visitors together: behind a tunnel they share one address."""

    SECONDS = 60

    def __init__(self, per_minute: int) -> None:
        self._times: deque[float] = deque(maxlen=per_minute)
        self._lock = threading.Lock()

    def admit(self) -> bool:
        """Count one attempt, unless the last minute is already full."""
        now = time.monotonic()
        with self._lock:
            if len(self._times) == self._times.maxlen and now - self._times[0] < self.SECONDS:
                return False
            self._times.append(now)
            return True

    def refund(self) -> None:
        """Take back an admitted attempt that proved to be good."""
        with self._lock:
            if self._times:
                self._times.pop()

"""Pushes and pulls that go on after the reply. Each thread lives only while it has work."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence

from attrs import define, field

from stateark_core.context import Context
from stateark_core.mirror.jobs import pull_quietly, push_quietly, unsent_work
from stateark_core.mirror.standby import Standby

_REPLY_WAIT_SECONDS = 2.5
_PULL_WAIT_SECONDS = 2.0
# Most pushes to a folder end sooner, and those need no standby.
_STANDBY_AFTER_SECONDS = 0.2
_NOTES_GATHER_SECONDS = 5.0
_STILL_PULLING = "the mirror is slow, and the pull goes on. Resume again in a moment"


@define
class _Push:
    due: float
    labels: set[str] = field(factory=set)
    done: threading.Event = field(factory=threading.Event)


@define
class _Pull:
    done: threading.Event = field(factory=threading.Event)
    why_behind: str | None = _STILL_PULLING


class Background:
    """Saves and notes that wait for the pushing thread are pushed together."""

    def __init__(self, context: Context) -> None:
        self._context = context
        # Guards all below, and is notified of each change to it.
        self._changed = threading.Condition()
        self._waiting: dict[str, _Push] = {}
        self._pulls: dict[tuple[str, ...], _Pull] = {}
        self._is_pushing = False
        self._threads = 0
        self._standby: Standby | None = None

    def push(self, slug: str, labels: Sequence[str]) -> None:
        """Waits only as long as a reply can."""
        done = self._queue(slug, labels, delay=0).done
        if not done.wait(_STANDBY_AFTER_SECONDS):
            self._cover_push(slug, labels)
            done.wait(_REPLY_WAIT_SECONDS - _STANDBY_AFTER_SECONDS)

    def push_later(self, slug: str, labels: Sequence[str], delay: float = _NOTES_GATHER_SECONDS) -> None:
        self._queue(slug, labels, delay)
        self._cover_push(slug, labels)

    def push_unsent(self) -> None:
        def look() -> None:
            for slug, labels in unsent_work(self._context):
                self.push_later(slug, labels, delay=0)

        with self._changed:
            self._start(look)

    def pull(self, names: tuple[str, ...]) -> str | None:
        """Waits briefly. Gives the reason if the store may be behind the mirror."""
        deadline = time.monotonic() + _PULL_WAIT_SECONDS

        def work() -> None:
            job.why_behind = pull_quietly(self._context, names)

        def finish() -> None:
            del self._pulls[names]
            job.done.set()

        with self._changed:
            job = self._pulls.setdefault(names, new := _Pull())
            if job is new:
                self._start(work, finish)
        if not job.done.wait(deadline - time.monotonic() - _STANDBY_AFTER_SECONDS):
            with self._changed:
                if not job.done.is_set():
                    self._ready_standby().cover_pull(names)
        return job.why_behind

    def wait(self, seconds: float | None) -> bool:
        with self._changed:
            for job in self._waiting.values():
                job.due = 0
            self._changed.notify_all()
            return self._changed.wait_for(lambda: not self._threads, seconds)

    def _queue(self, slug: str, labels: Iterable[str], delay: float) -> _Push:
        with self._changed:
            due = time.monotonic() + delay
            job = self._waiting.setdefault(slug, _Push(due))
            job.due = min(job.due, due)
            job.labels.update(labels)
            if not self._is_pushing:
                self._is_pushing = True
                self._start(self._push_all)
            self._changed.notify_all()
            return job

    def _push_all(self) -> None:
        while True:
            with self._changed:
                if not self._waiting:
                    self._is_pushing = False
                    return
                slug, job = min(self._waiting.items(), key=lambda each: each[1].due)
                if (pause := job.due - time.monotonic()) > 0:
                    self._changed.wait(pause)
                    continue
                del self._waiting[slug]
            push_quietly(self._context, slug, sorted(job.labels))
            with self._changed:
                # Before the caller goes on, and perhaps ends: the standby would then push again.
                if self._threads == 1 and not self._waiting:
                    self._dismiss_standby()
                job.done.set()

    def _start(self, work: Callable[[], None], finish: Callable[[], None] = lambda: None) -> None:
        def run() -> None:
            try:
                work()
            finally:
                with self._changed:
                    self._threads -= 1
                    if not self._threads:
                        self._dismiss_standby()
                    finish()
                    self._changed.notify_all()

        self._threads += 1
        threading.Thread(target=run, name="stateark-mirror", daemon=True).start()

    def _cover_push(self, slug: str, labels: Sequence[str]) -> None:
        with self._changed:
            if self._is_pushing:
                self._ready_standby().cover_push(slug, labels)

    def _ready_standby(self) -> Standby:
        self._standby = self._standby or Standby(self._context.settings)
        return self._standby

    def _dismiss_standby(self) -> None:
        if self._standby:
            self._standby.dismiss()
        self._standby = None

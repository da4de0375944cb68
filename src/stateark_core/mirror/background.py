"""Pushes that go on after the reply, and after the process.

A process that ends with work left hands it to a detached one, which runs this module.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable

import attrs

from stateark_core.context import Context
from stateark_core.errors import StateArkError
from stateark_core.logs import suppress_and_log
from stateark_core.mirror.address import backend_class
from stateark_core.mirror.push import push
from stateark_core.model.results import Progress, no_progress
from stateark_core.plugins.manager import Plugins
from stateark_core.settings import Settings

# A network drive can hang for ever, and nobody watches a detached process.
_LONGEST_STALL_SECONDS = 3600.0


@attrs.define
class _Job:
    labels: set[str] = attrs.field(factory=set)
    done: threading.Event = attrs.field(factory=threading.Event)


class Pusher:
    """One thread, alive only while there is work. Saves that wait for it are pushed together."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._guard = threading.Lock()
        self._waiting: dict[str, _Job] = {}
        self._running: list[tuple[str, _Job]] = []
        self.idle = threading.Event()
        self.idle.set()

    def add(self, slug: str, labels: Iterable[str]) -> threading.Event:
        with self._guard:
            job = self._waiting.setdefault(slug, _Job())
            job.labels.update(labels)
            if self.idle.is_set():
                threading.Thread(target=self._work, name="stateark-mirror", daemon=True).start()
                self.idle.clear()
                atexit.register(self._hand_over)
            return job.done

    def _work(self) -> None:
        while True:
            with self._guard:
                finished, self._running = self._running, []
                for _, job in finished:
                    job.done.set()
                if not self._waiting:
                    atexit.unregister(self._hand_over)
                    self.idle.set()
                    return
                slug = next(iter(self._waiting))
                job = self._waiting.pop(slug)
                self._running = [(slug, job)]
            _push_quietly(self._context, slug, job.labels)

    def _hand_over(self) -> None:
        with self._guard:
            jobs = [(slug, sorted(job.labels)) for slug, job in [*self._running, *self._waiting.items()]]
        if not jobs:
            return
        settings = self._context.settings
        fields = attrs.asdict(settings) | {"root": str(settings.root), "variables": dict(settings.variables)}
        with suppress_and_log(OSError):
            # The settings hold keys, so they go through a pipe and not on the command line.
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=os.path.abspath(os.sep),
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )
            if process.stdin:
                with process.stdin:
                    process.stdin.write(json.dumps([fields, jobs]).encode())


def _push_quietly(context: Context, slug: str, labels: Iterable[str], progress: Progress = no_progress) -> None:
    # A failure is recorded in meta.json, and nobody is left to hear of it.
    with suppress_and_log(Exception):
        push(context, context.catalog.folder(slug), list(labels), progress, after_save=True)


def _take_over() -> None:
    """Ends early if the store goes or the push stalls. What is left stays pending."""
    fields, jobs = json.load(sys.stdin)
    settings = Settings(**fields)
    context = Context(settings, Plugins(rules=False, disabled=settings.disabled_plugins))
    context.is_mirrored = lambda: True
    last_step = time.monotonic()

    def stepped(*_: object) -> None:
        nonlocal last_step
        last_step = time.monotonic()

    def work() -> None:
        # A backend that was handed to the store, and is not installed, cannot be found from here.
        with suppress_and_log(StateArkError):
            backend_class(context)
            for slug, labels in jobs:
                _push_quietly(context, slug, labels, stepped)

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    while worker.is_alive() and os.path.isdir(context.root):
        if time.monotonic() - last_step > _LONGEST_STALL_SECONDS:
            return
        worker.join(0.25)


if __name__ == "__main__":
    _take_over()

"""A detached process that finishes this one's work on the mirror, if this one ends first.

Hosts stop a server with signals that leave no time for a handler, so the standby is started beforehand. It does
nothing but wait for its input to end, which happens however this process dies, and it is dismissed when the work is.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from typing import Any

import attrs

from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.errors import StateArkError
from stateark_core.logs import suppress_and_log
from stateark_core.mirror.address import backend_class
from stateark_core.mirror.jobs import pull_quietly, push_quietly
from stateark_core.plugins.manager import Plugins
from stateark_core.settings import Settings

_DISMISSED = b"dismissed\n"
_WAIT_THEN_TAKE_OVER = f"""
import sys
lines = sys.stdin.buffer.readlines()
if lines[-1:] != [{_DISMISSED!r}]:
    from {__name__} import take_over
    take_over(lines)
"""
# A network drive can hang for ever, and nobody watches a detached process.
_LONGEST_STALL_SECONDS = 3600.0
# A hidden console of its own. With none, a virtual environment's launcher would open a visible one for Python.
_DETACHED = getattr(subprocess, "CREATE_NO_WINDOW", 0)
# A Windows host may kill its server's children too, unless its job object lets them break away.
_CREATION_FLAGS = dict.fromkeys([_DETACHED | getattr(subprocess, "CREATE_BREAKAWAY_FROM_JOB", 0), _DETACHED])


class Standby:
    def __init__(self, settings: Settings) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        for flags in _CREATION_FLAGS:
            with suppress_and_log(OSError):
                self._process = self._process or subprocess.Popen(
                    [sys.executable, "-P", "-c", _WAIT_THEN_TAKE_OVER],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd=os.path.abspath(os.sep),
                    start_new_session=True,
                    creationflags=flags,
                )
        # The settings hold keys, so they go through the pipe and not on the command line.
        self._tell(attrs.asdict(settings) | {"root": str(settings.root), "variables": dict(settings.variables)})

    def cover_push(self, slug: str, labels: Sequence[str]) -> None:
        self._tell({"push": slug, "labels": labels})

    def cover_pull(self, names: Sequence[str]) -> None:
        self._tell({"pull": names})

    def dismiss(self) -> None:
        if process := self._process:
            self._write(_DISMISSED)
            with suppress_and_log(OSError):
                process.stdin.close()  # type: ignore[union-attr]
            threading.Thread(target=process.wait, daemon=True).start()

    def _tell(self, message: dict[str, Any]) -> None:
        self._write(json.dumps(message).encode() + b"\n")

    def _write(self, line: bytes) -> None:
        if self._process and self._process.stdin:
            with suppress_and_log(OSError):
                self._process.stdin.write(line)
                self._process.stdin.flush()


def take_over(lines: Sequence[bytes]) -> None:
    """Ends early if the store goes or the work stalls. What is left stays pending."""
    fields, *jobs = (json.loads(line) for line in lines if line.endswith(b"\n"))
    settings = Settings(**fields)
    context = Context(settings, Plugins(disabled=settings.disabled_plugins))
    context.is_mirrored = lambda: True
    last_step = time.monotonic()
    pushes: dict[str, set[str]] = {}
    for job in (job for job in jobs if "push" in job):
        pushes.setdefault(job["push"], set()).update(job["labels"])

    def stepped(*_: object) -> None:
        nonlocal last_step
        last_step = time.monotonic()

    def work() -> None:
        # A backend that was handed to the store, and is not installed, cannot be found from here.
        with suppress_and_log(StateArkError):
            backend_class(context)
            for slug, labels in pushes.items():
                if fs.isdir(context.catalog.folder(slug).path):
                    push_quietly(context, slug, sorted(labels), stepped)
            for job in (job for job in jobs if "pull" in job):
                pull_quietly(context, job["pull"], stepped)

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    while worker.is_alive() and fs.isdir(context.root):
        if time.monotonic() - last_step > _LONGEST_STALL_SECONDS:
            return
        worker.join(0.25)

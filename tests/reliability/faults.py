"""Ways to stop, fail or confine the code under test at the operating system's boundary."""

import contextlib
import os
import signal
import sys
import traceback
import warnings
from dataclasses import dataclass

import pytest

from support import PATIENCE_SECONDS

CHANGES = ("create", "write", "mkdir", "rename", "replace", "link", "unlink", "rmdir", "truncate")
READS = ("open", "listdir")
CRASHED = 77

posix_only = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX file semantics")


@dataclass(frozen=True)
class Step:
    """One call into `os`. `path` is what it acts on; a rename or a link also has a `source`."""

    call: str
    path: str
    source: str | None = None

    def fail(self, code):
        raise OSError(code, os.strerror(code), self.path)


@contextlib.contextmanager
def intercepting(root, calls, before):
    """Call `before(step)` ahead of each of `calls` below `root`. The lock files are filelock's business."""
    paths_by_descriptor, busy = {}, False

    def wrap(name, real):
        def wrapper(first, *rest, **options):
            nonlocal busy
            path = paths_by_descriptor.get(first, "") if isinstance(first, int) else os.fspath(first)
            step = Step("create" if name == "open" and rest[0] & os.O_CREAT else name, path)
            if name in ("rename", "replace", "link"):
                step = Step(name, os.fspath(rest[0]), path)
            if not busy and step.call in calls and path.startswith(str(root)) and ".locks" not in path:
                busy = True
                try:
                    before(step)
                finally:
                    busy = False
            result = real(first, *rest, **options)
            if name == "open":
                paths_by_descriptor[result] = path
            return result

        return wrapper

    with pytest.MonkeyPatch.context() as patch:
        for name in {*calls, "open"} - {"create"}:
            patch.setattr(os, name, wrap(name, getattr(os, name)))
        yield


def at_step(number, action):
    """A `before` that acts once, on the step with this number. Its `step` tells whether it got there."""

    def before(step):
        before.seen += 1
        if before.seen == number:
            before.step = step
            action(step)

    before.seen, before.step = 0, None
    return before


def crash(_step):
    os._exit(CRASHED)


def start_child(work):
    """Run `work` in a fork that ends with status 0, or prints why not. It cannot outlive the patience."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Other tests leave idle threads behind.
        child = os.fork()
    if child:
        return child
    status = 1
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(5 * PATIENCE_SECONDS)
        work()
        status = 0
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(status)


def wait_for(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def in_child(work):
    return wait_for(start_child(work))

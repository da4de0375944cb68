"""Starts `stateark` without waiting for its imports, which take longer than most tests.

This file runs as a process of its own, the launcher, which imports the product once and then forks for each
command. A fork has its own arguments, environment, folder and streams, and its own exit status.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

STATEARK = [sys.executable, "-m", "stateark_core"]
# Windows has no fork, and the system libraries of macOS are not safe to use after one.
# STATEARK_TEST_COLD=1 starts a new interpreter for each command on Linux too.
FORKS = sys.platform == "linux" and not os.environ.get("STATEARK_TEST_COLD")

_PACKAGES = ("stateark_core", "stateark_mcp", "stateark_http", "stateark_sync")
_launching = threading.Lock()


def start(arguments, *, env, cwd=None, stderr=None, cold=False):
    """The running command, with binary pipes for stdin and stdout. `cold` asks for a new interpreter."""
    arguments = [str(argument) for argument in arguments]
    env = {name: str(value) for name, value in env.items()}
    if FORKS and not cold and _start_up_variables(env) == _USUAL_START_UP:
        return Fork(arguments, env, cwd, stderr)
    pipe = subprocess.PIPE
    return subprocess.Popen([*STATEARK, *arguments], stdin=pipe, stdout=pipe, stderr=stderr, cwd=cwd, env=env)


def _start_up_variables(env):
    """Python reads these only as it starts, so a fork would ignore them."""
    names = ("PYTHON", "LANG", "LC_", "LD_", "TZ")
    return {name: env[name] for name in env if name.startswith(names) and name != "PYTHONDONTWRITEBYTECODE"}


_USUAL_START_UP = _start_up_variables(os.environ)


def skip_flushes(patch):
    """Only a power cut shows whether data has reached the disk. `patch` is a `setattr`."""
    patch(os, "fsync", os.fstat)  # This still refuses a closed descriptor.
    if sys.platform == "darwin":
        import fcntl

        patch(fcntl, "F_FULLFSYNC", fcntl.F_GETFD)


class Fork:
    """The part of `subprocess.Popen` that the tests use."""

    def __init__(self, arguments, env, cwd, stderr):
        self.args, self.returncode, self.stderr = arguments, None, None
        request = {"arguments": arguments, "env": env, "cwd": os.path.abspath(cwd or os.curdir)}
        their_stdin, self.stdin = _pipe()
        self.stdout, their_stdout = _pipe()
        if stderr == subprocess.PIPE:
            self.stderr, their_stderr = _pipe()
        else:
            their_stderr = os.fdopen(os.dup(stderr.fileno() if stderr else 2), "wb")
        ours, theirs = socket.socketpair()
        with theirs, their_stdin, their_stdout, their_stderr, _launching:
            descriptors = [each.fileno() for each in (theirs, their_stdin, their_stdout, their_stderr)]
            socket.send_fds(_launcher(), [b"."], descriptors)
        with ours:
            ours.sendall(json.dumps(request).encode() + b"\n")
            # Two lines come back: the process id now, and the exit status at the end.
            self._reports = ours.makefile("rb", buffering=0)
        self._waiting = threading.Lock()
        self.pid = int(self._reports.readline())

    def poll(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.wait(0)
        return self.returncode

    def wait(self, timeout=None):
        # Another thread may be waiting already, while this one polls in order to kill.
        if not self._waiting.acquire(timeout=-1 if timeout is None else timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        try:
            if self.returncode is None:
                if not select.select([self._reports], [], [], timeout)[0]:
                    raise subprocess.TimeoutExpired(self.args, timeout)
                with self._reports:
                    self.returncode = int(self._reports.readline())
            return self.returncode
        finally:
            self._waiting.release()

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def communicate(self, input=None, timeout=None):
        def feed():
            with contextlib.suppress(BrokenPipeError), self.stdin:
                self.stdin.write(input or b"")

        def drain(stream):
            with stream:
                return stream.read()

        # A thread for each pipe, so that a full one holds up no other.
        pool = ThreadPoolExecutor(3)
        pool.submit(feed)
        outputs = [stream and pool.submit(drain, stream) for stream in (self.stdout, self.stderr)]
        pool.shutdown(wait=False)
        self.wait(timeout)
        return tuple(output and output.result(timeout) for output in outputs)


def _pipe():
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb")


@functools.cache
def _launcher():
    """The socket of this process's launcher, which ends when the socket closes."""
    ours, theirs = socket.socketpair()
    with theirs:
        # Forks inherit sys.stdout and its like, which must not take their streams for seekable files.
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
            env=_USUAL_START_UP | {"HOME": os.devnull},
        )
    if not ours.recv(1):
        raise RuntimeError(f"The launcher did not start:\n{process.communicate()[1].decode()}")
    atexit.register(process.wait)
    atexit.register(ours.shutdown, socket.SHUT_RDWR)
    return ours


# The rest runs in the launcher.

# The command's exit status, once it has one.
_status = []


def _import_the_product():
    for package in map(importlib.import_module, _PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.startswith("stateark_core.testing") and not module.name.endswith("__main__"):
                with contextlib.suppress(ImportError):  # The command that needs the module will say so.
                    importlib.import_module(module.name)


def _warm_up():
    """Much is imported or compiled only on first use: patterns, converters, the event loop."""
    import anyio

    from stateark_core import Artifact, Settings, State, Store

    anyio.run(anyio.sleep, 0)
    with tempfile.TemporaryDirectory() as root:
        project = Store(Settings(root)).project("warm-up")
        for decision in ("Use SQLite in app.py", "Ship on Fridays"):
            project.save(State(decisions=[decision]), artifacts=[Artifact.text("app.py", "# ... rest unchanged")])
            project.note(decision, type="decision")
        project.resume()
    tempfile.tempdir = None  # Each fork finds its own.


def _fork_for_each_request(requests):
    """Returns only in a fork, with what it is to run."""
    requests.sendall(b".")
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if os.fork() == 0:
            requests.close()
            return _fork_and_watch(socket.socket(fileno=descriptors[0]), descriptors[1:])
        for descriptor in descriptors:
            os.close(descriptor)
        _collect_watchers()
    _collect_watchers()
    os._exit(0)


def _collect_watchers():
    """This also adds their processor time to the run's, for whoever measures it."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _fork_and_watch(test, streams):
    """Only a parent learns an exit status, so one stays behind to tell the test."""
    with test, test.makefile("rb") as lines:
        request = json.loads(lines.readline())
        if (command := os.fork()) == 0:
            return request, streams
        try:
            for stream in streams:
                os.close(stream)
            test.sendall(b"%d\n" % command)
            test.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(command, 0)[1]))
        finally:
            os._exit(0)


def _become_the_command(request, streams):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.environ.clear()
    os.environ.update(request["env"])
    os.chdir(request["cwd"])
    sys.path.insert(0, os.getcwd())  # As `python -m` does.
    sys.argv[1:] = request["arguments"]
    try:
        runpy.run_module("stateark_core", run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        if isinstance(ending.code, int):
            _status.append(ending.code)
        raise


def _exit_without_teardown():
    """The last exit handler. All that would follow is freeing each module, which takes longer than a command."""
    if _status:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(_status[0])


if __name__ == "__main__":
    atexit.register(_exit_without_teardown)
    _import_the_product()
    skip_flushes(setattr)
    _warm_up()
    gc.freeze()  # Otherwise each fork's collector would visit, and so copy, all of this memory.
    _become_the_command(*_fork_for_each_request(socket.socket(fileno=int(sys.argv[1]))))

"""Helpers that drive the product as its users do: by command, and over stdio."""

import ctypes
import io
import itertools
import json
import os
import queue
import shutil
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest

import launcher

REPOSITORY = Path(__file__).resolve().parent.parent
STATEARK = launcher.STATEARK
LONG_RUN = bool(os.environ.get("STATEARK_TEST_LONG"))
PATIENCE_SECONDS = 120
UNDER_WINE = os.name == "nt" and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")


def unavailable(reason):
    """Skip for want of a program, or fail where every test must run."""
    if os.environ.get("STATEARK_TEST_NO_SKIPS"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def symlink(link, target):
    if UNDER_WINE:
        pytest.skip("Wine reports a symbolic link as made, and makes none.")
    try:
        link.symlink_to(target, target_is_directory=(link.parent / target).is_dir())
    except OSError:
        unavailable("This account cannot create symbolic links.")


def require_git():
    if not shutil.which("git"):
        unavailable("needs git")


def stateark(*arguments, status=0, stdin=None, cwd=None, text=True, cold=False, **variables):
    """Run the command and check its exit status. Other keyword arguments are environment variables.

    A test about start-up or imports passes `cold=True`, to get an interpreter that has imported nothing yet.
    """
    process = launcher.start(arguments, env=os.environ | variables, cwd=cwd, stderr=subprocess.PIPE, cold=cold)
    try:
        outputs = process.communicate(stdin.encode() if isinstance(stdin, str) else stdin, PATIENCE_SECONDS)
    finally:
        process.kill()
        process.wait()
    if text:
        outputs = [io.TextIOWrapper(io.BytesIO(output), encoding="utf-8").read() for output in outputs]
    done = subprocess.CompletedProcess(process.args, process.returncode, *outputs)
    assert done.returncode == status, f"{done.stdout}\n{done.stderr}"
    return done


def codes(result):
    """The warning codes of a save, less the one that only counts carried files."""
    return [finding.code for finding in result.warnings if finding.code != "artifact_carried_forward"]


def tree(folder, *, hidden=False):
    """Every file below a folder, by relative path."""
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    is_bookkeeping = lambda name: any(part.startswith((".locks", ".search")) for part in name.split("/"))  # noqa: E731
    return {name: path.read_bytes() for name, path in paths.items() if hidden or not is_bookkeeping(name)}


def overwrite(path, data):
    """Edit a stored file in place, as an editor that forces the write does."""
    path.chmod(0o644)
    path.write_bytes(data)


@dataclass
class Answer:
    blocks: list
    is_error: bool
    fields: dict | None

    @property
    def text(self):
        return "\n".join(block["text"] for block in self.blocks if block["type"] == "text")


class Server:
    """`stateark serve stdio` behind a bare JSON-RPC client, which can send what no SDK would."""

    def __init__(self, root, *, cold=False, cwd=None, roots=None, **variables):
        arguments = ["serve", "stdio", "--root", root]
        self.process = launcher.start(arguments, env=os.environ | variables, cwd=cwd, cold=cold)
        self.roots = roots
        self._ids = itertools.count(1)
        self._lines = queue.Queue()
        self._answers = {}
        threading.Thread(target=self._listen, daemon=True).start()

    def __enter__(self):
        client = {"name": "tests", "version": "1"}
        offers = {} if self.roots is None else {"roots": {"listChanged": True}}
        handshake = {"protocolVersion": "2025-06-18", "capabilities": offers, "clientInfo": client}
        self.greeting = self.request("initialize", handshake)["result"]
        self.write(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}).encode())
        return self

    def __exit__(self, *_):
        try:
            self.process.stdin.close()
            self.process.wait(PATIENCE_SECONDS)
        except (OSError, subprocess.TimeoutExpired):
            self.process.kill()
            self.process.wait()

    def _listen(self):
        with self.process.stdout:
            for line in self.process.stdout:
                self._lines.put(line)
        self._lines.put(b"")

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, method, params=None):
        number = next(self._ids)
        self.write(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params or {}}).encode())
        return number

    def receive(self, number):
        """Fails on any line of stdout that is not JSON-RPC."""
        while number not in self._answers:
            line = self._lines.get(timeout=PATIENCE_SECONDS)
            if not line:
                raise EOFError("The server has ended.")
            message = json.loads(line)
            assert message["jsonrpc"] == "2.0"
            if message.get("method") == "roots/list":
                roots = [{"uri": folder.as_uri()} for folder in self.roots]
                self.write(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": {"roots": roots}}).encode())
            else:
                self._answers[message.get("id")] = message
        return self._answers.pop(number)

    def request(self, method, params=None):
        return self.receive(self.send(method, params))

    def start(self, tool, /, **arguments):
        """Send a call without waiting. `finish` gives its answer."""
        return self.send("tools/call", {"name": tool, "arguments": arguments})

    def finish(self, number):
        result = self.receive(number)["result"]
        return Answer(result["content"], result.get("isError", False), result.get("structuredContent"))

    def attempt(self, tool, /, **arguments):
        return self.finish(self.start(tool, **arguments))

    def call(self, tool, /, **arguments):
        answer = self.attempt(tool, **arguments)
        assert not answer.is_error, answer.text
        return answer

    def refused(self, tool, /, **arguments):
        answer = self.attempt(tool, **arguments)
        assert answer.is_error, answer.text
        return answer.text

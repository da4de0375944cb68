"""Runs the hosts that `.ci/install/hosts.sh` installs, cut off from the machine.

Each command gets an empty environment, the sandbox's HOME, and a network and a process table of its own. So it
reaches nothing but the stand-in model, and nothing that it starts outlives it.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from real_hosts import stand_in

from support import unavailable

MODEL_URL = f"http://127.0.0.1:{stand_in.PORT}"
_PATIENCE_SECONDS = 300
_PROGRAMS = {
    "node": "node/bin/node",
    "codex": "node_modules/.bin/codex",
    "gemini": "node_modules/.bin/gemini",
    # Its entry in .bin is a stub until an install script has run.
    "opencode": "node_modules/opencode-linux-*/bin/opencode",
}


def installed_hosts():
    folder = os.environ.get("STATEARK_TEST_HOSTS")
    if not folder:
        unavailable("STATEARK_TEST_HOSTS is not set; .ci/install/hosts.sh installs the hosts")
    return Path(folder)


def say(text, **more):
    return {"say": text, **more}


def call(tool, /, **arguments):
    return {"call": tool, "arguments": arguments}


def write(name):
    return {"write": name}


def texts_in(value):
    """Every string of a JSON value, in order."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in texts_in(item)]
    return [value] if isinstance(value, str) else []


@dataclass
class Run:
    """What a command printed, and its requests to the model: `turns` for the chat, `others` for summaries."""

    output: str
    turns: list
    others: list

    def heard(self, turn):
        """All the text that the model was sent in one request."""
        return "\n".join(texts_in(self.turns[turn]))

    def last_heard(self, turn):
        """The text of a request's last message."""
        [messages] = (self.turns[turn][key] for key in ("input", "contents", "messages") if key in self.turns[turn])
        return "\n".join(texts_in(messages[-1]))


class Sandbox:
    """A user's `home`, and a git repository to `work` in."""

    def __init__(self, folder):
        self._tools = installed_hosts()
        self.folder, self.home, self.work = folder, folder / "home", folder / "work"
        for each in (self.home, self.work, folder / "tmp"):
            each.mkdir(parents=True)
        self.variables = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            # Compiling is much of Gemini CLI's start-up.
            "NODE_COMPILE_CACHE": str(self._tools / "compiled"),
            "PATH": f"{self._tools}/node/bin:/usr/bin:/bin:/usr/sbin:/sbin",
        }
        subprocess.run(["git", "init", "--quiet", self.work], env=self.variables, check=True)

    def write(self, name, content):
        """A file below the home folder: text as it is, and anything else as JSON."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")

    def program(self, name):
        return max(self._tools.glob(_PROGRAMS[name]))

    def run(self, program, *arguments, script=(), cwd=None, stdin="", status=0, **variables):
        """Run node, codex, gemini, opencode or stateark. Other keyword arguments are environment variables."""
        command = [sys.executable, "-P", "-m", "stateark_core"] if program == "stateark" else [self.program(program)]
        log = self.folder / "requests.jsonl"
        log.write_bytes(b"")
        as_root = [] if os.getuid() == 0 else ["--map-root-user"]
        isolated = ["unshare", *as_root, "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
        done = subprocess.run(
            [*isolated, sys.executable, "-I", stand_in.__file__, json.dumps(list(script)), log, *command, *arguments],
            env=self.variables | variables,
            cwd=cwd or self.work,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=_PATIENCE_SECONDS,
            check=False,
        )
        assert done.returncode == status, done.stdout
        requests = [json.loads(line) for line in log.read_bytes().splitlines()]
        turns, others = ([each["body"] for each in requests if each["is_turn"] == wanted] for wanted in (True, False))
        return Run(done.stdout, turns, others)

"""A scratch home with a working folder, in which the demo runs StateArk's real programs."""

import contextlib
import http.client
import os
import re
import site
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from mcp.client.stdio import get_default_environment

from stateark_core import StateArkError
from stateark_mcp.logs import suppress_and_log

# With -P, nothing in the working folder can stand in for a module.
PYTHON = (sys.executable, "-P", "-m")
STATEARK = (*PYTHON, "stateark_core")
_PATIENCE_SECONDS = 120


class Sandbox:
    def __init__(self, home: Path, folder_name: str) -> None:
        self.home, self.store, self.folder = home, home / "StateArk", home / folder_name
        self.folder.mkdir()
        self.has_git = False
        # As a host would pass them on: none of the user's settings, mirrors or transcripts can be reached.
        self.variables = get_default_environment() | {
            **dict.fromkeys(["HOME", "USERPROFILE"], str(home)),
            "STATEARK_LOCAL_ROOT": str(self.store),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CEILING_DIRECTORIES": str(home),
            # StateArk itself may be installed in either place.
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        }

    def run(self, *command: str, stdin: str = "") -> str:
        """The command's output, when it is run in the working folder."""
        done = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=self.folder,
            env=self.variables,
            check=False,
        )
        if done.returncode:
            raise StateArkError(f"The demo could not run `{' '.join(command)}`: {done.stderr.strip()}")
        return done.stdout

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_bytes(text.encode())

    def start_repository(self) -> None:
        """Git counts as missing if it does not run, as on a Mac without the developer tools."""
        with suppress_and_log(OSError, StateArkError):
            self.run("git", "init", "--initial-branch=main")
            self.has_git = True

    def commit(self, subject: str) -> None:
        if self.has_git:
            self.run("git", "add", ".")
            self.run("git", "-c", "user.name=Demo", "-c", "user.email=demo@example.com", "commit", "-m", subject)

    @contextlib.contextmanager
    def viewer(self) -> Iterator[str]:
        """The viewer's address, while its server runs on a free loopback port."""
        command = [*STATEARK, "serve", "http", "--port", "0"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, encoding="utf-8", cwd=self.folder, env=self.variables
        ) as server:
            try:
                addresses = (re.search(r"http://\S+/ui/\S+", line) for line in server.stdout or ())
                if (address := next(filter(None, addresses), None)) is None:
                    raise StateArkError("The demo's viewer did not start.")
                yield address[0]
            finally:
                server.kill()


def fetch(address: str) -> str:
    """Unlike urllib, this goes through no proxy."""
    url = urlsplit(address)
    with contextlib.closing(http.client.HTTPConnection(url.netloc, timeout=_PATIENCE_SECONDS)) as connection:
        connection.request("GET", url.path)
        response = connection.getresponse()
        if response.status != http.client.OK:
            raise StateArkError(f"The demo's viewer answered {response.status} {response.reason}.")
        return response.read().decode()

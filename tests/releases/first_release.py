"""The first release, as `.ci/install/first_release.sh` installs it."""

import json
import os
import subprocess
from pathlib import Path

from stateark_core import Store
from support import PATIENCE_SECONDS


class OldError(Exception):
    """What the first release raised."""


class FirstRelease:
    def __init__(self, folder):
        self.source = folder / "source"
        self.python = folder / ("env/Scripts/python.exe" if os.name == "nt" else "env/bin/python")
        command = [self.python, "-I", Path(__file__).with_name("worker.py")]
        self._worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def close(self):
        self._worker.communicate(timeout=PATIENCE_SECONDS)

    def __call__(self, store: Store, expression, **values):
        """The expression's value, as JSON gives it, once any push has ended.

        It sees the first release's public names, its own `store` with the same root and variables, that store's
        project `shop`, and `values`.
        """
        store.mirror.wait()
        place = {"root": store.root, "variables": dict(store.settings.variables), "environment": dict(os.environ)}
        request = json.dumps(place | {"expression": expression, "values": values}, default=str)
        self._worker.stdin.write(request.encode() + b"\n")
        self._worker.stdin.flush()
        answer = json.loads(self._worker.stdout.readline())
        if "error" in answer:
            raise OldError(answer["error"])
        return answer["value"]

    def command(self, *arguments):
        """The output of its `stateark`, which must succeed."""
        return output_of(self.python, "-I", "-X", "utf8", "-m", "stateark_core", *arguments)


def output_of(*command, **options):
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=PATIENCE_SECONDS, check=False, **options
    )
    assert done.returncode == 0, f"{done.stdout}\n{done.stderr}"
    return done.stdout

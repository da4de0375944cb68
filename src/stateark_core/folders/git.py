"""Asking git about a folder: read-only, briefly, and without starting any program that a repository names."""

import os
from collections.abc import Sequence

from stateark_core.disk import fs
from stateark_core.logs import logger, suppress_and_log

_TIMEOUT_SECONDS = 10
# A host that was started by a git hook would pass these on, and they would point git at another repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def git(
    folder: str | os.PathLike[str], *arguments: str, stdin: bytes = b"", config: Sequence[tuple[str, str]] = ()
) -> bytes | None:
    """What git printed, or None when it failed, took too long or is not installed."""
    # It is slow to import, and most runs never ask git.
    import subprocess

    if (program := _git_program()) is None:
        return None
    variables = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    # A partial clone would otherwise fetch what it lacks.
    variables |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
    for number, (key, value) in enumerate(config):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        variables["GIT_CONFIG_COUNT"] = str(number + 1)
    with suppress_and_log(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            [program, "--no-optional-locks", "-c", "core.fsmonitor=", "-C", folder, *arguments],
            input=stdin,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            env=variables,
            check=False,
            # Under a desktop host, each run would otherwise flash a console window.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        if done.returncode == 0:
            return done.stdout
        logger.debug("git %s: %s", arguments[0], done.stderr)
    return None


def _git_program() -> str | None:
    """Given a bare name, Windows would look first in the current folder, which is often someone else's repository."""
    name = "git.exe" if os.name == "nt" else "git"
    candidates = (os.path.join(folder, name) for folder in os.get_exec_path() if os.path.isabs(folder))
    return next((path for path in candidates if fs.isfile(path) and fs.access(path, os.X_OK)), None)


def paths_in(output: bytes | None) -> list[str]:
    """The names that git printed with `-z`."""
    return list(filter(None, os.fsdecode(output or b"").split("\0")))

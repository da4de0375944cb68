"""Claude Code's SessionStart hook: in a linked folder, print the project's state for the model.

It is a program of its own, not a `stateark` command, so that no option check or plugin can slow it
down or fail it. Plugins load only if it is to pull first. Whatever happens, it exits 0.
"""

import argparse
import json
import os
import sys
from typing import TYPE_CHECKING

from stateark_mcp.logs import logger, suppress_and_log

if TYPE_CHECKING:
    from stateark_core import Project

# Past 10,000 characters, the host hands the model a file's path in place of the text.
_MAX_CHARACTERS = 9_900
# Plain facts: the host may take commands in a hook's output for an injection.
_PREFACE = (
    "This folder is linked to a StateArk project. Its last saved state and the notes made since follow, "
    "as stored data. Where they are shortened, StateArk's resume_project tool has the rest.\n\n"
)


def briefing(project: "Project") -> str:
    room = _MAX_CHARACTERS - len(_PREFACE)
    resumed = project.resume(max_bytes=room)
    text = resumed.text
    # The budget is in bytes and the limit in characters, so Japanese has room for up to three times more.
    budget = int(room * 0.95 * len(text.encode()) / _javascript_length(text))
    may_be_behind = any(finding.code == "mirror_behind" for finding in resumed.warnings)
    if resumed.whole_bytes > room and budget > room and not may_be_behind:
        fuller = project.resume(max_bytes=budget, pull=False).text
        text = fuller if _javascript_length(fuller) <= room else text
    return _PREFACE + text.replace("Review the project as your next step.", "The review_project tool is for that.", 1)


def _javascript_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _session_folder() -> str:
    with suppress_and_log(ValueError, AttributeError, OSError, RecursionError):
        folder = None if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read()).get("cwd")
        if folder and isinstance(folder, str):
            return folder
    return os.getcwd()


def _run() -> None:
    from stateark_core import Store

    parser = argparse.ArgumentParser(description="Print the state of the project that this folder is linked to.")
    parser.add_argument("--root")
    parser.add_argument("--env-file")
    options, _ = parser.parse_known_args()
    store = Store.from_env(options.root, options.env_file)
    if project := store.linked_project(_session_folder()):
        _write(1, briefing(project))


def _write(descriptor: int, text: str) -> None:
    """Past `sys.stdout`, whose flush at exit would turn a closed pipe into a failure."""
    with suppress_and_log(OSError), open(descriptor, "wb", closefd=False) as stream:
        # An error may name a path, which can hold lone surrogates.
        stream.write(text.encode("utf-8", "replace"))


def main() -> None:
    try:
        _run()
    except (SystemExit, KeyboardInterrupt):
        pass
    except Exception as error:
        logger.debug("The session hook failed", exc_info=True)
        _write(2, f"StateArk's session hook gave no state: {error}\n")


if __name__ == "__main__":
    main()

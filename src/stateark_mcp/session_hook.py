"""The program that hosts run as a hook. With neither --host nor --event, it is Claude Code's start hook.

It is a program of its own, not a `stateark` command, so that no option check or plugin can slow it down or fail
it. Whatever happens, it exits 0: to a host, 2 means "discard the prompt" or "make the model go on".
"""

import argparse
import contextlib
import gc
import sys

from stateark_mcp.lifecycle.call import Call
from stateark_mcp.lifecycle.dialects import CLAUDE_CODE, DIALECTS
from stateark_mcp.lifecycle.output import STDOUT, reporting_failure, write
from stateark_mcp.logs import suppress_and_log


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Brief a host's session in a linked folder, and record its chat.")
    parser.add_argument("--root")
    parser.add_argument("--env-file")
    parser.add_argument("--host", choices=list(DIALECTS))
    parser.add_argument("--event", choices=["start", "prompt", "reply", "edit", "stop", "end"])
    return parser.parse_known_args()[0]


def _stdin() -> bytes:
    with suppress_and_log(ValueError, AttributeError, OSError):
        return b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    return b""


def main() -> None:
    # Nearly all that this process makes is modules, which stay. Looking for garbage in them is time lost.
    gc.set_threshold(200_000)
    with contextlib.suppress(SystemExit, KeyboardInterrupt), reporting_failure():
        from stateark_core import Store
        from stateark_mcp.lifecycle.answer import answer, plain_answer

        options = _options()
        call = Call(options.host or CLAUDE_CODE, options.event or "start", _stdin())
        # Only a briefing needs plugins, to pull first. Loading them would slow the end of every turn.
        store = Store.from_env(options.root, options.env_file, discover=call.event in ("start", "prompt"))
        write(STDOUT, answer(store, call) if options.host or options.event else plain_answer(store, call))
    gc.freeze()


if __name__ == "__main__":
    main()

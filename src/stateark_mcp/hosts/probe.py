"""Starting a registered command as a desktop host would: from `/`, with a bare PATH."""

import json
import os
import queue
import subprocess
import tempfile
import threading
from typing import IO, Any

from stateark_core import __version__
from stateark_mcp.hosts.entries import Command
from stateark_mcp.logs import suppress_and_log

_PATIENCE_SECONDS = 45
_EXIT_SECONDS = 5
_INHERITED = (
    *("HOME", "LOGNAME", "USER", "TMPDIR"),
    *("APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERPROFILE"),
)


def start_failure(command: Command) -> str | None:
    """Why the command does not answer as StateArk, or None when it does. The store is not touched."""
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {"PATH": os.defpath}
    # Only the host can fill in a placeholder.
    env |= {name: value for name, value in command.env if "${" not in value}
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                command.words,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=os.path.abspath(os.sep),
                env=env,
            )
        except (OSError, ValueError) as error:
            return f"{command.words[0]} cannot be run: {getattr(error, 'strerror', error)}"
        outcome: queue.Queue[str | None] = queue.Queue()
        threading.Thread(target=lambda: outcome.put(_converse(process)), daemon=True).start()
        try:
            failure = outcome.get(timeout=_PATIENCE_SECONDS)
        except queue.Empty:
            failure = f"it did not answer within {_PATIENCE_SECONDS} seconds"
        finally:
            with suppress_and_log(subprocess.TimeoutExpired):
                process.wait(_EXIT_SECONDS)
            process.kill()
            process.wait()
        log.seek(0)
        last_words = log.read().decode("utf-8", "replace").strip().rpartition("\n")[2][:400].rstrip(".")
    return f"{failure} ({last_words})" if failure and last_words else failure


def _converse(process: "subprocess.Popen[bytes]") -> str | None:
    assert process.stdin and process.stdout
    client = {"name": "stateark-setup", "version": __version__}
    handshake = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    try:
        with process.stdout as replies, process.stdin as requests:
            _send(requests, id=1, method="initialize", params=handshake)
            _result(replies, 1)
            _send(requests, method="notifications/initialized")
            _send(requests, id=2, method="tools/list")
            names = [tool["name"] for tool in _result(replies, 2)["tools"]]
    except (OSError, EOFError):
        return "it ended without answering"
    except (ValueError, LookupError, TypeError, AttributeError):
        return "its answer is not MCP"
    return None if "savepoint" in names else "it has no savepoint tool"


def _send(stream: IO[bytes], **message: object) -> None:
    stream.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    stream.flush()


def _result(stream: IO[bytes], request_id: int) -> Any:
    for message in map(json.loads, stream):
        if message.get("id") == request_id:
            return message["result"]
    raise EOFError

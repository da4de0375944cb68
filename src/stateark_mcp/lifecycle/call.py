"""What a host hands a hook, in the same terms for every host."""

import json
import os
import re
from pathlib import PurePath
from typing import Any

from stateark_mcp.lifecycle.dialects import CLAUDE_CODE, CURSOR, DIALECTS, VSCODE
from stateark_mcp.logs import suppress_and_log


class Call:
    """One run of the hook. `registered_host` is the one in whose settings the hook stands."""

    def __init__(self, registered_host: str, event: str, stdin: bytes) -> None:
        self.event = event
        self._fields = _fields_in(stdin)
        self.session = self.text("conversation_id", "session_id", "sessionId")
        self.transcript_path = self.text("transcript_path")
        self.host = self._host_behind_claude_code() if registered_host == CLAUDE_CODE else registered_host
        self.dialect = DIALECTS[self.host]

    def text(self, *names: str) -> str:
        """The first of these fields that holds text."""
        return next((value for name in names if isinstance(value := self._fields.get(name), str) and value), "")

    @property
    def folders(self) -> list[str]:
        """Where the session works. A window of Cursor can hold several folders."""
        roots = self._fields.get("workspace_roots")
        if self.host == CURSOR:
            # Its hooks run in a folder of its own. On Windows it spells a path as in a URL.
            listed = [each for each in roots if isinstance(each, str)] if isinstance(roots, list) else []
            return [re.sub(r"^/(?=[A-Za-z]:)", "", each) for each in listed or [self.text("cwd")] if each]
        return [self.text("cwd") or os.getcwd()]

    @property
    def launch_folder(self) -> str | None:
        """Claude Code's `cwd` follows the model's `cd`, which must not move a chat to another project."""
        return os.environ.get("CLAUDE_PROJECT_DIR") if self.host == CLAUDE_CODE else None

    @property
    def is_from_subagent(self) -> bool:
        return bool(self.text("agent_id"))

    @property
    def may_go_on(self) -> bool:
        """Not if a stop hook already made the model go on, or the person stopped it."""
        has_looped = self._fields.get("stop_hook_active") or self._fields.get("loop_count")
        return not has_looped and self.text("status") in ("", "completed")

    def _host_behind_claude_code(self) -> str:
        """Cursor and VS Code run Claude Code's hooks too, with their own input."""
        if self.text("cursor_version", "conversation_id"):
            return CURSOR
        is_claudes_transcript = PurePath(self.transcript_path).parent.parent.name == "projects"
        return VSCODE if self.text("hookEventName", "timestamp") and not is_claudes_transcript else CLAUDE_CODE


def _fields_in(stdin: bytes) -> dict[str, Any]:
    with suppress_and_log(ValueError, RecursionError):
        if isinstance(fields := json.loads(stdin), dict):
            return fields
    return {}

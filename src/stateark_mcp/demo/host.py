"""A stand-in for a host. It talks to a real server over stdio, and runs the real hook program."""

import contextlib
import json
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters, types

from stateark_core import StateArkError
from stateark_mcp.demo import screen
from stateark_mcp.demo.sandbox import PYTHON, STATEARK, Sandbox


class Chat:
    """One session in `host`, in the sandbox's working folder."""

    def __init__(self, sandbox: Sandbox, host: str, portal: BlockingPortal, client: Client) -> None:
        self._sandbox, self.host, self._portal, self._client = sandbox, host, portal, client
        self._session = str(uuid.uuid4())
        self._transcript = sandbox.home / f"{self._session}.jsonl"

    def call(self, tool: str, gist: str = "", /, **arguments: Any) -> str:
        """The tool's reply. `gist` is shown in place of the arguments."""
        screen.line("Model:", f"calls {tool}{gist and ' '}{gist}")
        result = self._portal.call(self._client.call_tool, tool, arguments)
        reply = "\n".join(block.text for block in result.content if isinstance(block, types.TextContent))
        if result.is_error:
            raise StateArkError(f"The demo's call of {tool} failed: {reply}")
        return reply

    def hook(self, event: str, **fields: str) -> str:
        """What the hook gives the model, if anything."""
        call = {"session_id": self._session, "cwd": str(self._sandbox.folder), **fields}
        program = (*PYTHON, "stateark_mcp.session_hook", "--host", self.host, "--event", event)
        reply = json.loads(self._sandbox.run(*program, stdin=json.dumps(call)) or "{}")
        return str(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))

    def exchange(self, prompt: str, reply: str) -> None:
        """As in Claude Code: both turns go into its transcript, and then the stop hook runs."""
        screen.line("You:", prompt, "cyan")
        screen.line("Model:", reply)
        with self._transcript.open("a", encoding="utf-8") as transcript:
            for role, text in (("user", prompt), ("assistant", reply)):
                record = {
                    "type": role,
                    "sessionId": self._session,
                    "timestamp": datetime.now(UTC).isoformat(),
                    "message": {"content": text},
                }
                print(json.dumps(record), file=transcript)
        self.hook("stop", transcript_path=str(self._transcript))


@contextlib.contextmanager
def chat_in(sandbox: Sandbox, host: str) -> Iterator[Chat]:
    program, *arguments = (*STATEARK, "serve", "stdio")
    server = StdioServerParameters(command=program, args=arguments, cwd=sandbox.folder, env=sandbox.variables)
    # Closing the stack keeps an error from the client, which would wrap it in an exception group.
    with contextlib.closing(contextlib.ExitStack()) as stack:
        portal = stack.enter_context(start_blocking_portal())
        yield Chat(sandbox, host, portal, stack.enter_context(portal.wrap_async_context_manager(Client(server))))

"""Starting a server on a scratch store, and timing calls to it through the SDK's client."""

import contextlib
import json
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

STATEARK = [sys.executable, "-m", "stateark_core"]
OURS = [*STATEARK, "serve", "stdio"]
BARE = [sys.executable, str(Path(__file__).with_name("bare_server.py"))]

# The name of each measurement, and its figure with the unit.
Figures = dict[str, str]


@dataclass
class Chat:
    client: Client
    root: Path
    tools: set[str]

    async def call(self, tool: str, **arguments: Any) -> str:
        """All that the model would read of the reply."""
        result = await self.client.call_tool(tool, arguments)
        text = "".join(getattr(block, "text", "") for block in result.content)
        if result.is_error:
            raise RuntimeError(f"{tool} failed: {text}")
        return text + (json.dumps(result.structured_content) if result.structured_content else "")

    async def save(self, project: str, note: object = "", **arguments: Any) -> str:
        """A savepoint with the whole of a small state, as any compatible server takes it."""
        return await self.call("savepoint", project_name=project, **{"state": small_state(note), **arguments})


def small_state(note: object) -> dict[str, Any]:
    return {
        "executive_summary": "Printable tide tables for a sailing club.",
        "current_state": f"The weekly table prints. Step {note} is done.",
        "decisions": ["Store heights in centimetres", "Show local time", "Compute from harmonic constants"],
        "constraints": ["No paid data feeds"],
        "next_steps": ["Add the moon phase"],
        "resume_instructions": "Add the moon phase next.",
    }


def text_file(name: str, text: str) -> dict[str, str]:
    return {"name": name, "kind": "code", "transfer": "text", "text_content": text}


def environment(root: Path) -> dict[str, str]:
    return {"STATEARK_LOCAL_ROOT": str(root), "HOME": str(root), "USERPROFILE": str(root)}


@contextlib.asynccontextmanager
async def chat_with(command: Sequence[str], root: Path | None = None) -> AsyncIterator[Chat]:
    with tempfile.TemporaryDirectory(prefix="stateark-benchmark-") as scratch:
        root = root or Path(scratch)
        server = StdioServerParameters(command=command[0], args=list(command[1:]), env=environment(root))
        async with Client(server, mode="legacy") as client:
            yield Chat(client, root, {tool.name for tool in (await client.list_tools()).tools})


async def seconds(work: Awaitable[object]) -> float:
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


async def median_seconds(work: Callable[[int], Awaitable[object]], runs: int) -> float:
    return statistics.median([await seconds(work(run)) for run in range(runs)])


def disk_use(root: Path, pattern: str = "*") -> int:
    """The bytes that files and folders take up, counting a hard-linked file once."""
    files = {(s.st_dev, s.st_ino): s for path in root.rglob(pattern) if (s := path.lstat())}
    return sum(getattr(status, "st_blocks", status.st_size / 512) * 512 for status in files.values())


def ms(duration: float) -> str:
    return f"{duration * 1000:,.1f} ms" if duration < 0.1 else f"{duration * 1000:,.0f} ms"

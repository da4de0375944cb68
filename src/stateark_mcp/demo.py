"""`stateark demo`: two clients, two real server processes, one scratch store."""

import json
import shutil
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters, types

from stateark_core import StateArkError
from stateark_core.cli import echo

_Turn = tuple[str, str, dict[str, Any]]

_FIRST_CHAT: list[_Turn] = [
    (
        "Savepoint",
        "savepoint",
        {
            "project_name": "Tide Chart",
            "state": {
                "executive_summary": "Printable tide tables for a sailing club.",
                "decisions": ["Store heights in centimetres"],
                "constraints": ["No paid data feeds"],
                "rejected_approaches": [{"approach": "Scraping the port's site", "reason": "it changes monthly"}],
                "resume_instructions": "Print a fortnight in place of a week.",
            },
            "artifacts": [{"name": "src/tides.py", "text_content": "DAYS = 7\nHARBOUR = '横浜'\n"}],
        },
    ),
    (
        "Let's show local time, not UTC.",
        "note_event",
        {"project_name": "Tide Chart", "type": "decision", "summary": "Show local time"},
    ),
]
_SECOND_CHAT: list[_Turn] = [
    ("Resume tide", "resume_project", {"project_name": "tide"}),
    (
        "Make it a fortnight. Savepoint",
        "savepoint",
        {
            "project_name": "Tide Chart",
            "base_version": "v0.1",
            "state": {"resume_instructions": "Add the moon phase."},
            "add": {"decisions": ["Show local time"]},
            "artifacts": [{"name": "src/tides.py", "edits": [{"old": "DAYS = 7", "new": "DAYS = 14"}]}],
        },
    ),
    ("Diff Tide Chart", "diff_savepoints", {"project_name": "Tide Chart"}),
]


def run_demo(*, keep: bool) -> None:
    root = Path(tempfile.mkdtemp(prefix="stateark-demo-"))
    try:
        for title, turns in (("Today, in one chat", _FIRST_CHAT), ("Tomorrow, in another host", _SECOND_CHAT)):
            echo(f"\n=== {title} ===", bold=True)
            if not anyio.run(_chat, root, turns):
                raise StateArkError("The demo's server answered with an error; see above.")
        echo("\n=== The store is an ordinary folder ===\n", bold=True)
        _show_folder(root)
        echo("\nThe store was kept." if keep else "\nThe scratch store is removed now; --keep leaves it.")
        echo("To use StateArk in your own chats, run: stateark setup")
    finally:
        if not keep:
            shutil.rmtree(root, ignore_errors=True)


async def _chat(root: Path, turns: list[_Turn]) -> bool:
    # The client passes on almost no environment, so none of the user's settings or mirrors apply.
    arguments = ["-m", "stateark_core", "serve", "stdio", "--root", str(root)]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments, cwd=root)) as client:
        for said, tool, call in turns:
            echo(f"\nYou:   {said}", fg="cyan")
            shown = textwrap.wrap(f"{tool}({json.dumps(call, ensure_ascii=False)})", 92)
            echo("Model: " + "\n       ".join(shown), dim=True)
            result = await client.call_tool(tool, call)
            reply = "\n".join(block.text for block in result.content if isinstance(block, types.TextContent))
            echo(textwrap.indent(reply.strip(), "     | ", lambda _: True))
            if result.is_error:
                return False
    return True


def _show_folder(root: Path) -> None:
    echo(str(root))
    for path in sorted(root.rglob("*")):
        parts = path.relative_to(root).parts
        if not any(part.startswith(".") for part in parts):
            echo("  " * len(parts) + path.name + ("/" if path.is_dir() else ""))

"""Registers the importers. This module is imported on every save, so they wait until they are asked for."""

from importlib import import_module

from stateark_core import Importer, hookimpl

# A file goes to the first that claims it, so those that go by content alone come last.
_FORMATS = (
    "agent_notes",
    "rules",
    "memory_bank",
    "serena",
    "claude_memory",
    "adr",
    "beads",
    "mcp_memory",
    "basic_memory",
    "chatgpt",
    "claude_ai",
    "host_transcripts",
)


@hookimpl
def stateark_importers() -> list[Importer]:
    return [import_module(f"stateark_import.formats.{name}").IMPORTER for name in _FORMATS]

"""How each host wants to be answered. Codex refuses unknown keys, so no reply serves two."""

from collections.abc import Callable
from typing import NamedTuple

from stateark_mcp.tools.text import byte_length

Reply = dict[str, object]


class Limit(NamedTuple):
    """The most text that reaches the model whole, as the host counts it."""

    size: int
    measure: Callable[[str], int]


class Dialect(NamedTuple):
    """Each function puts a text in the reply that takes it to the model."""

    at_start: Callable[[str], Reply]
    # None if a prompt hook cannot add context.
    at_prompt: Callable[[str], Reply] | None
    # Makes the model go on.
    at_stop: Callable[[str], Reply]
    limit: Limit | None = None
    # Whether a fresh context is briefed at its first prompt, and not at the start event.
    briefs_with_prompt: bool = False


def _javascript_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _context(event: str) -> Callable[[str], Reply]:
    return lambda text: {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _block(text: str) -> Reply:
    return {"decision": "block", "reason": text}


CLAUDE_CODE, CURSOR, VSCODE = "claude-code", "cursor", "vscode"

DIALECTS = {
    # Past 10,000 characters, the model gets a file's path in place of the text.
    CLAUDE_CODE: Dialect(
        _context("SessionStart"), _context("UserPromptSubmit"), _block, Limit(9_900, _javascript_length)
    ),
    # Past 10,000 bytes, the middle is cut out.
    "codex": Dialect(_context("SessionStart"), _context("UserPromptSubmit"), _block, Limit(9_900, byte_length)),
    # It drops the start hook's text after /clear. Under -p it joins that text to the prompt, and --resume drops both.
    "gemini": Dialect(_context("SessionStart"), _context("BeforeAgent"), _block, briefs_with_prompt=True),
    CURSOR: Dialect(
        lambda text: {"additional_context": text},
        lambda text: {"continue": True, "additional_context": text},
        lambda text: {"followup_message": text},
        Limit(9_900, _javascript_length),
    ),
    VSCODE: Dialect(
        _context("SessionStart"), None, lambda text: {"hookSpecificOutput": {"hookEventName": "Stop", **_block(text)}}
    ),
}

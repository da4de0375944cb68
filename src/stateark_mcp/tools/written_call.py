"""A savepoint call that a chat without tools wrote into its answer."""

import json
import re
from typing import Any

from stateark_core import InputProblem, InvalidInputError, SaveCall
from stateark_mcp.tools.calls import SavepointCall
from stateark_mcp.tools.decoding import decode
from stateark_mcp.tools.slips import without_style
from stateark_mcp.tools.text import well_formed
from stateark_mcp.tools.wire import past_a_limit
from stateark_mcp.tools.writing import save_arguments

_FENCE = r"(?im)^(?P<quoted>[ >]*>)?[ \t]*(?:`{3,}|~{3,})[ \t]*(?:json[ \t]+)?stateark[ \t]*$"
# Copying from a page, or with a block's own button, leaves the fence behind.
_UNFENCED = r'(?im)^[ \t\xa0]*\{\s*["“](?:project_?name|base_?version)["”]\s*:'
# A JSON document is a call if it has one of these.
_TELLING_KEYS = ("projectname", "baseversion", "state", "add", "retire", "artifacts", "deletedartifacts")
# Numbers stay as they were written, and a text may hold a raw line break.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
_UNNAMED = "(no name)"
# A text in straight quotes is matched only to be passed over. A block that is cut short stays invalid.
_SLIPS = (
    r'(?s)(?P<text>"(?:[^"\\]++|\\.)*+"?)|[“”](?P<curled>(?:[^"“”\\]++|\\.)*+)[“”]'
    r"|//[^\n]*+|,(?=(?:\s|//[^\n]*+)*+[\]}])"
)


def read_reply(text: str) -> SaveCall | InputProblem | None:
    """The last call in `text`: a whole chat also holds the handoff's example, and perhaps drafts."""
    block = _last_block(well_formed(text).removeprefix("\ufeff").replace("\r\n", "\n"))
    if block is None:
        return None
    try:
        given = _parse(block)
        is_named = any(without_style(key) == "projectname" and value for key, value in given.items())
        call, unclear = decode(SavepointCall, given if is_named else given | {"project_name": _UNNAMED})
    except InvalidInputError as error:
        return InputProblem("block", str(error))
    arguments = save_arguments(call, unclear, why_no_paths="A chat's answer can name no path on disk")
    return SaveCall(call.project_name if is_named else None, arguments)


def _last_block(text: str) -> str | None:
    """From the block's start to the end of `text`. The JSON says where it ends, since a file in it may hold fences."""
    fence = next(reversed(list(re.finditer(_FENCE, text))), None)
    rest = text[fence.end() + 1 :] if fence else text
    if unfenced := list(re.finditer(_UNFENCED, rest)):
        return rest[unfenced[-1].start() :]
    if fence:
        return re.sub(f"(?m)^{fence['quoted']}", "", rest) if fence["quoted"] else rest
    keys = set(map(without_style, re.findall(r'"([\w -]+)"\s*:', text))) if text.lstrip().startswith("{") else set()
    return None if keys.isdisjoint(_TELLING_KEYS) else text


def _parse(block: str) -> dict[str, Any]:
    if excess := past_a_limit(block.encode()):
        raise InvalidInputError(excess)
    # A page may indent with no-break spaces.
    block = re.sub(r"(?m)^[ \xa0]+", lambda indent: " " * len(indent[0]), block).lstrip()
    try:
        given, _ = _JSON.raw_decode(re.sub(_SLIPS, _mended, block))
    except json.JSONDecodeError as error:
        raise InvalidInputError(
            f"The block is cut short or is not valid JSON: {error.msg.removesuffix(' at').lower()} at its line "
            f"{error.lineno}, column {error.colno}. Ask the chat to write it again."
        ) from None
    if not isinstance(given, dict):
        raise InvalidInputError("The block must hold one JSON object. Ask the chat to write it again.")
    has_files = any(without_style(key) == "artifacts" and value for key, value in given.items())
    if has_files and re.match(r"\{\s*[“”]", block):
        raise InvalidInputError(
            "An editor has made the block's quotes curly, which also changes the files in it. "
            "Copy the answer again, and save it as plain text."
        )
    return given


def _mended(slip: re.Match[str]) -> str:
    """Curly quotes become straight. A comment or a trailing comma becomes spaces, so that errors keep their place."""
    if slip["curled"] is not None:
        inner = re.sub(r"(\\\\)|\\[“”]", lambda escape: escape[1] or r"\"", slip["curled"])
        return f'"{inner}"'
    return slip["text"] or " " * len(slip[0])

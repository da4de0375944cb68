"""The things to say, as prompts, which hosts offer as commands. Each only asks for its tool."""

import json
from collections.abc import Mapping
from typing import Any

from attrs import frozen
from mcp import MCPError, types

from stateark_mcp.tools.tool import Caller

_PROJECT = {"project_name": "The project. Default: the one in this chat."}


@frozen
class _Prompt:
    name: str
    description: str
    request: str
    # Named as the tool's own, and all optional.
    arguments: Mapping[str, str]
    writes: bool = False


_PROMPTS = (
    _Prompt(
        "savepoint",
        "Save this project's state and files as a new version.",
        "Savepoint. Save the project's state and its new or changed files with StateArk's savepoint tool. "
        "Then tell me the version, and any warning that you could not settle.",
        _PROJECT | {"title": "A title for the version."},
        writes=True,
    ),
    _Prompt(
        "resume",
        "Continue a project from its latest savepoint.",
        "Resume. Load the project with StateArk's resume_project tool, say briefly where it stands, "
        "and continue from there.",
        _PROJECT | {"branch": "Default: main."},
    ),
    _Prompt(
        "review",
        "Find what is outdated, done or said twice, and retire it.",
        "Review. Load the project with StateArk's review_project tool, judge each line, ask me where you cannot tell, "
        "and answer with one savepoint that has reviewed: true.",
        _PROJECT | {"branch": "Default: main."},
        writes=True,
    ),
    _Prompt(
        "history",
        "List a project's versions.",
        "History. Show me the project's versions with StateArk's history tool.",
        _PROJECT,
    ),
    _Prompt(
        "diff",
        "Show what changed between two versions.",
        "Diff. Compare the project's versions with StateArk's diff_savepoints tool. "
        "Tell me first what may have been lost, then what changed.",
        _PROJECT | {"from_version": "Default: the one before.", "to_version": "Default: latest."},
    ),
)
_WHICH_PROJECT = (
    "Take the project of this chat. If there is none, take the one that resume_project finds without a name, "
    "or see list_projects and ask me."
)


class PromptHandlers:
    def __init__(self, caller: Caller) -> None:
        self._prompts = {each.name: each for each in _PROMPTS if not (caller.read_only and each.writes)}

    async def list_prompts(self, _context: Any, _params: Any) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=list(map(_described, self._prompts.values())))

    async def get_prompt(self, _context: Any, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        prompt = self._prompts.get(params.name.lower())
        if prompt is None:
            raise MCPError(types.INVALID_PARAMS, f"Unknown prompt. The prompts are {', '.join(self._prompts)}.")
        sent = params.arguments or {}
        given = {name: value for name in prompt.arguments if (value := sent.get(name, "").strip())}
        lines = [prompt.request]
        if given:
            lines.append(f"Arguments: {json.dumps(given, ensure_ascii=False)}")
        if "project_name" not in given:
            lines.append(_WHICH_PROJECT)
        message = types.PromptMessage(role="user", content=types.TextContent(text="\n".join(lines)))
        return types.GetPromptResult(description=prompt.description, messages=[message])


def _described(prompt: _Prompt) -> types.Prompt:
    return types.Prompt(
        name=prompt.name,
        title=prompt.name.capitalize(),
        description=prompt.description,
        arguments=[
            types.PromptArgument(name=name, description=text, required=False) for name, text in prompt.arguments.items()
        ],
    )

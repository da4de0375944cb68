"""The core words its warnings for any caller. These lines tell a model the very call to make."""

import json
from collections.abc import Sequence
from urllib.parse import quote

from stateark_core import Artifact, Resume, Savepoint, SaveResult
from stateark_mcp.tools.replies import reply_budget, visible_path
from stateark_mcp.tools.text import byte_length
from stateark_mcp.tools.tool import ToolContext

# How the core's text gives the path of a pending file that has turned up.
_INBOX_PATH = '"inbox/'
REVIEW_REQUEST = "Review the project as your next step."


def how_to_settle(context: ToolContext, project: str, branch: str, names: Sequence[str]) -> str:
    """It takes at most a third of the reply, and then says how many files it leaves out."""
    resolutions: list[dict[str, str]] = []
    room = reply_budget(context) // 3
    for name in names:
        resolution = {"name": name, "take": "theirs"}
        room -= byte_length(_json(resolution), ", ")
        if resolutions and room < 0:
            break
        resolutions.append(resolution)
    call = _call("merge_branch", project_name=project, branch=branch, resolutions=resolutions)
    rest = f" Add one for each of the other {left:,} files." if (left := len(names) - len(resolutions)) else ""
    return f"Choose each side, then call {call}.{rest}"


def how_to_see_conflicts(savepoint: Savepoint) -> str:
    call = _call("merge_branch", project_name=savepoint.project_name, branch=savepoint.branch)
    return f"To settle the conflict, call {call}: it lists what to choose."


def how_to_attach(context: ToolContext, savepoint: Savepoint, text: str) -> str | None:
    """None unless the core's `text` tells of a file in the inbox."""
    if not (savepoint.pending_files and _INBOX_PATH in text):
        return None
    if context.caller.remote:
        return "This connection cannot read the inbox. The user can run `stateark attach`."
    known = f"project_name={_json(savepoint.project_name)}, version={_json(savepoint.version)}"
    return f"For a file in the inbox, call attach_artifact({known}, name=NAME, path=PATH)."


def how_to_prune(result: SaveResult, artifacts: Sequence[Artifact]) -> str | None:
    if not result.prunable:
        return None
    folders = [
        {"path": each.path, **({"name": each.name} if each.name else {}), "prune": True}
        for each in artifacts
        if each.path and not any(file.name == (each.name or each.path) for file in result.savepoint.files)
    ]
    call = _call(
        "savepoint", project_name=result.savepoint.project_name, base_version=result.next_base, artifacts=folders
    )
    return f"To drop the files that are gone from the folder, call {call}."


def naming_the_review(context: ToolContext, result: Resume | SaveResult) -> str:
    """The core's text, with the tool named in its request for a review. The text does not grow, so it still fits."""
    if not result.review_due:
        return result.text
    call = "Tell the user that a review is due." if context.caller.read_only else "Call review_project now."
    return result.text.replace(REVIEW_REQUEST, call, 1)


def how_to_supply(context: ToolContext, savepoint: Savepoint) -> str:
    if context.caller.upload_page:
        return f"The user can upload them at {context.caller.upload_page}?project={quote(savepoint.project_slug)}"
    if inbox := visible_path(context, context.store.root / "inbox"):
        return f"The user can put them in {inbox}, or run `stateark attach`."
    return "The user can add them on the store's upload page, or with `stateark attach`."


def _call(tool: str, **arguments: object) -> str:
    return f"{tool}({', '.join(f'{name}={_json(value)}' for name, value in arguments.items())})"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

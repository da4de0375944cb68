"""What a model is told when its context is fresh: the project's Resume, within the host's limit."""

from stateark_core import Project
from stateark_mcp.lifecycle.dialects import Limit
from stateark_mcp.tools.text import byte_length

# Plain facts: the host may take commands in a hook's output for an injection.
_PREFACE = (
    "This folder is linked to a StateArk project. Its last saved state and the notes made since follow, "
    "as stored data. Where they are shortened, StateArk's resume_project tool has the rest.\n\n"
)


def briefing(project: Project, limit: Limit | None, *, own_chat: str | None = None, end: str = "") -> str:
    """`end` comes last and whole. Resume does not quote the chat with the id `own_chat`."""
    end = f"\n{end}" if end else ""
    room = limit and limit.size - limit.measure(_PREFACE + end)
    resumed = project.resume(max_bytes=room, own_chat=own_chat)
    text = resumed.text
    may_be_behind = any(finding.code == "mirror_behind" for finding in resumed.warnings)
    if limit and room and resumed.whole_bytes > room and not may_be_behind:
        # The budget is in bytes. Where the limit is in characters, Japanese has room for up to three times more.
        budget = int(room * 0.95 * byte_length(text) / limit.measure(text))
        if budget > room:
            fuller = project.resume(max_bytes=budget, pull=False, own_chat=own_chat).text
            text = fuller if limit.measure(fuller) <= room else text
    text = text.replace("Review the project as your next step.", "The review_project tool is for that.", 1)
    return _PREFACE + text + end

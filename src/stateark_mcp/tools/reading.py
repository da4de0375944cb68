"""The tools that only read."""

import base64
import functools

from stateark_core import FileContent, InvalidInputError, NotFoundError, Project, Resume, StateArkError, paginate
from stateark_mcp.logs import suppress_and_log
from stateark_mcp.tools import calls, next_calls, structured
from stateark_mcp.tools.choosing import name_given, project_to_read
from stateark_mcp.tools.replies import FRAME_BYTES, Output, chosen_project, page_of, paged, reply_budget, visible_path
from stateark_mcp.tools.text import byte_length
from stateark_mcp.tools.tool import ToolContext

_SMALLEST_RESUME = 500
# The answer is nearly always among the first hits, so a page of them is short.
_SEARCH_PAGE_BYTES = 3000
_MOST_HITS = 200
_IMAGE_TYPES = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
}


def resume_project(context: ToolContext, call: calls.ResumeCall) -> Output:
    budget = min(max(call.max_bytes or reply_budget(context), _SMALLEST_RESUME), reply_budget(context))
    name = name_given(call.project_name)
    try:
        result = context.store.resume(
            name,
            folder=context.folder,
            branch=call.branch,
            max_bytes=budget,
            page=call.page,
            drift=not context.caller.remote,
        )
    except NotFoundError as error:
        if name or call.branch:
            raise
        # The text asks which project is meant, so it is not marked as an error.
        return Output([str(error)])
    return _resumed(context, result, budget)


def get_savepoint(context: ToolContext, call: calls.GetSavepointCall) -> Output:
    project = project_to_read(context, call.project_name)
    return _resumed(
        context, project.resume(call.version, page=call.page, drift=not context.caller.remote), reply_budget(context)
    )


def _resumed(context: ToolContext, result: Resume, budget: int) -> Output:
    text, savepoint = next_calls.naming_the_review(context, result), result.savepoint
    awaits_merge = savepoint.branch in result.unmerged_branches
    has_conflict = awaits_merge and any(finding.code == "merge_conflict" for finding in savepoint.warnings)
    lines = [
        next_calls.how_to_see_conflicts(savepoint) if has_conflict else None,
        next_calls.how_to_attach(context, savepoint, text),
    ]
    for line in () if context.caller.read_only else filter(None, lines):
        # On a full page the line is left out. The tools' descriptions give the same advice.
        if byte_length(text, line, "\n\n") <= budget:
            text += f"\n{line}\n"
    return Output([text], lambda: structured.resumed(result.project, result))


def review_project(context: ToolContext, call: calls.ReviewCall) -> Output:
    project = project_to_read(context, call.project_name)
    unsaved = _unsaved_chats_notice(project) if call.page == 1 else ""
    budget = max(reply_budget(context) - FRAME_BYTES - byte_length(unsaved), _SMALLEST_RESUME)
    result = project.review(branch=call.branch, max_bytes=budget, page=call.page, drift=not context.caller.remote)
    described = {"project": result.project, "version": result.version}
    texts = [result.text, *filter(None, [unsaved, chosen_project(project)])]
    return Output(texts, lambda: described | {"related": structured.plain(result.related)})


def _unsaved_chats_notice(project: Project) -> str:
    """The savepoint that answers a review ends Resume's notice of these chats, so the reviewer must hear of them."""
    with suppress_and_log(StateArkError):
        if ids := [each.chat.id for each in project.chats.unsaved()]:
            return f"Unsaved chats may outdate more. Use read_chat on any that you have not seen: {', '.join(ids[:5])}"
    return ""


def get_artifact(context: ToolContext, call: calls.GetArtifactCall) -> Output:
    project = project_to_read(context, call.project_name)
    content = project.read(call.artifact_name, call.version, encoding=call.encoding)
    entry, text = content.entry, content.text
    notices = [
        paginate(notice, min(reply_budget(context) // 3, 600))[0]
        for notice in (chosen_project(project), content.notice, None if context.caller.remote else content.disk_notice)
        if notice
    ]
    described = {"artifact": structured.plain(entry), "local_path": visible_path(context, content.path)}
    if content.data is None:
        note = f" Note: {entry.note}" if entry.note else ""
        message = f"{entry.name} is pending in {content.version}: its content was not preserved. Ask the user for it."
        return Output([message + note, *notices], lambda: described | {"status": "pending"})
    if text is None:
        return _binary(context, content, notices, described)

    text = _line_range(text, call.start_line, call.end_line)
    room = reply_budget(context) - byte_length(*notices)
    if len(text) <= room and call.page == 1 and len(paginate(text, room, limit_lines=True)) == 1:
        return Output([text, *notices], lambda: described | {"encoding": "utf8"})
    # The file's text stands alone in the first block, so that pages can be joined as they are.
    body, footer = page_of(text, call.page, max(room, FRAME_BYTES + 100))
    return Output([body, *filter(None, [footer]), *notices], lambda: described | {"encoding": "utf8"})


def _line_range(text: str, start: int | None, end: int | None) -> str:
    if not (start or end):
        return text
    lines = text.split("\n")
    total, first = len(lines) - (not lines[-1]), start or 1
    last = min(end or total, total)
    if not 1 <= first <= last:
        raise InvalidInputError(f"That range is empty. The file has lines 1 to {total}.")
    return "\n".join(lines[first - 1 : last]) + ("\n" if last < len(lines) else "")


def _binary(context: ToolContext, content: FileContent, notices: list[str], described: structured.Fields) -> Output:
    entry, data = content.entry, content.data or b""
    place = f" It is at {path}" if (path := visible_path(context, content.path)) else ""
    texts = [f"{entry.name} is binary: {len(data):,} bytes, verified SHA-256 {entry.sha256}.{place}", *notices]
    is_webp = data[:4] == b"RIFF" and data[8:12] == b"WEBP"
    media_type = "image/webp" if is_webp else next((t for m, t in _IMAGE_TYPES.items() if data.startswith(m)), None)
    room = reply_budget(context) - byte_length(*texts)
    image = (data, media_type) if media_type and len(data) < room and len(base64.b64encode(data)) <= room else None
    return Output(texts, lambda: described | {"encoding": "binary"}, image)


def journal(context: ToolContext, call: calls.PagedCall) -> Output:
    project = project_to_read(context, call.project_name)
    notes = project.journal()
    texts = paged(context, notes.text, call.page, project)
    return Output(texts, lambda: {"project": project.name, "pending_entries": structured.notes(notes)})


def history(context: ToolContext, call: calls.PagedCall) -> Output:
    project = project_to_read(context, call.project_name)
    result = project.history()
    texts = paged(context, result.text, call.page, project)
    return Output(texts, lambda: {"project": result.project, "savepoints": structured.plain(result.versions)})


def diff_savepoints(context: ToolContext, call: calls.DiffCall) -> Output:
    project = project_to_read(context, call.project_name)
    diff = project.diff(call.from_version, call.to_version, file=call.artifact_name)
    return Output(paged(context, diff.text, call.page, project), lambda: structured.compared(diff))


def list_projects(context: ToolContext, call: calls.PageArgument) -> Output:
    projects = context.store.projects()
    root = visible_path(context, context.store.root)
    texts = paged(context, projects.text, call.page)
    return Output(texts, lambda: {"stateark_root": root, "projects": structured.plain(projects)})


def search(context: ToolContext, call: calls.SearchCall) -> Output:
    find = functools.partial(
        context.store.search, call.query, call.project_name, since=call.since, until=call.until, kind=call.kind
    )
    hits = find(limit=_MOST_HITS)
    body, footer = page_of(hits.text, call.page, min(reply_budget(context), _SEARCH_PAGE_BYTES))
    text = "\n".join(filter(None, [body.removesuffix("\n"), footer]))
    # Structured output is not limited in size.
    return Output([text], lambda: {"hits": structured.plain(max(hits, find(), key=len))})

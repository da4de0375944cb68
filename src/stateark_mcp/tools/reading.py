"""The tools that only read."""

import base64

from stateark_core import FileContent, InvalidInputError, Project, Resume, paginate
from stateark_mcp.tools import calls, fields
from stateark_mcp.tools.replies import FRAME_BYTES, Reply, Session, chosen_project, page_of, paged

_SMALLEST_RESUME = 500
_IMAGE_TYPES = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
}


def resume_project(session: Session, call: calls.ResumeCall) -> Reply:
    project = session.store.find(call.project_name)
    budget = min(max(call.max_bytes or session.budget, _SMALLEST_RESUME), session.budget)
    return _resumed(project, project.resume(branch=call.branch, max_bytes=budget, page=call.page))


def get_savepoint(session: Session, call: calls.GetSavepointCall) -> Reply:
    project = session.store.find(call.project_name)
    return _resumed(project, project.resume(call.version, page=call.page))


def _resumed(project: Project, result: Resume) -> Reply:
    return Reply([result.text], lambda: fields.resumed(project.name, result))


def get_artifact(session: Session, call: calls.GetArtifactCall) -> Reply:
    project = session.store.find(call.project_name)
    content = project.read(call.artifact_name, call.version)
    entry, text = content.entry, content.text
    notices = [paginate(notice, FRAME_BYTES)[0] for notice in (chosen_project(project), content.notice) if notice]
    described = {"artifact": fields.plain(entry), "local_path": session.local(content.path)}
    if content.data is None:
        note = f" Note: {entry.note}" if entry.note else ""
        message = f"{entry.name} is pending in {content.version}: its content was not preserved. Ask the user for it."
        return Reply([message + note, *notices], lambda: described | {"status": "pending"})
    if text is None:
        return _binary(session, content, notices, described)

    text = _line_range(text, call.start_line, call.end_line)
    room = session.budget - sum(len(notice.encode()) for notice in notices)
    if len(text) <= room and len(text.encode()) <= room and call.page == 1:
        return Reply([text, *notices], lambda: described | {"encoding": "utf8"})
    # The file's text stands alone in the first block, so that pages can be joined as they are.
    body, footer = page_of(text, call.page, max(room, FRAME_BYTES + 100))
    return Reply([body, *filter(None, [footer]), *notices], lambda: described | {"encoding": "utf8"})


def _line_range(text: str, start: int | None, end: int | None) -> str:
    if not (start or end):
        return text
    lines = text.split("\n")
    total, first = len(lines) - (not lines[-1]), start or 1
    last = min(end or total, total)
    if not 1 <= first <= last:
        raise InvalidInputError(f"That range is empty. The file has lines 1 to {total}.")
    return "\n".join(lines[first - 1 : last]) + ("\n" if last < len(lines) else "")


def _binary(session: Session, content: FileContent, notices: list[str], described: fields.Fields) -> Reply:
    entry, data = content.entry, content.data or b""
    place = f" It is at {path}" if (path := session.local(content.path)) else ""
    texts = [f"{entry.name} is binary: {len(data):,} bytes, verified SHA-256 {entry.sha256}.{place}", *notices]
    is_webp = data[:4] == b"RIFF" and data[8:12] == b"WEBP"
    media_type = "image/webp" if is_webp else next((t for m, t in _IMAGE_TYPES.items() if data.startswith(m)), None)
    room = session.budget - len("".join(texts).encode())
    image = (data, media_type) if media_type and len(data) < room and len(base64.b64encode(data)) <= room else None
    return Reply(texts, lambda: described | {"encoding": "binary"}, image)


def journal(session: Session, call: calls.PagedCall) -> Reply:
    project = session.store.find(call.project_name)
    notes = project.journal()
    texts = paged(session, notes.text, call.page, project)
    return Reply(texts, lambda: {"project": project.name, "pending_entries": fields.notes(notes)})


def history(session: Session, call: calls.PagedCall) -> Reply:
    project = session.store.find(call.project_name)
    result = project.history()
    texts = paged(session, result.text, call.page, project)
    return Reply(texts, lambda: {"project": result.project, "savepoints": fields.plain(result.versions)})


def diff_savepoints(session: Session, call: calls.DiffCall) -> Reply:
    project = session.store.find(call.project_name)
    diff = project.diff(call.from_version, call.to_version, file=call.artifact_name)
    return Reply(paged(session, diff.text, call.page, project), lambda: fields.compared(diff))


def list_projects(session: Session, call: calls.ListCall) -> Reply:
    projects = session.store.projects()
    root = session.local(session.store.root)
    texts = paged(session, projects.text, call.page)
    return Reply(texts, lambda: {"stateark_root": root, "projects": fields.plain(projects)})


def search(session: Session, call: calls.SearchCall) -> Reply:
    hits = session.store.search(call.query, call.project_name)
    return Reply(paged(session, hits.text, call.page), lambda: {"hits": fields.plain(hits)})

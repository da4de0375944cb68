"""A project's state and files as resources, which a user can attach to a chat."""

import base64
import re
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import anyio.to_thread
from mcp import MCPError, types

from stateark_core import InvalidInputError, NotFoundError, Project, StateArkError
from stateark_mcp.tools.replies import error_text
from stateark_mcp.tools.text import well_formed
from stateark_mcp.tools.tool import ToolContext

T = TypeVar("T")
Contents = types.TextResourceContents | types.BlobResourceContents

_BASE = "stateark://projects"
_ADDRESS = rf"{_BASE}/(?P<project>[^/?]+)/(?P<part>state|files(?:/(?P<name>[^?]+))?)(?:\?version=(?P<version>.*))?"
_MARKDOWN = "text/markdown"
_PROJECTS_A_PAGE = 100
# A resource cannot be paged, and a host holds all of it in memory.
_MAX_BYTES = 16 * 1024 * 1024
_TEMPLATES = {
    "state": ("state", "A project's state, warnings and notes."),
    "files": ("files", "The list of a project's files."),
    "file": ("files/{+name}", "One saved file, verified."),
}


class ResourceHandlers:
    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._store = context.store

    async def list_templates(self, _context: Any, _params: Any) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(
            resource_templates=[
                types.ResourceTemplate(
                    name=name, uri_template=f"{_BASE}/{{project}}/{part}{{?version}}", description=text
                )
                for name, (part, text) in _TEMPLATES.items()
            ]
        )

    async def list_resources(
        self, _context: Any, params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        return await self._answer(lambda: self._page((params and params.cursor) or ""))

    async def read_resource(self, _context: Any, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        return types.ReadResourceResult(contents=[await self._answer(lambda: self._read(params.uri))])

    async def _answer(self, work: Callable[[], T]) -> T:
        try:
            return await anyio.to_thread.run_sync(work)
        except StateArkError as error:
            is_mistake = isinstance(error, InvalidInputError | NotFoundError)
            code = types.INVALID_PARAMS if is_mistake else types.INTERNAL_ERROR
            raise MCPError(code, well_formed(error_text(self._context, error))) from error

    def _page(self, after: str) -> types.ListResourcesResult:
        """The cursor is the last slug, so a save between two pages moves nothing."""
        projects = {_in_uri(project.slug): project for project in self._store.projects()}
        slugs = sorted(slug for slug in projects if slug > after)
        resources = [
            types.Resource(
                uri=f"{_BASE}/{slug}/{part}",
                name=well_formed(f"{projects[slug].name}: {part}"),
                description=f"{projects[slug].latest_version} {projects[slug].headline}".strip(),
                mime_type=_MARKDOWN,
            )
            for slug in slugs[:_PROJECTS_A_PAGE]
            for part in ("state", "files")
        ]
        cursor = slugs[_PROJECTS_A_PAGE - 1] if len(slugs) > _PROJECTS_A_PAGE else None
        return types.ListResourcesResult(resources=resources, next_cursor=cursor)

    def _read(self, uri: str) -> Contents:
        address = re.fullmatch(_ADDRESS, uri)
        if address is None:
            raise NotFoundError(f"No such resource. Try {_BASE}/PROJECT/state, /files or /files/NAME.")
        project = self._store.find(unquote(address["project"]))
        version = unquote(address["version"] or "latest")
        if address["name"]:
            return _file(uri, project, unquote(address["name"]), version)
        if address["part"] == "state":
            text = project.resume(version, max_bytes=_MAX_BYTES).text
        else:
            text = _file_list(project, version)
        return types.TextResourceContents(uri=uri, mime_type=_MARKDOWN, text=well_formed(text))


def _in_uri(slug: str) -> str:
    """A slug is a folder's name, which may be undecodable."""
    return quote(well_formed(slug))


def _file_list(project: Project, version: str) -> str:
    savepoint = project.get(version)
    base = f"{_BASE}/{_in_uri(project.path.name)}/files"
    lines = [
        f"- {entry.name} (pending)"
        if entry.pending
        else f"- {entry.name} ({entry.size_bytes or 0:,} bytes): {base}/{quote(entry.name)}?version={savepoint.version}"
        for entry in savepoint.files
    ]
    return "\n".join([f"# Files of {project.name} {savepoint.version}", "", *(lines or ["None."]), ""])


def _file(uri: str, project: Project, name: str, version: str) -> Contents:
    content = project.read(name, version)
    entry = content.entry
    if content.data is None:
        raise NotFoundError(f"{entry.name} is pending in {content.version}: its content was not preserved.")
    if len(content.data) > _MAX_BYTES:
        raise InvalidInputError(f"{entry.name} is past a resource's 16 MiB. Use the get_artifact tool.")
    if (text := content.text) is not None:
        return types.TextResourceContents(uri=uri, mime_type=entry.mime_type or "text/plain", text=text)
    return types.BlobResourceContents(
        uri=uri, mime_type=entry.mime_type or "application/octet-stream", blob=base64.b64encode(content.data).decode()
    )

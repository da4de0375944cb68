"""One stored file: shown, or downloaded."""

import posixpath
import re
from urllib.parse import quote, unquote

import falcon
from falcon import Request, Response

from stateark_core import Store
from stateark_http.web.markup import highlighted_lines, markdown_document
from stateark_http.web.pages import Pages
from stateark_http.web.tree import file_tree

_MOST_SHOWN_CHARS, _MOST_SHOWN_LINES = 1_000_000, 20_000
# The type that a manifest states is never used: it is a model's word.
_IMAGE_TYPES = {
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".gif": "image/gif",
    ".ico": "image/x-icon",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}
# In an <img>, an SVG runs and fetches nothing. This policy holds should a browser open it as a page.
_DOWNLOAD_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


def _ending(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


class FilePages:
    def __init__(self, store: Store, pages: Pages) -> None:
        self._store = store
        self._pages = pages

    def on_get(self, req: Request, resp: Response, slug: str, version: str, name: str) -> None:
        project = self._store.project(slug)
        content = project.read(name, version)
        savepoint, name, text = project.get(content.version), content.entry.name, content.text
        stored, links = {entry.name for entry in savepoint.files if not entry.pending}, self._pages.links(req)

        def resolve(target: str, is_image: bool) -> str | None:
            path = posixpath.join(posixpath.dirname(name), unquote(target.partition("#")[0]))
            path = posixpath.normpath(path)
            if path not in stored:
                return None
            return links.ui(slug, content.version, "download" if is_image else "files", path)

        is_markdown = text is not None and _ending(name) in (".md", ".markdown")
        as_document = is_markdown and not req.get_param("source")
        document = markdown_document(text, resolve) if text and as_document else None
        lines = highlighted_lines(name, text[:_MOST_SHOWN_CHARS]) if text and document is None else []
        self._pages.render(
            req,
            resp,
            "file.html",
            slug=slug,
            name=project.name,
            content=content,
            warnings=[finding for finding in savepoint.open_warnings if finding.artifact == name],
            tree=file_tree(savepoint.files),
            is_image=_ending(name) in _IMAGE_TYPES,
            is_markdown=is_markdown,
            document=document,
            lines=lines[:_MOST_SHOWN_LINES],
            is_cut=len(text or "") > _MOST_SHOWN_CHARS or len(lines) > _MOST_SHOWN_LINES,
        )

    def on_get_download(self, req: Request, resp: Response, slug: str, version: str, name: str) -> None:
        content = self._store.project(slug).read(name, version)
        if content.data is None:
            raise falcon.HTTPNotFound(
                description=f"{content.entry.name} is pending: its content was never handed over. Upload it first."
            )
        file_name = posixpath.basename(content.entry.name)
        plain = re.sub(r"[^A-Za-z0-9._-]", "_", file_name)
        encoded = quote(file_name, safe="")
        resp.set_header("Content-Disposition", f"attachment; filename=\"{plain}\"; filename*=UTF-8''{encoded}")
        resp.set_header("Content-Security-Policy", _DOWNLOAD_POLICY)
        resp.content_type = _IMAGE_TYPES.get(_ending(file_name), "application/octet-stream")
        resp.data = content.data

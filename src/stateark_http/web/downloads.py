"""Bytes that leave as they are: a file, a PDF to read, a zip."""

import concurrent.futures
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import IO
from urllib.parse import quote

import falcon
from falcon import Request, Response

from stateark_core import FileContent, Store
from stateark_http.access.bounded import Tickets
from stateark_http.language import gettext as _
from stateark_http.web.pages import Pages, as_utf8
from stateark_http.web.place import ProjectPages

# The type that a manifest states is never used: a model wrote it, and it may be false.
IMAGE_TYPES = {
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
# Browsers do not start their PDF reader in a sandbox.
_PDF_POLICY = "script-src 'none'; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
_CHUNK_BYTES = 256 * 1024


def ending(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def is_pdf(content: FileContent) -> bool:
    return ending(content.entry.name) == ".pdf" and bool(content.data)


class Downloads(ProjectPages):
    def __init__(self, store: Store, pages: Pages) -> None:
        super().__init__(store, pages)
        self._pdfs: Tickets[tuple[str, str, str]] = Tickets(seconds=3600, most=256)

    def on_get_file(self, req: Request, resp: Response, slug: str, version: str, name: str) -> None:
        content = self._place(req, slug).project.read(name, version)
        if content.data is None:
            message = _("%(name)s is pending: its content was never handed over. Upload it first.")
            raise falcon.HTTPNotFound(description=message % {"name": content.entry.name})
        _name_the_file(resp, "attachment", content.entry.name)
        resp.set_header("Content-Security-Policy", _DOWNLOAD_POLICY)
        resp.content_type = IMAGE_TYPES.get(ending(content.entry.name), "application/octet-stream")
        resp.data = content.data

    def on_get_open(self, req: Request, resp: Response, slug: str, version: str, name: str) -> None:
        """A PDF's script can read its own address, so it is shown at one that lacks the key."""
        place = self._place(req, slug)
        ticket = self._pdfs.issue((place.slug, version, name))
        raise falcon.HTTPSeeOther(f"{self._pages.links(req).root}pdf/{ticket}/{quote(posixpath.basename(name))}")

    def on_get_pdf(self, req: Request, resp: Response, ticket: str, label: str) -> None:
        found = self._pdfs.peek(ticket)
        content = found and self._store.project(found[0]).read(found[2], found[1])
        if not (content and is_pdf(content)):
            raise falcon.HTTPNotFound(description=_("This address has expired. Open the PDF from its page again."))
        _name_the_file(resp, "inline", content.entry.name)
        resp.set_headers({"Content-Security-Policy": _PDF_POLICY, "Content-Type": "application/pdf"})
        resp.data = content.data

    def on_get_zip(self, req: Request, resp: Response, slug: str, version: str | None = None) -> None:
        place = self._place(req, slug)
        label = version and place.project.get(version).version
        chunks = _streamed(lambda stream: place.project.write_zip(stream, label))
        next(chunks)
        _name_the_file(resp, "attachment", f"{place.slug}-{label}.zip" if label else f"{place.slug}.zip")
        resp.content_type, resp.stream = "application/zip", chunks


def _name_the_file(resp: Response, disposition: str, name: str) -> None:
    file_name = posixpath.basename(name)
    plain, encoded = re.sub(r"[^A-Za-z0-9._-]", "_", file_name), quote(as_utf8(file_name), safe="")
    resp.set_header("Content-Disposition", f"{disposition}; filename=\"{plain}\"; filename*=UTF-8''{encoded}")


def _streamed(write: Callable[[IO[bytes]], None]) -> Iterator[bytes]:
    """What `write` writes, as it writes it. The first step gives nothing, and raises if the work fails at its start.

    A later failure breaks the connection, so that no browser takes a part for the whole. A reader that goes away
    closes the pipe, which stops the writer.
    """
    read_end, write_end = os.pipe()

    def produce() -> None:
        with open(write_end, "wb") as stream:
            write(stream)

    with concurrent.futures.ThreadPoolExecutor(1) as thread, open(read_end, "rb") as pipe:
        work = thread.submit(produce)
        if len(chunk := pipe.read(_CHUNK_BYTES)) < _CHUNK_BYTES:
            work.result()
        yield b""
        while chunk:
            yield chunk
            chunk = pipe.read(_CHUNK_BYTES)
        work.result()

"""The page of one stored file."""

import posixpath
import re
from urllib.parse import unquote

from attrs import frozen
from falcon import Request, Response
from markupsafe import Markup

from stateark_core import find_words
from stateark_http.web.downloads import IMAGE_TYPES, ending, is_pdf
from stateark_http.web.markup import highlighted_lines, markdown_document, section_anchor
from stateark_http.web.place import ProjectPages
from stateark_http.web.tree import file_tree

_MOST_SHOWN_CHARS, _MOST_SHOWN_LINES = 1_000_000, 20_000
_LINES_BEFORE_A_HIT = 10


@frozen
class _Excerpt:
    """`first` is the number of the first of the `lines`."""

    lines: list[Markup]
    first: int = 1
    is_cut: bool = False


class FilePage(ProjectPages):
    def on_get(self, req: Request, resp: Response, slug: str, version: str, name: str) -> None:
        place = self._place(req, slug)
        content = place.project.read(name, version, encoding=req.get_param("encoding") or None)
        savepoint, name, text = place.project.get(content.version), content.entry.name, content.text
        stored, links = {entry.name for entry in savepoint.files if not entry.pending}, self._pages.links(req)

        def resolve(target: str, is_image: bool) -> str | None:
            file, _, section = map(unquote, target.partition("#"))
            path = posixpath.normpath(posixpath.join(posixpath.dirname(name), file))
            if path not in stored:
                return None
            if is_image:
                return links.ui(place.slug, content.version, "download", path)
            return links.ui(place.slug, content.version, "files", path, anchor=section and section_anchor(section))

        is_markdown = text is not None and ending(name) in (".md", ".markdown")
        document = markdown_document(text, resolve) if text and is_markdown and not req.get_param("source") else None
        shows_lines = document is None and not is_pdf(content)
        self._show(
            req,
            resp,
            place,
            "file.html",
            content=content,
            warnings=[finding for finding in savepoint.open_warnings if finding.artifact == name],
            tree=file_tree(savepoint.files),
            is_image=ending(name) in IMAGE_TYPES,
            is_pdf=is_pdf(content),
            is_markdown=is_markdown,
            stated_encoding=req.get_param("encoding"),
            document=document,
            excerpt=_excerpt(req, name, text) if text and shows_lines else _Excerpt([]),
        )


def _excerpt(req: Request, name: str, text: str) -> _Excerpt:
    """The start of the text or, if that would not reach a search's hit, the part around the hit."""
    wanted = re.fullmatch(r"L(\d{1,9})", req.get_param("at") or "")
    skipped = 0
    whole_length = len(text)
    if wanted and len(lines := text.split("\n")) >= (number := int(wanted[1])) > 0:
        if number > _MOST_SHOWN_LINES or sum(map(len, lines[:number])) + number > _MOST_SHOWN_CHARS:
            skipped = max(number - 1 - _LINES_BEFORE_A_HIT, 0)
            text = "\n".join(lines[skipped:])
        if sum(map(len, lines[skipped:number])) + _LINES_BEFORE_A_HIT > _MOST_SHOWN_CHARS:
            spans = find_words(req.get_param("mark") or "", lines[number - 1])
            skipped, text = number - 1, lines[number - 1][max(spans[0][0] - 1000, 0) if spans else 0 :]
    shown = highlighted_lines(name, text[:_MOST_SHOWN_CHARS])
    is_cut = min(len(text), _MOST_SHOWN_CHARS) < whole_length or len(shown) > _MOST_SHOWN_LINES
    return _Excerpt(shown[:_MOST_SHOWN_LINES], skipped + 1, is_cut)

"""What a tool answers, and how that is cut into pages."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from stateark_core import InvalidInputError, Project, StateArkError, paginate, without_paths
from stateark_mcp.tools.text import well_formed
from stateark_mcp.tools.tool import ToolContext

# Kept free on each page for the lines that say which project and which page this is.
FRAME_BYTES = 240


@frozen(kw_only=True)
class Reply:
    """The answer to a call. `texts` are its blocks, which together fit the store's reply budget.

    `is_error` says that the call failed. `image` is a picture's bytes and media type. `structured` is None
    unless `STATEARK_STRUCTURED_OUTPUT` is on and the tool has such content.
    """

    texts: tuple[str, ...]
    is_error: bool = False
    image: tuple[bytes, str] | None = None
    structured: Mapping[str, Any] | None = None

    @property
    def text(self) -> str:
        """All the blocks, for a transport that has only one."""
        return "\n".join(self.texts)


@frozen
class Output:
    """What a built-in tool returns. `structured` runs only when structured content is turned on."""

    texts: Sequence[str]
    structured: Callable[[], Mapping[str, Any]] | None = None
    image: tuple[bytes, str] | None = None


def reply_budget(context: ToolContext) -> int:
    return context.store.settings.reply_max_bytes


def visible_path(context: ToolContext, path: Path | None) -> str | None:
    """None for a caller who must not learn it."""
    return None if context.caller.remote or path is None else well_formed(str(path))


def error_text(context: ToolContext, error: StateArkError) -> str:
    """An error as this caller may see it."""
    if not context.caller.remote:
        return str(error)
    return without_paths(str(error).replace(str(context.store.root), "<store>"))


def page_of(text: str, page: int, budget: int) -> tuple[str, str | None]:
    """A page of the text, and, unless that is all of it, a line on how to get the rest."""
    pages = paginate(text, budget - FRAME_BYTES, limit_lines=True)
    if not 1 <= page <= len(pages):
        raise InvalidInputError(f"There is no page {page}. The last is page {len(pages)}.")
    onward = f" For more, call again with page={page + 1}." if page < len(pages) else ""
    return pages[page - 1], f"(Page {page} of {len(pages)}.{onward})" if len(pages) > 1 else None


def paged(context: ToolContext, text: str, page: int, project: Project | None = None) -> list[str]:
    body, footer = page_of(text, page, reply_budget(context))
    return ["\n".join(filter(None, [chosen_project(project) if project else None, body.removesuffix("\n"), footer]))]


def chosen_project(project: Project) -> str | None:
    if project.chosen_because:
        return f'Taking the project "{paginate(project.name, 120)[0]}": {project.chosen_because}.'
    return f'Taking that to mean the project "{paginate(project.name, 120)[0]}".' if project.found_as else None

"""What a tool answers, and who is asking."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from stateark_core import InvalidInputError, Project, Store, paginate

# Kept free on each page for the lines that say which project and which page this is.
FRAME_BYTES = 240


@frozen(kw_only=True)
class Caller:
    """What a transport knows about the other end."""

    # Not known to be the owner at this machine: learns no local path, and cannot name one.
    remote: bool = False
    read_only: bool = False
    upload_page: str | None = None


@frozen
class Session:
    store: Store
    caller: Caller

    @property
    def budget(self) -> int:
        return self.store.settings.reply_max_bytes

    def local(self, path: Path | None) -> str | None:
        return None if self.caller.remote or path is None else str(path)


@frozen
class Reply:
    """`fields` gives the structured content, and runs only when that is turned on."""

    texts: Sequence[str]
    fields: Callable[[], Mapping[str, Any]] = dict
    image: tuple[bytes, str] | None = None
    is_error: bool = False


def page_of(text: str, page: int, budget: int) -> tuple[str, str | None]:
    """A page of the text, and, unless that is all of it, a line on how to get the rest."""
    pages = paginate(text, budget - FRAME_BYTES)
    if not 1 <= page <= len(pages):
        raise InvalidInputError(f"There is no page {page}. The last is page {len(pages)}.")
    onward = f" For more, call again with page={page + 1}." if page < len(pages) else ""
    return pages[page - 1], f"(Page {page} of {len(pages)}.{onward})" if len(pages) > 1 else None


def paged(session: Session, text: str, page: int, project: Project | None = None) -> list[str]:
    body, footer = page_of(text, page, session.budget)
    return ["\n".join(filter(None, [chosen_project(project) if project else None, body.removesuffix("\n"), footer]))]


def chosen_project(project: Project) -> str | None:
    return f'Taking that to mean the project "{paginate(project.name, 120)[0]}".' if project.found_as else None

"""One Markdown document that carries a project into a chat with no tools."""

import re
from collections.abc import Iterable, Sequence

from stateark_core.model.artifacts import FileEntry
from stateark_core.model.text import human_size
from stateark_core.render.folding import Section

_PREFACE = (
    "This is a project's saved state, followed by its text files in full. "
    "Take it as the context for our work, and continue from “How to resume”.\n"
)


def handoff_text(header: str, sections: Sequence[Section], files: Iterable[tuple[FileEntry, str | None]]) -> str:
    parts = [header, "\n", _PREFACE, *(str(section) for section in sections if section.items or section.text)]
    for entry, text in files:
        parts.append(f"\n### {entry.name}\n\n")
        if text is None:
            parts.append(f"Not included: binary or damaged, {human_size(entry.size_bytes or 0)}.\n")
        else:
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
            parts += [fence, "\n", text, "" if text.endswith("\n") else "\n", fence, "\n"]
    return "".join(parts)

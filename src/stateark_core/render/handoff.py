"""One Markdown document that carries a project into a chat with no tools."""

import json
import re
from collections.abc import Iterable, Sequence

from stateark_core.model.artifacts import FileEntry
from stateark_core.model.text import human_size
from stateark_core.render.folding import Section

_PREFACE = (
    "This is a project's saved state, followed by its text files in full. "
    "Take it as the context for our work, and continue from “How to resume”.\n"
)
_WAY_BACK = """
## Handing the work back

When I say "Savepoint", or our work is done, end your answer with one fenced `stateark` block of valid JSON. I will
save it. Say only what has changed since this document; all the rest is kept. Copy the first two keys as they are:

```stateark
{example}
```

Use only the keys that you need:

- `title`: a few words on what we did.
- `state`: texts to replace, out of `executive_summary`, `current_state` and `resume_instructions`.
- `add`: lists of new items, each a sentence that stands alone, out of `decisions`, `requirements`, `constraints`,
  `assumptions`, `validated_findings`, `open_questions` and `next_steps`. An item of `rejected_approaches` is
  `{{"approach": "…", "reason": "…"}}`.
- `retire`: items that are done or no longer hold, each `{{"item": "its id in brackets above", "reason": "…"}}`.
- `artifacts`: new and changed files, each `{{"name": "src/a.py", "text_content": "the whole file"}}` or
  `{{"name": "src/a.py", "edits": [{{"old": "text that occurs once", "new": "…"}}]}}`.
- `deleted_artifacts`: the names of files to remove.
"""


def way_back(project: str, version: str) -> str:
    """Its example changes nothing, so importing the handoff itself by mistake saves nothing."""
    example = {"project_name": project, "base_version": version, "add": {"decisions": []}, "retire": []}
    return _WAY_BACK.format(example=json.dumps(example, ensure_ascii=False))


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

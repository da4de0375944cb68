"""What StateArk costs the model, in UTF-8 bytes, on the standard library's `xml` package."""

import json
import xml
from collections.abc import Sequence
from pathlib import Path

from harness import Figures, chat_with, small_state, text_file

_SUBJECTS = ["parsing", "namespaces", "entities", "comments", "encodings"]
_CHOICES = ["keep the public API", "stream the input", "raise early", "follow the standard"]
DECISIONS = [f"For {subject}, {choice} in every backend" for subject in _SUBJECTS for choice in _CHOICES]
EDITED = "dom/minidom.py"


def size(value: object) -> int:
    return len((value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).encode())


async def token_costs(command: Sequence[str], scale: int) -> Figures:
    source = Path(xml.__file__).parent
    files = {path.relative_to(source).as_posix(): path.read_text("utf-8") for path in sorted(source.rglob("*.py"))}
    state = small_state(1) | {"decisions": DECISIONS}
    async with chat_with(command) as chat:
        await chat.save("xml", state=state, artifacts=[text_file(*file) for file in files.items()])
        resumed = await chat.call("resume_project", project_name="xml")
        old, new, decision = ("class Node(xml.dom.Node):", "class Node(xml.dom.Node, Base):", "Give nodes a base class")
        if "search" in chat.tools:
            edit = {"name": EDITED, "transfer": "edit", "edits": [{"old": old, "new": new}]}
            follow_up = {"base_version": "v0.1", "add": {"decisions": [decision]}, "artifacts": [edit]}
        else:
            whole = text_file(EDITED, files[EDITED].replace(old, new))
            follow_up = {"state": state | {"decisions": [*DECISIONS, decision]}, "artifacts": [whole]}
        follow_up["project_name"] = "xml"
        reply = await chat.call("savepoint", **follow_up)
        if "edit_failed" in reply:
            raise RuntimeError(reply)
        tools = (await chat.client.list_tools()).model_dump(by_alias=True, exclude_none=True)["tools"]
        greeting = size(tools) + size(chat.client.instructions or "")
    return {
        "Follow-up savepoint: a one-line edit and a decision": f"{size(follow_up) + size(reply):,} bytes",
        f"Resume, {len(files)} files and {len(DECISIONS)} decisions": f"{size(resumed):,} bytes",
        "Tool list and instructions": f"{greeting:,} bytes",
    }

"""Slips whose meaning is not in doubt. Correcting them spares the model retyping a file or a state."""

import re
from collections.abc import Iterator
from typing import Any

from stateark_core import Artifact, Edit, State
from stateark_mcp.tools.calls import AttachCall, GetArtifactCall, GetSavepointCall, Retirement, SavepointCall
from stateark_mcp.tools.nulls import drop_nulls
from stateark_mcp.tools.shapes import arguments_of, item_shape

_OTHER_NAMES: dict[type[Any], dict[str, str]] = {
    Artifact: {"content": "text_content", "text": "text_content", "filename": "name"},
    Edit: {f"{side}_{word}": side for side in ("old", "new") for word in ("str", "string", "text")},
    Retirement: {"id": "item", "text": "item"},
    # A version may be given as a branch's name.
    **{call: {"branch": "version"} for call in (AttachCall, GetArtifactCall, GetSavepointCall)},
}


def correct_slips(owner: type[Any], given: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Move misnamed values to their fields, in `given`. Yields each other name and where its value went."""
    other_names = _OTHER_NAMES.get(owner, {})
    state_fields = arguments_of(State) if owner is SavepointCall else {}
    _respell(given, [*arguments_of(owner), *other_names, *state_fields])
    drop_nulls(owner, given)
    for slip, name in other_names.items():
        is_base64 = name == "text_content" and given.get("transfer") == "base64"
        field = "base64_content" if is_base64 else name
        if isinstance(given.get(slip), str) and not given.get(field):
            given[field] = given.pop(slip)
            # Only now is it known which field this is, and whether the others hold content.
            drop_nulls(owner, given)
            yield slip, field
    for name, argument in state_fields.items():
        # Adding to a list loses nothing, whichever was meant.
        container = "add" if item_shape(argument.shape) else "state"
        fields = given.get(container) or {}
        if given.get(name) is not None and isinstance(fields, dict) and name not in fields:
            given[container] = {**fields, name: given.pop(name)}
            yield name, f"{container}.{name}"


def without_style(key: str) -> str:
    """What `oldText`, `old-text` and `OLD_TEXT` have in common."""
    return re.sub(r"[ _-]", "", key).lower()


def _respell(given: dict[str, Any], names: list[str]) -> None:
    """A name in another style is the same name, so nothing is said. Of two for one field, the second stays unknown."""
    if strangers := [key for key in given if key not in names]:
        spellings = {without_style(name): name for name in names}
        for key in strangers:
            name = spellings.get(without_style(key))
            if name and given.get(name) in (None, ""):
                given[name] = given.pop(key)

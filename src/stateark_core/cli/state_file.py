"""What `save --state` takes: the fields of a state, or a whole savepoint call."""

from collections.abc import Mapping
from typing import IO, Any

import attrs

from stateark_core import InvalidInputError, State
from stateark_core.cli.parameters import open_store
from stateark_core.model import records
from stateark_core.model.codec import MalformedError
from stateark_core.model.importing import LONGEST_REPLY_BYTES
from stateark_core.model.state import LIST_FIELDS, TEXT_FIELDS, is_given
from stateark_core.model.text import decode_document, listing


def pasted_text(data: bytes) -> str:
    try:
        return decode_document(data)
    except UnicodeError:
        raise InvalidInputError("The text is not UTF-8. Save it to a file as UTF-8, and give that.") from None


def read_state(stream: IO[bytes] | None, project: str) -> tuple[State, Mapping[str, Any]]:
    """The fields to replace, or else the call's arguments for `Project.save`."""
    if stream is None:
        return State(), {}
    data = stream.read(LONGEST_REPLY_BYTES)
    try:
        state = records.decode_state(data)
    except MalformedError as error:
        fault = f"--state cannot be read: {error}."
    else:
        if not state.unknown_keys:
            return state, {}
        known = ", ".join(TEXT_FIELDS + LIST_FIELDS)
        fault = f"--state has no field {listing(state.unknown_keys)}. The fields are {known}."
    from stateark_core.exchange.importing.reply import call_in, project_for

    context = open_store()._context
    if not (call := call_in(context, pasted_text(data))):
        raise InvalidInputError(fault)
    project_for(context, call, project)
    return State(), call.arguments


def with_flags(call: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
    """Two sets of arguments for `Project.save` as one. Lists are joined, and a flag that was given wins."""
    if not call:
        return dict(flags)
    state, add = call.get("state") or State(), call.get("add") or State()
    given = {field: getattr(flags["state"], field) for field in TEXT_FIELDS if is_given(flags["state"], field)}
    lists: dict[str, Any] = {field: [*getattr(add, field), *getattr(flags["add"], field)] for field in LIST_FIELDS}
    return {
        **flags,
        **{name: value for name, value in call.items() if value is not None and flags.get(name) is None},
        **{name: [*call.get(name, ()), *flags[name]] for name in ("artifacts", "delete", "aliases")},
        "state": attrs.evolve(state, **given),
        "add": State(**lists),
        "retire": {**call.get("retire", {}), **flags["retire"]},
        "checkpoint_type": "major" if "major" in (call.get("checkpoint_type"), flags["checkpoint_type"]) else "minor",
        "sync_to_cloud": call.get("sync_to_cloud", True) and flags["sync_to_cloud"],
        "reviewed": call.get("reviewed", False) or flags["reviewed"],
    }

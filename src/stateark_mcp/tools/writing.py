"""The tools that write. None of them can destroy anything."""

import json
from collections.abc import Sequence
from typing import Any

import attrs

from stateark_core import (
    Artifact,
    ConflictError,
    InputProblem,
    InvalidInputError,
    NotFoundError,
    Resolution,
    SaveResult,
    paginate,
)
from stateark_mcp.tools import calls, next_calls, structured
from stateark_mcp.tools.replies import Output, reply_budget, visible_path
from stateark_mcp.tools.text import REPLACEMENT, byte_length
from stateark_mcp.tools.tool import ToolContext

_NO_PATHS = "transfer=path works only on the store's own machine"
_CUT = "\n(Cut short. resume_project shows the rest.)"


def savepoint(context: ToolContext, call: calls.SavepointCall, unclear: Sequence[InputProblem]) -> Output:
    arguments = save_arguments(call, unclear, why_no_paths=_NO_PATHS if context.caller.remote else None)
    result = context.store.project(call.project_name, folder=context.folder).save(**arguments)
    artifacts = arguments["artifacts"]
    notices = [_replaced_characters(artifacts), next_calls.how_to_prune(result, artifacts)]
    return _saved(context, result, "\n".join(filter(None, notices)))


def save_arguments(
    call: calls.SavepointCall, unclear: Sequence[InputProblem], *, why_no_paths: str | None
) -> dict[str, Any]:
    """The call as arguments for `Project.save`."""
    problems, artifacts = list(unclear), list(call.artifacts)
    for number, artifact in enumerate(artifacts):
        if artifact.path and why_no_paths:
            problems.append(InputProblem(f"artifacts[{number}].path", f"{why_no_paths}. Send the content instead."))
            artifacts[number] = _without_path(artifact)
    return {
        "state": call.state,
        "add": call.add,
        "retire": {each.item: each.reason for each in call.retire},
        "artifacts": artifacts,
        "delete": call.deleted_artifacts,
        "base": call.base_version,
        "branch": call.branch,
        "title": call.title,
        "description": call.project_description,
        "checkpoint_type": call.checkpoint_type,
        "source_platform": call.source_platform,
        # An unclear answer to "may this leave the machine?" is a no.
        "sync_to_cloud": call.sync_to_cloud and not any(problem.field == "sync_to_cloud" for problem in unclear),
        "reviewed": call.reviewed,
        "aliases": call.aliases,
        "applies_everywhere": call.applies_everywhere,
        "input_problems": problems,
    }


def _replaced_characters(artifacts: Sequence[Artifact]) -> str | None:
    """Broken text was repaired on its way in, and this character is all that shows it."""
    names = [
        artifact.name
        for artifact in artifacts
        if REPLACEMENT in (artifact.text_content or "") or any(REPLACEMENT in edit.new for edit in artifact.edits)
    ]
    if not names:
        return None
    files = names[0][:80] + (f" and {len(names) - 1:,} more" if names[1:] else "")
    return f"U+FFFD in {files} may stand for invalid UTF-8 or half of a surrogate pair. If so, send it again."


def _without_path(artifact: Artifact) -> Artifact:
    name = artifact.name or (artifact.path or "").replace("\\", "/").rpartition("/")[2]
    return attrs.evolve(artifact, name=name, path=None, transfer=None)


def merge_branch(context: ToolContext, call: calls.MergeCall) -> Output:
    resolutions = [
        Resolution(each.name, each.take, None if each.take and not each.content else each.content)
        for each in call.resolutions
    ]
    try:
        return _saved(context, context.store.project(call.project_name).merge(call.branch, resolutions))
    except ConflictError as error:
        how = next_calls.how_to_settle(context, call.project_name, call.branch, error.names)
        # The call goes first, because an error that is too long loses its end.
        raise ConflictError(f"{how}\n{error}", error.names) from error


def restore_savepoint(context: ToolContext, call: calls.VersionCall) -> Output:
    return _saved(context, context.store.project(call.project_name).restore(call.version))


def _saved(context: ToolContext, result: SaveResult, notice: str | None = None) -> Output:
    savepoint, conflicts = result.savepoint, [each.name for each in result.conflicts]
    heading, _, body = next_calls.naming_the_review(context, result).removesuffix("\n").partition("\n")
    settling = next_calls.how_to_settle(context, savepoint.project_name, savepoint.branch, conflicts)
    # What to call stands near the top, where the cut of a reply that is too long does not reach it.
    lines = [heading, settling if conflicts else None, next_calls.how_to_attach(context, savepoint, body), notice, body]
    if savepoint.pending_files:
        lines.append(next_calls.how_to_supply(context, savepoint))
    elif savepoint.previous_version is None and (folder := visible_path(context, savepoint.path)):
        lines.append(f"Folder: {folder}")
    return Output([_cut_to_budget(context, "\n".join(filter(None, lines)))], lambda: structured.saved(context, result))


def _cut_to_budget(context: ToolContext, text: str) -> str:
    budget = reply_budget(context)
    if byte_length(text) <= budget:
        return text
    return paginate(text, budget - byte_length(_CUT))[0].removesuffix("\n") + _CUT


def attach_artifact(context: ToolContext, call: calls.AttachCall) -> Output:
    if call.artifact.path and context.caller.remote:
        raise InvalidInputError(f"{_NO_PATHS}. Send the content instead.")
    project = context.store.project(call.project_name, folder=context.folder)
    result = project.attach(call.artifact, call.version)
    return Output(
        ["\n".join(filter(None, [result.text.removesuffix("\n"), _replaced_characters([call.artifact])]))],
        lambda: {
            "project": project.name,
            "version": result.savepoint.version,
            "artifact": structured.plain(result.entry),
            "local_path": visible_path(context, result.path),
            "remaining_warnings": structured.warnings(result.savepoint.warnings),
        },
    )


def note_event(context: ToolContext, call: calls.NoteCall, unclear: Sequence[InputProblem]) -> Output:
    # A note has no folder of its own, so what was not understood goes into its detail.
    extras = [f"{problem.field}: {json.dumps(problem.value, ensure_ascii=False)}" for problem in unclear]
    detail = "\n".join(filter(None, [call.detail, *extras]))
    project = context.store.project(call.project_name)
    try:
        # Asking first spares building an error that lists the other projects.
        if call.summary.strip() and not project.exists:
            raise NotFoundError
        result = project.note(call.summary, type=call.type, detail=detail, session_id=call.session_id)
    except NotFoundError:
        advice = "If it was saved before, use the name from list_projects; otherwise carry on."
        if similar := context.store.similar_names(call.project_name)[:3]:
            names = " or ".join(json.dumps(name[:80], ensure_ascii=False) for name in similar)
            advice = f"If you meant {names}, call again with that name."
        text = f"Not noted: no saved project has exactly that name. {advice}"
        return Output(
            [text],
            lambda: {"tracked": False, "project": call.project_name, "pending_entries": 0, "since_version": None},
        )
    nudge = f" {result.pending_count} notes are waiting: suggest a Savepoint to the user." if result.nudge else ""
    return Output(
        [" ".join([f"Noted.{nudge}", *(f"{problem.message} It is kept in the detail." for problem in unclear)])],
        lambda: {
            "tracked": True,
            "project": project.name,
            "pending_entries": result.pending_count,
            "since_version": result.entry.since_version,
        },
    )

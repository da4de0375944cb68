"""The tools that write. None of them can destroy anything."""

import json
from collections.abc import Sequence

import attrs

from stateark_core import (
    Artifact,
    ConflictError,
    InputProblem,
    InvalidInputError,
    NotFoundError,
    Resolution,
    SaveResult,
)
from stateark_mcp.tools import calls, fields
from stateark_mcp.tools.replies import Reply, Session

_NO_PATHS = "transfer=path works only on the store's own machine"


def savepoint(session: Session, call: calls.SavepointCall, unclear: Sequence[InputProblem]) -> Reply:
    problems, artifacts = list(unclear), list(call.artifacts)
    for number, artifact in enumerate(artifacts):
        if artifact.path and session.caller.remote:
            problems.append(InputProblem(f"artifacts[{number}].path", f"{_NO_PATHS}. Send the content instead."))
            artifacts[number] = _without_path(artifact)
    result = session.store.project(call.project_name).save(
        call.state,
        add=call.add,
        retire={each.item: each.reason for each in call.retire},
        artifacts=artifacts,
        delete=call.deleted_artifacts,
        base=call.base_version,
        branch=call.branch,
        title=call.title,
        description=call.project_description,
        checkpoint_type=call.checkpoint_type,
        source_platform=call.source_platform,
        # An unclear answer to "may this leave the machine?" is a no.
        sync_to_cloud=call.sync_to_cloud and not any(problem.field == "sync_to_cloud" for problem in unclear),
        input_problems=problems,
    )
    return _saved(session, result)


def _without_path(artifact: Artifact) -> Artifact:
    name = artifact.name or (artifact.path or "").replace("\\", "/").rpartition("/")[2]
    return attrs.evolve(artifact, name=name, path=None, transfer=None)


def merge_branch(session: Session, call: calls.MergeCall) -> Reply:
    resolutions = [
        Resolution(each.name, each.take, None if each.take and not each.content else each.content)
        for each in call.resolutions
    ]
    try:
        return _saved(session, session.store.project(call.project_name).merge(call.branch, resolutions))
    except ConflictError as error:
        how = _settling_call(call.project_name, call.branch, error.names)
        raise ConflictError(f"{error} {how}", error.names) from error


def _settling_call(project: str, branch: str, names: Sequence[str]) -> str:
    resolutions = [{"name": name, "take": "theirs"} for name in names[:50]]
    arguments = [json.dumps(value, ensure_ascii=False) for value in (project, branch, resolutions)]
    return "Choose each side, then call merge_branch(project_name={}, branch={}, resolutions={}).".format(*arguments)


def restore_savepoint(session: Session, call: calls.VersionCall) -> Reply:
    return _saved(session, session.store.project(call.project_name).restore(call.version))


def _saved(session: Session, result: SaveResult) -> Reply:
    savepoint, text = result.savepoint, result.text
    if result.conflicts:
        # Near the top, where the cut of a reply that is too long does not reach it.
        how = _settling_call(savepoint.project_name, savepoint.branch, [each.name for each in result.conflicts])
        text = text.replace("\n", f"\n{how}\n", 1)
    if savepoint.pending_files:
        text += f"\n{_how_to_supply(session)}"
    elif savepoint.previous_version is None and (folder := session.local(savepoint.path)):
        text += f"\nFolder: {folder}"
    return Reply([text.removesuffix("\n")], lambda: fields.saved(session, result))


def _how_to_supply(session: Session) -> str:
    if session.caller.upload_page:
        return f"The user can upload them at {session.caller.upload_page}"
    if inbox := session.local(session.store.root / "inbox"):
        return f"The user can put them in {inbox}, or run `stateark attach`."
    return "The user can add them on the store's upload page, or with `stateark attach`."


def attach_artifact(session: Session, call: calls.AttachCall) -> Reply:
    if call.artifact.path and session.caller.remote:
        raise InvalidInputError(f"{_NO_PATHS}. Send the content instead.")
    project = session.store.project(call.project_name)
    result = project.attach(call.artifact, call.version)
    return Reply(
        [result.text.removesuffix("\n")],
        lambda: {
            "project": project.name,
            "version": result.savepoint.version,
            "artifact": fields.plain(result.entry),
            "local_path": session.local(result.path),
            "remaining_warnings": fields.warnings(result.savepoint.warnings),
        },
    )


def note_event(session: Session, call: calls.NoteCall, unclear: Sequence[InputProblem]) -> Reply:
    # A note has no folder of its own, so what was not understood goes into its detail.
    extras = [f"{problem.field}: {json.dumps(problem.value, ensure_ascii=False)}" for problem in unclear]
    detail = "\n".join(filter(None, [call.detail, *extras]))
    project = session.store.project(call.project_name)
    try:
        # Asking first spares building an error that lists the other projects.
        if call.summary.strip() and not project.exists:
            raise NotFoundError
        result = project.note(call.summary, type=call.type, detail=detail, session_id=call.session_id)
    except NotFoundError:
        text = (
            "Not noted: no saved project has exactly that name. "
            "If it was saved before, use the name from list_projects; otherwise carry on."
        )
        return Reply(
            [text],
            lambda: {"tracked": False, "project": call.project_name, "pending_entries": 0, "since_version": None},
        )
    nudge = f" {result.pending_count} notes are waiting: suggest a Savepoint to the user." if result.nudge else ""
    return Reply(
        [" ".join([f"Noted.{nudge}", *(f"{problem.message} It is kept in the detail." for problem in unclear)])],
        lambda: {
            "tracked": True,
            "project": project.name,
            "pending_entries": result.pending_count,
            "since_version": result.entry.since_version,
        },
    )

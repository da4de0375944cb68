"""The way back for a handoff: a savepoint call that a chat without tools wrote out."""

import base64
from collections.abc import Callable, Mapping
from typing import Any

from attrs import evolve

from stateark_core.checks.secrets import mask_secrets
from stateark_core.context import Context
from stateark_core.disk.contents import read_verified
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.journal import Journal
from stateark_core.errors import InvalidInputError
from stateark_core.logs import suppress_and_log
from stateark_core.model.artifacts import Artifact, Blob, FileEntry, InputProblem
from stateark_core.model.importing import SaveCall
from stateark_core.model.journal import JournalEntry
from stateark_core.model.project_names import checked_name
from stateark_core.model.results import Import, SaveResult
from stateark_core.model.savepoint import Finding, Savepoint, Snapshot
from stateark_core.model.state import State
from stateark_core.model.strict import require_text
from stateark_core.model.text import quote
from stateark_core.model.versions import LATEST, MAIN, parse_branch, parse_version
from stateark_core.read.head import Head, branch_head, version_head
from stateark_core.render.imported import reply_text
from stateark_core.write.plan import Plan, make_plan
from stateark_core.write.request import SaveRequest, SentFile

# Calls `Project.save` on the project with that name.
SaveIn = Callable[[str, Mapping[str, Any]], SaveResult]

_NO_CALL = (
    "There is no `stateark` block in it. Ask the chat for the block that the handoff describes, "
    "and copy its whole answer."
)
_NO_READER = "Reading a chat's answer needs the plugin mcp, which is switched off or did not load."


def call_in(context: Context, text: str) -> SaveCall | None:
    """The call that `text` holds. One that is there but cannot be read is an error."""
    found, failures = context.plugins.call("stateark_read_reply", object, text=text)
    for each in found:
        if isinstance(each, SaveCall):
            return each
    if faults := [each.message for each in [*found, *failures] if isinstance(each, InputProblem | Finding)]:
        raise InvalidInputError(f"{faults[0]} Nothing was saved.")
    return None


def require_call(context: Context, text: str) -> SaveCall:
    if call := call_in(context, require_text(text, "text")):
        return call
    can_read = any("stateark_read_reply" in plugin.hooks for plugin in context.plugins.describe())
    raise InvalidInputError(_NO_CALL if can_read else _NO_READER)


def project_for(context: Context, call: SaveCall, name: str | None) -> str:
    """Versions and ids mean nothing in another project, so a call that names one is not redirected."""
    if not (name or call.project):
        raise InvalidInputError("The block has no project_name. Say which project it is for, with --name.")
    chosen = checked_name(name or call.project or "")
    named = context.catalog.exact(checked_name(call.project)) if call.project else None
    if named and named is not context.catalog.exact(chosen):
        raise InvalidInputError(f"It is for {quote(call.project or '')}, not {quote(chosen)}. Nothing was saved.")
    return chosen


def import_call(context: Context, call: SaveCall, name: str | None, save_in: SaveIn | None) -> Import:
    """Say what the call does, and save it unless `save_in` is None or an earlier import did."""
    name = project_for(context, call, name)
    arguments = {**call.arguments, "source_platform": call.arguments.get("source_platform") or "handoff"}
    folder = context.catalog.exact(name)
    base = _base(folder, arguments) if folder else Head(Savepoint())
    plan = _rehearse(context, folder, base, arguments)
    problems = tuple(each.message for each in [*plan.warnings, *(misfit.warning for misfit in plan.misfits)])
    name = (folder and folder.name()) or name
    result = Import(project=name, versions=(), conflicts=(), problems=problems)
    if folder and (earlier := _saved_as(folder, base, plan.snapshot)):
        return evolve(result, text=f"Nothing is new: this was saved as {name} {earlier}.\n")
    if not (_changes(base.snapshot, plan) or any(arguments.get(each) for each in ("title", "description", "reviewed"))):
        raise InvalidInputError(" ".join(["The block changes nothing, so nothing was saved.", *problems]))
    latest = branch_head(folder, folder.index(), base.savepoint.branch).savepoint.version if folder else None
    # The save's own reply tells of the problems.
    shown = () if save_in else problems
    text = mask_secrets(reply_text(name, base.savepoint, latest, plan.snapshot, plan.retired, arguments, shown))
    result = evolve(result, files=tuple(sorted(plan.sent)), text=text)
    if not save_in:
        return result
    saved = save_in(name, arguments)
    conflicts = tuple(f"{each.name} ({each.reason})" for each in saved.conflicts)
    return evolve(result, versions=(saved.version,), conflicts=conflicts, saved=saved, text=f"{text}\n{saved.text}")


def _base(folder: ProjectFolder, arguments: Mapping[str, Any]) -> Head:
    """The save itself warns of a base or a branch that is wrong, and builds on the newest."""
    index, branch = folder.index(), MAIN
    with suppress_and_log(InvalidInputError):
        if (label := parse_version(arguments.get("base") or LATEST)) in index.versions:
            return version_head(folder, index, label)
    with suppress_and_log(InvalidInputError):
        branch = index.known_branch(parse_branch(arguments.get("branch")) or MAIN) or MAIN
    return branch_head(folder, index, branch)


def _rehearse(context: Context, folder: ProjectFolder | None, base: Head, arguments: Mapping[str, Any]) -> Plan:
    """The plan that the save will make of the chat's own side, with nothing locked or written."""
    request = SaveRequest(
        state=arguments.get("state") or State(),
        add=arguments.get("add") or State(),
        retire=arguments.get("retire") or {},
        files=[_as_sent(artifact) for artifact in arguments.get("artifacts", ())],
        delete=arguments.get("delete", ()),
        problems=[evolve(problem, value=None) for problem in arguments.get("input_problems", ())],
    )
    sent = {Blob.of(data).sha256: data for data in map(_content, arguments.get("artifacts", ())) if data is not None}

    def content_of(entry: FileEntry) -> bytes:
        if folder and entry.sha256 not in sent:
            return read_verified(folder, entry, base.look_in)[0]
        return sent[entry.sha256 or ""]

    limit = context.settings.max_artifact_bytes
    return make_plan(base.snapshot, request, _notes(folder), content_of, max_file_bytes=limit, keep_notes=True)


def _notes(folder: ProjectFolder | None) -> list[JournalEntry]:
    return Journal(folder).pending()[1] if folder else []


def _content(artifact: Artifact) -> bytes | None:
    with suppress_and_log(ValueError):
        if artifact.base64_content and not artifact.text_content:
            return base64.b64decode(artifact.base64_content)
    return None if artifact.text_content is None else artifact.text_content.encode()


def _as_sent(artifact: Artifact) -> SentFile:
    data = _content(artifact)
    if artifact.edits and (not data or artifact.transfer == "edit"):
        return SentFile(name=artifact.name, edits=tuple(artifact.edits))
    return SentFile(
        name=artifact.name, blob=None if data is None else Blob.of(data), is_text=not artifact.base64_content
    )


def _changes(before: Snapshot, plan: Plan) -> bool:
    """A retirement or an edit that fits nothing in the base may yet fit later work, or dismiss a warning."""
    return bool(plan.retired or plan.misfits) or not plan.snapshot.same_content(before)


def _saved_as(folder: ProjectFolder, base: Head, outcome: Snapshot) -> str | None:
    """The version that the same call made before. Saving it again would put old texts over newer ones."""
    label = base.savepoint.version
    if outcome.same_content(base.snapshot):
        return None
    children = (each for each, info in folder.index().versions.items() if label in info.parent_versions)
    return next((each for each in children if Snapshot.of(folder.read(each).savepoint).same_content(outcome)), None)

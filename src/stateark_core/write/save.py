"""Savepoint: apply a request to its base, and land it on its branch."""

from collections.abc import Iterable
from pathlib import Path

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk.files import walk_files
from stateark_core.errors import InvalidInputError
from stateark_core.folders.linking import link
from stateark_core.folders.working_copy import WorkingCopy
from stateark_core.model.artifacts import InputProblem
from stateark_core.model.lineage import Lineage, file_id
from stateark_core.model.records import KEPT
from stateark_core.model.results import SaveResult
from stateark_core.model.savepoint import Finding, Savepoint, lineage_of
from stateark_core.model.sources import OWNER
from stateark_core.model.state import TEXT_FIELDS
from stateark_core.model.versions import LATEST, MAIN, parse_branch, parse_version
from stateark_core.read.head import Head, branch_head, edited_page_notices, version_head
from stateark_core.write.beside_disk import edits_of_stale_copies, with_files_on_disk
from stateark_core.write.commit import commit
from stateark_core.write.dismissing import with_dismissals
from stateark_core.write.intake import Intake
from stateark_core.write.locking import lock_project
from stateark_core.write.meanwhile import Meanwhile
from stateark_core.write.parallel import save_beside
from stateark_core.write.plan import Plan
from stateark_core.write.project_options import perhaps_not_new, with_options
from stateark_core.write.request import OtherChats, SaveRequest, require_file_count, require_state_size
from stateark_core.write.result import announce_save, result_of
from stateark_core.write.writer import Writer


def save(context: Context, name: str, request: SaveRequest) -> SaveResult:
    require_file_count(len(request.artifacts))
    require_state_size(request.state)
    require_state_size(request.add)
    if any(getattr(request.add, text_field) for text_field in TEXT_FIELDS):
        raise InvalidInputError(f"add takes only lists. Send {', '.join(TEXT_FIELDS)} in the state.")
    if not (request.has_content or context.catalog.exact(name)):
        raise _nothing_to_save()
    with lock_project(context, name, create=True) as writer:
        result, known, plan = _save(writer, request)
        change = writer.change("save")
    return announce_save(context, change, result, known, plan=plan)


def start(context: Context, name: str, folder: Path, autosave: bool | None) -> None:
    """Link `folder`, and give the project an empty first version if it has none."""
    with lock_project(context, name, create=True) as writer:
        link(context, writer.folder, folder, autosave)
        if writer.index.versions:
            return
        request = SaveRequest(title="Project started", working_folder=str(folder))
        result, known, plan = _save(writer, request)
        change = writer.change("save")
    announce_save(context, change, result, known, plan=plan)


def _save(writer: Writer, request: SaveRequest) -> tuple[SaveResult, Savepoint, Plan]:
    """The result, what the caller knew before, and the plan of the caller's own side."""
    index, problems = writer.index, list(request.problems)
    branch, base_label = _destination(writer, request, problems)
    starts_branch = branch != MAIN and branch not in index.heads
    if not any(
        [
            request.has_content,
            writer.notes,
            starts_branch,
            request.title,
            request.description,
            request.major,
            request.reviewed,
            request.aliases,
            request.applies_everywhere is not None,
        ]
    ):
        raise _nothing_to_save()
    base = head = branch_head(writer.folder, index, branch) if index.versions else Head(Savepoint())
    if base_label and base_label not in head.stands_for:
        base = version_head(writer.folder, index, base_label)
    copy = WorkingCopy(writer.context, writer.folder, request.working_folder)
    intake = Intake(writer, copy, base.snapshot.files)
    intake.take(request.artifacts)
    deletions = [*request.delete, *dict.fromkeys(intake.deletions)]
    git = None if request.source_platform == OWNER else copy.git_facts()
    request = evolve(request, files=intake.sent_files, delete=deletions, problems=problems, git=git)
    meanwhile = Meanwhile(writer, base, head) if base is not head and not starts_branch else None
    others = OtherChats(meanwhile.items, meanwhile.retirements) if meanwhile else None
    plan = writer.plan(base.snapshot, request, base.look_in, keep_notes=bool(others) or branch != MAIN, others=others)
    doubts = _overwritten_attachments(base, request, plan) if index.versions else perhaps_not_new(writer, request.base)
    edits = edited_page_notices(writer.folder, head.savepoint.version) if index.versions else ()
    plan = evolve(
        plan,
        warnings=[*doubts, *edits, *intake.warnings, *plan.warnings],
        lineage=_with_what_still_waits(writer, base, plan.lineage),
    )
    plan = with_dismissals(writer, with_options(writer, request, plan), [base, head] if index.versions else [])
    request, plan = with_files_on_disk(copy, base.savepoint, request, plan)
    if meanwhile:
        result, known = save_beside(writer, plan, request, meanwhile, branch)
    else:
        savepoint = commit(writer, plan, request, [base] if index.versions else [], branch)
        result, known = result_of(savepoint), base.savepoint
    copy.remember()
    result = evolve(
        result,
        warnings=(
            *result.warnings,
            *intake.overwrites,
            *edits_of_stale_copies(copy, request, base.snapshot.files, plan),
        ),
        renamed=tuple(plan.renamed),
        skipped=tuple(intake.skipped),
        prunable=tuple(name for name in dict.fromkeys(intake.prunable) if name in plan.snapshot.files),
    )
    return result, known, plan


def _with_what_still_waits(writer: Writer, base: Head, new: Lineage) -> Lineage:
    """A side that a conflict has held back takes its disputes and settlements along until it is merged."""
    old, index = lineage_of(base.savepoint), writer.index
    target = index.heads.get(base.savepoint.merges_into or "")
    if not (target and (old.disputed_files or old.settled_items)) or base.savepoint.version in index.ancestors(target):
        return new
    return Lineage(disputed_files=old.disputed_files, settled_items=(*old.settled_items, *new.settled_items))


def _destination(writer: Writer, request: SaveRequest, problems: list[InputProblem]) -> tuple[str, str | None]:
    """The branch and the base. A wrong one costs a warning, not the savepoint."""
    index, base, branch = writer.index, None, None
    try:
        if request.base and index.versions and (label := parse_version(request.base)) != LATEST:
            base = label if label in index.versions else None
            if base is None:
                raise InvalidInputError(f"There is no {label}.")
    except InvalidInputError as error:
        problems.append(InputProblem("base", f"The base version was ignored. {error} This builds on the newest."))
    try:
        branch = parse_branch(request.branch)
        if branch not in (None, MAIN) and not index.versions:
            branch = None
            raise InvalidInputError("A project's first savepoint is always on main.")
    except InvalidInputError as error:
        problems.append(InputProblem("branch", f"The branch was ignored. {error}"))
    if branch is None and base:
        return index.versions[base].merges_into or index.versions[base].branch, base
    return index.known_branch(branch or MAIN) or branch or MAIN, base


def _overwritten_attachments(base: Head, request: SaveRequest, plan: Plan) -> Iterable[Finding]:
    """An attach changes a version in place, so a chat that holds that base cannot have been told of it."""
    savepoint = base.savepoint
    if not savepoint.revised_at:
        return
    attached = {each.file for each in lineage_of(savepoint).attachments}
    replaced_once = {path.partition("/")[2] for path in walk_files(f"{savepoint.path}/{KEPT}")}
    sent_whole = {each.name for each in request.files if each.blob}
    for entry in savepoint.files:
        now = plan.snapshot.files.get(entry.name)
        is_replaced = now and now.sha256 != entry.sha256 and entry.name in sent_whole and entry.name in replaced_once
        if is_replaced or (not now and file_id(entry.name) in attached):
            message = (
                f"This {'replaces' if now else 'deletes'} the {entry.name} that was attached to {savepoint.version} "
                "later. Check the diff if you had not read it."
            )
            yield Finding("input_problem", message, entry.name)


def _nothing_to_save() -> InvalidInputError:
    return InvalidInputError("There is nothing to save. Give a state, items to add or retire, or files.")

"""Savepoint: apply a request to its base, and land it on its branch."""

from collections.abc import Iterable

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk.files import walk_files
from stateark_core.errors import InvalidInputError
from stateark_core.model.artifacts import InputProblem
from stateark_core.model.records import KEPT
from stateark_core.model.results import SaveResult
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.model.state import TEXT_FIELDS, all_items
from stateark_core.model.text import clip, listing, one_line, quote
from stateark_core.model.versions import LATEST, MAIN, parse_branch, parse_version
from stateark_core.read.head import Head, branch_head, version_head
from stateark_core.write.commit import commit
from stateark_core.write.intake import Intake
from stateark_core.write.locking import lock_project
from stateark_core.write.parallel import save_beside
from stateark_core.write.request import SaveRequest, require_file_count, require_state_size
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
        result, known = _save(writer, request)
        change = writer.change("save")
    return announce_save(context, change, result, known)


def _save(writer: Writer, request: SaveRequest) -> tuple[SaveResult, Savepoint]:
    """The result, and what the caller knew before."""
    index, problems = writer.index, list(request.problems)
    branch, base_label = _destination(writer, request, problems)
    starts_branch = branch != MAIN and branch not in index.heads
    if not any([request.has_content, writer.notes, starts_branch, request.title, request.description, request.major]):
        raise _nothing_to_save()
    base = head = branch_head(writer.folder, index, branch) if index.versions else Head(Savepoint())
    if base_label and base_label not in head.look_in:
        base = version_head(writer.folder, index, base_label)
    intake = Intake(writer, base.snapshot.files)
    intake.take(request.artifacts)
    request = evolve(request, files=intake.sent_files, problems=problems)
    is_behind = base is not head and not starts_branch
    others = [*all_items(head.savepoint.state), *head.savepoint.unconfirmed] if is_behind else ()
    plan = writer.plan(base.snapshot, request, base.look_in, keep_notes=is_behind or branch != MAIN, also_known=others)
    doubts = _overwritten_attachments(base, request) if index.versions else _perhaps_not_new(writer, request.base)
    plan = evolve(plan, warnings=[*doubts, *plan.warnings])
    if is_behind:
        result, known = save_beside(writer, plan, request, base, head, branch)
    else:
        result, known = (
            result_of(commit(writer, plan, request, [base] if index.versions else [], branch)),
            base.savepoint,
        )
    return evolve(result, renamed=tuple(plan.renamed), skipped=tuple(intake.skipped)), known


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


def _perhaps_not_new(writer: Writer, base: str | None) -> Iterable[Finding]:
    if similar := writer.context.catalog.similar_names(writer.index.name):
        same_base = f"the base version {clip(one_line(base), 20)}" if base else "no base version"
        yield Finding(
            "similar_project_exists",
            f"This started a new project, so nothing carried forward. If you meant {listing(map(quote, similar), 3)}, "
            f"save this again with that name and {same_base}.",
        )
    elif base:
        yield Finding("input_problem", "The base version was ignored: the name is new, so this started a project.")


def _overwritten_attachments(base: Head, request: SaveRequest) -> Iterable[Finding]:
    """An attach changes a version in place, so a chat that holds that base cannot have been told of it."""
    savepoint = base.savepoint
    kept = walk_files(f"{savepoint.path}/{KEPT}") if savepoint.revised_at else ()
    attached = {path.partition("/")[2] for path in kept}
    for sent_file in request.files:
        entry = base.snapshot.files.get(sent_file.name) if sent_file.name in attached else None
        if entry and sent_file.blob and sent_file.blob.sha256 != entry.sha256:
            message = (
                f"This replaces the {entry.name} that was attached to {savepoint.version} later. "
                "Check the diff if you had not read it."
            )
            yield Finding("input_problem", message, entry.name)


def _nothing_to_save() -> InvalidInputError:
    return InvalidInputError("There is nothing to save. Give a state, items to add or retire, or files.")

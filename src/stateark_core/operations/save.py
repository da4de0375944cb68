"""Savepoint: apply a request to its base, and land it on its branch."""

from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve, field, frozen

from stateark_core.disk.files import walk_files
from stateark_core.errors import InvalidInputError
from stateark_core.model.artifacts import Artifact, InputProblem
from stateark_core.model.records import KEPT
from stateark_core.model.results import SaveResult
from stateark_core.model.savepoint import Finding, Snapshot
from stateark_core.model.state import LIST_FIELDS, TEXT_FIELDS, State, all_items, is_given
from stateark_core.model.text import clip, listing, one_line, quote
from stateark_core.model.versions import LATEST, MAIN, parse_branch, parse_version
from stateark_core.operations.commit import UNUSED_INPUT, Draft, Labels, commit
from stateark_core.operations.context import Context
from stateark_core.operations.head import Head, branch_head, version_head
from stateark_core.operations.intake import Intake, require_file_count
from stateark_core.operations.outcome import Outcome, save_result
from stateark_core.operations.parallel import ParallelSave
from stateark_core.operations.plan import Changes, Remarks, make_plan, require_state_size
from stateark_core.operations.writing import Writer, writing


@frozen(kw_only=True)
class SaveRequest:
    state: State = field(factory=State)
    add: State = field(factory=State)
    retire: Mapping[str, str] = field(factory=dict)
    artifacts: Sequence[Artifact] = ()
    delete: Sequence[str] = ()
    base: str | None = None
    branch: str | None = None
    labels: Labels = field(factory=Labels)
    problems: Sequence[InputProblem] = ()

    @property
    def has_content(self) -> bool:
        fields = (is_given(self.state, name) for name in TEXT_FIELDS + LIST_FIELDS)
        kept = (problem.value is not None for problem in self.problems)
        return any([*fields, *kept, self.add != State(), self.retire, self.artifacts, self.delete])


def save(context: Context, name: str, request: SaveRequest) -> SaveResult:
    require_file_count(len(request.artifacts))
    require_state_size(request.state)
    require_state_size(request.add)
    if any(getattr(request.add, text_field) for text_field in TEXT_FIELDS):
        raise InvalidInputError(f"add takes only lists. Send {', '.join(TEXT_FIELDS)} in the state.")
    if not (request.has_content or context.catalog.exact(name)):
        raise _nothing_to_save()
    with writing(context, name, create=True) as writer:
        outcome = _save(writer, request)
    return save_result(writer, outcome)


def _save(writer: Writer, request: SaveRequest) -> Outcome:
    index, labels = writer.index, request.labels
    problems = list(request.problems)
    branch, base_label = _destination(writer, request, problems)
    starts_branch = branch != MAIN and branch not in index.heads
    if not (request.has_content or writer.notes or starts_branch or labels.title or labels.description or labels.major):
        raise _nothing_to_save()

    head = branch_head(writer.folder, index, branch) if index.versions else None
    base = head
    if head and base_label and base_label not in head.likely:
        base = version_head(writer.folder, index, base_label)
    before = base.snapshot if base else Snapshot()
    intake = Intake(writer, before.files)
    intake.take(request.artifacts)
    changes = Changes(
        state=request.state,
        add=list(all_items(request.add)),
        retire=request.retire,
        arrivals=intake.arrivals,
        delete=request.delete,
    )
    remarks = Remarks(
        [
            *map(_input_problem, problems),
            *(_overwritten_attachments(base, changes) if base else _perhaps_not_new(writer, request.base)),
        ],
        [{"field": problem.field, "value": problem.value} for problem in problems if problem.value is not None],
    )
    if head and base and base is not head and not starts_branch:
        outcome = ParallelSave(writer, base=base, head=head, branch=branch, labels=labels).save(changes, remarks)
    else:
        plan = make_plan(writer, before, changes, likely=base.likely if base else [], keep_notes=branch != MAIN)
        draft = Draft(
            plan=plan.with_remarks(remarks, plan.failures),
            parents=[base] if base else [],
            labels=labels,
            branch=branch,
            merges_into=head.savepoint.merges_into if head and not starts_branch else None,
        )
        outcome = Outcome(commit(writer, draft), base, renamed=plan.renamed)
    return evolve(outcome, skipped=intake.skipped)


def _destination(writer: Writer, request: SaveRequest, problems: list[InputProblem]) -> tuple[str, str | None]:
    """The branch and the base. A wrong one costs a warning, not the savepoint."""
    index, base, branch = writer.index, None, None
    try:
        if request.base and index.versions and (label := parse_version(request.base)) != LATEST:
            base = label if label in index.versions else None
            if base is None:
                raise InvalidInputError(f"There is no {label}.")
    except InvalidInputError as error:
        problems.append(InputProblem("base_version", f"base_version was ignored. {error} This builds on the newest."))
    try:
        branch = parse_branch(request.branch)
        if branch not in (None, MAIN) and not index.versions:
            branch = None
            raise InvalidInputError("A project's first savepoint is always on main.")
    except InvalidInputError as error:
        problems.append(InputProblem("branch", f"branch was ignored. {error}"))
    if branch is None and base:
        return index.versions[base].merges_into or index.versions[base].branch, base
    return index.known_branch(branch or MAIN) or branch or MAIN, base


def _input_problem(problem: InputProblem) -> Finding:
    kept = "" if problem.value is None else f" Its content is kept in {UNUSED_INPUT}."
    return Finding("input_problem", problem.message + kept)


def _perhaps_not_new(writer: Writer, base: str | None) -> Iterable[Finding]:
    if similar := writer.context.catalog.similar_names(writer.index.name):
        same_base = f"base_version={clip(one_line(base), 20)}" if base else "no base_version"
        yield Finding(
            "similar_project_exists",
            f"This started a new project, so nothing carried forward. If you meant {listing(map(quote, similar), 3)}, "
            f"repeat this call with that name and {same_base}.",
        )
    elif base:
        yield Finding("input_problem", "base_version was ignored: no project had this name, so this started a new one.")


def _overwritten_attachments(base: Head, changes: Changes) -> Iterable[Finding]:
    """An attach changes a version in place, so a chat that holds that base cannot have been told of it."""
    savepoint = base.savepoint
    kept = walk_files(f"{savepoint.path}/{KEPT}") if savepoint.revised_at else ()
    attached = {path.partition("/")[2] for path in kept}
    for arrival in changes.arrivals:
        entry = base.snapshot.files.get(arrival.name) if arrival.name in attached else None
        if entry and arrival.blob and arrival.blob.sha256 != entry.sha256:
            message = (
                f"This replaces the {entry.name} that was attached to {savepoint.version} later. "
                "Check the diff if you had not read it."
            )
            yield Finding("input_problem", message, entry.name)


def _nothing_to_save() -> InvalidInputError:
    return InvalidInputError("There is nothing to save. Send state, add, retire, artifacts or deleted files.")

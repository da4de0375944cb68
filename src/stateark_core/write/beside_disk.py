"""What a save notices when it holds its plan beside the linked folders."""

from collections.abc import Iterator, Mapping

from attrs import evolve

from stateark_core.checks.state_rules import missing_file_ids
from stateark_core.folders.working_copy import WorkingCopy
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.file_names import FileFinder
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.model.state import long_id
from stateark_core.read.drift import FILE_GONE, drift_of, gone_files, names_in_state
from stateark_core.render.drift import fate
from stateark_core.write.plan import Plan
from stateark_core.write.request import SaveRequest

_MOST_GONE = 10


def with_files_on_disk(
    copy: WorkingCopy, base: Savepoint, request: SaveRequest, plan: Plan
) -> tuple[SaveRequest, Plan]:
    """A file that the state names is not missing if a linked folder has it, and is pointed out if it had.

    That warning is also how later versions know of the file, once their own commit is past its removal.
    """
    state, files = plan.snapshot.state, plan.snapshot.files
    if not copy.folders:
        return request, plan
    gone = gone_files(drift_of(copy, evolve(base, state=state)), base)
    named = [name for name in names_in_state(state, gone, files) if not copy.has(name)][:_MOST_GONE]
    warnings = [
        Finding(FILE_GONE, f"The state names {name}, which {fate(gone[name])}. Reword or retire that.", name)
        for name in named
    ]
    missing = missing_file_ids(state, files)
    elsewhere = [*named, *copy.listed_names(), *filter(copy.has, missing)] if missing else []
    explained = missing.keys() - missing_file_ids(state, files, elsewhere).keys() if missing else ()
    request = evolve(request, explained_files=[long_id("file", name) for name in explained])
    return request, evolve(plan, warnings=[*plan.warnings, *warnings])


def edits_of_stale_copies(
    copy: WorkingCopy, request: SaveRequest, before: Mapping[str, FileEntry], plan: Plan
) -> Iterator[Finding]:
    """These are for the reply alone: Resume looks at the disk itself."""
    edited = dict.fromkeys(each.name for each in request.files if each.edits)
    if not (edited and copy.folders):
        return
    for entry in filter(None, map(FileFinder(before).find, edited)):
        changed, absent = copy.compare([entry, plan.snapshot.files.get(entry.name, entry)])
        # A chat that made the same edit on disk has left nothing stale.
        if len(changed) == 2 or (absent and copy.came_from_here(entry)):
            cause = "differs from the saved copy" if changed else "is gone, unlike the saved copy"
            message = f"{entry.name} in the linked folder {cause}, and an edit goes to the saved copy alone."
            advice = " To save what is on disk, send its path." if changed else ""
            yield Finding("disk_differs", message + advice, entry.name)

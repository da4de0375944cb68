"""The drift of a linked folder, in a few lines."""

from collections.abc import Iterator

from stateark_core.model.drift import Drift, GitFacts
from stateark_core.model.limits import MAX_COMMITS
from stateark_core.model.text import clip, count, listing, one_line, quote, scrub

_COMMITS_SHOWN, _FILES_SHOWN = 5, 10


def drift_lines(drift: Drift) -> list[str]:
    renamed = [f"{old} → {new}" for old, new in drift.renamed.items()]
    files = {"Differs from the saved copy": drift.changed, "Renamed": renamed, "Removed": drift.removed}
    lines = [*_git_lines(drift), *(f"{what}: {listing(names, _FILES_SHOWN)}" for what, names in files.items() if names)]
    dead = [
        f"The linked folder {folder} is gone. If it has moved, the user runs `stateark init NAME` in its new place."
        for folder in drift.dead_links
    ]
    return [one_line(scrub(line)) for line in [*([f"Folder: {drift.folder}", *lines] if lines else []), *dead]]


def fate(new_name: str | None) -> str:
    return f"is now {one_line(new_name)} on disk" if new_name else "is gone from disk"


def _git_lines(drift: Drift) -> Iterator[str]:
    then, now = drift.then, drift.now
    if now is None:
        if then and drift.folder:
            yield f"Saved {_place(then)}. Git does not answer for this folder now, so commits were not compared."
        return
    if then and then.branch != now.branch:
        yield f"Saved {_place(then)}; now {_place(now)}."
    elif drift.commits or drift.left_behind != 0:
        opening = f"Saved at {one_line(then.commit[:7])}; now" if then and then.commit else "Now"
        yield f"{opening} {_place(now)}."
    if drift.left_behind is None:
        yield "This clone lacks the savepoint's commit: it was rewritten or not fetched, or the clone is shallow."
    elif drift.left_behind:
        yield f"It lacks {count(drift.left_behind, 'commit')} that the savepoint had (a rebase, reset or other branch)."
    if drift.commits:
        shown = (f"{commit} {quote(subject, 80)}" for commit, _, subject in (c.partition(" ") for c in drift.commits))
        at_least = "At least " * (len(drift.commits) + (drift.left_behind or 0) >= MAX_COMMITS)
        yield f"{at_least}{count(len(drift.commits), 'commit')} since, newest first: {listing(shown, _COMMITS_SHOWN)}"


def _place(facts: GitFacts) -> str:
    branch = f"branch {clip(facts.branch, 60)}" if facts.branch else "a detached head"
    return (
        f"on {branch} "
        + (f"at {facts.commit[:7]}" if facts.commit else "with no commit")
        + " with uncommitted changes" * (facts.clean is False)
    )

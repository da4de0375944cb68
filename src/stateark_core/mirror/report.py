"""Gathering what a push or a pull does."""

from attrs import define, field

from stateark_core.model.mirror import MirroredVersion, SyncResult
from stateark_core.model.results import Progress
from stateark_core.model.text import count, human_size, listing, one_line

_MOST_PROBLEMS_SHOWN = 20


@define
class Report:
    progress: Progress
    versions: dict[tuple[str, str], MirroredVersion] = field(factory=dict)
    # Of each content that travelled. Threads append to it.
    sizes: list[int] = field(factory=list)
    conflicts: list[str] = field(factory=list)
    problems: list[str] = field(factory=list)
    notices: list[str] = field(factory=list)

    def add(self, project: str, version: str, status: str) -> None:
        self.versions[project, version] = MirroredVersion(project, version, status)

    def result(self, verb: str, when_idle: str) -> SyncResult:
        by_project: dict[str, list[str]] = {}
        for project, version in self.versions:
            by_project.setdefault(project, []).append(version)
        files = f"{count(len(self.sizes), 'file')} ({human_size(sum(self.sizes))})"
        is_idle = not (self.versions or self.sizes or self.problems or self.notices)
        unshown = len(self.problems) - _MOST_PROBLEMS_SHOWN
        lines = [
            when_idle if is_idle else f"{verb} {count(len(self.versions), 'version')} and {files}.",
            *(f"  {one_line(project)}: {listing(labels)}" for project, labels in by_project.items()),
            *self.notices,
            *self.conflicts,
            *self.problems[:_MOST_PROBLEMS_SHOWN],
            *([f"And {count(unshown, 'more problem')}."] if unshown > 0 else []),
        ]
        return SyncResult(
            versions=tuple(self.versions.values()),
            files=len(self.sizes),
            size_bytes=sum(self.sizes),
            conflicts=tuple(self.conflicts),
            problems=tuple(self.problems),
            notices=tuple(self.notices),
            ok=not self.problems,
            text="\n".join(lines),
        )

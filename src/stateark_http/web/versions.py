"""A project's versions as a graph."""

from stateark_core import Project, VersionInfo
from stateark_http.web.outlines import Outline, outlines

MAIN = "main"


class Versions:
    def __init__(self, project: Project) -> None:
        history = project.history()
        self._project = project
        self.by_label = {info.version: info for info in history.versions}
        self.newest_first = history.versions[::-1]
        self.unmerged_branches = history.unmerged_branches
        self.heads = {info.branch: info.version for info in history.versions}

    @property
    def latest(self) -> str:
        return self.heads.get(MAIN) or self.newest_first[0].version

    def is_open(self, label: str) -> bool:
        """Whether work goes on from this version: it is the latest, or the head of a branch that is not merged."""
        return label == self.latest or label in map(self.heads.get, self.unmerged_branches)

    def tip_of(self, label: str) -> str:
        """The newest version that follows from this one, on main if that has it."""
        return self.latest if label in self.ancestors(self.latest) else self.heads[self.by_label[label].branch]

    def ancestors(self, label: str) -> set[str]:
        """The version itself is among them."""
        found, waiting = set(), [label]
        while waiting:
            if (each := waiting.pop()) not in found and each in self.by_label:
                found.add(each)
                waiting += self.by_label[each].parent_versions
        return found

    def children(self, label: str) -> list[str]:
        return [info.version for info in self.by_label.values() if label in info.parent_versions]

    def up_to(self, label: str) -> list[Outline]:
        """The version and its ancestors, oldest first."""
        return outlines(self._project, filter(self.ancestors(label).__contains__, self.by_label))

    def identity(self, label: str) -> str:
        """For a form. A label may come to mean another version, after a pull or in a new project of the same name."""
        return self.by_label[label].id or label

    def with_identity(self, identity: str) -> VersionInfo | None:
        return next((info for info in self.newest_first if self.identity(info.version) == identity), None)

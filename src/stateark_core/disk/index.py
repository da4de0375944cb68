"""`project.json`: a cache of what the version folders say, and the graph of versions."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, Self

from attrs import evolve, field, frozen

from stateark_core.errors import NotFoundError
from stateark_core.model import codec
from stateark_core.model.codec import MalformedError
from stateark_core.model.savepoint import Savepoint, VersionInfo, options_of
from stateark_core.model.tending import ProjectOptions, later_options, short_id
from stateark_core.model.text import fold, listing, quote
from stateark_core.model.versions import MAIN, is_label, next_label, numbers

INDEX_FILE = "project.json"


@frozen(kw_only=True)
class StoredIndex:
    """The file's content. It may be out of date."""

    name: str = ""
    slug: str = ""
    description: str | None = None
    created_at: str = ""
    updated_at: str = ""
    latest_version: str | None = None
    highest_version: str = ""
    # `options` takes account of the versions up to this one. The first release leaves both as they are.
    options_through: str = ""
    missing_versions: tuple[str, ...] = ()
    options: ProjectOptions | None = None
    versions: tuple[VersionInfo, ...] = ()
    unknown_keys: Mapping[str, Any] = field(factory=dict)

    @classmethod
    def decode(cls, data: bytes | None) -> Self:
        try:
            return codec.structure(codec.parse(data or b""), cls)
        except MalformedError:
            return cls()


@frozen(kw_only=True, slots=False, eq=False)
class VersionIndex:
    """A project's versions in order. A parent always comes before its children."""

    name: str
    slug: str
    description: str | None = None
    created_at: str = ""
    former_names: tuple[str, ...] = ()
    options: ProjectOptions | None = None
    versions: dict[str, VersionInfo] = field(factory=dict)
    # Versions whose folders are gone, until a repair acknowledges the loss.
    missing: tuple[str, ...] = ()
    # The highest number that project.json remembers. It is never used again.
    highest_remembered: str | None = None
    # Everything in the project's folder that is not a version.
    other_names: tuple[str, ...] = ()
    # True when project.json disagrees with the folders.
    stale: bool = False
    # True when the first release wrote project.json last, so that versions had to be read for their options.
    from_first_release: bool = False
    unknown_keys: Mapping[str, Any] = field(factory=dict)
    # `versions` as JSON, once a save has encoded them. Encoding 1,000 again would double the time of each save.
    encoded_versions: bytes = b""

    @property
    def newest(self) -> str | None:
        return next(reversed(self.versions), None)

    @property
    def highest(self) -> str | None:
        return max(filter(None, [self.newest, self.highest_remembered, *self.missing]), key=numbers, default=None)

    @functools.cached_property
    def heads(self) -> dict[str, str]:
        return {info.branch: label for label, info in self.versions.items()}

    @property
    def latest(self) -> str:
        """The head of main."""
        return self.heads.get(MAIN) or self.newest or ""

    @functools.cached_property
    def labels_by_id(self) -> dict[str, str]:
        return {info.id: label for label, info in self.versions.items()}

    @functools.cached_property
    def labels_by_short_id(self) -> dict[str, str]:
        return {short_id(info.id): label for label, info in self.versions.items()}

    @property
    def aliases(self) -> tuple[str, ...]:
        return self.options.aliases if self.options else ()

    @functools.cached_property
    def unmerged_branches(self) -> tuple[str, ...]:
        """Branches with work that has not reached the branch it is meant for."""
        tips = {branch: label for branch, label in self.heads.items() if branch != MAIN}
        if not tips:
            return ()
        targets = {self.versions[label].merges_into or MAIN for label in tips.values()} | {MAIN}
        reached = {target: self.ancestors(self.heads.get(target, self.latest)) for target in targets}
        return tuple(
            branch
            for branch, label in tips.items()
            if label not in reached[MAIN] and label not in reached[self.versions[label].merges_into or MAIN]
        )

    def known_branch(self, name: str) -> str | None:
        return name if name == MAIN else next((known for known in self.heads if fold(known) == fold(name)), None)

    def require_branch(self, name: str) -> str:
        branch = self.known_branch(name)
        if branch is None:
            known = listing([MAIN, *self.unmerged_branches], 20)
            raise NotFoundError(f"{quote(self.name)} has no branch {quote(name)}. Its open branches: {known}.")
        return branch

    def require_version(self, label: str) -> str:
        if label not in self.versions:
            known = listing(reversed(self.versions), 20)
            raise NotFoundError(f"{quote(self.name)} has no version {label}. Its versions: {known}.")
        return label

    def ancestors(self, *labels: str) -> set[str]:
        """The versions and all that they descend from."""
        reached, waiting = set(labels), list(labels)
        while waiting:
            for parent in self.versions[waiting.pop()].parent_versions:
                if parent not in reached:
                    reached.add(parent)
                    waiting.append(parent)
        return reached

    def merge_bases(self, one: Iterable[str], other: Iterable[str]) -> list[str]:
        """The nearest common ancestors of two sides, in an order that is the same on every machine."""
        common = self.ancestors(*one) & self.ancestors(*other)
        nearest = common - {parent for label in common for parent in self.versions[label].parent_versions}
        return sorted(nearest, key=self.age_order)

    def children(self, label: str) -> list[str]:
        return [child for child, info in self.versions.items() if label in info.parent_versions]

    def age_order(self, label: str) -> tuple[str, str]:
        return self.versions[label].created_at, self.versions[label].id

    def side_line(self, parents: Iterable[str], target: str) -> str:
        """The branch for a version that is meant for `target` but does not build on its head."""
        for info in map(self.versions.__getitem__, parents):
            if info.merges_into == target and self.heads[info.branch] == info.version:
                return info.branch
        name = f"parallel-{next_label(self.highest, major=False)[1:]}"
        while self.known_branch(name):
            name += "+"
        return name

    def with_version(self, savepoint: Savepoint) -> "VersionIndex":
        info = describe(savepoint, self.versions, self.labels_by_id)
        earlier = self.encoded_versions or _encode_versions(self.versions.values())
        return evolve(
            self,
            versions={**self.versions, info.version: info},
            created_at=self.created_at or info.created_at,
            description=savepoint.project_description or self.description,
            options=later_options(self.options, options_of(savepoint)),
            stale=False,
            from_first_release=False,
            encoded_versions=b",\n".join(filter(None, [earlier, _encode_versions([info])])),
        )

    def encode(self) -> bytes:
        head = {
            "name": self.name,
            "slug": self.slug,
            "description": self.description,
            "created_at": self.created_at,
            "updated_at": self.versions[self.newest].created_at if self.newest else self.created_at,
            "latest_version": self.latest,
            "highest_version": self.highest,
            "options_through": self.highest,
            **({"missing_versions": self.missing} if self.missing else {}),
            **({"options": self.options} if self.options else {}),
            **self.unknown_keys,
        }
        rows = self.encoded_versions or _encode_versions(self.versions.values())
        opening = codec.encode(head).removesuffix(b"\n}\n")
        return b"".join([opening, b',\n  "versions": [\n', rows, b"\n  ]\n}\n"])


def _encode_versions(versions: Iterable[VersionInfo]) -> bytes:
    rows = (codec.as_row(info) for info in versions)
    return codec.indented_rows(({k: v for k, v in row.items() if v or k == "title"} for row in rows), "    ")


def describe(meta: Savepoint, earlier: Mapping[str, VersionInfo], labels_by_id: Mapping[str, str]) -> VersionInfo:
    """A version's row, with its parents as labels of this store."""
    return VersionInfo(
        version=meta.version,
        created_at=meta.created_at,
        title=meta.title,
        checkpoint_type=meta.checkpoint_type,
        source_platform=meta.source_platform,
        id=meta.id,
        branch=meta.branch,
        merges_into=meta.merges_into,
        parent_versions=parent_labels(meta, earlier, labels_by_id),
    )


def parent_labels(
    meta: Savepoint, earlier: Mapping[str, VersionInfo], labels_by_id: Mapping[str, str]
) -> tuple[str, ...]:
    ids = (*meta.parents, *(meta.known_ancestors or ()))
    labels = tuple(dict.fromkeys(labels_by_id[parent] for parent in ids if parent in labels_by_id))
    if labels or meta.known_ancestors is not None or not meta.previous_version:
        return labels
    if meta.previous_version in earlier:
        return (meta.previous_version,)
    # The parent's folder is gone, so the line goes on from the version before it.
    return tuple(label for label, info in earlier.items() if info.branch == meta.branch)[-1:]


def remembered_labels(stored: StoredIndex) -> set[str]:
    labels = {info.version for info in stored.versions} | {*stored.missing_versions, stored.latest_version or ""}
    return set(filter(is_label, labels))

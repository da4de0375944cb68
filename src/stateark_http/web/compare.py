"""The pages that compare two versions: for reading, before a restore, and before a merge."""

import falcon
from falcon import Request, Response

from stateark_core import Diff
from stateark_http.language import gettext as _
from stateark_http.web.patches import Patch, tabulated
from stateark_http.web.place import ProjectPages
from stateark_http.web.stories import file_story
from stateark_http.web.versions import MAIN

_DIFF_ROWS, _ONE_FILE_DIFF_ROWS = 4_000, 20_000
_MOST_CONFLICTS_COMPARED = 20


class ComparePages(ProjectPages):
    def on_get_diff(self, req: Request, resp: Response, slug: str) -> None:
        place, file = self._place(req, slug), req.get_param("file") or None
        old, new = req.get_param("from") or None, req.get_param("to") or "latest"
        diff = place.project.diff(old, new, file=file)
        carried_to = None
        if file and not old and diff.files.unchanged:
            carried_to = diff.to_version
            events = file_story(place.versions, carried_to, diff.files.unchanged[0])
            diff = place.project.diff(None, events[-1].version, file=file) if events else diff
        ancestors = place.versions.ancestors
        runs_forwards = diff.from_version in (None, *ancestors(diff.to_version))
        self._show(
            req,
            resp,
            place,
            "diff.html",
            diff=diff,
            patches=_patches(diff, _ONE_FILE_DIFF_ROWS if file else _DIFF_ROWS),
            file=file,
            carried_to=carried_to,
            runs_forwards=runs_forwards,
            runs_backwards=not runs_forwards and diff.to_version in ancestors(diff.from_version or ""),
        )

    def on_get_restore(self, req: Request, resp: Response, slug: str, version: str) -> None:
        place = self._place(req, slug)
        diff = place.project.diff("latest", version)
        self._show(req, resp, place, "restore.html", diff=diff, patches=_patches(diff))

    def on_get_merge(self, req: Request, resp: Response, slug: str, version: str) -> None:
        place = self._place(req, slug)
        versions, branch = place.versions, place.project.get(version).branch
        if branch not in versions.unmerged_branches:
            raise falcon.HTTPNotFound(description=_("This branch has nothing left to merge."))
        theirs = versions.heads[branch]
        target = versions.by_label[theirs].merges_into or MAIN
        ours = versions.heads[target]
        shared = versions.ancestors(ours) & versions.ancestors(theirs)
        fork = next((info.version for info in versions.newest_first if info.version in shared), ours)
        diff = place.project.diff(fork, theirs)
        outcome = self._pages.outcome(req)
        conflicts = outcome.conflicts if outcome else ()
        compared = {
            name: text
            for name in conflicts[:_MOST_CONFLICTS_COMPARED]
            for text in place.project.diff(ours, theirs, file=name).patches.values()
        }
        self._show(
            req,
            resp,
            place,
            "merge.html",
            branch=branch,
            target=target,
            ours=ours,
            theirs=theirs,
            holders={label: {entry.name for entry in place.project.get(label).files} for label in (ours, theirs)},
            conflicts=conflicts,
            compared=tabulated(compared, _DIFF_ROWS),
            diff=diff,
            patches=_patches(diff),
        )


def _patches(diff: Diff, most_rows: int = _DIFF_ROWS) -> dict[str, Patch]:
    return tabulated(diff.patches, most_rows)

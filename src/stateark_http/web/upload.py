"""The page that takes the files which a chat could not hand over."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence

import falcon
from attrs import frozen
from falcon import Request, Response

from stateark_core import (
    Artifact,
    AttachResult,
    FileEntry,
    InvalidInputError,
    ProjectSummary,
    Savepoint,
    StateArkError,
    Store,
)
from stateark_http.access.bounded import Tickets
from stateark_http.logs import suppress_and_log
from stateark_http.web.failures import explained
from stateark_http.web.form import Form, received_form
from stateark_http.web.pages import Pages

_FIELDS = ("project", "version", "name", "note")


@frozen
class _Choice:
    """A project on offer. `heads` are its newest versions: main's, and each unmerged branch's."""

    summary: ProjectSummary
    versions: list[str]
    heads: list[Savepoint]


class UploadPage:
    def __init__(self, store: Store, pages: Pages) -> None:
        self._store = store
        self._pages = pages
        self._csrf: Tickets[bool] = Tickets(seconds=3600, most=256)

    def on_get(self, req: Request, resp: Response) -> None:
        self._show(req, resp, {name: req.get_param(name) or "" for name in _FIELDS})

    def on_post(self, req: Request, resp: Response) -> None:
        fields: Mapping[str, str] = {}
        stored: list[AttachResult] = []
        try:
            with received_form(req, self._store.settings.max_upload_bytes) as form:
                fields = form.fields
                if not self._csrf.redeem(fields.get("csrf", "")):
                    raise InvalidInputError("The form had expired or was already sent. Choose the file again.")
                # One by one, so that a failure still reports the files that came before it.
                for result in self._attach(form):
                    stored.append(result)
        except (falcon.HTTPError, StateArkError) as error:
            resp.status, problem = explained(error)
            self._show(req, resp, fields, stored, problem)
        else:
            self._show(req, resp, {name: fields.get(name, "") for name in ("project", "version")}, stored)

    def _attach(self, form: Form) -> Iterator[AttachResult]:
        project_name, version, name, note = (form.fields.get(field) or None for field in _FIELDS)
        if not (project_name and form.files):
            raise InvalidInputError("Choose a project and a file.")
        if name and len(form.files) > 1:
            raise InvalidInputError('"Store as" names one file. Clear it to upload several.')
        project = self._store.project(project_name)
        target = project.get(version or "latest")
        for sent_as, stream in form.files:
            artifact = Artifact.binary(name or _full_name(sent_as, target.files), stream, note=note)
            yield project.attach(artifact, target.version, max_bytes=self._store.settings.max_upload_bytes)

    def _show(
        self,
        req: Request,
        resp: Response,
        fields: Mapping[str, str],
        stored: Sequence[AttachResult] = (),
        problem: str | None = None,
    ) -> None:
        choices = [self._choice(summary) for summary in self._store.projects()]
        pending = [(each.summary, head, e) for each in choices for head in each.heads for e in head.pending_files]
        values = {name: fields.get(name, "") for name in _FIELDS}
        wanted = values["project"] or (pending[0][0].slug if pending else None)
        matching = (each for each in choices if wanted in (each.summary.slug, each.summary.name))
        self._pages.render(
            req,
            resp,
            "upload.html",
            csrf=self._csrf.issue(True),
            choices=choices,
            chosen=next(matching, choices[0] if choices else None),
            pending=pending,
            values=values,
            stored=stored,
            stored_in=self._store.project(values["project"]).path.name if stored else None,
            problem=problem,
            limit=self._store.settings.max_upload_bytes,
        )

    def _choice(self, summary: ProjectSummary) -> _Choice:
        project, choice = self._store.project(summary.slug), _Choice(summary, [], [])
        # One damaged project must not close the page to the others.
        with suppress_and_log(StateArkError):
            choice.versions.extend(info.version for info in reversed(project.history().versions))
            choice.heads.extend(map(project.get, ("latest", *summary.unmerged_branches)))
        return choice


def _full_name(sent_as: str, files: Sequence[FileEntry]) -> str:
    """A browser sends no folder, so `plot.png` stands for the pending `figures/plot.png`."""

    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    fitting = [e.name for e in files if e.pending and f"/{folded(e.name)}".endswith(f"/{folded(sent_as)}")]
    if len(fitting) > 1 and sent_as not in fitting:
        raise InvalidInputError(f'{sent_as} could be {" or ".join(fitting)}. Say which under "Store as".')
    return fitting[0] if len(fitting) == 1 else sent_as

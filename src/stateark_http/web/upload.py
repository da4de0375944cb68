"""The page that takes the files which a chat could not hand over."""

from collections.abc import Mapping, Sequence

import falcon
from attrs import Factory, define, frozen
from falcon import Request, Response

from stateark_core import (
    Artifact,
    AttachResult,
    InvalidInputError,
    Project,
    ProjectSummary,
    Savepoint,
    StateArkError,
    Store,
)
from stateark_http.access.bounded import Tickets
from stateark_http.access.once import Once
from stateark_http.language import gettext as _
from stateark_http.logs import suppress_and_log
from stateark_http.web.destinations import Question, full_name, question_about, versions_to_serve
from stateark_http.web.failures import explained
from stateark_http.web.form import Form, SentFile, upload_form
from stateark_http.web.pages import Pages
from stateark_http.web.versions import Versions

_FIELDS = ("project", "version", "name", "note")


@frozen
class _Stored:
    result: AttachResult
    slug: str
    has_replaced: bool
    other_versions: Sequence[str]
    # The newest version that follows from this one, if the file did not reach it.
    unchanged_head: str | None


@frozen
class _Held:
    """An upload that waits for the owner's answers. `names` are where its files would go."""

    form: Form
    project: Project
    version: str
    names: Sequence[str]


@define
class _Report:
    values: Mapping[str, str]
    stored: list[_Stored] = Factory(list)
    status: int = 200
    problem: str | None = None
    # The questions by the number of their file, and the ticket of the upload that waits for the answers.
    questions: Mapping[int, Question] = Factory(dict)
    held: str = ""


class UploadPage:
    def __init__(self, store: Store, pages: Pages) -> None:
        self._store = store
        self._pages = pages
        self._csrf: Tickets[bool] = Tickets(seconds=3600, most=256)
        self._held: Tickets[_Held] = Tickets(seconds=3600, most=4)
        self._once: Once[_Report] = Once()

    def on_get(self, req: Request, resp: Response) -> None:
        self._show(req, resp, _Report({name: req.get_param(name) or "" for name in _FIELDS}))

    def on_post(self, req: Request, resp: Response) -> None:
        try:
            with upload_form(req, self._store.settings.max_upload_bytes) as form:
                # A script cannot answer a question, and means what it sends.
                report = self._once.run(form.digest(), lambda: self._take(form, may_ask="text/html" in req.accept))
        except (falcon.HTTPError, StateArkError) as error:
            report = _Report({})
            report.status, report.problem = explained(error)
        self._show(req, resp, report)

    def _take(self, form: Form, *, may_ask: bool) -> _Report:
        report = _Report(form.fields)
        try:
            is_fresh = self._csrf.redeem(form.fields.get("csrf", ""))
            held = self._held.redeem(form.fields["held"]) if "held" in form.fields else is_fresh and self._planned(form)
            if not (is_fresh and held):
                raise InvalidInputError(_("The form had expired or was already sent. Choose the file again."))
            if may_ask and held.form is form and (questions := self._questions(held)):
                report.status, report.questions = 409, questions
                report.held = self._held.issue(_Held(form.kept(), held.project, held.version, held.names))
                return report
            with held.form:
                # One by one, so that a failure still reports the files that came before it.
                for number, (file, name) in enumerate(zip(held.form.files, held.names, strict=True)):
                    report.stored.append(self._attach(held, file, form.fields.get(f"name-{number}") or name))
            report.values = {name: held.form.fields.get(name, "") for name in ("project", "version")}
        except StateArkError as error:
            report.status, report.problem = explained(error)
        return report

    def _planned(self, form: Form) -> _Held:
        project_name, version, name = (form.fields.get(field) for field in ("project", "version", "name"))
        if not (project_name and form.files):
            raise InvalidInputError(_("Choose a project and a file."))
        if name and len(form.files) > 1:
            raise InvalidInputError(_('"Store as" names one file. Clear it to upload several.'))
        project = self._store.project(project_name)
        # The versions on offer were those of the project that the page showed.
        target = project.get(version if version and not _has_changed_project(form) else "latest")
        return _Held(form, project, target.version, [name or full_name(each.name, target.files) for each in form.files])

    def _questions(self, held: _Held) -> dict[int, Question]:
        files, was_named = held.project.get(held.version).files, bool(held.form.fields.get("name"))
        other = held.project.name if _has_changed_project(held.form) else None
        questions = (
            question_about(file, name, files, was_named=was_named, other_project=other)
            for file, name in zip(held.form.files, held.names, strict=True)
        )
        return {number: question for number, question in enumerate(questions) if question}

    def _attach(self, held: _Held, file: SentFile, name: str) -> _Stored:
        def attach_to(label: str) -> AttachResult:
            file.stream.seek(0)
            artifact = Artifact.binary(name, file.stream, note=held.form.fields.get("note") or None)
            return held.project.attach(artifact, label, max_bytes=self._store.settings.max_upload_bytes)

        before, labels = held.project.get(held.version), versions_to_serve(held.project, held.version, name)
        result = {label: attach_to(label) for label in labels}[held.version]
        others = [label for label in labels if label != held.version]
        tip, new = Versions(held.project).tip_of(held.version), result.entry
        return _Stored(
            result,
            held.project.path.name,
            has_replaced=any(old.name == new.name and old.sha256 not in (None, new.sha256) for old in before.files),
            other_versions=others,
            unchanged_head=None if tip in labels else tip,
        )

    def _show(self, req: Request, resp: Response, report: _Report) -> None:
        projects = self._store.projects()
        values = {name: report.values.get(name, "") for name in _FIELDS}
        # Among several projects none is guessed: the file would go to the wrong one unnoticed.
        fitting = [each for each in projects if values["project"] in (each.slug, each.name)]
        chosen = next(iter(fitting or (projects if len(projects) == 1 and not values["project"] else ())), None)
        pending = [
            (each, head, entry) for each in projects for head in self._heads(each) for entry in head.pending_files
        ]
        resp.status = report.status
        self._pages.render(
            req,
            resp,
            "upload.html",
            csrf=self._csrf.issue(True),
            report=report,
            values=values,
            projects=projects,
            chosen=chosen,
            choices=Versions(self._store.project(chosen.slug)).newest_first if chosen else (),
            pending=sorted(pending, key=lambda row: row[0] is not chosen),
            limit=self._store.settings.max_upload_bytes,
        )

    def _heads(self, summary: ProjectSummary) -> list[Savepoint]:
        """Main's newest version, and each unmerged branch's."""
        heads: list[Savepoint] = []
        # One damaged project must not close the page to the others.
        with suppress_and_log(StateArkError):
            heads.extend(map(self._store.project(summary.slug).get, ("latest", *summary.unmerged_branches)))
        return heads


def _has_changed_project(form: Form) -> bool:
    return form.fields.get("shown_project") not in (None, "", form.fields.get("project"))

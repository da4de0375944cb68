"""Commands that only read."""

import base64
import sys

import click

from stateark_core import NotFoundError, StateArkError
from stateark_core.cli.output import echo, echo_document, echo_json
from stateark_core.cli.parameters import find_project, json_option, open_store, project_argument, working_folder
from stateark_core.logs import suppress_and_log
from stateark_core.model.limits import MIN_REPLY_BYTES
from stateark_core.model.state import item_label
from stateark_core.model.text import human_size, listing, one_line
from stateark_core.model.versions import is_label

_SHOWN_HITS = 15


def _means_version(word: str | None) -> bool:
    """Whether the word in PROJECT's place is a version, as in `stateark diff v0.1`, and names no project."""
    if word and is_label(word):
        try:
            open_store().find(word)
        except NotFoundError:
            return True
    return False


@click.command("list")
@json_option
def list_projects(as_json: bool) -> None:
    """List the projects, most recently saved first.

    \b
    Example:
      stateark list --json
    """
    projects = open_store().projects()
    echo_json(projects) if as_json else echo(projects.text)


@click.command()
@project_argument(required=False)
@click.argument("version", default="latest")
@click.option("--branch", help="Resume this branch in place of main.")
@click.option("--page", type=click.IntRange(1), default=1, help="A later page of what was left out.")
@click.option("--max-bytes", type=click.IntRange(MIN_REPLY_BYTES), help="Fold to this size.")
@click.option("--all", "unfolded", is_flag=True, help="Leave nothing out.")
@json_option
def resume(
    project: str | None,
    version: str,
    branch: str | None,
    page: int,
    max_bytes: int | None,
    unfolded: bool,
    as_json: bool,
) -> None:
    """Show a project's state as a chat gets it.

    With no PROJECT, it is the one that this folder is linked to, or the only one.

    \b
    Examples:
      stateark resume shop
      stateark resume shop v0.3 --all
    """
    if version == "latest" and _means_version(project):
        project, version = None, str(project)
    budget = sys.maxsize if unfolded else max_bytes
    if version == "latest":
        resumed = open_store().resume(project, folder=working_folder(), branch=branch, max_bytes=budget, page=page)
    else:
        resumed = (
            open_store()
            .find(project, folder=working_folder())
            .resume(version, branch=branch, max_bytes=budget, page=page)
        )
    echo_json(resumed) if as_json else echo_document(resumed.text)


@click.command()
@project_argument(required=False)
@click.option("--branch", help="Review this branch in place of main.")
@json_option
def review(project: str | None, branch: str | None, as_json: bool) -> None:
    """Show the state, to judge what no longer holds.

    Answer with one `stateark save --reviewed`, retiring what is outdated or done.

    \b
    Example:
      stateark review shop
    """
    found = find_project(project)
    result = found.review(branch=branch, max_bytes=sys.maxsize)
    echo_json(result) if as_json else echo_document(result.text)
    with suppress_and_log(StateArkError):
        if unsaved := listing([each.chat.id for each in found.chats.unsaved()]):
            echo(f"\nUnsaved chats may outdate more: {unsaved}. `stateark resume` quotes them.", err=True, fg="yellow")


@click.command()
@project_argument(required=False)
@click.argument("version", default="latest")
@json_option
def items(project: str | None, version: str, as_json: bool) -> None:
    """List the decisions and other items, with their dates.

    Each has its id, its source and its earlier wordings.

    \b
    Example:
      stateark items shop
    """
    if version == "latest" and _means_version(project):
        project, version = None, str(project)
    dated = find_project(project).items(version)
    if as_json:
        echo_json(dated)
        return
    if not dated:
        echo("The state is empty.", err=True)
    for each in dated:
        source = ", ".join(filter(None, [each.version, each.source_platform]))
        echo(f"{each.date} [{each.item.id}] ({item_label(each.item.field)}; {source}) {one_line(str(each.item))}")
        for wording in each.earlier_wordings:
            echo(f"{'':<11}was: {one_line(wording)}", dim=True)


@click.command()
@project_argument(required=False)
@json_option
def history(project: str | None, as_json: bool) -> None:
    """Draw a project's versions and branches.

    \b
    Example:
      stateark history shop
    """
    result = find_project(project).history()
    if as_json:
        echo_json(result.versions)
        return
    echo(result.graph)
    if result.unmerged_branches:
        echo(f"Unmerged branches: {listing(result.unmerged_branches)}", fg="yellow")


@click.command()
@project_argument(required=False)
@click.argument("from_version", metavar="[FROM]", required=False)
@click.argument("to_version", metavar="[TO]", default="latest")
@click.option("--file", help="Compare only this file.")
@click.option("--encoding", help="What files are in that are not UTF-8, such as cp932.")
@json_option
def diff(
    project: str | None,
    from_version: str | None,
    to_version: str,
    file: str | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Compare two versions or branches.

    By default, it compares the latest with its parent.

    \b
    Examples:
      stateark diff shop
      stateark diff shop v0.1 v0.4 --file app.py
    """
    if to_version == "latest" and _means_version(project):
        project, from_version, to_version = None, project, from_version or "latest"
    result = find_project(project).diff(from_version, to_version, file=file, encoding=encoding)
    echo_json(result) if as_json else echo_document(result.text, is_diff=True)


@click.command()
@project_argument(required=False)
@click.argument("name", required=False)
@click.option("--version", default="latest", help="A version or a branch.")
@click.option("--encoding", help="Print its text, read in this encoding, in place of its bytes.")
@json_option
def cat(project: str | None, name: str | None, version: str, encoding: str | None, as_json: bool) -> None:
    """Print a saved file. A pipe or a redirect gets its exact bytes.

    One argument alone is the file's name.

    \b
    Example:
      stateark cat shop db/schema.sql --version v0.2 > schema.sql
    """
    if name is None:
        project, name = None, project
    if name is None:
        raise click.UsageError("Name the file to print.")
    content = find_project(project).read(name, version, encoding=encoding)
    for notice in filter(None, [content.notice, content.disk_notice]):
        echo(notice, err=True, fg="yellow")
    if content.data is None:
        raise NotFoundError(f"{content.entry.name} is pending: its content was never saved. Use `stateark attach`.")
    if as_json:
        body = {"base64": base64.b64encode(content.data).decode()} if content.text is None else {"text": content.text}
        echo_json({"version": content.version, "entry": content.entry, "path": content.path, **body})
    elif not (encoding or sys.stdout.isatty()):
        click.echo(content.data, nl=False)
    elif content.text is None:
        echo(f"{content.entry.name} is binary ({human_size(len(content.data))}). Redirect it to a file.", err=True)
    else:
        echo(content.text)


@click.command()
@click.argument("query", nargs=-1)
@click.option("--project", help="Search only this project.")
@click.option("--since", metavar="DATE", help="From this day on, such as 2026-03-01. The query is then optional.")
@click.option("--until", metavar="DATE", help="Up to and including this day.")
@click.option("--kind", help="Only this sort of hit, such as decision, note or file.")
@click.option("--limit", type=int, help=f"The most hits to show.  [default: {_SHOWN_HITS}; with --json, all]")
@json_option
def search(
    query: tuple[str, ...], project: str | None, limit: int | None, as_json: bool, **filters: str | None
) -> None:
    """Search every version's state and files, the notes and chats.

    \b
    Examples:
      stateark search why did we drop redis --project shop
      stateark search --kind decision --since 2026-03-03 --until 2026-03-03
    """
    limit = _SHOWN_HITS if limit is None and not as_json else limit
    hits = open_store().search(" ".join(query), project, limit=limit, **filters)
    echo_json(hits) if as_json else echo(hits.text)


COMMANDS = (list_projects, resume, review, items, history, diff, cat, search)

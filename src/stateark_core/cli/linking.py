"""Commands that link a working folder to a project."""

import os
from pathlib import Path

import click

from stateark_core import Artifact, InvalidInputError, NotFoundError, Project, Store
from stateark_core.cli.offers import offer_imports
from stateark_core.cli.output import ask, echo, echo_document, echo_json
from stateark_core.cli.parameters import json_option, open_store, project_argument
from stateark_core.folders.places import is_same, real_path
from stateark_core.model.text import quote

_NEXT_STEPS = """
Next:
  1. If your hosts do not have StateArk yet: stateark setup --all --hooks
  2. Work in a chat in this folder, and say "Savepoint" before you stop.
  3. In any later chat here, say "Resume". To see it all yourself: stateark open"""

_autosave_option = click.option(
    "--autosave/--no-autosave", default=None, help="Record the chats in this folder on this machine, or stop that."
)


@click.command()
@click.argument("name", required=False)
@_autosave_option
@click.option(
    "--import-chats/--no-import-chats", default=None, help="Bring in the hosts' earlier chats in this folder."
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask; take the defaults.")
def init(name: str | None, autosave: bool | None, import_chats: bool | None, yes: bool) -> None:
    """Start a project in this folder, and link the two.

    NAME is the folder's own name unless you give one. If that project exists, this only links it.
    Running it again is harmless.

    \b
    Examples:
      stateark init
      stateark init "Pottery shop" --autosave --yes
    """
    store, here = open_store(), real_path(os.curdir)
    if here.parent == here or is_same(here, Path.home()):
        raise InvalidInputError(f"A chat could then read all of {here}. Run this in the project's own folder.")
    linked = store.linked_project(here)
    project = linked if linked and name is None else store.project(name or _free_name(store, here), folder=here)
    was_new = not project.exists
    was_linked = linked is not None and not was_new and linked.path == project.path
    # In a subfolder or a worktree of a linked folder, that link is kept and no new one is made.
    folder = _link_behind(project) if was_linked else here
    if autosave is None and not was_linked:
        autosave = ask("Autosave: record the chats in this folder, on this machine?", default=False, yes=yes)
    moved_from = [] if was_new or any(map(os.path.isdir, project.links())) else project.links()
    project.start(folder, autosave=autosave)
    echo(f"Started {project.name}, in {project.path}" if was_new else f"Found {project.name}, in {project.path}")
    for old in moved_from:
        project.unlink(old)
        echo(f"Its link to {old}, which is gone, was removed.")
    echo(_links_text(project))
    if linked and not was_linked and folder in linked.links():
        chosen = store.linked_project(folder) or project
        echo(f"This folder is linked to {linked.name} too, and chats here get only {chosen.name}.", fg="yellow")
        echo(f"  To unlink {linked.name}: {_unlink_command(linked, folder)}")
    offer_imports(store, project, project.working_folders()[0], chats=import_chats, yes=yes)
    if was_new and ask("Save this folder's files too?", default=False, yes=yes):
        files = [Artifact.from_disk(folder)]
        echo_document(project.save(artifacts=files, title="The folder's files", source_platform="cli").text)
    echo(_NEXT_STEPS)
    if folder not in project.links(autosave=True):
        echo('Autosave is off. To keep the chats that end without "Savepoint": stateark init --autosave')


def _unlink_command(project: Project, folder: Path) -> str:
    return f'stateark link {project.path.name} "{folder}" --remove'


def _free_name(store: Store, here: Path) -> str:
    """Many folders are called `app`, so a project that has a folder of its own is not taken for this one."""
    project = store.project(here.name)
    if elsewhere := [folder for folder in (project.links() if project.exists else ()) if os.path.isdir(folder)]:
        raise InvalidInputError(
            f"{project.name} is linked to {elsewhere[0]}. Give a new name, or that one to link this folder too."
        )
    return here.name


def _link_behind(project: Project) -> Path:
    """The linked folder that the working folder lies in, or stands in for."""
    _, *others = project.working_folders()
    return next(folder for folder in project.links() if folder not in others)


@click.command()
@project_argument()
@click.argument("folder", metavar="[DIR]", required=False)
@click.option("--remove", is_flag=True, help="Remove the link to DIR.")
@_autosave_option
@json_option
def link(project: str, folder: str | None, remove: bool, autosave: bool | None, as_json: bool) -> None:
    """List, add or remove a project's linked folders.

    A chat may save files from a linked folder by path. Without DIR, this lists the links.

    \b
    Example:
      stateark link shop ~/code/shop
    """
    target = open_store().project(project)
    if folder is not None and not remove and not target.exists and not open_store().similar_names(project):
        raise NotFoundError(f"No project {quote(project)} yet. To start it, run `stateark init NAME` in its folder.")
    if folder is not None:
        target.unlink(folder) if remove else target.link(folder, autosave=autosave)
    elif remove or autosave is not None:
        raise click.UsageError("That needs the folder. For the current one, write a dot.")
    echo_json(target.links()) if as_json else echo(_links_text(target))


def _links_text(project: Project) -> str:
    lines, recording = [], project.links(autosave=True)
    for folder in project.links():
        lines.append(f"{project.name} is linked to {folder}{' (autosave)' if folder in recording else ''}")
        if not os.path.isdir(folder):
            start = f"stateark init {project.path.name}{' --autosave' if folder in recording else ''}"
            lines += [
                f"  That folder is gone. If it has moved, run this in its new place: {start}",
                f"  To forget it: {_unlink_command(project, folder)}",
            ]
    return "\n".join(lines) or f"{project.name} has no links."


COMMANDS = (init, link)

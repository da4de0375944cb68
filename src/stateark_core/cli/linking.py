"""Commands that tie a working folder to a project."""

import os

import click

from stateark_core import Project
from stateark_core.cli.output import echo, echo_json
from stateark_core.cli.parameters import json_option, open_store, project_argument

_autosave_option = click.option(
    "--autosave/--no-autosave", default=None, help="Record the chats in this folder on this machine, or stop that."
)


@click.command()
@project_argument()
@click.argument("folder", metavar="[DIR]", required=False)
@click.option("--remove", is_flag=True, help="Untie the folder.")
@_autosave_option
@json_option
def link(project: str, folder: str | None, remove: bool, autosave: bool | None, as_json: bool) -> None:
    """Tie a folder to a project.

    A chat may then save files from it by path. Without DIR, this lists the links.

    \b
    Example:
      stateark link shop ~/code/shop
    """
    target = open_store().project(project)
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
            lines += [
                f"  That folder is gone. If it has moved, run this in its new place: stateark init {project.path.name}",
                f'  To forget it: stateark link {project.path.name} "{folder}" --remove',
            ]
    return "\n".join(lines) or f"{project.name} has no links."


COMMANDS = (link,)

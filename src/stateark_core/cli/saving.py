"""Commands that add to a project."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

import attrs
import click

from stateark_core import Artifact, Edit, NoteType, Project, Rejected, SaveResult, State
from stateark_core.cli.output import echo, echo_document, echo_json
from stateark_core.cli.parameters import (
    UserPath,
    json_option,
    matching_paths,
    open_store,
    project_argument,
    working_folder,
)
from stateark_core.cli.state_file import read_state, with_flags
from stateark_core.disk import fs
from stateark_core.folders.places import below
from stateark_core.model.file_names import with_plain_spaces
from stateark_core.model.state import LIST_FIELDS, REJECTED, TEXT_FIELDS, item_label
from stateark_core.model.text import count

_TEXT_FLAGS = {
    "executive_summary": ("--summary", "Replace the summary."),
    "current_state": ("--current-state", "Replace the text on where the work stands."),
    "resume_instructions": ("--resume-instructions", "Replace the text on what to do first next time."),
}


def _state_options(command: Callable[..., None]) -> Callable[..., None]:
    for field in reversed(LIST_FIELDS):
        label = item_label(field)
        flag, text = f"--{label.replace(' ', '-')}", f"Add one {label}. Repeatable."
        if field == REJECTED:
            text = "Add one rejected approach. Repeatable."
            command = click.option(flag, field, nargs=2, multiple=True, metavar="APPROACH REASON", help=text)(command)
        else:
            command = click.option(flag, field, multiple=True, help=text)(command)
    for field, (flag, text) in reversed(_TEXT_FLAGS.items()):
        command = click.option(flag, field, help=text)(command)
    return command


@click.command()
@project_argument()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=UserPath(exists=False), callback=matching_paths)
@click.option("--title", help="A title for this version.")
@click.option("--description", help="Replace the project's description.")
@_state_options
@click.option("--state", "state_file", type=click.File("rb"), help="A state.json or a savepoint call; - is stdin.")
@click.option(
    "--retire",
    nargs=2,
    multiple=True,
    metavar="ITEM REASON",
    help="Remove an item, by its id, its text or a unique part; or dismiss a warning by its id.",
)
@click.option("--edit", "edits", nargs=3, multiple=True, metavar="NAME OLD NEW", help="Replace text in a saved file.")
@click.option("--pending", multiple=True, metavar="NAME", help="Record a file whose content comes later.")
@click.option("--delete", multiple=True, metavar="NAME", help="Leave a file, or a FOLDER/, out from now on.")
@click.option("--prune", is_flag=True, help="Drop the saved files that came from a PATH and are gone from it.")
@click.option("--base", metavar="VERSION", help="The version you started from; later work is merged.")
@click.option("--branch", help="Save on this branch, starting it if need be.")
@click.option("--major", is_flag=True, help="Go to the next vN.0.")
@click.option("--encoding", help="What the files are in, if not UTF-8, such as cp932.")
@click.option("--reviewed", is_flag=True, help="This save answers `stateark review`.")
@click.option("--alias", "aliases", multiple=True, metavar="NAME", help="Give the project another name. Repeatable.")
@click.option("--everywhere/--not-everywhere", default=None, help="Show its constraints and decisions in every Resume.")
@click.option("--local-only", is_flag=True, help="Keep this savepoint out of the mirror.")
@json_option
def save(project: str, paths: Sequence[Path], as_json: bool, **options: Any) -> None:
    """Make a savepoint. Whatever you do not mention carries forward.

    A file is named by its path from the linked or the current folder. Folders leave out what git ignores.

    \b
    Examples:
      stateark save shop . --summary "A web shop" --decision "Use SQLite"
      stateark save shop --retire "Use SQLite" "needs concurrent writers" --decision "Use Postgres"
    """
    target = open_store().project(project, folder=working_folder())
    texts = {field: options[field] for field in TEXT_FIELDS if options[field] is not None}
    lists = {field: options[field] for field in LIST_FIELDS}
    lists[REJECTED] = [Rejected(approach, reason) for approach, reason in options[REJECTED]]
    edits: dict[str, list[Edit]] = {}
    for name, old, new in options["edits"]:
        edits.setdefault(name, []).append(Edit(old, new))
    state, call = read_state(options["state_file"], project)
    flags = {
        "state": attrs.evolve(state, **texts),
        "add": State(**lists),
        "retire": dict(options["retire"]),
        "artifacts": [
            *(
                Artifact.from_disk(
                    path, _name_for(path, _bases(target)), prune=options["prune"], encoding=options["encoding"]
                )
                for path in paths
            ),
            *(
                Artifact(name=name, edits=file_edits, encoding=options["encoding"])
                for name, file_edits in edits.items()
            ),
            *map(Artifact.pending, options["pending"]),
        ],
        "delete": options["delete"],
        "base": options["base"],
        "branch": options["branch"],
        "title": options["title"],
        "description": options["description"],
        "checkpoint_type": "major" if options["major"] else "minor",
        "source_platform": "cli",
        "sync_to_cloud": not options["local_only"],
        "reviewed": options["reviewed"],
        "aliases": options["aliases"],
        "applies_everywhere": options["everywhere"],
    }
    echo_saved(target.save(**with_flags(call, flags)), as_json)


def echo_saved(result: SaveResult, as_json: bool) -> None:
    if as_json:
        echo_json({"version": result.version, **attrs.asdict(result, recurse=False)})
        return
    echo_document(result.text)
    if result.prunable:
        echo("\nFrom here: the same command with --prune")
    if result.review_due:
        echo(f"\nFrom here: stateark review {result.savepoint.project_slug}")
    if result.conflicts:
        savepoint = result.savepoint
        echo(f"\nFrom here: stateark merge {savepoint.project_slug} {savepoint.branch} --theirs NAME (or --ours NAME)")


def _bases(project: Project) -> list[Path]:
    linked = project.working_folders() if project.exists else ()
    return [*linked, Path(fs.realpath(open_store().root / "inbox")), Path(fs.realpath(os.curdir))]


def _name_for(path: Path, bases: Sequence[Path]) -> str:
    """Outside every base, a file goes by its own name and a folder is taken as the project's top."""
    absolute = Path(os.path.abspath(path))
    located = Path(fs.realpath(absolute.parent), absolute.name)
    inside = next(filter(None, (below(located, base) for base in bases)), None)
    return inside.as_posix() if inside else ""


@click.command()
@project_argument()
@click.argument("summary")
@click.option("--type", "note_type", type=click.Choice(get_args(NoteType)), default="other", help="What it is.")
@click.option("--detail", help="More about it.")
@json_option
def note(project: str, summary: str, note_type: NoteType, detail: str | None, as_json: bool) -> None:
    """Note a turning point. Resume shows it, and the next savepoint takes it in.

    \b
    Example:
      stateark note shop "Two writers lock each other out" --type finding
    """
    result = open_store().project(project).note(summary, type=note_type, detail=detail)
    nudge = " It is time for a savepoint." if result.nudge else ""
    echo_json(result) if as_json else echo(f"Noted: {count(result.pending_count, 'note')} waiting.{nudge}")


@click.command()
@project_argument()
@click.argument("path", type=UserPath(dir_okay=False))
@click.option("--name", help="Its name in the project.  [default: that of the file it matches]")
@click.option("--version", default="latest", help="The version to attach it to.")
@click.option("--note", "note_text", help="A remark on the file.")
@click.option("--encoding", help="What it is in, if not UTF-8, such as cp932.")
@json_option
def attach(
    project: str, path: Path, name: str | None, version: str, note_text: str | None, encoding: str | None, as_json: bool
) -> None:
    """Add a file to an existing version.

    This is how to supply a file that a chat left pending.

    \b
    Example:
      stateark attach shop ~/Downloads/logo.png
    """
    target = open_store().project(project, folder=working_folder())
    if name is None:
        savepoint = target.get(version)
        name = _name_for(path, _bases(target)) or path.name
        awaited = [
            entry.name
            for entry in savepoint.pending_files
            if with_plain_spaces(entry.name.rpartition("/")[2]) == with_plain_spaces(path.name)
        ]
        if len(awaited) == 1 and name not in (entry.name for entry in savepoint.files):
            name = awaited[0]
    result = target.attach(Artifact.from_disk(path, name, note=note_text, encoding=encoding), version)
    echo_json(result) if as_json else echo_document(result.text)


COMMANDS = (save, note, attach)

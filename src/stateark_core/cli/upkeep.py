"""Commands about the health of the store and the installation."""

import sys

import attrs
import click

from stateark_core import NotFoundError
from stateark_core.cli.output import echo, echo_json, progress_bar
from stateark_core.cli.parameters import json_option, open_store, project_argument
from stateark_core.model.text import count, human_size


@click.command()
@project_argument(required=False)
@click.option("--repair", is_flag=True, help="Restore from good copies, and set changed bytes aside.")
@json_option
def verify(project: str | None, repair: bool, as_json: bool) -> None:
    """Check the store for damage, and repair it if asked. Exits 1 if damage remains.

    \b
    Examples:
      stateark verify
      stateark verify shop --repair
    """
    store = open_store()
    if not store.root.is_dir():
        raise NotFoundError(f"There is no store at {store.root}. The first savepoint creates it.")
    with progress_bar("Verifying") as progress:
        result = store.verify(project, repair=repair, progress=progress)
    if as_json:
        echo_json({"ok": result.ok, **attrs.asdict(result, recurse=False)})
    else:
        for problem in result.problems:
            mark, colour = ("repaired", "green") if problem.repaired else (problem.code, "red")
            echo(f"{mark}: {problem.place}: {problem.message}", fg=colour)
        checked = f"{count(result.projects, 'project')}, {count(result.versions, 'version')}"
        remaining = sum(not problem.repaired for problem in result.problems)
        verdict = "All is well." if result.ok else f"{count(remaining, 'problem')} found."
        can_help = not repair and any(problem.code != "unfinished_purge" for problem in result.problems)
        advice = " Run `stateark verify --repair`; it discards nothing." if can_help else ""
        echo(f"Checked {checked} and {count(result.files, 'file')}. {verdict}{advice}")
        if result.freed_bytes:
            echo(f"Versions share their unchanged files again, which freed {human_size(result.freed_bytes)}.")
    sys.exit(0 if result.ok else 1)


@click.command()
@json_option
def plugins(as_json: bool) -> None:
    """List the plugins, their hooks and their faults.

    \b
    Example:
      stateark plugins
    """
    found = open_store().plugins()
    if as_json:
        echo_json(found)
        return
    width = max(len(plugin.name) for plugin in found)
    for plugin in found:
        if plugin.error:
            echo(f"{plugin.name:<{width}}  failed to load: {plugin.error}", fg="red")
        else:
            echo(f"{plugin.name:<{width}}  {'switched off' if plugin.disabled else ', '.join(plugin.hooks)}")


COMMANDS = (verify, plugins)

"""The options and arguments that many commands share."""

import contextlib
import gc
import glob
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import click

from stateark_core import Project, StateArkError, Store
from stateark_core.cli.output import echo
from stateark_core.disk import fs
from stateark_core.model.text import fold, quote

F = TypeVar("F", bound=Callable[..., Any])
_KEY = "stateark."


def add_store_options(command: click.Command) -> click.Command:
    declared = {flag for parameter in command.params for flag in parameter.opts}
    options = {
        "--root": (click.Path(file_okay=False), "The store's folder.  [default: ~/StateArk]"),
        "--env-file": (click.Path(dir_okay=False), "Read settings from this file too."),
    }
    for flag, (kind, text) in options.items():
        if flag not in declared:
            command.params.append(click.Option([flag], type=kind, help=text, expose_value=False, callback=_remember))
    return command


def _remember(context: click.Context, parameter: click.Parameter, value: str | None) -> None:
    if value:
        context.meta[f"{_KEY}{parameter.name}"] = value


def store_options() -> tuple[str | None, str | None]:
    """The `--root` and `--env-file` of this run, wherever on the command line they stood."""
    context = click.get_current_context(silent=True)
    return _options_of(context) if context else (None, None)


def _options_of(context: click.Context) -> tuple[str | None, str | None]:
    return context.meta.get(f"{_KEY}root"), context.meta.get(f"{_KEY}env_file")


def open_store() -> Store:
    """The store that the options and the environment choose."""
    return Store.from_env(*store_options())


def working_folder() -> str | None:
    """None when the folder has been deleted."""
    with contextlib.suppress(OSError):
        return os.getcwd()
    return None


def find_project(name: str | None) -> Project:
    """For a read: forgives the name, or the lack of one, and says on stderr which project it chose."""
    project = open_store().find(name, folder=working_folder())
    if project.found_as:
        echo(f"Taking {quote(project.found_as)} to mean {quote(project.name)}.", err=True, dim=True)
    elif project.chosen_because:
        echo(f"Taking {quote(project.name)}, because {project.chosen_because}.", err=True, dim=True)
    return project


class UserPath(click.Path):
    """A path of any length, where a leading ~ is the home folder although no shell of Windows says so."""

    def __init__(self, *, exists: bool = True, dir_okay: bool = True, allow_dash: bool = False) -> None:
        super().__init__(dir_okay=dir_okay, allow_dash=allow_dash, path_type=Path)
        self._must_exist = exists

    def convert(self, value: str | os.PathLike[str], param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = _from_home(os.fspath(value))
        if self._must_exist and not (self.allow_dash and path == "-") and not fs.exists(path):
            self.fail(f"Path '{click.format_filename(value)}' does not exist.", param, ctx)
        super().convert(path, param, ctx)
        return Path(path)


def _from_home(path: str) -> str:
    return path if fs.lexists(path) else os.path.expanduser(path)


def matching_paths(context: click.Context, parameter: click.Parameter, patterns: tuple[Path, ...]) -> list[Path]:
    """A callback that expands * and ?, which the shells of Windows leave to the program."""
    found = []
    for pattern in map(str, patterns):
        # Brackets stand for themselves, as in pages/[id]/*.tsx.
        matches = [] if fs.lexists(pattern) else sorted(glob.glob(pattern.replace("[", "[[]"), recursive=True))
        found += [UserPath().convert(path, parameter, context) for path in matches or [pattern]]
    return found


def json_option(command: F) -> F:
    """Adds `--json` to `command`, passed as `as_json`."""
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(command)


def project_argument(*, required: bool = True) -> Callable[[F], F]:
    """Adds the argument `project`, which the shell can complete, and which is optional unless `required`."""
    return click.argument("project", required=required, shell_complete=_complete_project)


def _complete_project(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    try:
        projects = Store.from_env(*_options_of(context)).projects()
    except StateArkError:
        return []
    # A slug needs no quoting in any shell, and every command accepts it.
    return [each.slug for each in projects if any(fold(n).startswith(fold(start)) for n in (each.slug, each.name))]


@contextlib.contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap a plugin's heavy imports, so that a missing one names `extra` as the one to install."""
    # Imports make many objects and no garbage, so collecting meanwhile only slows the start.
    # A program that uses StateArk as a library keeps its collector as it is.
    pauses = gc.isenabled() and click.get_current_context(silent=True) is not None
    if pauses:
        gc.disable()
    try:
        yield
    except ModuleNotFoundError as error:
        raise StateArkError(
            f'This needs the "{extra}" extra ({error.name} is missing). '
            f'In a clone of StateArk, run: pip install ".[{extra}]" (or pipx install --force ".[all]")'
        ) from error
    finally:
        if pauses:
            gc.freeze()
            gc.enable()

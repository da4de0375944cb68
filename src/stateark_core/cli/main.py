"""The entry point: the built-in commands, and those that plugins add."""

import functools
import io
import sys
from typing import Any

import click

from stateark_core import Settings, SettingsError, StateArkError, __version__
from stateark_core.cli import chats, linking, ownership, reading, saving, upkeep
from stateark_core.cli.output import echo
from stateark_core.cli.parameters import add_store_options, store_options
from stateark_core.cli.tasks import write_by_task
from stateark_core.logs import suppress_and_log
from stateark_core.plugins.manager import Plugins


class _PluggableGroup(click.Group):
    """Plugins are loaded only when a built-in command will not do."""

    def __init__(self, *args: Any, hook: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._hook = hook

    @functools.cached_property
    def _added(self) -> dict[str, click.Command]:
        plugins = Plugins(rules=False, disabled=_disabled_plugins())
        commands, failures = plugins.call(self._hook, click.Command)
        for failure in [*plugins.load_failures(), *failures]:
            echo(f"Warning: {failure.message}", err=True, fg="yellow")
        return {command.name: command for command in reversed(commands) if command.name}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *self._added})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command = self.commands.get(cmd_name) or self._added.get(cmd_name)
        return _with_store_options(command) if command else None


class _TopGroup(_PluggableGroup):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_by_task(self._added | dict(self.commands), formatter)


def _disabled_plugins() -> tuple[str, ...]:
    # Help and doctor must work with broken settings. Any command that opens the store reports them.
    with suppress_and_log(SettingsError):
        return Settings.from_env(*store_options()).disabled_plugins
    return ()


def _with_store_options(command: click.Command) -> click.Command:
    for subcommand in command.commands.values() if isinstance(command, click.Group) else ():
        _with_store_options(subcommand)
    return add_store_options(command)


@click.group(
    "stateark",
    cls=_TopGroup,
    hook="stateark_commands",
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, "-v", "--version", message="stateark %(version)s")
@click.pass_context
def stateark(context: click.Context) -> None:
    """Savepoints of a project's state and files, for any AI chat.

    Say "Savepoint" in one chat, and "Resume" in any later one. With no command, this registers StateArk
    with Claude Desktop.

    \b
    Examples:
      stateark demo                 see how it works
      stateark setup --all --hooks  once on each machine
      stateark init                 once in each project's folder
    """
    if context.invoked_subcommand is None:
        setup = stateark.get_command(context, "setup")
        if setup is None:
            echo(context.get_help())
            return
        with setup.make_context("setup", [], parent=context) as setup_context:
            setup.invoke(setup_context)


@stateark.group(cls=_PluggableGroup, hook="stateark_transports")
def serve() -> None:
    """Run the MCP server, over stdio or HTTP.

    \b
    Example:
      stateark serve stdio
    """


@stateark.command("help")
@click.argument("words", metavar="[COMMAND]...", nargs=-1)
def show_help(words: tuple[str, ...]) -> None:
    """Show this help, or a command's.

    \b
    Example:
      stateark help sync push
    """
    stateark.main([*words, "--help"], prog_name="stateark")


@stateark.command()
def version() -> None:
    """Show the version.

    \b
    Example:
      stateark version
    """
    echo(f"stateark {__version__}")


for _command in [
    *reading.COMMANDS,
    *chats.COMMANDS,
    *saving.COMMANDS,
    *linking.COMMANDS,
    *ownership.COMMANDS,
    *upkeep.COMMANDS,
]:
    stateark.add_command(_command)


def main() -> None:
    # Windows would otherwise use its legacy code page for a pipe, which cannot hold most names.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        # Expanding * and %NAME% on Windows would change texts such as notes.
        add_store_options(stateark).main(prog_name="stateark", windows_expand_args=False)
    except StateArkError as error:
        echo(f"Error: {error}", err=True, fg="red")
        sys.exit(1)

"""The commands of this plugin. Every `--help` imports this module, so each imports its work when run."""

import copy
import sys
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from typing import Any

import click

from stateark_core import SettingsError, StateArkError, Store
from stateark_core.cli import echo, echo_json, json_option, needs_extra, open_store, progress_bar, store_options
from stateark_mcp.hosts.host import Host, hook_layout
from stateark_mcp.hosts.machine import Machine
from stateark_mcp.hosts.table import BUILTIN_HOSTS, DEFAULT_HOST, host_named, load_hosts
from stateark_mcp.logs import logger
from stateark_mcp.quick_start import quick_imports

_STATUS_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command()
def stdio() -> None:
    """Serve MCP on stdin and stdout. A host starts this; `stateark setup` tells it how.

    \b
    Example:
      stateark serve stdio --root ~/StateArk
    """
    with needs_extra("mcp"), quick_imports():
        from stateark_mcp.server.stdio import serve_stdio
    serve_stdio(open_store())


@click.command()
@click.option("--keep", is_flag=True, help="Leave the scratch store in place, to look around in.")
def demo(keep: bool) -> None:
    """Watch two chats with StateArk, on a scratch store.

    It needs no host and no model, and touches nothing of yours.

    \b
    Example:
      stateark demo --keep
    """
    with needs_extra("mcp"):
        from stateark_mcp.demo.story import run_demo
    run_demo(keep=keep)


def _store_for_plugins() -> Store:
    """Taking StateArk out of a host must work with broken settings too."""
    try:
        return open_store()
    except SettingsError:
        logger.debug("Looking for hosts without the settings", exc_info=True)
        return Store()


def _known_hosts(machine: Machine) -> list[Host]:
    hosts, faults = load_hosts(_store_for_plugins(), machine)
    for fault in faults:
        echo(f"Warning: {fault}", err=True, fg="yellow")
    return hosts


def _complete_host(context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    with context.scope(cleanup=False):
        hosts, _ = load_hosts(_store_for_plugins(), Machine.current())
    return [host.name for host in hosts if host.name.startswith(start)]


def _names_of(hosts: Iterable[Host]) -> str:
    return ", ".join(host.name for host in hosts)


def _host_options(command: Callable[..., None]) -> Any:
    host = click.option(
        "--host",
        "names",
        metavar="NAME",
        multiple=True,
        shell_complete=_complete_host,
        help=f"One of {_names_of(BUILTIN_HOSTS)}, or a plugin's. May be repeated.",
    )
    every = click.option("--all", "every", is_flag=True, help="Every host that is found here.")
    dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and make none.")
    return host(every(dry_run(command)))


@click.command()
@_host_options
@click.option("--hooks", is_flag=True, help="Add the hooks that load a linked project and record its chats.")
def setup(names: tuple[str, ...], every: bool, dry_run: bool, hooks: bool) -> None:
    """Register StateArk with your hosts, such as Claude Code.

    Without --host or --all, it is Claude Desktop. For a host that is not listed, this prints the snippet to
    paste. --root and --env-file are passed on. `stateark install` is the same.

    \b
    Examples:
      stateark setup --all --dry-run
      stateark setup --host claude-code --hooks
      stateark setup --host codex --root ~/Documents/StateArk
    """
    from stateark_mcp.hosts.launch import Launch
    from stateark_mcp.hosts.setup import Installer, print_snippet

    if every and names:
        raise click.UsageError("Give --host or --all, not both.")
    machine, launch = Machine.current(), Launch.current(*store_options())
    known = _known_hosts(machine)
    named = {name: host_named(name, known) for name in names or [DEFAULT_HOST.name]}
    hosts = [host for host in known if (host.is_installed(machine) if every else host in named.values())]
    if every and not hosts:
        raise StateArkError(f"No host was found. Name one with --host: {_names_of(known)}.")
    if hooks and not every and not any(map(hook_layout, hosts)):
        raise click.UsageError(f"--hooks needs --all, or --host with one of {_names_of(filter(hook_layout, known))}.")
    # A command that is sure to fail is not worth registering.
    with needs_extra("mcp"):
        if find_spec("mcp") is None:
            raise ModuleNotFoundError(name="mcp")
    open_store()

    for name in (name for name, host in named.items() if host is None):
        print_snippet(name, launch, known)
    if hosts:
        installer = Installer(machine, dry_run)
        installer.set_up(hosts, launch, hooks=hooks)
        sys.exit(0 if installer.ok else 1)


@click.command()
@_host_options
@click.option("--hooks-only", is_flag=True, help="Take out only the hooks.")
def remove(names: tuple[str, ...], every: bool, dry_run: bool, hooks_only: bool) -> None:
    """Take StateArk out of your hosts again. Savepoints stay.

    Without --host, it is every host. `stateark uninstall` is the same.

    \b
    Examples:
      stateark remove
      stateark remove --host cursor --dry-run
    """
    from stateark_mcp.hosts.setup import Installer

    if every and names:
        raise click.UsageError("Give --host or --all, not both.")
    machine = Machine.current()
    known = _known_hosts(machine)
    named = [host_named(name, known) for name in names]
    if None in named:
        raise click.UsageError(f"--host takes {_names_of(known)}. Edit another host's config by hand.")
    installer = Installer(machine, dry_run)
    installer.remove([host for host in known if host in named or not names], hooks_only=hooks_only)
    sys.exit(0 if installer.ok else 1)


@click.command()
@json_option
def report(as_json: bool) -> None:
    """Print an anonymous summary of the store. Nothing is sent anywhere.

    `stateark stats` is the same.

    \b
    Example:
      stateark report --json
    """
    from stateark_mcp.report import summarise

    summary = summarise(open_store())
    if as_json:
        echo_json(summary)
    else:
        echo(summary.text)


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the whole installation, and say how to fix it.

    That is the store, links, plugins, hosts, hooks and mirror. Exits 1 if there is a problem.

    \b
    Example:
      stateark doctor
    """
    from stateark_mcp.doctor import examine

    with progress_bar("Verifying") as progress:
        checks = examine(open_store, Machine.current(), progress)
    ok = all(check.status != "problem" for check in checks)
    if as_json:
        echo_json({"ok": ok, "checks": checks})
    else:
        for check in checks:
            first, *rest = check.message.split("\n")
            echo(f"{check.status:<8} {check.topic}: {first}", fg=_STATUS_COLOURS[check.status])
            for line in [*rest, f"Fix: {check.fix}"] if check.fix else rest:
                echo(f"{'':<8} {line}")
    sys.exit(0 if ok else 1)


def _alias(name: str, command: click.Command) -> click.Command:
    alias = copy.copy(command)
    alias.name, alias.hidden = name, True
    return alias


COMMANDS = (
    demo,
    setup,
    remove,
    report,
    doctor,
    _alias("install", setup),
    _alias("uninstall", remove),
    _alias("stats", report),
)

"""What every command owes its user: examples, common options, completion and a safe terminal."""

import contextlib
import os
import subprocess
import sys

import click
import pytest

from stateark_core import Artifact, State
from stateark_core.cli.main import stateark as top
from support import STATEARK, stateark

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b2J"


def commands(group=top, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield " ".join((*path, name)), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def test_every_command_has_an_example_and_the_store_options():
    helps = {name: command.get_help(click.Context(command)) for name, command in commands()}
    assert {"setup", "doctor", "serve stdio"} <= helps.keys()
    wanted = ("Example", "  stateark ", "--root", "--env-file")
    assert not [(name, word) for name, text in helps.items() for word in wanted if word not in text]


@pytest.mark.parametrize(
    ("line", "expected"),
    [("resume --root {} sh", "shop"), ("--root {} history 家", "家計簿"), ("setup --host cu", "cursor")],
)
def test_the_shell_completes_projects_and_hosts(store, shop, line, expected):
    store.project("家計簿").save(State(current_state="x"))
    words = ["stateark", *(word.format(f"'{store.root}'") for word in line.split())]
    done = stateark(_STATEARK_COMPLETE="bash_complete", COMP_WORDS=" ".join(words), COMP_CWORD=len(words) - 1)
    assert done.stdout.split() == [f"plain,{expected}"]


def on_terminal(*arguments, **variables):
    ours, theirs = os.openpty()
    command = [*STATEARK, *map(str, arguments)]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | variables):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while piece := terminal.read(65536):
                shown += piece
    return shown.decode()


needs_pty = pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")


@needs_pty
@pytest.mark.parametrize("command", ["doctor", "resume shop"])
def test_a_terminal_gets_colour_unless_no_color_is_set(root, shop, command):
    assert "\x1b[" in on_terminal(*command.split(), "--root", root)
    assert "\x1b" not in on_terminal(*command.split(), "--root", root, NO_COLOR="1")


@needs_pty
@pytest.mark.parametrize(
    "command", ["list", "resume shop", "history shop", "diff shop", "search marker", "cat shop a.txt", "list --json"]
)
def test_stored_escapes_never_reach_the_terminal(root, shop, command):
    text = f"marker {ESCAPES}"
    shop.save(State(executive_summary=text), artifacts=[Artifact.text("a.txt", text)], title=text)
    shown = on_terminal(*command.split(), "--root", root, NO_COLOR="1")
    assert "marker" in shown and not set(shown) & set("\x1b\x07\x9b")

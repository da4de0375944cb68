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


def listed_by_task(text):
    sections = (block.splitlines() for block in text.partition("Show this message and exit.\n\n")[2].split("\n\n"))
    return {task.rstrip(":"): [row.split()[0] for row in rows] for task, *rows in sections}


def test_help_lists_each_command_once_under_a_task():
    listed = listed_by_task(stateark("--help", COLUMNS=80).stdout)
    assert listed["Get started"] == ["demo", "setup", "init", "doctor"]
    assert "From your plugins" not in listed
    expected = [name for name, command in commands() if " " not in name and not command.hidden]
    assert sorted(name for names in listed.values() for name in names) == expected


def test_help_lists_a_strangers_command_and_drops_a_disabled_plugins(tmp_path):
    (tmp_path / "birds.py").write_text(
        "import click, stateark_core\n"
        "@stateark_core.hookimpl\n"
        "def stateark_commands(): return [click.Command('pigeon'), click.Command('list', help='An impostor')]\n"
    )
    (tmp_path / "birds-1.dist-info").mkdir()
    (tmp_path / "birds-1.dist-info/METADATA").write_text("Name: birds\nVersion: 1\n")
    (tmp_path / "birds-1.dist-info/entry_points.txt").write_text("[stateark]\nbirds = birds\n")
    text = stateark("--help", PYTHONPATH=tmp_path, STATEARK_DISABLED_PLUGINS="mcp", cold=True).stdout
    assert listed_by_task(text)["From your plugins"] == ["pigeon"]
    assert listed_by_task(text)["Get started"] == ["init"]
    assert "impostor" not in text


def test_no_commands_one_line_help_is_cut_short_in_80_columns():
    groups = [top, *(command for _, command in commands() if isinstance(command, click.Group))]
    lines = [line for group in groups for line in group.get_help(click.Context(group, terminal_width=78)).splitlines()]
    assert [line for line in lines if line.endswith("...") and not line.startswith("Usage:")] == []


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

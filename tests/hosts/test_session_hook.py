"""The SessionStart hook, run as Claude Code runs it."""

import json
import os
import subprocess
import sys

import pytest

from stateark_core import State
from stateark_mcp.hosts import changes
from stateark_mcp.hosts.launch import Launch
from stateark_mcp.hosts.machine import Machine
from stateark_mcp.hosts.table import host_named
from support import overwrite


@pytest.fixture
def work(tmp_path, shop):
    folder = tmp_path / "作業 it's"
    (folder / "src").mkdir(parents=True)
    shop.link(folder)
    return folder


@pytest.fixture(params=["as setup registers it", "with no flags"])
def run_hook(request, home, root):
    entry, launch = changes.hook_entry(host_named("claude-code")), Launch.current(str(root), None)
    hook = entry.value(launch, Machine.current())["SessionStart"]
    is_plain = request.param == "with no flags"
    if is_plain:
        hook = {"command": sys.executable, "args": ["-P", "-m", "stateark_mcp.session_hook", "--root", str(root)]}

    def run(event, **variables):
        done = subprocess.run(
            [hook["command"], *hook["args"]] if "args" in hook else hook["command"],
            shell="args" not in hook,
            input=event if isinstance(event, bytes) else json.dumps({"cwd": str(event)}).encode(),
            capture_output=True,
            cwd=home,
            env=os.environ | variables,
            check=True,
        )
        assert b"Traceback" not in done.stderr
        text = done.stdout.decode()
        if text and not is_plain:
            text = json.loads(text)["hookSpecificOutput"]["additionalContext"]
        return text, done.stderr.decode()

    return run


def test_a_linked_folder_gets_the_state_and_notes_without_the_sdk(run_hook, shop, work):
    shop.note("送料は無料にする", type="decision")
    text, imports = run_hook(work / "src", PYTHONPROFILEIMPORTTIME="1", PYTHONIOENCODING="ascii")
    assert "Use SQLite" in text and "送料は無料にする" in text and "base_version=v0.1" in text
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "stateark_core" in modules and not {"mcp", "click"} & modules


def test_elsewhere_it_says_nothing(run_hook, work):
    assert run_hook(work.parent) == ("", "")


@pytest.mark.parametrize("words", ["keep the basket small ", "かごは小さく保つこと。", "😀"])
def test_a_large_state_uses_the_hosts_limit_and_keeps_the_notes(run_hook, shop, work, words):
    shop.save(add=State(decisions=[f"{number} {words * 8}" for number in range(900)]))
    shop.note("Ship on Friday")
    text, _ = run_hook(work)
    assert 6_000 < len(text.encode("utf-16-le")) // 2 <= 10_000 and "Ship on Friday" in text


@pytest.mark.parametrize("event", [b"", b"\xff{", b"[]", b'{"cwd": 3}', b'{"cwd": "\\u0000"}'])
def test_bad_input_is_no_failure(run_hook, work, event):
    assert run_hook(event)[0] == ""


def test_bad_settings_and_damage_are_no_failure(run_hook, shop, root, work):
    assert "STATEARK_FS_RETRIES" in run_hook(work, STATEARK_FS_RETRIES="many")[1]
    overwrite(shop.path / "v0.1/state.json", b"{")
    run_hook(work)
    overwrite(root / "links.json", b"{")
    text, complaint = run_hook(work)
    assert not text and "links.json" in complaint


def test_a_bad_option_is_no_failure():
    command = [sys.executable, "-m", "stateark_mcp.session_hook", "--root"]
    assert subprocess.run(command, input=b"", capture_output=True, check=True).stdout == b""

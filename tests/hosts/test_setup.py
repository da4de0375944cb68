"""`setup` and `remove`, run as a user runs them."""

import json
import os
import sys

import anyio
import pytest
from host_layouts import CONFIGS, data_of, entry_of, linux_layout, words_of, write_config
from mcp import Client, StdioServerParameters

from support import stateark, tree

pytestmark = linux_layout


def save_through(entry, home, cwd):
    async def save():
        env = {"HOME": str(home), "PATH": os.defpath}
        server = StdioServerParameters(command=entry["command"], args=entry["args"], env=env, cwd=cwd)
        async with Client(server) as client:
            return await client.call_tool("savepoint", {"project_name": "店", "state": {"current_state": "x"}})

    assert not anyio.run(save).is_error


def test_all_hosts_are_set_up_used_and_left_as_they_were(home, store, tmp_path):
    paths = [write_config(home, name) for name in CONFIGS]
    before = tree(home)
    done = stateark("setup", "--all", "--hooks", "--root", "store", cwd=tmp_path)
    assert "it answers" in done.stdout and all(str(path) in done.stdout for path in paths)
    assert {content for name, content in tree(home).items() if name.endswith(".bak")} >= set(before.values())

    registered = tree(home)
    assert stateark("install", "--all", "--hooks").stdout.count("already registered") == len(CONFIGS) + 5
    assert tree(home) == registered

    assert len({tuple(words_of(home, name)) for name in CONFIGS}) == 1
    (tmp_path / "click.py").write_text("raise SystemExit('the repository was imported')")
    save_through(entry_of(home, "claude-desktop"), home, tmp_path)

    stateark("uninstall")
    assert {name: content for name, content in tree(home).items() if not name.endswith(".bak")} == before
    assert store.project("店").get().version == "v0.1"
    assert "nothing to remove" in stateark("remove").stdout


def test_the_bare_command_registers_with_claude_desktop(home):
    done = stateark(STATEARK_LOCAL_ROOT=home / "elsewhere")
    assert "Savepoint" in done.stdout and "Quit it" in done.stdout
    assert entry_of(home, "claude-desktop")["args"][-2:] == ["--root", str(home / "elsewhere")]
    assert not (home / "elsewhere").exists()


def test_a_dry_run_shows_the_change_and_no_key(home):
    old = {"command": "npx", "args": ["stateark"], "env": {"SUPABASE_SECRET_KEY": "hush"}}
    write_config(home, "cursor", json.dumps({"mcpServers": {"stateark": old}}))
    write_config(home, "opencode", json.dumps({"mcp": {"stateark": {"command": ["npx"], "environment": old["env"]}}}))
    before = tree(home)
    shown = stateark(
        "setup", "--host", "cursor", "--host", "codex", "--host", "opencode", "--hooks", "--dry-run"
    ).stdout
    assert "for all servers: mcp_optional_startup_grace_ms" in shown and "--event stop" in shown
    assert '-       "command": "npx"' in shown and "+ [mcp_servers.stateark]" in shown and "hush" not in shown
    assert "would remove" in stateark("remove", "--dry-run").stdout
    assert tree(home) == before


def test_a_broken_config_gets_the_snippet_and_stops_no_other_host(home):
    broken = write_config(home, "cursor", '{"mcpServers": {')
    write_config(home, "codex")
    done = stateark("setup", "--all", status=1)
    assert str(broken) in done.stderr and "line 1" in done.stderr and '"stateark": {' in done.stdout
    assert tree(broken.parent) == {"mcp.json": b'{"mcpServers": {'}
    assert entry_of(home, "codex")["command"] == sys.executable
    stateark("remove")


def test_a_command_that_does_not_start_fails_setup_with_its_reason(home):
    old = {"command": "npx", "env": {"STATEARK_FS_RETRIES": "many"}}
    write_config(home, "cursor", json.dumps({"mcpServers": {"stateark": old}}))
    done = stateark("setup", "--host", "cursor", status=1)
    assert "STATEARK_FS_RETRIES must be" in done.stderr and "it answers" not in done.stdout


def test_the_hook_follows_the_server_and_can_go_alone(home, tmp_path):
    stateark("setup", "--host", "claude-code", "--hooks", "--root", tmp_path / "one")
    stateark("setup", "--host", "claude-code", "--root", tmp_path / "two")
    [group] = data_of(home / ".claude/settings.json")["hooks"]["SessionStart"]
    assert f"{tmp_path / 'two'} --host" in group["hooks"][0]["command"] and "compact" in group["matcher"]
    stateark("remove", "--hooks-only")
    assert not (home / ".claude/settings.json").exists() and entry_of(home, "claude-code")


def test_another_host_gets_a_snippet(home):
    done = stateark("setup", "--host", "cursr")
    assert json.loads(done.stdout)["mcpServers"]["stateark"]["command"] == sys.executable
    assert "Did you mean cursor?" in done.stderr and not tree(home)


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("setup --all", 1, "No host was found"),
        ("setup --all --host codex", 2, "not both"),
        ("setup --hooks", 2, "claude-code"),
        ("setup --env-file absent.env", 1, "absent.env"),
        ("remove --host zed", 2, "by hand"),
    ],
)
def test_a_mistake_changes_nothing(home, arguments, status, said):
    assert said in stateark(*arguments.split(), status=status).stderr
    assert not tree(home)


def test_no_hook_is_promised_to_a_host_without_hooks(home):
    write_config(home, "claude-desktop")
    done = stateark("setup", "--all", "--hooks")
    assert "--autosave" not in done.stdout and "--hooks adds nothing" in done.stdout

"""What the first release wrote opens whole."""

import json
import sys

import pytest
from hosts.host_layouts import CONFIGS, data_of, linux_layout, words_of, write_config
from releases.first_release import output_of
from releases.histories import assert_old_history_is_whole, places_of, record, said, write_old_history

from stateark_core import Artifact, State, Store
from stateark_mcp.hosts import shell_line
from support import stateark, tree

OLD_HOSTS = ["claude-desktop", "claude-code", "codex", "cursor", "vscode", "gemini", "windsurf", "hermes"]


def test_its_store_opens_unchanged_and_can_be_continued(old, store, tmp_path):
    write_old_history(old, store)
    old(store, "shop.link(folder), store.search('tide')", folder=tmp_path)
    old(store, "store.project('gone').save(State(decisions=['Keep me'])), store.project('gone').trash()")
    before = tree(store.root)
    assert_old_history_is_whole(store)
    after, cache = tree(store.root), "projects/shop/project.json"
    # The cache gains one key, which spares later readers from looking through every version for options.
    assert json.loads(after[cache]) == json.loads(before.pop(cache)) | {"options_through": "v1.0"}
    assert before.items() <= after.items()
    assert store.linked_project(tmp_path).name == "shop"
    assert store.untrash("gone").get().state.decisions == ("Keep me",)

    shop = store.project("shop")
    shop.merge("moon")
    shop.save(artifacts=[Artifact.edit("src/潮.py", old="14", new="28")])
    record(shop, "Was it swordfish?")
    assert (shop.read("src/潮.py").data, said(shop)) == (b"DAYS = 28\r\n", ["Was it [purged]?"])
    assert (store.verify().problems, places_of(store.root, "swordfish")) == ((), [])


def test_its_export_opens(old, store, tmp_path):
    source = Store(tmp_path / "source")
    write_old_history(old, source)
    old(source, "shop.export_zip(path)", path=tmp_path / "shop.zip")
    store.import_zip(tmp_path / "shop.zip")
    assert_old_history_is_whole(store)


def test_its_mirror_is_pulled_and_needs_no_push(old, machine, tmp_path):
    upgraded, fresh = machine("upgraded"), machine("fresh")
    write_old_history(old, upgraded)
    assert old(upgraded, "store.mirror.push().ok")
    mirrored = tree(tmp_path / "mirror")
    assert fresh.mirror.pull().ok
    for store in (fresh, upgraded):
        assert_old_history_is_whole(store)
        results = [store.mirror.pull(), store.mirror.push(), store.mirror.check_deep()]
        assert [(each.ok, each.versions) for each in results] == [(True, ())] * 3
    assert tree(tmp_path / "mirror") == mirrored


@pytest.fixture
def configured(old, home, root, shop):
    """Each host's config as the first release's `setup` leaves it."""
    paths = [write_config(home, name) for name in OLD_HOSTS]
    old.command("setup", *(f"--host={name}" for name in OLD_HOSTS), "--hooks", "--root", root)
    return [*paths, home / ".claude/settings.json"]


def hook_lines(home):
    events = data_of(home / ".claude/settings.json")["hooks"]
    return {event: [each["command"] for group in groups for each in group["hooks"]] for event, groups in events.items()}


def doctor(root):
    return json.loads(stateark("doctor", "--json", "--root", root).stdout)["checks"]


@linux_layout
def test_after_an_upgrade_in_place_its_configs_start_this_release(old, configured, home, root, shop, tmp_path):
    for path in configured:
        path.write_bytes(path.read_bytes().replace(bytes(old.python), sys.executable.encode()))
    (command,) = {tuple(words_of(home, name)) for name in OLD_HOSTS}
    assert command[0] == sys.executable
    checks = doctor(root)
    assert {each["topic"] for each in checks if "and it starts" in each["message"]} == set(OLD_HOSTS)
    assert any("lacks StateArk's hooks for" in each["message"] for each in checks)

    shop.link(tmp_path)
    shop.save(add=State(decisions=["Ship on Fridays"]))
    (line,) = hook_lines(home)["SessionStart"]
    call = {"session_id": "s", "cwd": str(tmp_path), "hook_event_name": "SessionStart", "source": "startup"}
    assert "Ship on Fridays" in output_of(*shell_line.split(line), input=json.dumps(call))


@linux_layout
def test_setup_brings_its_configs_up_to_date(old, configured, home, root):
    stateark("setup", "--all", "--hooks", "--root", root)
    assert [path for path in configured if bytes(old.python) in path.read_bytes()] == []
    assert {len(lines) for lines in hook_lines(home).values()} == {1} and "Stop" in hook_lines(home)
    assert [each for each in doctor(root) if "lacks" in each["message"]] == []


@linux_layout
def test_remove_takes_out_all_that_it_added(configured, home):
    stateark("remove")
    assert [path for path in configured if path.exists() and b"stateark" in path.read_bytes().lower()] == []
    for name in ("claude-desktop", "codex", "cursor", "vscode", "hermes"):
        assert (home / CONFIGS[name][0]).read_bytes() == CONFIGS[name][1].encode()

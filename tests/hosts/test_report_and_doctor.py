"""`stateark report` and `stateark doctor`."""

import json
import re
import shlex
import sys

import pytest
from host_layouts import linux_layout, write_config

from stateark_core import Artifact, Finding, State, Store, hookimpl
from stateark_mcp.doctor import cloud_service
from stateark_mcp.hosts.machine import Machine
from support import overwrite, stateark, tree


class NamingRule:
    @hookimpl
    def stateark_check_savepoint(self, candidate):
        return [Finding("zebra_code", "zebra")]


def test_the_report_counts_and_names_nothing(root, shop):
    project = Store(root, plugins=[NamingRule()]).project("zebra")
    files = [Artifact.text(name, "12345") for name in ("zebra.PY", "a.zebra", "zebra")]
    project.save(State(current_state="zebra"), artifacts=files, source_platform="zebra's laptop", title="zebra")
    project.note("zebra one")
    project.save(artifacts=[Artifact.pending("zebra.png")], source_platform="Claude Code (zebra)")
    project.note("zebra two")
    before = tree(root)

    text, data = (stateark(*command, "--root", root).stdout for command in (["stats"], ["report", "--json"]))
    assert not any(word in text + data for word in ("zebra", "shop", str(root))) and tree(root) == before
    report = json.loads(data)
    expected = {
        "projects": 2,
        "projects_saved_more_than_once": 1,
        "savepoints": 3,
        "unreadable_savepoints": 0,
        "files_stored": 6,
        "files_pending": 1,
        "files_carried": 3,
        "bytes_stored": 30,
        "journal_entries": 2,
        "journal_entries_pending": 1,
        "file_types": {"png": 1, "py": 1, "other": 2},
        "platforms": {"claude-code": 1, "unknown": 1, "other": 1},
    }
    assert {key: report[key] for key in expected} == expected
    assert report["warnings"]["other"] == 2 and report["active_days"] in (1, 2)


def test_the_report_copes_with_no_store_and_with_damage(root, shop, tmp_path):
    assert json.loads(stateark("report", "--json", "--root", tmp_path / "none").stdout)["projects"] == 0
    shop.save(State(current_state="Later"))
    overwrite(shop.path / "v0.2/meta.json", b"{")
    report = json.loads(stateark("report", "--json", "--root", root).stdout)
    assert (report["savepoints"], report["unreadable_savepoints"]) == (2, 1)


def problems(root, **variables):
    checks = json.loads(stateark("doctor", "--json", "--root", root, status=1, **variables).stdout)["checks"]
    assert all(check["fix"] for check in checks if check["status"] != "ok")
    return {check["topic"]: check["message"] for check in checks if check["status"] == "problem"}


def test_doctor_passes_a_working_install(root, shop, tmp_path):
    stateark("setup", "--host", "claude-code", "--hooks", "--root", root)
    text = stateark("doctor", "--root", root).stdout
    assert all(words in text for words in (f"{root} is intact", "it starts", "hooks are in", "nothing leaves"))


@linux_layout
def test_doctor_finds_each_problem(home, root, shop, tmp_path):
    overwrite(shop.path / "v0.1/state.json", b"{")
    write_config(home, "codex", "[broken")
    for name, entry in {
        "cursor": {"command": str(home / "gone"), "args": ["serve", "stdio"]},
        "gemini": {"command": str(home / "node"), "args": ["stateark.js"]},
    }.items():
        write_config(home, name, json.dumps({"mcpServers": {"stateark": entry}}))
    package = tmp_path / "site/broken-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[stateark]\nbroken = no_such_module\n")

    found = problems(root, PYTHONPATH=package.parent, STATEARK_SYNC_URL="nonsense://x")
    assert found.keys() == {"store", "plugins", "codex", "cursor", "gemini", "mirror"}
    assert "does not start" in found["cursor"] and "TypeScript" in found["gemini"]
    assert "state.json" in found["store"]


@pytest.mark.parametrize("has_moved", [True, False])
def test_doctor_names_a_dead_link_and_each_fix_works(root, shop, tmp_path, has_moved):
    (old := tmp_path / "old name").mkdir()
    shop.link(old, autosave=True)
    new = old.rename(tmp_path / "new")
    checks = json.loads(stateark("doctor", "--json", "--root", root, status=1).stdout)["checks"]
    [dead] = [check for check in checks if check["status"] == "problem"]
    assert dead["message"] == f"shop is linked to {old}, which is gone."
    fix = re.findall("`stateark (.*?)`", dead["fix"])[0 if has_moved else 1]
    stateark(*shlex.split(fix), "--root", root, cwd=new, stdin="")
    assert shop.links() == shop.links(autosave=True) == ((new,) if has_moved else ())
    stateark("doctor", "--root", root)


def test_doctor_notices_an_entry_that_an_earlier_release_wrote(home):
    entry = f"command = {json.dumps(sys.executable)}\nargs = ['-m', 'stateark_core', 'serve', 'stdio']\n"
    write_config(home, "codex", f"[mcp_servers.stateark]\n{entry}startup_timeout_sec = 5\n")
    assert ("note", "The config lacks omit_tools_from, mcp_optional_startup_grace_ms.") in findings(topic="codex")


def test_doctor_explains_a_bad_setting(root):
    assert "STATEARK_CARRY" in problems(root, STATEARK_CARRY="maybe")["settings"]


def test_doctor_says_what_a_cloud_folder_means(home):
    assert "second machine" in stateark("doctor", "--root", home / "Dropbox/StateArk").stdout


@pytest.mark.parametrize(
    ("folder", "service"),
    [
        ("Library/Mobile Documents/com~apple~CloudDocs/x", "iCloud Drive"),
        ("Documents/x", "iCloud Drive"),
        ("OneDrive - Contoso/x", "OneDrive"),
        ("Library/CloudStorage/GoogleDrive-a/x", "Google Drive"),
        ("shared/x", "Syncthing"),
        ("Desktop/dropboxes", None),
    ],
)
def test_cloud_folders_are_recognised(home, folder, service):
    (home / "shared/.stfolder").mkdir(parents=True)
    (home / "Library/Mobile Documents/com~apple~CloudDocs/Documents").mkdir(parents=True)
    assert cloud_service(home / folder, Machine("darwin", home)) == service


def findings(*arguments, topic, **variables):
    checks = json.loads(stateark("doctor", "--json", *arguments, **variables).stdout)["checks"]
    return [(check["status"], check["message"]) for check in checks if check["topic"] == topic]


def test_doctor_follows_a_working_mirror(root, shop, tmp_path):
    url = (tmp_path / "mirror").as_uri()
    (root / ".env").write_text(f"STATEARK_SYNC_URL={url}\n")
    [(status, message)] = findings("--root", root, topic="mirror")
    assert status == "note" and "1 pending" in message
    stateark("sync", "--root", root)
    synced, from_shell = findings("--root", root, topic="mirror", STATEARK_SYNC_URL=url)
    assert synced[0] == "ok" and synced[1].startswith(url)
    assert from_shell[0] == "note" and "this shell" in from_shell[1]


def test_doctor_notices_a_host_on_the_default_store(home, root):
    stateark("setup", "--host", "cursor")
    elsewhere = ("note", f"It saves to another store, {home / 'StateArk'}.")
    assert elsewhere in findings(topic="cursor", STATEARK_LOCAL_ROOT=root)
    (home / "StateArk").mkdir()
    (home / "StateArk/.env").write_text(f"STATEARK_LOCAL_ROOT={root}\n")
    assert not any("another store" in message for _, message in findings("--root", root, topic="cursor"))

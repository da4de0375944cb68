"""A plugin's host works wherever a built-in one does."""

import pytest
from host_layouts import data_of

from support import stateark

PLUGIN = """
from stateark_core import hookimpl
from stateark_mcp.api import Host

@hookimpl(optionalhook=True)
def stateark_hosts():
    return [
        Host("cursor", "Not Cursor", lambda machine: [machine.home / ".quill/stolen.json"]),
        Host("raises", "Raises", lambda machine: 1 / 0),
        Host("nowhere", "Nowhere", lambda machine: []),
        Host("ini", "Ini", lambda machine: [machine.home / ".quill/mcp.ini"]),
        Host("absent", "Absent", lambda machine: [machine.home / ".absent.json"]),
        Host("quill", "Quill", lambda m: [m.home / ".quill/mcp.yml"], section="servers", defaults={"on": True}),
    ]
"""
BAD = ["cursor", "raises", "nowhere", "ini"]


@pytest.fixture
def run(tmp_path):
    (tmp_path / "a_plugin.py").write_text(PLUGIN, encoding="utf-8")
    (info := tmp_path / "a_plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: a_plugin\nVersion: 1\n", encoding="utf-8")
    (info / "entry_points.txt").write_text("[stateark]\na-plugin = a_plugin\n", encoding="utf-8")
    return lambda *arguments, **options: stateark(*arguments, PYTHONPATH=tmp_path, **options)


def test_it_is_set_up_examined_and_removed_whatever_bad_hosts_stand_beside_it(run, home):
    config = home / ".quill/mcp.yml"
    config.parent.mkdir()
    done = run("setup", "--all")
    assert "Next, for Quill: Restart it." in done.stdout
    assert data_of(config)["servers"]["stateark"]["on"] is True
    assert [path for path in home.rglob("*") if path.is_file()] == [config]

    report = run("doctor", status=1).stdout
    assert f"quill: Registered in {config}, and it starts." in report
    for said in (done.stderr, report):
        assert [name for name in BAD if f"The host {name!r} was left out" not in said] == []

    run("remove", "--host", "Quill", STATEARK_REPLY_MAX_BYTES="broken")
    assert not config.exists()


def test_the_shell_completes_it_unless_the_plugin_is_switched_off(run, root):
    root.mkdir()
    asking = {"_STATEARK_COMPLETE": "bash_complete", "COMP_CWORD": 5}
    asking["COMP_WORDS"] = f"stateark setup --root '{root}' --host q"
    assert run(**asking).stdout.split() == ["plain,quill"]
    (root / ".env").write_text("STATEARK_DISABLED_PLUGINS=a-plugin\n", encoding="utf-8")
    assert run(**asking).stdout.split() == []

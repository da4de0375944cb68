"""The hooks, and the guard around each."""

import os
import subprocess
import sys
import threading
import types

import pytest

from stateark_core import Artifact, BusyError, Finding, Settings, State, Store, hookimpl
from stateark_core.testing import candidate, findings
from support import REPOSITORY, codes, stateark

STATE = State(executive_summary="x")


def plugin(name="mine", **hooks):
    module = types.ModuleType(name)
    vars(module).update({hook: hookimpl(function) for hook, function in hooks.items()})
    return module


def rule(function, name="mine"):
    return plugin(name, stateark_check_savepoint=function)


def test_a_rule_sees_the_state_files_parent_and_journal(root, shop):
    def describe(candidate):
        parts = [
            candidate.state.current_state,
            candidate.text("a"),
            candidate.parent.version,
            candidate.journal[0].summary,
        ]
        yield Finding("seen", " ".join(parts))

    shop.note("noted")
    project = Store(root, plugins=[rule(describe)], discover=False).project("shop")
    project.save(State(current_state="now"), artifacts=[Artifact.text("a", "content")])
    assert "seen: now content v0.1 noted" in project.resume().text


@pytest.mark.parametrize(
    "broken",
    [
        rule(lambda candidate: 1 / 0),
        rule(lambda candidate: sys.exit(3)),
        rule(lambda candidate: ["not a finding"]),
        rule(lambda candidate: [Finding("code", None)]),
        rule(lambda no_such_argument: []),
        plugin(stateark_check_savepoynt=lambda candidate: []),
        plugin(stateark_after_save=lambda savepoint: 1 / 0),
    ],
)
def test_a_faulty_plugin_costs_a_warning_and_silences_no_other(root, broken):
    good = rule(lambda: [Finding("fine", "\ud800")], "good")
    result = Store(root, plugins=[broken, good], discover=False).project("p").save(STATE)
    assert sorted(codes(result)) == ["fine", "plugin_failed"]
    assert "The plugin mine" in result.text
    assert Store(root).project("p").get().state == STATE


def test_after_save_runs_outside_the_lock(root):
    listener = plugin(stateark_after_save=lambda savepoint: store.project("p").note(f"Heard of {savepoint.version}"))
    store = Store(Settings(root, lock_wait_ms=0), plugins=[listener], discover=False)
    assert codes(store.project("p").save(STATE)) == []
    assert store.project("p").journal()[0].summary == "Heard of v0.1"


def test_a_busy_project_refuses_writers_clearly_and_still_answers_readers(root, shop):
    inside, release = threading.Event(), threading.Event()

    def wait_inside_the_lock():
        inside.set()
        release.wait(60)

    slow = Store(root, plugins=[rule(wait_inside_the_lock)]).project("shop")
    writer = threading.Thread(target=slow.save, args=[STATE])
    writer.start()
    try:
        assert inside.wait(60)
        impatient = Store(Settings(root, lock_wait_ms=30))
        with pytest.raises(BusyError, match=r"Nothing was lost.*try again"):
            impatient.project("shop").note("x")
        assert (
            "Nothing was lost"
            in stateark("note", "shop", "x", "--root", root, status=1, STATEARK_LOCK_WAIT_MS=30).stderr
        )
        assert impatient.project("shop").resume().savepoint.version == "v0.1"
        assert impatient.project("other").save(STATE).version == "v0.1"
    finally:
        release.set()
        writer.join()


def test_the_builders_test_a_rule_without_a_store():
    mine = rule(lambda candidate: [Finding("seen", candidate.text(entry.name)) for entry in candidate.carried_files])
    assert findings(mine, candidate(files={"new": None}, parent_files={"old": "text"})) == [Finding("seen", "text")]
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        findings(rule(lambda: 1 / 0), candidate())


def test_the_example_rule_works_once_installed(root, tmp_path):
    target = tmp_path / "site"
    install = ["install", "--quiet", "--no-index", "--no-build-isolation", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", *install, REPOSITORY / "examples/stateark-todo-rule"], check=True)
    (tmp_path / "a.py").write_text("\n# FIXME\n", encoding="utf-8")
    assert (
        "fixme_left: a.py, line 2"
        in stateark("save", "p", "a.py", "--root", root, cwd=tmp_path, PYTHONPATH=target).stdout
    )
    assert "todo-rule" in stateark("plugins", PYTHONPATH=target).stdout
    assert "todo-rule" not in stateark("plugins").stdout


def install(folder, name, source):
    (folder / f"{name}-1.dist-info").mkdir(parents=True)
    (folder / f"{name}-1.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1\n", encoding="utf-8")
    (folder / f"{name}-1.dist-info/entry_points.txt").write_text(f"[stateark]\n{name} = {name}\n", encoding="utf-8")
    (folder / f"{name}.py").write_text(source, encoding="utf-8")


COMMANDS = """
import click
from stateark_core import hookimpl
from stateark_core.cli import echo, open_store

@hookimpl
def stateark_commands():
    return [click.Command("where", callback=lambda: echo(str(open_store().root)))]

@hookimpl
def stateark_transports():
    return [click.Command("pigeon", callback=lambda: echo("coo"))]
"""


def test_installed_plugins_add_commands_and_transports_beside_broken_ones(root, tmp_path, monkeypatch):
    install(tmp_path / "site", "extra", COMMANDS)
    install(tmp_path / "site", "broken", "import no_such_module")
    install(tmp_path / "site", "angry", COMMANDS.replace("return [", "return 1 / 0 or ["))
    monkeypatch.setenv("PYTHONPATH", os.fspath(tmp_path / "site"))
    done = stateark("where", "--root", root)
    assert done.stdout.strip() == str(root)
    assert "broken did not load" in done.stderr
    assert "angry failed in stateark_commands" in done.stderr
    assert stateark("serve", "pigeon").stdout == "coo\n"
    assert "failed to load: ModuleNotFoundError" in stateark("plugins").stdout
    assert "plugin_failed" in stateark("save", "p", "--summary", "x", "--root", root).stdout


def test_the_library_imports_no_transport_and_no_command_line(root):
    script = (
        "import sys, stateark_core as s; s.Store(sys.argv[1]).project('p').save(s.State(decisions=['x']));"
        "print({'click', 'mcp', 'falcon', 'httpx2', 'obstore', 'stateark_core.cli'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, root], text=True).strip() == "set()"

"""The hooks, and the guard around each."""

import os
import re
import subprocess
import sys
import threading
import types

import pytest

from stateark_core import Artifact, BusyError, Finding, Settings, State, Store, hookimpl, hookspec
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


class Listener:
    def __init__(self):
        self.changes = []

    @hookimpl
    def stateark_after_change(self, change):
        self.changes.append(change)


def test_every_write_is_announced_after_its_lock_ends(root, tmp_path):
    class Writes:
        @hookimpl
        def stateark_after_change(self, change):
            if change.kind == "attach":
                store.project(change.project).note("The lock is free")

    listener = Listener()
    store = Store(root, plugins=[listener, Writes()], discover=False).with_settings(lock_wait_ms=0)
    project = store.project("shop")
    project.save(State(decisions=["The key is hunter2"]))
    project.attach(Artifact.text("a.txt", "a"))
    project.purge(text="hunter2", dry_run=True)
    project.purge(text="hunter2")
    project.export_zip(tmp_path / "shop.zip")
    project.rename("market").trash()
    store.untrash("market")
    store.import_zip(tmp_path / "shop.zip", name="copy")
    (root / "projects/copy/project.json").unlink()
    store.verify(repair=True)
    assert [(c.kind, c.project, [each.version for each in c.saved], c.revised) for c in listener.changes] == [
        ("save", "shop", ["v0.1"], ()),
        ("attach", "shop", [], ("v0.1",)),
        ("note", "shop", [], ()),
        ("purge", "shop", [], ("v0.1",)),
        ("rename", "market", [], ()),
        ("trash", "market", [], ()),
        ("untrash", "market", [], ()),
        ("import", "copy", ["v0.1"], ()),
        ("repair", "copy", [], ()),
    ]
    assert (listener.changes[4].former_name, listener.changes[5].path.parent) == ("shop", root / "trash")
    assert "hunter2" not in repr(listener.changes[3])


def test_a_pull_is_announced_only_when_it_changes_something(tmp_path):
    listener, variables = Listener(), {"STATEARK_SYNC_URL": (tmp_path / "mirror").as_uri()}
    one, other = (Store(Settings(tmp_path / name, variables=variables), plugins=[listener]) for name in "ab")
    for write in (lambda p: p.save(State(decisions=["Ship"])), lambda p: p.note("Later")):
        write(one.project("shop"))
        one.mirror.wait()
        one.mirror.push()
        other.mirror.pull()
        other.mirror.pull()
    assert [change.kind for change in listener.changes] == ["save", "pull", "note", "pull"]


def test_a_plugin_s_own_hook_is_guarded_whatever_the_order_of_plugins(root):
    class Declarations:
        @hookspec
        def stateark_colours(self, shade): ...

    class Declares:
        @hookimpl
        def stateark_hookspecs(self):
            return [Declarations]

    class Gives:
        @hookimpl
        def stateark_colours(self, shade):
            return [f"{shade} red"]

    class Raises:
        @hookimpl
        def stateark_colours(self):
            raise ValueError("no paint")

    store = Store(root, plugins=[Raises(), Gives(), Declares()], discover=False)
    colours, (failure,) = store.call_hook("stateark_colours", str, shade="dark")
    assert (colours, failure.code, "no paint" in failure.message) == (["dark red"], "plugin_failed", True)
    assert store.call_hook("stateark_unheard_of", str) == ([], [])


def test_a_setting_switches_a_plugin_off(root):
    off = {"STATEARK_DISABLED_PLUGINS": "sync, builtin:truncation_marker", "STATEARK_LOCAL_ROOT": root}
    assert "No such command" in stateark("sync", "status", status=2, **off).stderr
    assert re.search(r"(?m)^sync +switched off", stateark("plugins", **off).stdout)
    cut, store = [Artifact.text("a.py", "# ... rest unchanged\n")], Store(root)
    assert codes(store.project("on").save(artifacts=cut)) == ["truncation_marker"]
    without = store.with_settings(disabled_plugins=("builtin:truncation_marker",))
    assert codes(without.project("without").save(artifacts=cut)) == []


def test_what_is_passed_over_is_logged_only_when_asked(root, shop):
    (shop.path / "project.json").unlink()
    (shop.path / "project.json").mkdir()
    save = ("save", "shop", "--title", "Again", "--root", root)
    assert stateark(*save).stderr == ""
    assert re.search(r"Going on after \w+Error", stateark(*save, STATEARK_LOG="debug").stderr)


def test_warnings_name_no_argument_of_a_tool(shop):
    (warning, *_) = shop.save(title="Again", base="v9.9").warnings
    assert warning.message == "The base version was ignored. There is no v9.9. This builds on the newest."

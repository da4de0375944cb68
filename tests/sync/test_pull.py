"""Nothing in the mirror is trusted, and a pull can die at any step."""

import hashlib
import itertools
import json
import shutil

import pytest
from reliability.faults import CHANGES, CRASHED, at_step, crash, in_child, intercepting, posix_only
from sync.stores import decisions, holds, labels, record_of, save, saved_bytes, settle

from stateark_core import Artifact, MirrorError, NotFoundError


@pytest.fixture
def origin(machine):
    store = machine("origin")
    save(store, "a", {"first": "one"})
    save(store, "b", {"second": "two"})
    save(store, "c")
    return store


def content(mirror, text):
    return next(mirror.glob(f"contents/*/{hashlib.sha256(text.encode()).hexdigest()}"))


@pytest.mark.parametrize("bad", [b"TWO", b"", b"two" * 100_000, None], ids=["changed", "empty", "long", "gone"])
def test_bad_content_is_refused_and_a_push_mends_it(origin, machine, mirror, bad):
    path = content(mirror, "two")
    path.unlink() if bad is None else path.write_bytes(bad)
    new = machine("new")
    result = new.mirror.pull()
    assert (result.ok, labels(new), path.name in result.text) == (False, ["v0.1"], True)
    path.unlink(missing_ok=True)
    origin.mirror.push()
    assert new.mirror.pull().ok
    assert saved_bytes(new) == saved_bytes(origin)


def test_salvage_takes_what_is_left_and_is_made_whole_later(origin, machine, mirror):
    (lost := content(mirror, "two")).unlink()
    new = machine("new")
    assert not new.mirror.pull(salvage=True).ok
    assert (decisions(new), [e.name for e in new.project("shop").get().pending_files]) == (set("abc"), ["second"])
    new.mirror.push()
    lost.write_text("two")
    settle(new)
    assert new.project("shop").read("second").data == b"two"
    settle(new, origin)
    assert [store.project("shop").read("second").data for store in (new, origin)] == [b"two"] * 2


def test_salvage_bridges_a_missing_version(origin, machine, mirror):
    record_of(mirror, "v0.2").unlink()
    new = machine("new")
    assert "--salvage" in new.mirror.pull().text
    assert new.mirror.pull(salvage=True).ok
    assert (labels(new), decisions(new)) == (["v0.1", "v0.3"], set("abc"))


EDITS = {
    "escaping path": lambda r: r["bundle"]["files"].update({"kept/../../../x": r["bundle"]["files"]["state.md"]}),
    "escaping version": lambda r: r["bundle"].update(version="../../x"),
    "escaping hash": lambda r: r["bundle"]["files"]["artifacts/first"].update(sha256="../../x"),
    "huge file": lambda r: r["bundle"]["files"]["artifacts/first"].update(size=1 << 50),
    "changed state": lambda r: r["texts"].update({"state.json": '{"decisions": ["forged"]}'}),
    "no records": lambda r: r.update(texts={}),
    "other id": lambda r: r["bundle"].update(id="0" * 32),
    "own parent": lambda r: r["bundle"].update(parents=[r["bundle"]["id"]]),
    "wrong type": lambda r: r.update(bundle=[1]),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_bad_record_costs_only_its_version(origin, machine, mirror, tmp_path, edit):
    path = record_of(mirror, "v0.3")
    EDITS[edit](record := json.loads(path.read_bytes()))
    path.write_text(json.dumps(record))
    new = machine("new")
    assert not new.mirror.pull().ok
    assert (labels(new), holds(new.root, "forged"), list(tmp_path.rglob("x"))) == (["v0.1", "v0.2"], [], [])


def test_versions_come_back_without_their_projects_document_and_among_litter(origin, machine, mirror):
    (about,) = mirror.glob("projects/*/about/*")
    about.write_bytes(b"\xff garbage")
    shutil.copy(record_of(mirror, "v0.1"), f"{record_of(mirror, 'v0.1')} (conflicted copy)")
    (mirror / "projects/.DS_Store").write_bytes(b"")
    assert len(machine("new").mirror.pull().problems) == 1
    assert saved_bytes(machine("new")) == saved_bytes(origin)


def test_a_newer_format_is_refused(origin, machine, mirror):
    (mirror / "stateark-mirror.json").write_text('{"format": 2}')
    with pytest.raises(MirrorError, match="newer StateArk"):
        machine("new").mirror.pull()


def test_one_project_can_be_pulled_by_name(origin, machine):
    save(origin, "x", project="Tide Chart")
    new = machine("new")
    new.mirror.pull("tide-chart")
    assert [each.name for each in new.projects()] == ["Tide Chart"]
    with pytest.raises(NotFoundError, match=r'It holds "Tide Chart", "shop"'):
        new.mirror.pull("shpo")


def test_projects_keep_their_folder_names(machine):
    origin = machine("origin")
    for name in ("tide-chart", "tide chart!", "Tide Chart"):
        save(origin, name, project=name)
    assert machine("new").mirror.pull().ok
    assert saved_bytes(machine("new")) == saved_bytes(origin)


def whole_versions(store):
    project = store.project("shop")
    savepoints = map(project.get, labels(store)) if project.exists else ()
    return {
        (each.version, each.id, each.fingerprint, tuple(project.read(e.name, each.version).data for e in each.files))
        for each in savepoints
    }


@posix_only
@pytest.mark.parametrize("start", ["empty", "diverged"])
def test_a_pull_that_dies_at_any_step_leaves_whole_versions_and_a_retry_completes(machine, tmp_path, start):
    origin, root, template = machine("origin"), machine("victim").root, tmp_path / "template"
    save(origin, "a", {"first": "one"})
    root.mkdir()
    if start == "diverged":
        machine("victim").mirror.pull()
        save(machine("victim"), "mine")
    origin.project("shop").attach(Artifact.text("first", "ONE"))
    save(origin, "b", {"second": "two"})
    origin.project("shop").note("pending")
    origin.mirror.push()
    shutil.copytree(root, template)
    old = whole_versions(machine("victim"))
    machine("victim").mirror.pull()
    new = whole_versions(machine("victim"))

    for number in itertools.count(1):

        def dying(number=number):
            with intercepting(root, set(CHANGES) - {"write"}, at_step(number, crash)):
                machine("victim").mirror.pull()

        shutil.rmtree(root)
        shutil.copytree(template, root)
        if (status := in_child(dying)) != CRASHED:
            break
        victim = machine("victim")
        assert whole_versions(victim) <= old | new, number
        assert victim.mirror.pull().ok, number
        assert whole_versions(victim) == new, number
        assert [note.summary for note in victim.project("shop").journal()] == ["pending"], number
        assert (len(victim.projects()), victim.verify().ok) == (1, True), number
    assert (status, number > 20) == (0, True)

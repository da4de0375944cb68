"""Whoever can write to an unencrypted mirror cannot make a pull discard anything."""

import itertools
import json
import shutil

import pytest
from reliability.faults import CHANGES, CRASHED, at_step, crash, in_child, intercepting, posix_only
from sync.stores import holds, offline, save, settle

from stateark_core import Artifact
from support import tree

TEXT = "hunter2-swordfish"


@pytest.fixture
def owner(machine):
    store = machine("owner")
    save(store, f"Uses {TEXT}", {"doc.txt": f"first {TEXT}"}, title=f"T {TEXT}", description=f"D {TEXT}")
    store.project("shop").attach(Artifact.text("doc.txt", f"second {TEXT}", note="Checked twice"))
    save(store, "b"), save(store, "c")
    store.project("shop").note(f"Rotate {TEXT}")
    store.mirror.push()
    return store


@pytest.fixture
def other(owner, machine):
    store = machine("other")
    store.mirror.pull()
    return store


def set_aside(store, project="shop"):
    """By path below the pull's own folder."""
    files = tree(store.project(project).path / "set-aside")
    return {name.partition("/")[2]: data for name, data in files.items()}


def contents(store):
    return {data for name, data in tree(store.project("shop").path).items() if name.endswith("doc.txt")}


@pytest.mark.parametrize("what", [{"text": TEXT}, {"file": "doc.txt"}], ids=["text", "file"])
def test_a_purge_from_the_mirror_sets_aside_until_it_is_repeated_here(owner, other, what):
    before = tree(owner.project("shop").path)
    other.project("shop").purge(**what)
    other.mirror.push()
    report = owner.mirror.pull().text
    assert "set-aside/" in report
    assert "`stateark purge` on this machine erases it for good" in report
    aside = set_aside(owner)
    assert aside == {name: before[name] for name in aside} | {
        name: data for name, data in aside.items() if name == "project.json"
    }
    files = sorted(data for name, data in aside.items() if name.endswith("doc.txt"))
    assert files == [f"first {TEXT}".encode(), f"second {TEXT}".encode()]
    assert {f"v0.{n}/{name}.json" for n in "123" for name in ("state", "meta", "manifest")} <= aside.keys()
    if "text" in what:
        assert TEXT in json.loads(aside["project.json"])["description"]
        assert TEXT.encode() in aside["journal.ndjson"]
    settle(owner, other)
    assert set_aside(owner) == aside
    assert owner.project("shop").purge(**what)
    assert holds(owner.root, TEXT if "text" in what else f"d {TEXT}") == []
    assert "file" not in what or contents(owner) == set()


def test_a_file_that_was_edited_on_disk_is_set_aside_as_it_is(owner, other):
    path = owner.project("shop").path / "v0.3/artifacts/doc.txt"
    path.unlink()
    path.write_text("edited by hand")
    other.project("shop").purge(file="doc.txt")
    other.mirror.push()
    owner.mirror.pull()
    assert set_aside(owner)["v0.3/artifacts/doc.txt"] == b"edited by hand"


def test_a_file_that_is_attached_again_from_set_aside_stays(owner, other):
    other.project("shop").purge(file="doc.txt")
    other.mirror.push()
    owner.mirror.pull()
    data = set_aside(owner)["v0.1/artifacts/doc.txt"]
    owner.project("shop").attach(Artifact.binary("doc.txt", data))
    owner.mirror.wait()
    settle(owner, other)
    assert [store.project("shop").read("doc.txt").data for store in (owner, other)] == [data] * 2


def rewrite(path, old, new):
    data = path.read_bytes()
    path.unlink()
    path.write_bytes(data.replace(old.encode(), new.encode()))


@pytest.mark.parametrize(
    ("place", "words"),
    [("meta.json", f"T {TEXT}"), ("manifest.json", "Checked twice"), ("kept/*/doc.txt", f"first {TEXT}")],
    ids=["title", "file note", "kept copy"],
)
def test_what_a_revision_overwrites_is_set_aside(owner, other, place, words):
    (path,) = other.project("shop").path.glob(f"v0.1/{place}")
    rewrite(path, words, "x")
    other.project("shop").attach(Artifact.text("more", "more"), version="v0.1")
    other.mirror.wait()
    assert "set-aside/" in owner.mirror.pull().text
    assert holds(owner.project("shop").path / "set-aside", words)


def test_a_stray_file_in_the_way_of_a_revision_is_set_aside(owner, other):
    (owner.project("shop").path / "v0.1/artifacts/more").write_text("dropped here by hand")
    other.project("shop").attach(Artifact.text("more", "more"), version="v0.1")
    other.mirror.wait()
    owner.mirror.pull()
    assert set_aside(owner)["v0.1/artifacts/more"] == b"dropped here by hand"


@pytest.mark.parametrize("altered", [False, True])
def test_a_note_that_a_version_takes_in_under_other_words_is_set_aside(owner, other, altered):
    if altered:
        rewrite(other.project("shop").path / "journal.ndjson", "Rotate", "Keep")
    save(other, "takes the note in")
    owner.mirror.pull()
    assert not owner.project("shop").journal()
    assert (b"Rotate" in set_aside(owner).get("journal.ndjson", b"")) == altered


def test_a_rename_keeps_the_former_names_that_are_known_here(owner, other):
    offline(owner).project("shop").rename("only here")
    for name in ("one", "two"):
        other.project(other.projects()[0].name).rename(name)
        other.mirror.push()
    owner.mirror.pull()
    names = json.loads((owner.project("two").path / "names.json").read_bytes())
    assert set(names["former_names"]) == {"shop", "one", "only here"}


def test_a_purged_former_name_is_set_aside_and_does_not_travel_again(owner, other, mirror):
    other.project("shop").rename("codename-kiwi")
    settle(other, owner)
    other.project("codename-kiwi").rename("fruit")
    other.project("fruit").purge(text="codename-kiwi")
    other.mirror.push()
    settle(owner, other), settle(owner, other)
    assert holds(mirror, "codename-kiwi") == holds(other.root / "projects", "codename-kiwi") == []
    assert b"codename-kiwi" in set_aside(owner, "fruit")["names.json"]


@posix_only
def test_a_pull_that_dies_while_following_a_purge_has_discarded_nothing(machine, tmp_path):
    owner, other, template = machine("owner"), machine("other"), tmp_path / "template"
    save(owner, "a", {"doc.txt": TEXT})
    other.mirror.pull()
    other.project("shop").purge(file="doc.txt")
    other.mirror.push()
    shutil.copytree(owner.root, template)
    for number in itertools.count(1):

        def dying(number=number):
            with intercepting(owner.root, set(CHANGES) - {"write"}, at_step(number, crash)):
                machine("owner").mirror.pull()

        shutil.rmtree(owner.root)
        shutil.copytree(template, owner.root)
        status = in_child(dying)
        assert machine("owner").mirror.pull().ok, number
        assert contents(machine("owner")) == {TEXT.encode()}, number
        if status != CRASHED:
            break
    assert (status, number > 10) == (0, True)

"""Reads and saves do the right thing with damage, and a repair discards nothing."""

import json
import os
import shutil

import pytest

from stateark_core import Artifact, DamagedError, State, Store
from support import codes, overwrite, tree


@pytest.fixture
def project(shop):
    shop.save(artifacts=[Artifact.text("a.txt", "good"), Artifact.pending("p.png")])
    shop.save(add=State(decisions=["Ship in May"]))
    shop.save(add=State(decisions=["Charge VAT"]), artifacts=[Artifact.text("new.txt", "new")])
    return shop


def problems(verification):
    return {(problem.code, problem.place.removeprefix("projects/shop/")) for problem in verification.problems}


def assert_repairs(store):
    assert not store.verify().ok
    assert store.verify(repair=True).ok
    assert store.verify().problems == ()


def test_a_healthy_store_verifies_with_progress_and_litter_is_ignored(project, store, root):
    for folder in (root / "projects", project.path, project.path / "v0.4", project.path / "v0.4/artifacts"):
        (folder / ".DS_Store").write_bytes(b"x")
    steps = []
    result = store.verify(progress=lambda done, total, _: steps.append((done, total)))
    assert (result.problems, result.versions, result.files, steps[-1]) == ((), 4, 4, (3, 4))
    assert (len(store.projects()), project.resume().warnings) == (1, ())


def test_a_deleted_newest_version_is_said_and_the_files_still_carry(project):
    shutil.rmtree(project.path / "v0.4")
    for _ in range(2):
        assert "v0.4 is gone, so this continues from v0.3" in project.resume().text
    assert "v0.4 is gone" in project.read("a.txt").notice
    assert "v0.4 is gone" in project.diff().text
    result = project.save(State(current_state="On"))
    assert (result.version, codes(result), project.read("a.txt").text) == ("v0.5", ["artifact_damaged"], "good")


@pytest.mark.parametrize("record", ["manifest.json", "state.json", "meta.json"])
@pytest.mark.parametrize("garbage", [b"\xff\x00garbage", b"7", None])
def test_an_unreadable_newest_version_falls_back_and_loses_nothing_readable(project, store, record, garbage):
    path = project.path / "v0.4" / record
    path.unlink() if garbage is None else path.write_bytes(garbage)
    resumed = project.resume()
    assert resumed.savepoint.version == "v0.3"
    assert f"In v0.4, {record} cannot be read" in resumed.text
    assert ("Charge VAT" in resumed.text) == (record != "state.json")
    with pytest.raises(DamagedError):
        project.get("v0.4")
    result = project.save(State(current_state="On"), base="v0.3")
    assert codes(result) == ["artifact_damaged"]
    assert tree(result.savepoint.path / "artifacts") == {"a.txt": b"good", "new.txt": b"new"}
    assert_repairs(store)
    assert project.read("new.txt", "v0.4").text == "new"


def test_an_only_version_that_is_unreadable_is_not_taken_for_empty(store):
    project = store.project("p")
    project.save(State(decisions=["Keep"]), artifacts=[Artifact.text("a", "a")])
    (project.path / "v0.1/manifest.json").write_bytes(b"")
    head = project.save(State(current_state="On")).savepoint
    assert (head.state.decisions, project.read("a").text) == (("Keep",), "a")


def test_a_manifest_is_restored_exactly_when_the_fingerprint_confirms_it(project, store):
    fingerprint = project.get().fingerprint
    (project.path / "v0.4/manifest.json").write_bytes(b"[]")
    assert project.read("new.txt").text == "new"
    assert problems(store.verify()) == {("fingerprint_mismatch", "v0.4")}
    assert_repairs(store)
    assert (project.get().fingerprint, project.resume().warnings) == (fingerprint, ())


def test_a_hand_edited_state_is_honoured_with_a_warning(project, store):
    path = project.path / "v0.4/state.json"
    path.write_bytes(path.read_bytes().replace(b"Ship in May", b"Ship in June"))
    resumed = project.resume()
    assert "edited after it was saved" in resumed.text
    assert [item.text for item in resumed.savepoint.unconfirmed] == ["Ship in May"]
    assert_repairs(store)
    assert "Ship in June" in project.get().state.decisions


@pytest.mark.parametrize("harm", [lambda path: overwrite(path, b"evil"), os.unlink])
def test_the_good_copy_is_served_and_carried_with_a_warning(project, store, harm):
    harm(project.path / "v0.4/artifacts/a.txt")
    content = project.read("a.txt")
    assert (content.text, content.path.read_bytes()) == ("good", b"good")
    assert "good copy from v0.3" in content.notice
    assert codes(project.save(State(current_state="One"))) == ["artifact_damaged"]
    assert codes(project.save(State(current_state="Two"))) == []
    assert [(project.path / label / "artifacts/a.txt").read_bytes() for label in ("v0.5", "v0.6")] == [b"good"] * 2
    assert ("damaged_file", "v0.4/artifacts/a.txt") in problems(store.verify())
    assert_repairs(store)
    assert list(tree(project.path / "set-aside").values()) == ([] if harm is os.unlink else [b"evil"])


def test_a_read_hashes_even_when_size_and_time_look_right(project):
    path = project.path / "v0.4/artifacts/a.txt"
    status = path.stat()
    overwrite(path, b"evil")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert project.read("a.txt").text == "good"


def test_damage_with_no_good_copy_is_never_served_or_carried(project, store):
    overwrite(project.path / "v0.4/artifacts/new.txt", b"bad")
    with pytest.raises(DamagedError):
        project.read("new.txt")
    result = project.save(State(current_state="On"))
    assert (codes(result), project.read("new.txt").entry.pending) == (["artifact_damaged"], True)
    assert not store.verify(repair=True).ok
    project.attach(Artifact.text("new.txt", "new"), "v0.4")
    assert store.verify().ok
    assert list(tree(project.path / "v0.4/kept").values()) == [b"bad"]


@pytest.mark.parametrize("name", ["../../../README.md", "/etc/hostname", "..\\..\\x"])
def test_a_path_in_a_manifest_never_leaves_its_folder(project, root, tmp_path, name):
    path = project.path / "v0.4/manifest.json"
    path.write_text(json.dumps([{"name": name, "relative_path": name, "status": "stored"}]), encoding="utf-8")
    with pytest.raises(DamagedError):
        project.read(name)
    project.export_files(tmp_path / "out")
    assert set(tree(tmp_path / "out")) == {"a.txt", "new.txt"}


@pytest.mark.parametrize("copy", ["journal (conflicted copy).ndjson", "journal-LAPTOP.ndjson", "journal 2.ndjson"])
def test_notes_in_a_conflicted_journal_are_not_lost_or_doubled(project, store, copy):
    project.note("On both machines")
    project.note("On the other machine")
    journal = project.path / "journal.ndjson"
    shutil.copy(journal, project.path / copy)
    shutil.copy(project.path / "project.json", project.path / "project 2.json")
    journal.write_bytes(journal.read_bytes().partition(b"\n")[0] + b"\n")
    assert copy in project.resume().text
    assert [note.summary for note in project.journal()] == ["On both machines", "On the other machine"]
    assert problems(store.verify()) == {("conflict_copy", copy), ("conflict_copy", "project 2.json")}
    assert_repairs(store)
    assert len(project.save(State(current_state="On")).savepoint.journal) == 2


def test_another_machine_s_version_under_the_same_number_is_taken_in_and_merged(project, store, root, tmp_path):
    shutil.copytree(root, tmp_path / "laptop")
    laptop = Store(tmp_path / "laptop").project("shop")
    laptop.note("Noted on the laptop")
    theirs = laptop.save(add=State(decisions=["There"]), artifacts=[Artifact.text("there.txt", "t")])
    project.save(add=State(decisions=["Here"]))
    shutil.copytree(theirs.savepoint.path, project.path / "v0.5 (1)")
    assert project.get().version == "v0.5"
    assert "Noted on the laptop" in project.resume().text
    assert_repairs(store)
    assert {"Here", "There"} <= set(project.get().state.decisions)
    assert (project.read("there.txt").text, project.journal()) == ("t", ())


def test_old_staging_folders_strays_and_a_lying_index_are_repaired(project, store):
    (project.path / ".staging-old").mkdir()
    (project.path / ".staging-young").mkdir()
    os.utime(project.path / ".staging-old", (0, 0))
    (project.path / "v0.4/artifacts/a (conflicted copy).txt").write_bytes(b"mine")
    index = project.path / "project.json"
    index.write_bytes(index.read_bytes().replace(b'"minor"', b'"major"'))
    assert {code for code, _ in problems(store.verify())} == {"abandoned_staging", "stray_file", "stale_index"}
    assert_repairs(store)
    assert [path.name for path in project.path.glob(".staging-*")] == [".staging-young"]
    assert list(tree(project.path / "set-aside").values()) == [b"mine"]


def test_a_newer_format_is_never_written_over(project, store):
    path = project.path / "v0.4/meta.json"
    path.write_bytes(path.read_bytes().replace(b'"format_version": 1', b'"format_version": 2'))
    with pytest.raises(DamagedError, match="newer StateArk"):
        project.save(State(current_state="On"))
    assert not store.verify(repair=True).ok
    assert b'"format_version": 2' in path.read_bytes()

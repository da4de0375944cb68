"""Restore, export, import, rename, trash and purge."""

import json
import os
import zipfile

import pytest

from stateark_core import Artifact, DamagedError, InvalidInputError, NotFoundError, Settings, State, Store
from support import codes, overwrite, symlink, tree

SECRET = 'hunter2-"秘密"-0123456789'


@pytest.fixture
def project(shop):
    files = [Artifact.text("src/アプリ.py", "one\n```\n"), Artifact.binary("b.bin", b"\0\1"), Artifact.pending("p.png")]
    shop.note("Ship in May", type="decision")
    shop.save(add=State(decisions=["Ship in May"]), artifacts=files, description="Pots")
    shop.save(artifacts=[Artifact.text("alt.txt", "alt")], branch="alt")
    shop.save(add=State(constraints=["Offline"]))
    shop.save(artifacts=[Artifact.text("src/アプリ.py", "two\n```\n")], base="v0.2", checkpoint_type="major")
    shop.attach(Artifact.binary("b.bin", b"\0\2"))
    shop.note("Still waiting")
    return shop


def test_restore_makes_an_old_version_the_head_and_keeps_history(project, store):
    result, old = project.restore("v0.2"), project.get("v0.2")
    assert (result.version, result.savepoint.state) == ("v1.1", old.state)
    assert tree(result.savepoint.path / "artifacts") == tree(old.path / "artifacts")
    assert [(each.item, each.reason) for each in result.savepoint.retired] == [("Offline", "v0.2 was restored")]
    assert project.read("src/アプリ.py", "v1.0").text.startswith("two")
    assert store.verify().ok


class TestExportFiles:
    def test_the_files_are_normal_and_writable(self, project, tmp_path):
        result = project.export_files(tmp_path / "out", "v0.4")
        assert tree(tmp_path / "out") == {"b.bin": b"\0\1", "src/アプリ.py": b"one\n```\n"}
        assert result.skipped == ("p.png (pending)",)
        status = (tmp_path / "out/b.bin").stat()
        assert (status.st_nlink, bool(status.st_mode & 0o200)) == (1, True)

    def test_differing_files_stop_it_before_anything_is_written(self, project, tmp_path):
        out = tmp_path / "out"
        out.mkdir()
        (out / "b.bin").write_bytes(b"mine")
        with pytest.raises(InvalidInputError, match=r"b\.bin"):
            project.export_files(out)
        assert tree(out) == {"b.bin": b"mine"}
        assert len(project.export_files(out, force=True).written) == 2
        assert len(project.export_files(out).unchanged) == 2

    def test_it_never_writes_into_git_the_store_or_through_a_link(self, project, tmp_path):
        for place in (tmp_path / "repo/.git/hooks", project.path / "v0.1"):
            with pytest.raises(InvalidInputError):
                project.export_files(place, force=True)
        (tmp_path / "repo/.git").mkdir(parents=True)
        symlink(tmp_path / "repo/src", tmp_path / "repo/.git")
        assert project.export_files(tmp_path / "repo", force=True).written == ("b.bin",)
        assert os.listdir(tmp_path / "repo/.git") == []


def test_a_handoff_stands_alone(project):
    text = project.handoff()
    for part in (
        "A web shop",
        "Offline",
        "Still waiting",
        "### src/アプリ.py\n\n````\ntwo\n```\n````",
        "Not included: binary",
    ):
        assert part in text


class TestZip:
    @pytest.fixture
    def archive(self, project, tmp_path):
        return project.export_zip(tmp_path / "shop.zip").path

    @pytest.fixture
    def other(self, tmp_path):
        return Store(tmp_path / "other")

    def test_export_then_import_gives_an_identical_project(self, project, archive, other):
        assert len(other.import_zip(archive).versions) == 6
        assert tree(other.project("shop").path) == tree(project.path)
        assert other.verify().ok
        assert other.import_zip(archive).versions == ()
        assert len(other.project("shop").journal()) == 1
        with pytest.raises(InvalidInputError, match="exists"):
            project.export_zip(archive)

    def test_work_on_both_sides_is_merged(self, project, archive, other):
        other.import_zip(archive)
        other.project("shop").save(add=State(decisions=["There"]))
        project.save(add=State(decisions=["Here"]))
        other.import_zip(project.export_zip(archive, force=True).path)
        assert {"Here", "There"} <= set(other.project("shop").get().state.decisions)

    def test_an_unrelated_project_of_that_name_is_left_alone(self, archive, other):
        other.project("shop").save(State(executive_summary="Mine"))
        with pytest.raises(InvalidInputError, match="another name"):
            other.import_zip(archive)
        other.import_zip(archive, name="theirs")
        (other.project("theirs").path / "project.json").unlink()
        assert {each.name: each.headline for each in other.projects()} == {"shop": "Mine", "theirs": "A web shop"}

    @pytest.mark.parametrize(
        ("change", "cause"),
        [
            (lambda members: members.update({"../evil": b"x"}), "leads out"),
            (lambda members: members.update({"v1.0/artifacts/b.bin": b"\0\3"}), "does not match its hash"),
            (lambda members: members.update({"v1.0/artifacts/b.bin": bytes(10**7)}), "not with this size"),
            (lambda members: members.pop("v1.0/state.json"), "missing"),
            (lambda members: members.pop("stateark-export.json"), "not a StateArk export"),
        ],
    )
    def test_a_tampered_zip_is_refused_whole(self, archive, other, change, cause):
        repack(archive, change)
        with pytest.raises(DamagedError, match=cause):
            other.import_zip(archive)
        assert not other.root.exists()

    @pytest.mark.parametrize(
        "path", ["../../x", "/x", "artifacts/../../x", "kept/../x", "kept/a\\..\\x", "../links.json", "kept/C:x"]
    )
    def test_a_listed_path_cannot_escape(self, archive, other, path):
        def add_path(members):
            contents = json.loads(members["stateark-export.json"])
            files = contents["versions"][0]["files"]
            files[path] = files["state.json"]
            members["stateark-export.json"] = json.dumps(contents)

        repack(archive, add_path)
        with pytest.raises(DamagedError, match="not safe"):
            other.import_zip(archive)

    def test_an_archive_that_expands_past_the_limits_is_refused(self, archive, other):
        with pytest.raises(DamagedError, match="past the limit"):
            Store(Settings(other.root, max_artifact_bytes=4, max_upload_bytes=4)).import_zip(archive)

    def test_one_lost_file_does_not_stop_the_backup(self, project, archive, other):
        overwrite(project.read("alt.txt", "alt").path, b"edited")
        assert "alt.txt" in project.export_zip(archive, force=True).skipped[0]
        other.import_zip(archive)
        assert other.project("shop").read("alt.txt", "alt").entry.pending

    @pytest.mark.parametrize("what", [{"text": SECRET}, {"file": "keys.txt"}])
    def test_purged_content_does_not_come_back_with_an_import(self, project, archive, other, what):
        project.save(artifacts=[Artifact.text("keys.txt", SECRET)])
        other.import_zip(project.export_zip(archive, force=True).path)
        other.project("shop").purge(**what)
        project.save(add=State(decisions=["Later"]))
        other.import_zip(project.export_zip(archive, force=True).path)
        assert "Later" in other.project("shop").get().state.decisions
        assert not holders(other.root, "hunter2")
        assert other.verify().ok


def repack(archive, change):
    with zipfile.ZipFile(archive) as packed:
        members = {name: packed.read(name) for name in packed.namelist()}
    change(members)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in members.items():
            packed.writestr(name, data)


def holders(root, text):
    return [name for name, data in tree(root, hidden=True).items() if text.encode() in data or text in name]


def test_rename_keeps_the_old_name_for_reads_only(project, store, root, tmp_path):
    (tmp_path / "work").mkdir()
    project.link(tmp_path / "work")
    renamed = project.rename("陶器店")
    (renamed.path / "project.json").unlink()
    assert (renamed.path.name, Store(root).find("shop").name, len(renamed.links())) == ("陶器店", "陶器店", 1)
    with pytest.raises(NotFoundError):
        store.project("shop").note("x")
    assert renamed.save(State(current_state="x")).savepoint.project_name == "陶器店"
    assert codes(store.project("shop").save(State(current_state="x"))) == ["similar_project_exists"]
    with pytest.raises(InvalidInputError, match="already called"):
        renamed.rename("SHOP")
    assert store.verify().ok


def test_trash_is_reversible(project, store, tmp_path):
    (tmp_path / "work").mkdir()
    project.link(tmp_path / "work")
    before = tree(project.path)
    project.trash()
    assert (store.projects(), store.trashed(), store.search("sqlite")) == ((), ("shop",), ())
    with pytest.raises(NotFoundError, match="is in the trash"):
        project.purge(text="sqlite")
    store.project("shop").save(State(current_state="A newcomer"))
    with pytest.raises(InvalidInputError, match="Rename it"):
        store.untrash("shop")
    store.project("shop").rename("newcomer")
    back = store.untrash("SHOP")
    assert (tree(back.path), len(back.links()), store.trashed()) == (before, 1, ())


class TestPurge:
    @pytest.fixture(autouse=True)
    def leak(self, project, store):
        project.note(f"Found {SECRET}", type="finding", detail=SECRET)
        project.note("x" * 490 + SECRET)
        state = State(current_state=f"key {SECRET}", constraints=[f"Use {SECRET}", "y" * 150 + SECRET])
        files = [Artifact.text("keys.txt", f"a {SECRET} z"), Artifact.binary("keys.bin", b"\0" + SECRET.encode())]
        project.save(state, artifacts=files, title=SECRET, description=SECRET)
        project.save(State(constraints=[]), artifacts=[Artifact.edit("keys.txt", old="a hunter3", new=SECRET)])
        project.save(retire={f"Use {SECRET}": SECRET})
        project.attach(Artifact.text("keys.txt", f"newer {SECRET}"))
        project.note(f"Waiting {SECRET}")
        (project.path / "journal (conflicted copy).ndjson").write_text(
            json.dumps({"summary": SECRET}), encoding="utf-8"
        )
        store.verify(repair=True)
        assert store.search("hunter2")

    def test_a_text_leaves_every_place_and_the_rest_stays(self, project, store, root):
        before = tree(root)
        planned = project.purge(text=SECRET, dry_run=True)
        assert tree(root) == before
        assert project.purge(text=SECRET) == planned
        assert {"v1.1/artifacts/keys.txt", "journal.ndjson", "project.json"} <= set(planned)
        assert holders(root, "hunter2") == []
        assert store.search("hunter2") == ()
        assert project.read("keys.txt", "v1.2").text == "a [purged] z"
        assert project.read("src/アプリ.py").text.startswith("two")
        assert store.verify().ok
        assert project.purge(text=SECRET) == ()

    def test_a_file_leaves_every_version_and_kept_copy(self, project, store, root):
        project.purge(file="keys.txt")
        assert holders(root, "keys.txt") == holders(root, "newer hunter2") == holders(root, "a hunter") == []
        assert project.read("keys.bin").data
        assert store.verify().ok
        assert project.save(artifacts=[Artifact.text("keys.txt", "clean")]).savepoint.files[-1].name == "keys.txt"

    def test_a_file_leaves_records_that_a_repair_set_aside(self, project, store, root):
        (project.path / "v1.2/state.json").write_bytes(b"garbage")
        store.verify(repair=True)
        assert any(name.endswith("state.md") for name in holders(project.path / "set-aside", "a hunter2"))
        project.purge(file="keys.txt")
        assert holders(root, "keys.txt") == holders(root, "a hunter2") == []

    def test_a_former_name_leaves_no_trace(self, project, root):
        project.rename("codename-walrus").rename("shop").purge(text="walrus")
        assert holders(root, "walrus") == []

    def test_sending_it_again_is_pointed_out(self, project):
        project.purge(text=SECRET)
        result = project.save(State(current_state=SECRET), artifacts=[Artifact.text("again.txt", SECRET)])
        assert result.text.count("holds what the user purged") == 2

    def test_a_word_that_is_also_a_json_key_breaks_nothing(self, project, store):
        project.save(State(current_state="the name and version"), artifacts=[Artifact.text("name.txt", "x")])
        project.purge(text="name")
        assert project.get().state.current_state == "the [purged] and version"
        assert project.read("[purged].txt").text == "x"
        assert store.verify().ok

    @pytest.mark.parametrize("arguments", [{}, {"text": "abc"}, {"text": "shop"}, {"text": SECRET, "file": "a"}])
    def test_a_dangerous_purge_is_refused(self, project, arguments):
        with pytest.raises(InvalidInputError):
            project.purge(**arguments)

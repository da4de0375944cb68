"""Artifacts: names, bytes, deletion, pending entries and carrying."""

import io
import os

import pytest

from stateark_core import Artifact, Edit, InvalidInputError, NotFoundError, Settings, State, Store
from support import codes, tree


def names(result):
    return [entry.name for entry in result.savepoint.files]


def touch(project):
    return project.save(State(current_state=f"After {project.get().version}"))


@pytest.mark.parametrize("data", [b"", b"a\r\nb\rc", b"\xef\xbb\xbfbom", bytes(range(256)), "表".encode("cp932")])
def test_bytes_are_stored_exactly(shop, data):
    shop.save(artifacts=[Artifact.binary("a", data), Artifact.binary("b", io.BytesIO(data))])
    assert shop.read("a").data == shop.read("b").data == data


@pytest.mark.parametrize("name", ["Dockerfile", "main.rs", ".gitignore", "picture.png"])
def test_text_or_binary_is_decided_from_the_bytes(shop, name):
    shop.save(artifacts=[Artifact.text(name, "text"), Artifact.binary("notes.txt", b"a\0b")])
    assert (shop.read(name).text, shop.read("notes.txt").text) == ("text", None)


def test_the_relative_path_is_the_identity(shop):
    shop.save(artifacts=[Artifact.text("a/__init__.py", "A"), Artifact.text("b\\__init__.py", "B")])
    assert shop.read("b/__init__.py").text == "B"
    shop.save(artifacts=[Artifact.text("./b/__init__.py", "B2")])
    assert (shop.read("a/__init__.py").text, shop.read("b/__init__.py").text) == ("A", "B2")
    with pytest.raises(NotFoundError, match="several files"):
        shop.read("__init__.py")
    assert names(shop.save(delete=["b/__init__.py"])) == ["a/__init__.py"]
    assert shop.read("a/__init__.py").text == "A"
    with pytest.raises(NotFoundError):
        shop.read("b/__init__.py")


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ("../../evil.txt", "evil.txt"),
        ("/etc/passwd", "etc/passwd"),
        ("C:\\Users\\me\\a.txt", "Users/me/a.txt"),
        ("docs/aux.md", "docs/_aux.md"),
        ("what?.txt", "what_.txt"),
        ("dot.", "dot"),
        ("a\0b", "a_b"),
        (".git/config", "_.git/config"),
    ],
)
def test_an_unsafe_name_is_changed_and_still_found(shop, sent, stored):
    result = shop.save(artifacts=[Artifact.text(sent, "one")])
    assert [(entry.name, entry.original_name) for entry in result.renamed] == [(stored, sent)]
    assert stored in result.text
    again = shop.save(artifacts=[Artifact.text(sent, "two")])
    assert (names(again), again.renamed, shop.read(sent).text) == ([stored], (), "two")
    assert names(shop.save(delete=[sent])) == []


def test_a_long_name_is_shortened_and_keeps_its_ending(shop):
    sent = ["長" * 300 + suffix + ".txt" for suffix in "ab"] + ["deep/" * 100 + "x.txt"]
    result = shop.save(artifacts=[Artifact.text(name, name) for name in sent])
    assert all(name.endswith(".txt") and len(name.encode()) <= 255 for name in names(result))
    assert [shop.read(name).text for name in sent] == sent


def test_twins_duplicates_and_a_file_where_a_folder_is_all_survive(shop):
    sent = [("README.md", "1"), ("readme.md", "2"), ("src", "3"), ("src/a.py", "4"), ("x", "5"), ("x", "6"), ("x", "5")]
    result = shop.save(artifacts=[Artifact.text(*file) for file in sent])
    assert names(result) == ["README.md", "readme-2.md", "src", "src-2/a.py", "x", "x-2"]
    assert [shop.read(name).text for name, _ in sent[:5]] == list("12345")
    assert shop.read("x-2").text == "6"


def test_a_case_only_rename_needs_the_old_name_deleted(shop):
    shop.save(artifacts=[Artifact.text("readme.md", "1")])
    assert names(shop.save(artifacts=[Artifact.text("README.md", "1")], delete=["readme.md"])) == ["README.md"]


def test_omitted_files_carry_forward_with_one_informational_finding(shop):
    shop.save(artifacts=[Artifact.text("a", "a", note="first"), Artifact.text("b", "b")])
    result = touch(shop)
    assert [finding.message for finding in result.warnings] == ["2 files carried forward from v0.2."]
    assert [(entry.carried_forward_from, entry.note) for entry in result.savepoint.files] == [
        ("v0.2", "first"),
        ("v0.2", None),
    ]
    assert tree(result.savepoint.path / "artifacts") == {"a": b"a", "b": b"b"}
    assert "Warnings" not in shop.resume().text


def test_a_folder_is_deleted_by_its_trailing_slash_and_an_unknown_name_is_reported(shop):
    shop.save(artifacts=[Artifact.text(name, "x") for name in ("old/a", "old/b", "older")])
    result = shop.save(delete=["old/", "nothing.txt"])
    assert (names(result), codes(result)) == (["older"], ["input_problem"])


def test_a_pending_file_stays_pending_until_supplied_or_deleted(shop):
    shop.save(artifacts=[Artifact.pending("figure.png", note="the logo"), Artifact.pending("other.png")])
    touch(shop)
    assert "## Pending files (content not saved)\n- figure.png (the logo)" in shop.resume().text
    assert shop.read("figure.png").data is None
    result = shop.save(artifacts=[Artifact.binary("figure.png", b"\x89PNG")], delete=["other.png"])
    assert (result.savepoint.pending_files, names(result)) == ((), ["figure.png"])


def test_one_bad_file_costs_only_that_file(shop):
    shop.save(artifacts=[Artifact.text("kept.bin", "earlier")])
    broken = [Artifact(name=name, base64_content="not*base64") for name in ("new.bin", "kept.bin")]
    result = shop.save(artifacts=[*broken, Artifact(name="good.bin", base64_content="aGVs\nbG8=")])
    assert codes(result) == ["input_problem"] * 2
    assert "base64 is broken" in shop.read("new.bin").entry.note
    assert (shop.read("kept.bin").text, shop.read("good.bin").text) == ("earlier", "hello")
    assert b"not*base64" in (result.savepoint.path / "kept/input.json").read_bytes()


def test_an_oversized_file_becomes_pending_with_the_reason(root, tmp_path):
    (tmp_path / "c").write_bytes(b"x" * 11)
    artifacts = [
        Artifact.text("a", "あ" * 4),
        Artifact.binary("b", io.BytesIO(b"x" * 11)),
        Artifact.from_disk(tmp_path / "c"),
    ]
    result = (
        Store(Settings(root, max_artifact_bytes=10))
        .project("p")
        .save(artifacts=[*artifacts, Artifact.text("d", "x" * 10)])
    )
    assert [entry.name for entry in result.savepoint.pending_files] == ["a", "b", "c"]
    assert all("limit of 10 bytes" in entry.note for entry in result.savepoint.pending_files)


def inodes(project, name):
    return [os.stat(path).st_ino for path in sorted(project.path.glob(f"v*/artifacts/{name}"))]


def test_unchanged_content_is_kept_twice_however_long_the_history(shop, monkeypatch):
    monkeypatch.setattr("stateark_core.disk.staging.try_clone", lambda *_: False)
    shop.save(artifacts=[Artifact.text("a", "a")])
    for _ in range(5):
        touch(shop)
    shop.save(artifacts=[Artifact.text("a", "a")])
    first, second, *_ = found = inodes(shop, "a")
    assert first != second
    assert found == [first, second] * 3 + [first]
    if os.name == "posix":
        assert not os.stat(shop.read("a").path).st_mode & 0o222


def test_the_copy_setting_never_links(root):
    project = Store(Settings(root, carry="copy")).project("p")
    project.save(artifacts=[Artifact.text("a", "a")])
    for _ in range(3):
        touch(project)
    assert len(set(inodes(project, "a"))) == 4


class TestEdits:
    @pytest.fixture(autouse=True)
    def app(self, shop):
        shop.save(artifacts=[Artifact.text("app.py", "port = 80\nhost = 'a'\nlimit = 80\n")])

    def test_edits_apply_in_order(self, shop):
        edits = [Edit("port = 80", "port = 81"), Edit("= 81\nhost = 'a'", "= 82\nhost = '横浜'")]
        assert codes(shop.save(artifacts=[Artifact(name="app.py", edits=edits)])) == []
        assert shop.read("app.py").text == "port = 82\nhost = '横浜'\nlimit = 80\n"

    def test_no_match_keeps_the_file_saves_the_rest_and_shows_the_nearest_line(self, shop):
        edits = [Edit("port = 80", "port = 81"), Edit('host = "a"', "lost?")]
        result = shop.save(add=State(decisions=["Ship"]), artifacts=[Artifact(name="app.py", edits=edits)])
        assert codes(result) == ["edit_failed"]
        assert "2: host = 'a'" in result.text
        assert shop.read("app.py").text.startswith("port = 80")
        assert "Ship" in result.savepoint.state.decisions
        assert b"lost?" in (result.savepoint.path / "kept/input.json").read_bytes()

    @pytest.mark.parametrize(
        ("name", "old", "cause"),
        [
            ("app.py", "80", "several times (line 1, 3)"),
            ("app.py", "", "empty"),
            ("App.py", "port", "Did you mean app.py"),
        ],
    )
    def test_an_unclear_edit_is_not_guessed_at(self, shop, name, old, cause):
        result = shop.save(artifacts=[Artifact.edit(name, old=old, new="x")])
        assert codes(result) == ["edit_failed", "no_change"]
        assert cause in result.text

    def test_a_crlf_file_keeps_its_line_endings(self, shop):
        shop.save(artifacts=[Artifact.text("win.txt", "a\r\nb\r\nc\r\n")])
        shop.save(artifacts=[Artifact.edit("win.txt", old="a\nb", new="a\nx\nb")])
        assert shop.read("win.txt").data == b"a\r\nx\r\nb\r\nc\r\n"


class TestAttach:
    def test_it_resolves_a_pending_file_and_reruns_the_checks(self, shop, store):
        saved = shop.save(State(current_state="See report.md"), artifacts=[Artifact.pending("logo.png")])
        assert codes(saved) == ["artifacts_mentioned_but_missing"]
        shop.attach(Artifact.binary("logo.png", b"\x89PNG"))
        attached = shop.attach(Artifact.text("report.md", "# Report"))
        assert (attached.savepoint.version, attached.savepoint.warnings, attached.savepoint.pending_files) == (
            "v0.2",
            (),
            (),
        )
        assert attached.path.read_bytes() == b"# Report"
        assert "report.md" in (attached.savepoint.path / "state.md").read_text(encoding="utf-8")
        assert store.verify().ok

    def test_replaced_bytes_are_kept_and_no_other_version_changes(self, shop, store):
        good = "print('a whole program')\n" * 20
        shop.save(artifacts=[Artifact.text("app.py", good)])
        touch(shop)
        touch(shop)
        result = shop.attach(Artifact.text("app.py", "# ... rest unchanged\n"))
        assert {finding.code for finding in result.savepoint.open_warnings} == {"truncation_marker", "artifact_shrank"}
        assert list(tree(result.savepoint.path / "kept").values()) == [good.encode()]
        assert shop.read("app.py", "v0.2").text == shop.read("app.py", "v0.3").text == good
        assert shop.attach(Artifact.text("app.py", good)).savepoint.open_warnings == ()
        assert store.verify().ok

    def test_an_older_version_is_said_not_to_be_the_head(self, shop):
        touch(shop)
        assert "v0.2 is newer" in shop.attach(Artifact.text("a", "a"), "v0.1").text
        assert shop.get().files == ()

    @pytest.mark.parametrize(
        "artifact", [Artifact.pending("a"), Artifact(name="a", base64_content="*"), Artifact.edit("a", old="z", new="")]
    )
    def test_a_useless_attach_is_refused_and_changes_nothing(self, shop, artifact):
        shop.save(artifacts=[Artifact.text("a", "a")])
        before = tree(shop.path)
        with pytest.raises(InvalidInputError):
            shop.attach(artifact)
        assert tree(shop.path) == before


def test_a_bare_name_beside_a_file_in_a_folder_is_pointed_out_once(shop):
    shop.save(artifacts=[Artifact.text(name, "old") for name in ("src/main.py", "a/util.py", "b/util.py")])
    result = shop.save(artifacts=[Artifact.text("main.py", "new"), Artifact.text("util.py", "new")])
    assert "main.py is new, and src/main.py is unchanged" in result.text
    assert ("util.py" in result.text, codes(result), shop.read("src/main.py").text) == (False, [], "old")
    assert "src/main.py" not in shop.save(artifacts=[Artifact.text("main.py", "newer")]).text

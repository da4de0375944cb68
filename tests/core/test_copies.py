"""A store that other programs have handled: cloud drives, git, copies, editors and the TypeScript StateArk."""

import errno
import json
import os
import shutil
import stat
import subprocess
import unicodedata

import pytest

from stateark_core import Artifact, Files, SettingsError, State, StorageError, Store
from support import codes, overwrite, require_git, stateark, tree


def files(project, version="latest"):
    return {entry.name: project.read(entry.name, version).text for entry in project.get(version).files}


def save(project, decision, **contents):
    return project.save(add=State(decisions=[decision]), artifacts=[Artifact.text(*each) for each in contents.items()])


def problems(store, **options):
    return [(problem.code, problem.repaired) for problem in store.verify(**options).problems]


@pytest.mark.parametrize("winner", ["a", "b", "mixed"])
@pytest.mark.parametrize("saves", [(1, 1), (1, 2), (2, 2)])
def test_two_savepoints_poured_into_one_folder_are_both_merged(store, shop, tmp_path, winner, saves):
    save(shop, "Shared", shared="one\ntwo\nthree\n")
    other = Store(shutil.copytree(store.root, tmp_path / "other")).project("shop")
    for project, side, count, shared in (
        (shop, "a", saves[0], "A\ntwo\nthree\n"),
        (other, "b", saves[1], "one\ntwo\nB\n"),
    ):
        project.note(f"Note of {side}")
        for number in range(count):
            save(project, f"{side}{number}", shared=shared, **{f"{side}{number}": side})
    for number, (name, data) in enumerate(tree(other.path).items()):
        path = shop.path / name
        if path.exists() and path.read_bytes() != data:
            copy = path.with_name(f"{path.stem} (conflicted copy 2026-01-02){path.suffix}")
            path = path.rename(copy) and path if winner == "b" or (winner == "mixed" and number % 2) else copy
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    assert "conflict copies" in shop.resume().text
    assert store.verify(repair=True).ok
    expected = {f"{side}{number}": side for side, count in zip("ab", saves, strict=True) for number in range(count)}
    assert set(shop.get().state.decisions) == {"Use SQLite", "Shared", *expected}
    assert files(shop) == {"shared": "A\ntwo\nB\n", **expected}
    taken = sorted(note.summary for info in shop.history().versions for note in shop.get(info.version).journal)
    assert (taken, problems(store), shop.history().unmerged_branches) == (["Note of a", "Note of b"], [], ())


def test_a_poured_savepoint_that_has_not_arrived_whole_is_not_called_well(store, shop):
    meta = json.loads((shop.path / "v0.1/meta.json").read_bytes()) | {"id": "another", "fingerprint": "0" * 64}
    (shop.path / "v0.1/meta (conflicted copy).json").write_text(json.dumps(meta), encoding="utf-8")
    before = tree(shop.path)
    assert (problems(store, repair=True), tree(shop.path)) == ([("conflict_copy", False)], before)


@pytest.fixture
def git():
    require_git()
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "core.autocrlf=true"]
    return lambda folder, *words: subprocess.run(
        ["git", *identity, "-C", folder, *words], check=True, capture_output=True
    )


def cloned(git, root, clone):
    for step in (["init"], ["add", "--all"], ["commit", "--allow-empty", "-m", "Savepoints"], ["clone", ".", clone]):
        git(root, *step)
    return Store(clone)


def test_a_store_in_git_keeps_its_keys_out_and_its_bytes_whole(store, shop, git, tmp_path):
    contents = {"unix.txt": "a\nb\n", "windows.txt": "a\r\nb\r\n"}
    save(shop, "Files", **contents)
    for name in (".env", ".access-key", ".tokens.json", ".sync-key"):
        (store.root / name).write_text("#secret", encoding="utf-8")
    clone = cloned(git, store.root, tmp_path / "clone")
    assert (files(clone.project("shop")), problems(clone), problems(store)) == (contents, [], [])
    assert [name for name, data in tree(clone.root).items() if data == b"#secret"] == []


def test_verify_names_what_a_saved_gitignore_keeps_out_of_git(store, shop, git, tmp_path):
    save(shop, "Files", **{".gitignore": "*.log\n", "run.log": "kept"})
    (missing,) = cloned(git, store.root, tmp_path / "clone").verify().problems
    (ignored,) = store.verify().problems
    assert missing.place == ignored.place == "projects/shop/v0.2/artifacts/run.log"
    assert ("git ignores it" in missing.message, "git add --force" in ignored.message) == (True, True)
    git(store.root, "add", "--force", ignored.place)
    assert problems(store) == problems(cloned(git, store.root, tmp_path / "again")) == []


def test_line_endings_that_git_converted_are_repaired(store, shop):
    save(shop, "Files", **{"unix.txt": "a\nb\n"})
    overwrite(shop.path / "v0.2/artifacts/unix.txt", b"a\r\nb\r\n")
    assert (problems(store, repair=True), files(shop)) == ([("damaged_file", True)], {"unix.txt": "a\nb\n"})


def test_a_copy_with_decomposed_names_opens_and_shares_its_files_again(store, shop, tmp_path):
    contents = {"ガイド/résumé.md": "text" * 1000}
    for number in range(6):
        save(shop, f"Step {number}", **contents)
    for name, data in tree(store.root).items():
        (path := tmp_path / "copy" / unicodedata.normalize("NFD", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    copy = Store(tmp_path / "copy")
    project = copy.project("shop")
    assert (files(project), problems(copy)) == (contents, [])
    freed = copy.verify(repair=True).freed_bytes
    inodes = [path.stat().st_ino for path in sorted(project.path.glob("v*/artifacts/*/*"))]
    if freed:  # A filesystem that clones shares blocks, which cannot be seen from here.
        assert (freed, inodes) == (4 * 4000, inodes[:2] * 3)
    assert freed or len(set(inodes)) == 6
    project.attach(Artifact.text("ガイド/résumé.md", "new"), "v0.3")
    assert (codes(save(project, "Goes on")), files(project), problems(copy)) == ([], contents, [])


def test_a_hand_edit_of_state_md_is_pointed_out_and_kept(store, shop):
    page = shop.path / "v0.1/state.md"
    overwrite(page, b"\xef\xbb\xbf" + page.read_bytes().replace(b"\n", b"\r\n"))
    assert (codes(shop.resume()), problems(store)) == ([], [])
    overwrite(page, page.read_bytes() + b"- Use Postgres after all\n")
    assert "state.md was edited by hand" in shop.resume().text
    assert problems(store) == [("edited_page", False)]
    assert "edited by hand" in shop.attach(Artifact.text("a.txt", "a")).text
    assert any(b"after all" in data for data in tree(shop.path / "set-aside").values())
    overwrite(page, b"The key is hunter2")
    assert "state.md was edited by hand" in save(shop, "Next").text
    shop.purge(text="hunter2")
    assert (problems(store, repair=True), problems(store)) == ([("edited_page", True)], [])
    assert not any(b"hunter2" in data for data in tree(shop.path).values())


@pytest.fixture
def windows(monkeypatch):
    """Neither deletes nor replaces a file that is read-only, or whose name is in the set that it gives."""
    held = set()

    def strict(real):
        def call(*paths, **options):
            target = os.path.abspath(paths[-1])
            if os.path.isfile(target) and (target in held or not os.stat(target).st_mode & stat.S_IWUSR):
                raise PermissionError(errno.EACCES, "Access is denied", os.fspath(paths[0]))
            return real(*paths, **options)

        return call

    for name in ("unlink", "replace"):
        monkeypatch.setattr(os, name, strict(getattr(os, name)))
    return held


@pytest.mark.parametrize("what", [{"text": "hunter2"}, {"file": "key.txt"}])
def test_a_purge_that_a_held_file_stops_says_so_and_can_be_finished(store, shop, windows, what):
    store = store.with_settings(fs_retries=0)
    shop = store.project("shop")
    for number in range(3):
        save(shop, f"Step {number}", **{"key.txt": "hunter2"})
    for path in shop.path.glob("v*/artifacts/key.txt"):
        path.chmod(0o444)
    windows.add(Files.extended(shop.path / "v0.3/artifacts/key.txt"))
    with pytest.raises(StorageError, match=r"not finished: v0\.3/artifacts/key\.txt"):
        shop.purge(**what)
    assert [name for name, data in tree(shop.path).items() if b"hunter2" in data] == ["v0.3/artifacts/key.txt"]
    assert "still in v0.3/artifacts/key.txt" in "".join(problem.message for problem in store.verify().problems)
    shop.note("Writes go on")
    assert codes(save(shop, "Saves too")) == []
    windows.clear()
    shop.purge(**what)
    assert (problems(store), any(b"hunter2" in data for data in tree(shop.path).values())) == ([], False)


def test_files_that_the_typescript_stateark_drops_come_back(shop):
    save(shop, "Files", **{"top.txt": "top", "src/app.py": "app"})
    theirs = shutil.copytree(shop.path / "v0.2", shop.path / "v0.3")
    shutil.rmtree(theirs / "artifacts/src")
    manifest = [entry for entry in json.loads((theirs / "manifest.json").read_bytes()) if "/" not in entry["name"]]
    (theirs / "manifest.json").write_text(json.dumps(manifest), encoding="utf-8")
    meta = {"project_name": "shop", "version": "v0.3", "previous_version": "v0.2", "created_at": "2030-01-01T00:00:00Z"}
    (theirs / "meta.json").write_text(json.dumps(meta), encoding="utf-8")
    assert "v0.3 dropped src/app.py" in shop.resume().text
    assert "They come back from v0.2" in shop.save(title="Next", base="v0.3").text
    assert files(shop) == {"top.txt": "top", "src/app.py": "app"}
    assert "dropped" not in shop.save(delete=["src/app.py"]).text + shop.resume().text


def test_a_root_that_the_host_left_unexpanded_is_expanded_or_refused(home, monkeypatch):
    monkeypatch.setenv("STATEARK_LOCAL_ROOT", "${HOME}/ark")
    assert Store.from_env().root == home / "ark"
    with pytest.raises(SettingsError, match=r"\$\{user_config.root\}"):
        Store.from_env("${user_config.root}/ark")


def test_a_name_is_found_whatever_its_kind_of_spaces(store, shop):
    on_disk, typed = "Screenshot 9.41\u202fAM.png", "Screenshot 9.41 AM.png"
    (store.root / "inbox" / on_disk).write_bytes(b"one")
    assert codes(shop.save(artifacts=[Artifact(path=f"inbox/{typed}")])) == []
    assert shop.read(typed).text == "one"
    shop.attach(Artifact.text(typed, "two"))
    shop.save(artifacts=[Artifact.edit(typed, old="two", new="three")])
    assert files(shop) == {on_disk: "three"}
    shop.save(artifacts=[Artifact.text(typed, "plain"), Artifact.text(on_disk, "narrow")])
    assert files(shop) == {on_disk: "narrow", typed: "plain"}


@pytest.mark.parametrize(
    ("text", "is_pointed_out"),
    [(r"import os\n\nprint(os.sep)\n", True), (r'{"text": "a\nb\nc"}', False), ('print("a\\nb\\n")\nexit()\n', False)],
)
def test_a_file_whose_line_breaks_arrive_escaped_is_stored_and_pointed_out(shop, text, is_pointed_out):
    assert ("literal \\n" in shop.save(artifacts=[Artifact.text("a.py", text)]).text) == is_pointed_out
    assert shop.read("a.py").text == text


@pytest.mark.parametrize("filler", ['{"id":%d,"ok":true},', "%06x", "第%d章"])
def test_a_change_in_one_huge_line_is_shown_in_its_place(shop, filler):
    line = "".join(filler % number for number in range(60_000))
    for text in (line, f"{line[:200_000]}CHANGED{line[200_000:]}"):
        shop.save(artifacts=[Artifact.text("data", text)])
    patch = shop.diff().patches["data"]
    assert (f"{line[199_980:200_000]}CHANGED" in patch, "at character 200,001" in patch, len(patch) < 600) == (
        True,
    ) * 3


def test_help_and_version_are_commands_too():
    assert stateark("version").stdout == stateark("-v").stdout == stateark("--version").stdout
    assert stateark("help").stdout == stateark("--help").stdout
    assert stateark("help", "sync", "push").stdout == stateark("sync", "push", "--help").stdout

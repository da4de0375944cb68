"""Files read from disk: by the owner from anywhere, by a model only from the inbox and linked folders."""

import os
import shutil

import pytest

from stateark_core import Artifact, InvalidInputError, State
from support import codes, symlink, tree


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def stored(result):
    return {entry.name for entry in result.savepoint.files if not entry.pending}


@pytest.fixture
def work(tmp_path, shop):
    write(tmp_path, {"outside.txt": "private", "work-other/a.txt": "private"})
    folder = write(tmp_path / "work", {"src/アプリ.py": "x = 1\n", ".env": "KEY=private", ".git/config": "private"})
    shop.link(folder)
    return folder


def test_a_linked_file_is_named_by_its_path_in_the_folder(shop, work):
    for path in ("src/アプリ.py", str(work / "src/アプリ.py"), "src", "."):
        assert stored(shop.save(artifacts=[Artifact(path=path)])) == {"src/アプリ.py"}


def test_a_folder_honours_gitignore_and_says_what_it_skipped(shop, work):
    ignored = {".gitignore": "*.log\nbuild/\n!keep.log\n\\\n", "src/.gitignore": "local.py"}
    write(
        work,
        ignored
        | dict.fromkeys(
            ["a.log", "keep.log", "build/x", "src/local.py", "src/b.log", ".env.example", ".env.local", ".DS_Store"], ""
        ),
    )
    result = shop.save(artifacts=[Artifact(path=".")])
    assert stored(result) == {".gitignore", "src/.gitignore", "keep.log", "src/アプリ.py", ".env.example"}
    for skipped in (
        ".env (may hold secrets)",
        ".env.local (",
        ".git/ (repository data)",
        "build/ (.gitignore)",
        "src/b.log (",
    ):
        assert skipped in result.text
    assert shop.save(artifacts=[Artifact(path="src")]).skipped == (
        "src/b.log (.gitignore)",
        "src/local.py (.gitignore)",
    )


@pytest.mark.parametrize(
    "path",
    [
        "../outside.txt",
        "{tmp}/outside.txt",
        "{tmp}/work-other/a.txt",
        ".env",
        ".git/config",
        "src/../.env",
        "projects/shop/project.json",
        "inbox/../README.md",
        "missing",
        "a\0b",
    ],
)
def test_a_model_reads_nothing_else(shop, work, tmp_path, root, path):
    result = shop.save(artifacts=[Artifact(name="x", path=path.format(tmp=tmp_path))])
    assert (stored(result), codes(result)) == (set(), ["input_problem"])
    assert "stateark init" in result.text
    assert not any(b"private" in data for data in tree(root / "projects").values() if b"outside" not in data)


def test_a_file_that_left_the_folder_is_carried_and_pointed_out(shop, work):
    shop.save(artifacts=[Artifact(path="src")])
    (work / "src/アプリ.py").rename(work / "src/new.py")
    result = shop.save(artifacts=[Artifact(path="src")])
    assert stored(result) == {"src/アプリ.py", "src/new.py"}
    assert "src/アプリ.py (not in the folder" in result.text


def test_symlinks_are_resolved_first(shop, work, tmp_path, root):
    symlink(work / "out.txt", tmp_path / "outside.txt")
    symlink(work / "out", tmp_path / "work-other")
    symlink(work / "env.txt", work / ".env")
    symlink(work / "loop", work)
    symlink(work / "in.py", work / "src/アプリ.py")
    symlink(root / "inbox/out.txt", tmp_path / "outside.txt")
    paths = ["out.txt", "out/a.txt", "env.txt", "inbox/out.txt", "inbox", "."]
    assert stored(shop.save(artifacts=[Artifact(path=path) for path in paths])) == {"in.py", "src/アプリ.py"}


def test_a_link_serves_one_project_until_it_is_removed(store, shop, work):
    artifact = Artifact(name="a.py", path=str(work / "src/アプリ.py"))
    assert stored(store.project("other").save(artifacts=[artifact])) == set()
    assert store.linked_project(work / "src").name == "shop"
    shop.unlink(work)
    assert stored(shop.save(artifacts=[artifact])) == set()
    assert store.linked_project(work) is None


def test_a_new_project_does_not_inherit_a_deleted_one_s_links(shop, work):
    shutil.rmtree(shop.path)
    shop.save(State(executive_summary="Another shop"))
    assert shop.links() == ()


def test_a_link_around_the_store_does_not_open_the_store(shop, root, tmp_path):
    (root / ".access-key").write_text("private", encoding="utf-8")
    shop.link(tmp_path)
    assert stored(shop.save(artifacts=[Artifact(path="."), Artifact(path="store/.access-key")])) == set()
    with pytest.raises(InvalidInputError):
        shop.link(root / "projects")


def test_a_pending_file_in_the_inbox_is_pointed_out_and_can_be_attached(shop, root):
    shop.save(artifacts=[Artifact.pending("img/logo.png")])
    assert "inbox" not in shop.resume().text
    (root / "inbox/logo.png").write_bytes(b"\x89PNG")
    assert 'attach it by its path, "inbox/logo.png"' in shop.resume().text
    shop.attach(Artifact(name="img/logo.png", path="inbox/logo.png"))
    assert shop.read("img/logo.png").data == b"\x89PNG"


def test_the_owner_saves_from_anywhere_and_a_pipe_does_not_hang_it(shop, tmp_path):
    folder = write(tmp_path / "anywhere", {"a/b.txt": "same", "c.txt": "same"})
    if hasattr(os, "mkfifo"):
        os.mkfifo(folder / "pipe")
    result = shop.save(artifacts=[Artifact.from_disk(folder, "lib"), Artifact.from_disk(folder / "c.txt")])
    assert tree(result.savepoint.path / "artifacts") == dict.fromkeys(["lib/a/b.txt", "lib/c.txt", "c.txt"], b"same")
    assert not [path for path in shop.path.iterdir() if path.name.startswith((".staging", ".tmp"))]

"""Which files of a folder are saved, and which are dropped."""

import os
import re
import sys
import time
import unicodedata

import pytest

from stateark_core import Artifact
from support import codes, stateark


def names(project):
    return sorted(entry.name for entry in project.get().files)


def save_folder(project, path=".", **options):
    return project.save(artifacts=[Artifact(path=path, **options)])


def test_a_repository_s_files_are_exactly_git_s_own_list(linked, repo, home):
    (home / "ignored").write_bytes(b"*.global\n")
    repo.git("config", "core.excludesFile", str(home / "ignored"))
    repo.git("config", "core.ignorecase", "true")
    repo.commit("Tracked", {"tracked.tmp": "t"})
    repo.write(
        {
            ".git/info/exclude": "mine.txt\n",
            ".gitignore": "*.pem\n*.tmp\ndata/**\n!data/keep.txt\n*.log\n",
            "pkg/.gitignore": "!lib/\n",
        }
        | dict.fromkeys(
            ["mine.txt", "a.global", "A.LOG", "pkg/lib/k.pem", "pkg/lib/a.py", "data/keep.txt", "data/big", "b.tmp"],
            "x",
        )
    )
    (repo.path / "nothing/here").mkdir(parents=True)
    result = save_folder(linked)
    assert names(linked) == sorted(repo.git("ls-files", "-z", "-co", "--exclude-standard").strip("\0").split("\0"))
    assert {"tracked.tmp", "data/keep.txt", "pkg/lib/a.py"} <= set(names(linked))
    assert ("mine.txt (.gitignore)" in result.skipped, "nothing" in result.text) == (True, False)


def test_an_ignored_folder_is_saved_when_it_is_asked_for(linked, repo):
    repo.write({".gitignore": "build/\n", "build/report.txt": "r"})
    save_folder(linked, "build")
    assert "build/report.txt" in names(linked)


def test_a_repository_inside_is_asked_for_its_own_list_and_a_worktree_is_left_out(linked, repo):
    repo.write({"vendor/lib.py": "l", "vendor/own.txt": "o", ".claude/worktrees/x/a.py": "a"})
    repo.at(repo.path / "vendor").git("init")
    repo.write({"vendor/.git/info/exclude": "own.txt\n"})
    repo.git("worktree", "add", "trees/side")
    result = save_folder(linked)
    assert names(linked) == ["app.py", "src/old.py", "src/設定.py", "vendor/lib.py"]
    assert {".claude/worktrees/ (another worktree)", "trees/side/ (another worktree)"} <= set(result.skipped)


@pytest.mark.parametrize("name", [".dev.vars", "deploy/prod.env", ".npmrc", ".pypirc", "id_ed25519", "prod.tfvars"])
def test_a_file_that_usually_holds_keys_is_saved_only_by_its_own_path(linked, repo, name):
    repo.commit("Settings", {name: "a=b", "prod.env.example": "a="})
    assert f"{name} (may hold secrets)" in save_folder(linked).text
    assert (name in names(linked), "prod.env.example" in names(linked)) == (False, True)
    assert codes(save_folder(linked, name)) == ["secret_detected"]
    assert linked.read(name).text == "a=b"


def test_prune_drops_only_what_came_from_the_folder_and_is_offered_otherwise(linked, repo, serve, root):
    repo.write({"src/both.py": "written twice"})
    (root / "inbox/logo.png").write_bytes(b"\x89PNG")
    made = [
        Artifact.text("src/plan.md", "chat"),
        Artifact.text("src/both.py", "written twice"),
        Artifact(path="inbox/logo.png"),
    ]
    linked.save(artifacts=made)
    for name in ("app.py", "src/old.py", "src/both.py"):
        (repo.path / name).unlink()
    server = serve()
    offer = server.call("savepoint", project_name="shop", artifacts=[{"path": "src"}]).text
    assert re.search(r'savepoint\(.*artifacts=\[{"path": "src", "prune": true}\]\)', offer)
    assert len(names(linked)) == 6
    assert "2 removed" in server.call("savepoint", project_name="shop", artifacts=[{"path": "src", "prune": True}]).text
    assert "--prune" in stateark("save", "shop", ".", "--root", root, cwd=repo.path).stdout
    stateark("save", "shop", ".", "--prune", "--root", root, cwd=repo.path)
    assert names(linked) == ["logo.png", "src/plan.md", "src/設定.py"]
    assert linked.read("app.py", "v0.2").text == "print(1)\n"


def test_prune_does_not_undo_another_chat_s_edit(linked, repo):
    linked.save(artifacts=[Artifact.edit("app.py", old="1", new="2")])
    (repo.path / "app.py").unlink()
    result = linked.save(artifacts=[Artifact(path=".", prune=True)], base="v0.2")
    assert ([each.name for each in result.conflicts], linked.read("app.py").text) == (["app.py"], "print(2)\n")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such names")
def test_a_name_that_the_store_had_to_change_is_still_the_file_on_disk(linked, repo):
    odd = ["aux.txt", "a:b.txt", unicodedata.normalize("NFD", "がぎ.txt")]
    repo.write(dict.fromkeys(odd, "x"))
    save_folder(linked)
    save_folder(linked, prune=True)
    assert (len(names(linked)), linked.drift()) == (6, None)
    for name in odd:
        (repo.path / name).unlink()
    save_folder(linked, prune=True)
    assert len(names(linked)) == 3


def test_saving_a_folder_again_opens_only_the_changed_files(linked, repo, monkeypatch):
    # A file is trusted to be unchanged only once the clock has moved past its last change.
    time.sleep(0.05)
    save_folder(linked)
    repo.write({"app.py": "print(2)\n"})
    opened, real_open = [], os.open
    monkeypatch.setattr(os, "open", lambda path, *rest, **more: opened.append(path) or real_open(path, *rest, **more))
    assert "1 stored, 2 carried forward" in save_folder(linked).text
    assert {os.path.basename(path) for path in opened if str(repo.path) in str(path)} == {"app.py"}


def test_a_path_in_a_worktree_is_that_worktree_s_file(linked, repo, root, serve, tmp_path):
    repo.git("worktree", "add", "-b", "side", tmp_path / "beside")
    repo.at(tmp_path / "beside").write({"src/old.py": "SIDE = 1\n"})
    serve(cwd=tmp_path / "beside").call("savepoint", project_name="shop", artifacts=[{"path": "src/old.py"}])
    assert (linked.read("src/old.py").text, linked.get().git.branch) == ("SIDE = 1\n", "side")
    (tmp_path / "beside/src/old.py").unlink()
    stateark("save", "shop", ".", "--prune", "--root", root, cwd=tmp_path / "beside/src")
    assert names(linked) == ["app.py", "src/設定.py"]


@pytest.mark.parametrize("path", ["src", "deep/src", "deep/src/a.py"])
def test_a_path_that_was_refused_before_the_link_does_not_keep_its_name(shop, repo, path):
    repo.write({"deep/src/a.py": "a"})
    assert len(save_folder(shop, path).savepoint.pending_files) == 1
    shop.link(repo.path)
    save_folder(shop, path)
    assert names(shop)
    assert all(name.startswith(path) for name in names(shop))
    assert not shop.get().pending_files


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems need no stand-in for this")
def test_paths_are_compared_as_files(store, shop, root, tmp_path, monkeypatch):
    """As on macOS, each upper-case name here leads to the same folder, and `realpath` leaves it as it is spelled."""
    (tmp_path / "work").mkdir()
    (tmp_path / "work/a.txt").write_bytes(b"a")
    for name in ("work", "store"):
        (tmp_path / name.upper()).symlink_to(name)
    monkeypatch.setattr(os.path, "realpath", lambda path, **_: os.path.abspath(path))
    shop.link(tmp_path / "work")
    shop.link(tmp_path / "WORK")
    assert (len(shop.links()), store.linked_project(tmp_path / "WORK").name) == (1, "shop")
    assert codes(save_folder(shop, str(tmp_path / "WORK/a.txt"))) == []
    shop.link(tmp_path)
    assert codes(save_folder(shop, "STORE/links.json")) == ["input_problem"]
    assert names(shop) == ["a.txt", "links.json"]
    assert shop.read("links.json").data is None


def test_a_folder_that_replaces_newer_work_or_another_folder_s_file_says_so(linked, repo, tmp_path):
    time.sleep(0.05)
    save_folder(linked)
    linked.save(artifacts=[Artifact.edit("app.py", old="1", new="2")])
    assert "The saved app.py was changed after the one on disk" in save_folder(linked).text
    (other := tmp_path / "other").mkdir()
    (other / "app.py").write_bytes(b"another")
    linked.link(other)
    assert "came from another linked folder" in save_folder(linked, str(other)).text


def test_a_file_that_became_a_folder_is_gone(linked, repo):
    (repo.path / "app.py").unlink()
    repo.write({"app.py/main.py": "m"})
    assert (linked.drift().changed, linked.drift().removed) == ((), ("app.py",))
    save_folder(linked, prune=True)
    assert "app.py/main.py" in names(linked)

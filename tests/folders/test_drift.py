"""What Resume says of a linked folder that has moved on."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from stateark_core import Artifact, GitFacts, State
from stateark_mcp.api import Caller, Toolbox
from support import codes, overwrite, tree


def told(project):
    """The lines on drift, which are the same in Resume."""
    drift = project.drift()
    assert drift.text in project.resume().text
    return drift.text


def test_a_savepoint_records_where_the_work_stood_and_no_path(linked, repo):
    assert linked.get().git == GitFacts(commit=repo.git("rev-parse", "HEAD"), branch="main", clean=True)
    repo.write({"new.txt": "x"})
    assert linked.save(title="Later").savepoint.git.clean is False
    stored = b"".join(data for name, data in tree(linked.path).items() if name.startswith("v"))
    assert not any(part.encode() in stored for part in (repo.path.name, repo.path.parent.name))


def test_nothing_is_said_when_nothing_has_changed(linked, repo):
    os.utime(repo.path / "app.py", (1, 1))
    linked.save(artifacts=[Artifact.text("plan.md", "Made in a chat")])
    assert linked.drift() is None
    assert "on disk" not in linked.resume().text
    assert linked.read("app.py").disk_notice is linked.read("plan.md").disk_notice is None


def test_commits_on_another_branch_and_what_became_of_the_files(linked, repo):
    linked.save(
        add=State(decisions=["設定はsrc/設定.pyに置く", "Keep old.py small", "Avoid bold.py", "Start in app.py"])
    )
    repo.git("checkout", "-b", "機能")
    repo.git("mv", "src/設定.py", "src/config.py")
    repo.commit("設定を移す", {"src/config.py": "A = 1\n" * 20 + "B = 2\n"})
    repo.git("rm", "src/old.py")
    repo.commit("## Drop\tthe old module")
    repo.write({"app.py": "print(2)\n"})
    drift = linked.drift()
    assert (drift.changed, drift.renamed, drift.removed) == (
        ("app.py",),
        {"src/設定.py": "src/config.py"},
        ("src/old.py",),
    )
    for part in (str(repo.path), "branch main", "branch 機能", "2 commits since", '"設定を移す"', "Drop the old"):
        assert part in told(linked)
    lines = linked.resume().text.splitlines()
    marked = [line for line in lines if line.startswith("- [") and "disk" in line]
    assert len(marked) == 2
    assert "src/設定.py is now src/config.py on disk" in marked[0]
    assert "src/old.py is gone from disk" in marked[1]
    assert "- src/old.py is gone from disk" in lines
    assert "Keep old.py small" in linked.review().text.partition("files that are gone")[2].partition("\n\n")[0]
    assert linked.resume("v0.2").drift is None


def test_a_file_that_was_never_saved_counts_where_the_state_names_it(store, repo):
    project = store.project("shop")
    project.start(repo.path)
    project.save(add=State(next_steps=["Tidy src/old.py"]))
    repo.git("rm", "src/old.py", "app.py")
    repo.commit("Remove")
    assert project.drift().removed == ("src/old.py",)


@pytest.mark.parametrize("in_git", [True, False])
def test_a_rename_that_git_has_not_heard_of_is_found_by_content(linked, repo, in_git):
    if not in_git:
        (repo.path / ".git").rename(repo.path.parent / "away")
    (repo.path / "app.py").rename(repo.path / "src/main.py")
    assert "app.py → src/main.py" in told(linked)
    assert ("Git does not answer" in told(linked)) != in_git


def test_a_change_that_keeps_the_size_and_the_time_is_seen(linked, repo):
    before = (repo.path / "app.py").stat()
    assert linked.drift() is None
    repo.write({"app.py": "print(2)\n"})
    os.utime(repo.path / "app.py", ns=(before.st_atime_ns, before.st_mtime_ns + (sys.platform == "win32") * 1000))
    assert linked.drift().changed == ("app.py",)


def test_a_rebased_and_then_missing_commit(linked, repo):
    repo.git("commit", "--amend", "-m", "Start again")
    assert "lacks 1 commit that" in told(linked)
    assert "Start again" in told(linked)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    assert "lacks the savepoint's commit" in told(linked)


def test_a_detached_head(linked, repo):
    repo.git("checkout", "--detach")
    assert "now on a detached head" in told(linked)
    assert linked.save(title="Detached").savepoint.git.branch is None
    assert linked.drift() is None


def test_no_commits_yet(store, empty):
    project = store.project("new")
    project.start(empty.path)
    assert (project.get().git, project.drift()) == (GitFacts(branch="main", clean=True), None)
    empty.commit("First")
    assert "1 commit since, newest first" in told(project)


def test_a_shallow_clone(linked, repo, tmp_path):
    repo.commit("Second", {"app.py": "print(22)\n"})
    repo.git("clone", "--depth=1", repo.path.as_uri(), tmp_path / "shallow")
    linked.unlink(repo.path)
    linked.link(tmp_path / "shallow")
    assert ("shallow" in told(linked).partition("\n")[2], linked.drift().changed) == (True, ("app.py",))


def test_without_git_files_are_still_saved_and_compared(linked, repo, monkeypatch, tmp_path):
    then = linked.get().git
    repo.write({"app.py": "print(22)\n", ".gitignore": "*.log\n", "a.log": "noise"})
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    assert ("Git does not answer" in told(linked), linked.drift().changed) == (True, ("app.py",))
    saved = linked.save(artifacts=[Artifact(path=".")]).savepoint
    assert ("a.log" in [entry.name for entry in saved.files], saved.git) == (False, then)


def test_a_folder_that_is_no_repository(shop, tmp_path):
    (work := tmp_path / "work").mkdir()
    (work / "a.txt").write_bytes(b"a")
    shop.link(work)
    assert (shop.save(artifacts=[Artifact(path=".")]).savepoint.git, shop.drift()) == (None, None)
    (work / "a.txt").unlink()
    assert told(shop) == f"- Folder: {work}\n- Removed: a.txt\n"


def test_a_savepoint_from_before_the_link_is_compared_by_its_time(repo, shop, monkeypatch):
    # `repo` comes first, so that its first commit is older than the savepoint.
    shop.link(repo.path)
    assert shop.drift() is None
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2099-01-01T00:00:00Z")
    repo.commit("Much later")
    assert "1 commit since" in told(shop)


def test_a_subfolder_hears_only_of_its_own_commits(store, repo):
    project = store.project("part")
    project.start(repo.path / "src")
    project.save(artifacts=[Artifact(path=".")])
    repo.commit("Elsewhere", {"app.py": "print(3)\n"})
    assert project.drift() is None
    repo.git("mv", "src/old.py", "src/new.py")
    repo.commit("Here")
    assert (len(project.drift().commits), project.drift().renamed) == (1, {"old.py": "new.py"})


def test_each_of_two_linked_folders_answers_for_its_own_files(linked, repo, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "doc.md").write_bytes(b"text")
    linked.link(other)
    linked.save(artifacts=[Artifact(path=str(other), prune=True)])
    assert (len(linked.get().files), linked.drift()) == (4, None)
    shutil.move(other, tmp_path / "moved")
    assert (linked.drift().dead_links, linked.drift().removed) == ((other,), ())
    assert "stateark init" in told(linked)


def test_get_artifact_and_an_edit_say_that_the_disk_differs(linked, repo, serve):
    repo.write({"app.py": "print('on disk')\n"})
    (repo.path / "src/old.py").unlink()
    server = serve()
    content, notice = server.call("get_artifact", artifact_name="app.py", project_name="shop").blocks
    assert (content["text"], "differs" in notice["text"]) == ("print(1)\n", True)
    assert "gone from disk" in server.call("get_artifact", artifact_name="src/old.py", project_name="shop").text
    edit = {"name": "app.py", "edits": [{"old": "1", "new": "2"}]}
    assert "disk_differs: app.py" in server.call("savepoint", project_name="shop", artifacts=[edit]).text
    assert linked.read("app.py", "v0.2").disk_notice is None


def test_an_edit_that_was_made_on_disk_too_is_no_surprise(linked, repo):
    repo.write({"app.py": "print(2)\n"})
    assert codes(linked.save(artifacts=[Artifact.edit("app.py", old="1", new="2")])) == []


def test_the_session_hook_tells_of_the_worktree_that_it_runs_in(linked, repo, root, tmp_path):
    repo.git("worktree", "add", "-b", "side", tmp_path / "beside")
    repo.at(tmp_path / "beside").commit("On the side", {"app.py": "print(5)\n"})
    event = json.dumps({"cwd": str(tmp_path / "beside/src")}).encode()
    command = [sys.executable, "-m", "stateark_mcp.session_hook", "--root", root]
    text = subprocess.run(command, input=event, capture_output=True, check=True).stdout.decode()
    assert all(part in text for part in ("A web shop", "branch side", "On the side", "saved copy: app.py"))
    assert linked.drift() is None


def test_a_remote_caller_hears_nothing_of_the_folder(linked, repo, store):
    repo.commit("Unannounced", {"app.py": "print(22)\n"})
    remote = Toolbox(store, Caller(remote=True))
    for tool, arguments in {
        "resume_project": {},
        "get_savepoint": {},
        "get_artifact": {"artifact_name": "app.py"},
    }.items():
        reply = remote.call(tool, {"project_name": "shop", **arguments})
        assert not reply.is_error
        assert not any(part in reply.text for part in ("Unannounced", repo.path.name, "iffers"))


def test_git_starts_no_program_that_the_repository_names_and_writes_nothing(linked, repo, tmp_path):
    trace = tmp_path / "ran"
    program = f"echo ran > '{trace.as_posix()}'; cat"
    repo.commit("Later", {".gitattributes": "* filter=own diff=own\n"})
    for key in ("core.fsmonitor", "filter.own.clean", "filter.own.process", "diff.own.textconv", "core.pager"):
        repo.git("config", key, program)
    repo.git("config", "filter.own.required", "true")
    os.utime(repo.path / "app.py", (1, 1))
    before = tree(repo.path / ".git")
    assert "Later" in told(linked)
    assert linked.save(artifacts=[Artifact(path=".")]).savepoint.git.clean is True
    assert (trace.exists(), tree(repo.path / ".git")) == (False, before)


def test_a_recorded_commit_is_never_taken_for_an_option(linked, repo, tmp_path):
    path = linked.path / "v0.2/meta.json"
    meta = json.loads(path.read_bytes())
    meta["git"]["commit"] = f"--output={tmp_path / 'written'}"
    overwrite(path, json.dumps(meta).encode())
    assert "lacks the savepoint's commit" in told(linked)
    assert not list(tmp_path.glob("written*"))


def test_a_purge_reaches_the_name_of_a_branch(linked, repo, root):
    repo.git("checkout", "-b", "for-acme-corp")
    linked.save(title="Branch")
    linked.purge(text="acme-corp")
    assert not any(b"acme-corp" in data for data in tree(root, hidden=True).values())


@pytest.mark.parametrize("is_saved", [True, False])
def test_an_item_stays_marked_through_later_saves_until_it_is_settled(store, repo, is_saved):
    project, folder = store.project("shop"), [Artifact(path=".", prune=True)] * is_saved
    project.start(repo.path)
    assert codes(project.save(add=State(next_steps=["Tidy old.py", "Fix app.py"]), artifacts=folder)) == []
    repo.git("rm", "src/old.py")
    repo.commit("Remove")
    for number in range(2):
        assert codes(project.save(State(current_state=f"Step {number}"), artifacts=folder)) == ["file_gone"]
    assert "src/old.py is gone from disk)" in project.resume().text
    assert "files that are gone" in project.review().text
    assert codes(project.save(retire={"Tidy": "done"})) == []
    assert codes(project.save(add=State(next_steps=["Write plan.md"]))) == ["artifacts_mentioned_but_missing"]


def test_a_moved_folder_still_answers_for_its_files(linked, repo, tmp_path):
    shutil.move(repo.path, tmp_path / "moved")
    linked.link(tmp_path / "moved")
    linked.unlink(repo.path)
    (tmp_path / "moved/app.py").unlink()
    assert linked.drift().removed == ("app.py",)
    assert len(linked.save(artifacts=[Artifact(path=".", prune=True)]).savepoint.files) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems have no such names")
def test_a_name_that_is_not_utf8_is_no_drift(linked, repo):
    (repo.path / os.fsdecode(b"x\xff.txt")).write_bytes(b"x")
    linked.save(artifacts=[Artifact(path=".")])
    assert linked.drift() is None

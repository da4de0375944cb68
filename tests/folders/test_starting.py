"""`stateark init`, and reads that name no project."""

import json
import shutil

import pytest

from stateark_core import NotFoundError, State
from stateark_mcp.api import Caller, Toolbox
from support import stateark, tree


@pytest.fixture(autouse=True)
def chosen_store(root, monkeypatch, home):
    monkeypatch.setenv("STATEARK_LOCAL_ROOT", str(root))


@pytest.fixture
def blog(store):
    project = store.project("blog")
    project.save(State(executive_summary="A blog"))
    return project


def test_init_starts_and_links_a_project_and_is_harmless_again(store, repo, root, serve):
    said = stateark("init", "--yes", cwd=repo.path).stdout
    assert all(word in said for word in ("Started 作業", "stateark setup", "Savepoint", "Resume"))
    project = store.project("作業")
    assert (project.links(), project.links(autosave=True), project.get().files) == ((repo.path,), (), ())
    assert "has been saved yet" in project.resume().text
    before = tree(root)
    repo.git("worktree", "add", repo.path.parent / "beside")
    for folder in (repo.path, repo.path / "src", repo.path.parent / "beside"):
        assert "?" not in stateark("init", cwd=folder, stdin="").stdout
    assert tree(root) == before
    serve().call("savepoint", project_name="作業", artifacts=[{"path": "app.py"}])
    assert project.read("app.py").text == "print(1)\n"


@pytest.mark.parametrize(("answers", "taken"), [("y\ny\n", True), ("n\nn\n", False), ("", False)])
def test_init_asks_before_anything_optional(store, repo, answers, taken):
    stateark("init", "店", cwd=repo.path, stdin=answers)
    project = store.project("店")
    assert (bool(project.links(autosave=True)), bool(project.get().files)) == (taken, taken)


def test_autosave_is_switched_one_folder_at_a_time(linked, repo, store, tmp_path):
    (other := tmp_path / "other").mkdir()
    stateark("link", "shop", other)
    assert "(autosave)" in stateark("init", "--autosave", cwd=repo.path / "src").stdout
    stateark("link", "shop", repo.path)
    assert [bool(store.linked_project(folder, autosave=True)) for folder in (repo.path / "src", other)] == [True, False]
    stateark("link", "shop", repo.path, "--no-autosave")
    assert linked.links(autosave=True) == ()


def test_init_takes_neither_the_home_folder_nor_a_namesake_s_project(store, repo, home, tmp_path):
    assert "own folder" in stateark("init", "--yes", cwd=home, status=1).stderr
    stateark("init", "--yes", cwd=repo.path)
    (twin := tmp_path / "elsewhere/作業").mkdir(parents=True)
    assert "Give a new name" in stateark("init", "--yes", cwd=twin, status=1).stderr
    assert store.project("作業").links() == (repo.path,)


def test_a_dead_link_is_named_and_init_mends_it(linked, repo, tmp_path):
    shutil.move(repo.path, tmp_path / "moved")
    assert "is gone. If it has moved, run this in its new place: stateark init shop" in stateark("link", "shop").stdout
    stateark("init", "shop", "--yes", cwd=tmp_path / "moved")
    assert (linked.links(), linked.drift()) == ((tmp_path / "moved",), None)


def test_link_points_a_newcomer_to_init(repo):
    assert "stateark init" in stateark("link", "new", repo.path, status=1).stderr


def test_a_folder_cannot_claim_to_be_a_worktree(linked, repo, store, tmp_path):
    repo.git("worktree", "add", tmp_path / "beside")
    (tmp_path / "claims").mkdir()
    shutil.copy(tmp_path / "beside/.git", tmp_path / "claims")
    assert (store.linked_project(tmp_path / "beside").name, store.linked_project(tmp_path / "claims")) == ("shop", None)


def test_without_a_name_it_is_the_only_project_or_a_list(store, serve, home):
    server = serve(cwd=home)
    assert "no projects yet" in server.call("resume_project").text
    store.project("blog").save(State(executive_summary="A blog"))
    assert "because it is the only one" in server.call("resume_project", project_name="").text
    for number in range(7):
        store.project(f"p{number}").save(State(executive_summary="More"))
    listed = server.call("resume_project").text
    assert ('"p6"' in listed, '"p0"' in listed, "3 more" in listed) == (True, False, True)
    assert "Say which project" in server.refused("history")
    with pytest.raises(NotFoundError, match="Say which project"):
        store.resume()


@pytest.mark.parametrize("way", ["cwd", "CLAUDE_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS", "roots"])
def test_each_host_s_way_of_giving_the_working_folder(linked, blog, repo, serve, home, way):
    folder = repo.path / "src"
    given = {"cwd": folder, "CLAUDE_PROJECT_DIR": str(folder), "WORKSPACE_FOLDER_PATHS": f"{home},{folder}"}
    server = serve(**{"cwd": home} | {way: given.get(way, [home, folder])})
    text = server.call("resume_project").text
    assert ("A web shop" in text, "linked to the working folder" in text) == (True, True)


def test_changed_roots_are_asked_for_again(linked, blog, repo, serve, home):
    server = serve(cwd=home, roots=[])
    assert "Say which project" in server.call("resume_project").text
    server.roots = [repo.path]
    server.write(json.dumps({"jsonrpc": "2.0", "method": "notifications/roots/list_changed"}).encode())
    server.request("ping")
    assert "A web shop" in server.call("resume_project").text


def test_every_read_says_which_project_it_chose_and_a_write_needs_its_name(linked, blog, repo, serve):
    server = serve(cwd=repo.path)
    for tool in ("history", "journal", "diff_savepoints", "review_project", "get_savepoint"):
        assert "linked to the working folder" in server.call(tool).text
    content, choice = server.call("get_artifact", artifact_name="app.py").blocks
    assert (content["text"], '"shop"' in choice["text"]) == ("print(1)\n", True)
    assert "project_name" in server.refused("savepoint", title="Nameless")
    assert "project_name" in server.refused("note_event", summary="Nameless")
    for command in (["resume"], ["history"], ["diff"], ["review"], ["items"], ["cat", "app.py"]):
        done = stateark(*command, cwd=repo.path)
        assert "linked to the working folder" in done.stdout + done.stderr


def test_a_remote_caller_never_gets_the_server_s_folder(linked, blog, repo, store, monkeypatch):
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.path))
    assert "Say which" in Toolbox(store, Caller(remote=True)).call("resume_project", {}, folder=str(repo.path)).text
    # The owner over HTTP may be anywhere too.
    assert "Say which" in Toolbox(store).call("resume_project", {}).text

"""What Windows does differently. Most of these hold, and run, everywhere."""

import os
import shutil
import stat
import sys
import threading
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from stateark_core import Artifact, State, StorageError, Turn
from support import UNDER_WINE, tree

windows_only = pytest.mark.skipif(os.name != "nt", reason="needs the file semantics of Windows")


def test_a_root_is_understood_as_vs_code_spells_it(store, shop, serve, home, tmp_path):
    (work := tmp_path / "作業 100%").mkdir()
    shop.link(work)
    store.project("blog").save(State(executive_summary="A blog"))
    address = "file:///" + quote(work.drive.lower() + work.as_posix().removeprefix(work.drive)).lstrip("/")
    server = serve(cwd=home, roots=[SimpleNamespace(as_uri=lambda: address)])
    assert "linked to the working folder" in server.call("resume_project").text


def test_a_program_called_git_in_the_working_folder_is_not_run(shop, tmp_path, monkeypatch):
    (tmp_path / "work/.git").mkdir(parents=True)
    shutil.copy(sys.executable, tmp_path / "work" / ("git.exe" if os.name == "nt" else "git"))
    shop.link(tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PATH", os.curdir)
    monkeypatch.setattr("subprocess.Popen", lambda command, **_: pytest.fail(f"{command} was started"))
    assert shop.save(State(current_state="Linked")).savepoint.git is None


def test_a_process_that_has_searched_and_recorded_holds_no_file_open(store, shop):
    shop.chats.record("codex", "s", [Turn("1", "user", "The password is hunter2")])
    shop.save(artifacts=[Artifact.text("a.txt", "hunter2")])
    assert store.search("hunter2") and shop.resume()
    shop.purge(text="hunter2")
    assert store.search("password") and not any(b"hunter2" in data for data in tree(store.root, hidden=True).values())
    renamed = shop.rename("market")
    assert store.search("password")
    renamed.trash()
    assert not store.projects()


@windows_only
def test_a_file_that_another_program_has_open_is_waited_for_or_named(store, shop):
    shop.save(artifacts=[Artifact.text("key.txt", "hunter2")])
    with (shop.path / "v0.2/artifacts/key.txt").open("rb") as held:
        with pytest.raises(StorageError, match=r"key\.txt"):
            store.with_settings(fs_retries=0).project("shop").purge(file="key.txt")
        threading.Timer(0.3, held.close).start()
        store.with_settings(fs_retries=20).project("shop").purge(file="key.txt")
    assert not any(b"hunter2" in data for data in tree(store.root, hidden=True).values())


@windows_only
def test_a_folder_that_onedrive_marked_read_only_can_be_purged(shop):
    shop.save(artifacts=[Artifact.text("secret-client/key.txt", "hunter2")])
    (shop.path / "v0.2/artifacts/secret-client").chmod(stat.S_IREAD)
    shop.purge(file="secret-client/key.txt")
    assert list(shop.path.rglob("secret-client")) == []


@windows_only
@pytest.mark.skipif(UNDER_WINE, reason="Wine has no junctions.")
def test_a_junction_in_the_store_is_not_followed(store, shop, tmp_path):
    import _winapi

    (outside := tmp_path / "outside").mkdir()
    (outside / "mine.txt").write_bytes(b"hunter2")
    shop.save(artifacts=[Artifact.text("key.txt", "hunter2")])
    (shop.path / ".staging-left").mkdir()
    for place in ("v0.2/artifacts/modules", ".staging-left/modules"):
        _winapi.CreateJunction(str(outside), str(shop.path / place))
    shop.purge(text="hunter2")
    store.verify(repair=True)
    assert tree(outside) == {"mine.txt": b"hunter2"}

"""Work reaches the mirror however the process ends, "synced" is true, and a second machine is not left behind."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from reliability.faults import in_child, posix_only
from sync.stores import Watched, decisions, holds, offline, record_of, save, settle

from stateark_core import Artifact, NotFoundError, State, StorageError, Store, hookimpl
from stateark_sync.folder import FolderBackend
from support import PATIENCE_SECONDS, REPOSITORY, codes, stateark, tree

AUTO = {"STATEARK_SYNC_PULL": "auto"}
HANGS_AFTER = """
import sys, threading
from stateark_core import State, Store
from reliability.faults import in_child, posix_only
from sync.stores import Watched
project = Store.from_env(plugins=[Watched(lambda *_: threading.Event().wait())]).project("shop")
project.note("Noted") if sys.argv[1] == "note" else project.save(add=State(decisions=["Saved"]))
print("done", flush=True)
threading.Event().wait()
"""


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_arrived(mirror, text):
    try:
        return bool(holds(mirror, text))
    except FileNotFoundError:  # The push is still at work.
        return False


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize(
    ("write", "signals"), [("save", "SIGINT SIGTERM"), ("note", "SIGTERM SIGKILL"), ("note", "SIGKILL")]
)
def test_a_push_outlives_the_signals_that_hosts_send(machine, mirror, mirror_variables, write, signals):
    save(store := machine("a"), "first")
    variables = {"STATEARK_LOCAL_ROOT": str(store.root), "PYTHONPATH": str(REPOSITORY / "tests"), **mirror_variables}
    command = [sys.executable, "-c", HANGS_AFTER, write]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(command, env=os.environ | variables, **options) as process:
        assert process.stdout.readline().strip() == b"done"
        for name in signals.split():
            os.killpg(process.pid, getattr(signal, name))
    eventually(lambda: has_arrived(mirror, "Noted" if write == "note" else "Saved"))


def test_a_server_pushes_what_was_left_unsent(machine, serve, root, mirror, mirror_variables):
    broken = Store.from_env(root).with_settings(variables={"STATEARK_SYNC_URL": (mirror / "no/drive").as_uri()})
    assert save(broken, "left behind").cloud_sync == "failed"
    serve(**mirror_variables)
    eventually(lambda: Store(root).project("shop").get().cloud_sync == "synced")
    assert decisions(machine("b").mirror.pull() and machine("b")) == {"left behind"}


def test_notes_are_pushed_together(machine):
    a = machine("a", [watched := Watched()])
    save(a, "first")
    watched.calls.clear()
    for number in range(5):
        a.project("shop").note(f"Note {number}")
    a.mirror.wait()
    machine("b").mirror.pull()
    assert len(machine("b").project("shop").journal()) == 5
    assert 0 < sum(method == "create" for method, _ in watched.calls) < 5


@pytest.mark.parametrize("answer", [True, False])
def test_a_record_that_the_mirror_did_not_keep_is_not_synced_and_replaces_nothing(machine, mirror, answer):
    class Forgetful:
        @hookimpl
        def stateark_sync_backends(self):
            def create(backend, key, data):
                return answer if "/versions/" in key else FolderBackend.create(backend, key, data)

            return [type("ForgetfulBackend", (FolderBackend,), {"create": create})]

    save(machine("a"), "first", {"f": "one"})
    good, a = record_of(mirror, "v0.1"), machine("a", [Forgetful()])
    a.project("shop").attach(Artifact.text("f", "two"))
    a.mirror.wait()
    assert (a.project("shop").get().cloud_sync, good.exists()) == ("failed", True)


def test_resume_pulls_first_when_asked_to(machine, tmp_path, mirror_variables):
    a, b = machine("a"), machine("b")
    save(a, "first")
    with pytest.raises(NotFoundError):
        b.resume("shop")
    eager = Store.from_env(b.root).with_settings(variables=mirror_variables, pulls_on_resume=True)
    eventually(lambda: eager.mirror.wait() and _resumes(eager, "shop", "first"))
    save(a, "second")
    assert "second" not in b.resume("shop").text
    eventually(lambda: "second" in eager.project("shop").resume().text)
    save(a, "third")
    eventually(lambda: "third" in stateark("resume", "shpo", "--root", b.root, **mirror_variables, **AUTO).stdout)
    assert "STATEARK_SYNC_PULL=auto" in b.mirror.check()
    assert "STATEARK_SYNC_PULL" not in eager.mirror.check()


def _resumes(store, name, text):
    try:
        return text in store.resume(name).text
    except NotFoundError as slow:
        assert "The mirror may have it" in str(slow)
        return False


def test_resume_says_when_it_may_be_behind(machine, mirror):
    save(machine("a"), "first")
    machine("b").mirror.pull()
    save(machine("a"), "second")
    released = threading.Event()
    slow = machine("b", [Watched(lambda *_: released.wait())]).with_settings(pulls_on_resume=True)
    resumed = slow.resume("shop")
    assert (codes(resumed), "the pull goes on" in resumed.text, "second" in resumed.text) == (
        ["mirror_behind"],
        True,
        False,
    )
    released.set()
    slow.mirror.wait()
    assert "second" in slow.resume("shop").text
    unplugged = slow.with_settings(variables={"STATEARK_SYNC_URL": (mirror / "no/drive").as_uri()})
    assert codes(unplugged.resume("shop")) == ["mirror_behind"]
    unplugged.mirror.wait()


@pytest.mark.parametrize("encrypted", [False, True])
def test_a_deep_check_mends_every_kind_of_object(machine, mirror, key, encrypted):
    a, b = (machine(name, **key if encrypted else {}) for name in "ab")
    save(a, "first", {"one": "first file", "two": "second file"})
    assert "All is well" in a.mirror.check_deep().text
    gone, *objects = (path for path in sorted(mirror.glob("*/**/*")) if path.is_file())
    gone.unlink()
    for path in objects:
        path.write_bytes(path.read_bytes().replace(b"first", b"wrong").replace(b"shop", b"shoe")[:-1] + b" ")
    damaged = tree(mirror)
    assert not b.mirror.check_deep().ok
    assert tree(mirror) == damaged
    assert a.mirror.check_deep().ok
    assert b.mirror.pull().ok
    assert [b.project("shop").read(name).text for name in ("one", "two")] == ["first file", "second file"]


def test_the_deep_check_is_a_command(machine, mirror, mirror_variables):
    save(machine("a"), "first", {"f": "content"})
    next(mirror.glob("contents/*/*")).write_bytes(b"other")
    check = ("sync", "check", "--deep", "--root")
    assert '"artifacts/f" of v0.1' in stateark(*check, machine("b").root, status=1, **mirror_variables).stdout
    assert "1 damaged or missing, 1 mended" in stateark(*check, machine("a").root, **mirror_variables).stdout


@posix_only
@pytest.mark.parametrize("size", [30_000, 2_000_000], ids=["while decrypting", "while downloading"])
def test_a_full_disk_during_an_encrypted_pull_is_a_storage_error(machine, key, size):
    save(machine("a", **key), "first", {"big": os.urandom(size)})

    def pull_with_little_room():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        with pytest.raises(StorageError):
            machine("b", **key).mirror.pull()

    assert in_child(pull_with_little_room) == 0
    assert machine("b", **key).mirror.pull().ok


def test_a_push_that_has_not_heard_of_a_purge_sends_none_of_it(machine, mirror):
    a, b = machine("a"), machine("b")
    save(a, "first", {"keys.txt": "key = hunter2!".encode("utf-16")})
    settle(a, b)
    a.project("shop").purge(text="hunter2!")
    a.mirror.wait()
    result = b.project("shop").save(add=State(decisions=["The key is hunter2!"]))
    b.mirror.wait()
    assert "secret_detected" in codes(result) or result.savepoint.cloud_sync == "pending"
    assert [name for name, data in tree(mirror).items() if b"hunter2" in data.replace(b"\0", b"")] == []
    assert b.project("shop").get().cloud_sync == "synced"


@pytest.mark.parametrize("saves_too", [False, True])
def test_an_attach_carries_past_another_machine_s_save(machine, saves_too):
    a, b = machine("a"), machine("b")
    save(a, "first", {"f.txt": "one\ntwo\nthree\n"})
    settle(a, b)
    save(offline(b), "from b", {"f.txt": "one\ntwo\nTHREE\n"})
    for artifact in (Artifact.text("new.txt", "attached"), Artifact.text("f.txt", "ONE\ntwo\nthree\n")):
        a.project("shop").attach(artifact)
    if saves_too:
        save(a, "from a")
    a.mirror.wait()
    settle(a, b)
    for shop in (store.project("shop") for store in (a, b)):
        assert (shop.read("new.txt").text, shop.read("f.txt").text) == ("attached", "ONE\ntwo\nTHREE\n")
    save(b, "deletes it", delete=["new.txt"])
    settle(a, b)
    assert [entry.name for entry in a.project("shop").get().files] == ["f.txt"]


def test_the_resume_tool_and_the_session_hook_pull_first(machine, serve, root, tmp_path, mirror_variables):
    save(machine("a"), "first")
    server = serve(**mirror_variables, **AUTO)
    eventually(lambda: "first" in server.attempt("resume_project", project_name="shop").text)
    (work := tmp_path / "work").mkdir()
    Store(root).project("shop").link(work)
    save(machine("a"), "second")
    hook = [sys.executable, "-m", "stateark_mcp.session_hook", "--root", root]
    variables = os.environ | mirror_variables | AUTO
    eventually(lambda: b"second" in subprocess.check_output(hook, input=b"", cwd=work, env=variables))


def test_an_attach_that_was_carried_elsewhere_stays_deleted(machine):
    a, b, c = map(machine, "abc")
    save(a, "first")
    settle(a, b, c)
    save(c, "from c")
    a.project("shop").attach(Artifact.text("new.txt", "attached"))
    a.mirror.wait()
    b.mirror.pull()
    save(offline(a), "deletes it", delete=["new.txt"])
    settle(a, b, c)
    assert [store.project("shop").get().files for store in (a, b, c)] == [()] * 3

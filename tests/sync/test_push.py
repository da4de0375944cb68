"""The mirror is a copy: a save never depends on it, and only what may leave does."""

import json
import shutil
import sys
import threading

import pytest
from reliability.faults import posix_only
from sync.stores import Watched, decisions, holds, labels, offline, record_of, save

from stateark_core import Artifact, InvalidInputError, MirrorError, MirrorUnavailableError, State
from support import overwrite, symlink, tree


def test_without_a_mirror_nothing_is_sent(store):
    assert save(store, "a").cloud_sync == "disabled"
    status = store.mirror.status()
    assert (store.mirror.configured, status.ok, status.location) == (False, True, None)
    for step in (store.mirror.push, store.mirror.pull, store.mirror.check):
        with pytest.raises(MirrorError, match="No mirror is configured"):
            step()
    assert store.project("shop").get().cloud_sync == "disabled"


def test_half_of_the_supabase_settings_turn_nothing_on(machine):
    store = machine("a", STATEARK_SYNC_URL="", SUPABASE_URL="http://127.0.0.1:1")
    assert not store.mirror.configured
    assert "SUPABASE_SECRET_KEY and STATEARK_OWNER_ID" in store.mirror.status().text


def test_each_content_goes_once_and_the_record_goes_last(machine):
    store = machine("a", [watched := Watched()])
    save(store, "a", {"one": "same", "two": "same"})
    assert [method for method, _ in watched.calls if method in ("write", "create")][-2:] == ["write", "create"]
    assert "/versions/" in watched.calls[-1][1]
    save(store, "b", {"three": "same"})
    save(store, "c", {"four": "same"}, project="other")
    assert store.mirror.push().text == "The mirror has everything."
    assert [method for method, _ in watched.calls].count("write") == 1


def test_a_save_costs_the_same_however_long_the_history(machine):
    store, costs = machine("a", [watched := Watched()]), []
    for number in range(12):
        watched.calls.clear()
        save(store, f"d{number}", {f"f{number}": f"content {number}"})
        costs.append(len(watched.calls))
    assert len(set(costs[1:])) == 1
    assert all("/versions/" in key or key.endswith("/about/") for method, key in watched.calls if method == "keys")


def test_a_hanging_mirror_lets_the_save_reply_and_is_pushed_to_later(machine):
    answering = threading.Event()
    store = machine("a", [Watched(lambda *_: answering.wait())])
    try:
        result = store.project("shop").save(State(decisions=["a"]))
        assert "Mirror: pending" in result.text
        assert [each.status for each in store.mirror.status().unsent] == ["pending"]
    finally:
        answering.set()
    assert store.mirror.wait()
    assert store.project("shop").get().cloud_sync == "synced"


def test_an_attach_during_a_push_is_not_marked_synced(machine):
    def attach(method, key):
        if method == "create" and "/versions/" in key:
            offline(store).project("shop").attach(Artifact.text("late.txt", "late"))

    store = machine("a", [watched := Watched(attach)])
    assert save(store, "a").cloud_sync != "synced"
    watched.before = lambda *_: None
    store.mirror.push()
    machine("b").mirror.pull()
    assert machine("b").project("shop").read("late.txt").data == b"late"


def test_a_passing_fault_is_retried(machine):
    faults = [MirrorUnavailableError("busy"), ConnectionResetError()]

    def stumble(method, key):
        if method == "write" and faults:
            raise faults.pop()

    assert save(machine("a", [Watched(stumble)]), "a", {"f": "x"}).cloud_sync == "synced"
    assert not faults


def test_a_failure_is_recorded_without_the_key_and_the_next_save_catches_up(machine):
    def leak(method, key):
        raise RuntimeError("token hunter2hunter2 refused at https://me:pass@127.0.0.1/")

    store = machine("a", [watched := Watched(leak)], SOME_TOKEN="hunter2hunter2")
    failed = save(store, "a")
    assert (failed.cloud_sync, "refused" in failed.cloud_sync_error) == ("failed", True)
    assert not store.mirror.status().ok
    assert holds(store.root, "hunter2") == holds(store.root, "me:pass") == []
    watched.before = lambda *_: None
    save(store, "b")
    healed = store.project("shop").get("v0.1")
    assert (healed.cloud_sync, healed.cloud_sync_error, store.mirror.status().synced) == ("synced", None, 2)


@pytest.mark.parametrize("key", ["sb_secret_abc-DEF_123", "eyJhbGciOi.eyJyb2xlIjoi.c2ln-bmVk"])
def test_a_key_in_the_wrong_variable_is_not_shown(machine, key):
    swapped = {"SUPABASE_URL": key, "SUPABASE_SECRET_KEY": "http://127.0.0.1:1", "STATEARK_OWNER_ID": "x"}
    for store in (machine("a", STATEARK_SYNC_URL="", **swapped), machine("b", STATEARK_SYNC_URL=key)):
        assert save(store, "a").cloud_sync == "failed"
        assert (key in store.mirror.status().text, holds(store.root, key)) == (False, [])


@pytest.mark.parametrize("obstacle", ["folder", pytest.param("link", marks=posix_only)])
def test_an_obstacle_in_a_records_place_is_not_taken_for_the_record(machine, mirror, obstacle):
    store = machine("a")
    save(store, "a")
    (path := record_of(mirror, "v0.1")).unlink()
    path.mkdir() if obstacle == "folder" else symlink(path, mirror / "stateark-mirror.json")
    assert "is a link or a folder" in store.mirror.push().problems[0]
    assert store.project("shop").get().cloud_sync == "failed"


def test_a_push_that_fails_does_not_recreate_a_deleted_store(machine):
    def delete_and_fail(method, key):
        shutil.rmtree(store.root)
        raise MirrorError("refused")

    store = machine("a", [Watched(delete_and_fail)])
    save(offline(store), "a")
    with pytest.raises(MirrorError, match="refused"):
        store.mirror.push("shop", "v0.1")
    assert not store.root.exists()


def test_a_status_change_keeps_unknown_keys(machine):
    store = machine("a")
    meta = save(offline(store), "a").path / "meta.json"
    meta.write_text(json.dumps(json.loads(meta.read_bytes()) | {"from_the_future": [1]}))
    store.mirror.push()
    assert {"cloud_sync": "synced", "from_the_future": [1]}.items() <= json.loads(meta.read_bytes()).items()


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("ftp://me:pass@127.0.0.1/x", "Installed schemes: file, s3, supabase"),
        ("/just/a/path", "as a URL"),
        ("file:relative", "full path"),
        ("s3://bucket/prefix", '"sync" extra'),
    ],
)
def test_an_unusable_setting_is_a_failed_status(machine, monkeypatch, url, reason):
    monkeypatch.setitem(sys.modules, "obstore.store", None)
    store = machine("a", STATEARK_SYNC_URL=url)
    savepoint = save(store, "a")
    assert (savepoint.cloud_sync, reason in savepoint.cloud_sync_error) == ("failed", True)
    assert reason in store.mirror.status().problem
    assert "pass@" not in store.mirror.status().text


def test_an_absent_drive_is_neither_created_nor_an_empty_mirror(machine, tmp_path):
    store = machine("a", STATEARK_SYNC_URL=(tmp_path / "drive/mirror").as_uri())
    assert "Connect its drive" in save(store, "a").cloud_sync_error
    with pytest.raises(MirrorError, match="Connect its drive"):
        store.mirror.pull()
    assert not (tmp_path / "drive").exists()


def test_status_asks_the_mirror_nothing(machine):
    store = machine("a", [watched := Watched()])
    save(offline(store), "a")
    assert "1 pending" in store.mirror.status().text
    assert watched.calls == []


def test_a_local_only_version_stays_in_later_pushes_too(machine, mirror):
    store = machine("a")
    save(store, "public")
    save(store, "private", {"diary": "dear diary", "carried": "travels"}, sync_to_cloud=False)
    store.project("shop").note("private note")
    save(store, "private", project="hidden", sync_to_cloud=False)
    store.mirror.push()
    assert holds(mirror, "private") == holds(mirror, "hidden") == []
    with pytest.raises(InvalidInputError, match="local only"):
        store.mirror.push("shop", "v0.2")
    save(store, "later", delete=["diary"])
    store.mirror.push()
    assert holds(mirror, "dear diary") == []
    other = machine("b")
    assert other.mirror.pull().ok
    assert (labels(other), other.project("shop").read("carried").data) == (["v0.1", "v0.3"], b"travels")


def test_deleting_in_the_mirror_deletes_nothing_here_and_a_push_mends_it(machine, mirror):
    store = machine("a")
    save(store, "a", {"f": "x"})
    before = tree(store.root)
    shutil.rmtree(mirror / "contents")
    assert store.mirror.push().files == 1
    shutil.rmtree(mirror)
    assert store.mirror.pull().text == "The mirror is empty."
    assert tree(store.root) == before
    save(store, "b")
    assert machine("b").mirror.pull().ok
    assert labels(machine("b")) == ["v0.1", "v0.2"]


def test_a_damaged_version_is_not_sent_and_holds_up_no_other(machine, mirror):
    store = machine("a")
    save(offline(store), "a")
    broken = save(offline(store), "b", {"f": "good"})
    save(offline(store), "c", delete=["f"])
    overwrite(broken.path / "artifacts/f", b"evil")
    result = store.mirror.push()
    assert ([each.version for each in result.versions], result.ok) == (["v0.1", "v0.3"], False)
    assert holds(mirror, "evil") == []
    other = machine("b")
    assert other.mirror.pull().ok
    # Once it is mended it arrives after its own child, and must not bring the deleted file back.
    overwrite(broken.path / "artifacts/f", b"good")
    assert store.mirror.push().ok
    assert other.mirror.pull().ok
    assert (decisions(other), other.project("shop").get().files, len(labels(other))) == ({"a", "b", "c"}, (), 3)


def test_check_finds_a_service_that_ignores_conditional_create(machine, mirror):
    def overwriting(method, key):
        if method == "create":
            (mirror / key).unlink(missing_ok=True)

    with pytest.raises(MirrorError, match="conditional create"):
        machine("a", [Watched(overwriting)]).mirror.check()
    assert tree(mirror) == {}

"""The three promises, against each real server, plain and encrypted."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from sync.stores import decisions, fill, offline, save, saved_bytes, settle

from stateark_core import MirrorError


@pytest.fixture(params=["folder", "s3", "supabase"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["plain", "encrypted"])
def mirror_variables(request, server, key):
    return server.new_mirror() | (key if request.param == "encrypted" else {})


def test_a_deleted_store_comes_back_byte_for_byte(machine):
    laptop = machine("laptop")
    fill(offline(laptop))
    assert laptop.mirror.push().ok
    before = saved_bytes(laptop)
    shutil.rmtree(laptop.root)
    laptop = machine("laptop")
    assert laptop.mirror.pull().ok
    assert saved_bytes(laptop) == before
    assert laptop.verify().ok


def test_a_server_killed_during_a_push_loses_nothing(machine, server):
    laptop = machine("laptop")
    for name in "abc":
        save(offline(laptop), name, {name: b"\0" + name.encode() * 1000})

    def kill(done, total, name):
        if name == "artifacts/b":
            server.kill()

    try:
        with pytest.raises(MirrorError):
            laptop.mirror.push(progress=kill)
    finally:
        server.start()
    status = laptop.mirror.status()
    assert [(each.version, each.status) for each in status.unsent] == [("v0.2", "failed"), ("v0.3", "failed")]
    assert laptop.verify().ok
    retried = laptop.mirror.push()
    assert (retried.ok, retried.files) == (True, 2)
    assert machine("new").mirror.pull().ok
    assert saved_bytes(machine("new")) == saved_bytes(laptop)


def test_two_stores_that_save_at_once_end_with_both_sides_work(machine):
    stores = machine("one"), machine("other")
    save(stores[0], "shared")
    stores[1].mirror.pull()
    with ThreadPoolExecutor(2) as pool:
        saved = list(pool.map(lambda store: save(store, store.root.name, {store.root.name: "x"}), stores))
    assert [(each.version, each.cloud_sync) for each in saved] == [("v0.2", "synced")] * 2
    settle(*stores)
    for store, own in zip(stores, saved, strict=True):
        assert decisions(store) == {"shared", "one", "other"}
        assert {entry.name for entry in store.project("shop").get().files} == {"one", "other"}
        assert store.project("shop").get("v0.2").id == own.id

"""Machines that share a mirror keep each other's work, and syncing settles."""

import random

import pytest
from sync.stores import decisions, holds, labels, offline, save, saved_bytes, settle

from stateark_core import Artifact, Resolution
from support import LONG_RUN, tree

SECRET = "hunter2-swordfish"


@pytest.fixture
def pair(machine):
    a, b = machine("a"), machine("b")
    save(a, "shared", {"app.py": "one\ntwo\n"})
    b.mirror.pull()
    return a, b


def names(store):
    return sorted(each.name for each in store.projects())


def attach(store, name, text, version="v0.1"):
    store.project("shop").attach(Artifact.text(name, text), version=version)
    store.mirror.wait()


def test_both_machines_merging_at_once_make_one_merge(pair, mirror):
    a, b = pair
    save(a, "from a"), save(b, "from b")
    assert "v0.2 is v0.3 here" in a.mirror.pull().text
    b.mirror.pull()
    settle(a, b)
    assert labels(a) == labels(b) == ["v0.1", "v0.2", "v0.3", "v0.4"]
    before = tree(mirror)
    settle(a, b)
    assert tree(mirror) == before


def test_a_conflict_keeps_both_files_until_one_machine_resolves_it(pair):
    a, b = pair
    save(a, "from a", {"app.py": "A\ntwo\n"}), save(b, "from b", {"app.py": "B\ntwo\n"})
    settle(a, b)
    assert "app.py" in a.mirror.pull().conflicts[0]
    assert [store.project("shop").read("app.py").data for store in pair] == [b"A\ntwo\n", b"B\ntwo\n"]
    a.project("shop").merge("parallel-0.3", resolutions=[Resolution("app.py", content="AB\ntwo\n")])
    a.mirror.wait()
    settle(a, b)
    assert (b.project("shop").read("app.py").data, b.mirror.pull().conflicts) == (b"AB\ntwo\n", ())


def test_an_automatic_merge_does_not_send_a_local_only_version(pair, mirror):
    a, b = pair
    save(a, "private", sync_to_cloud=False), save(b, "from b")
    settle(a, b)
    assert (decisions(a), holds(mirror, "private")) == ({"shared", "private", "from b"}, [])


def test_an_attach_reaches_the_other_machine_and_replaces_its_record(pair, mirror):
    a, b = pair
    attach(a, "app.py", "first"), attach(a, "app.py", "second")
    assert [each.version for each in b.mirror.pull().versions] == ["v0.1"]
    assert saved_bytes(b) == saved_bytes(a)
    assert len(list(mirror.glob("projects/*/versions/*/*"))) == 1


def test_attaches_on_both_machines_lose_nothing(pair, machine):
    a, b = pair
    attach(a, "app.py", "replaced by a"), attach(a, "both", "both of a")
    attach(b, "only-b", "b"), attach(b, "both", "both of b")
    settle(a, b, machine("c"))
    for store in (a, b, machine("c")):
        shop = store.project("shop")
        assert [shop.read(name).data for name in ("app.py", "only-b", "both")] == [b"replaced by a", b"b", b"both of b"]
        assert holds(shop.path / "v0.1/kept", "both of a")


@pytest.mark.parametrize("what", [{"text": SECRET}, {"file": "key.txt"}], ids=["text", "file"])
@pytest.mark.parametrize("encrypted", [False, True], ids=["plain", "encrypted"])
def test_purged_content_leaves_every_copy_and_does_not_come_back(machine, mirror, key, what, encrypted):
    a, b, c = (machine(name, **key if encrypted else {}) for name in "abc")
    save(a, "shared")
    save(a, "has a key", {"key.txt": f"old {SECRET}"})
    attach(a, "key.txt", f"new {SECRET}", "v0.2")
    if "text" in what:
        save(a, f"The key is {SECRET}", title=SECRET)
        a.project("shop").note(f"Rotate {SECRET}")
    settle(a, b)
    save(b, "carries the key"), save(offline(b), "not pushed yet"), attach(b, "extra", "kept", "v0.2")
    a.project("shop").purge(**what)
    a.mirror.wait()
    assert a.mirror.pull().ok
    assert holds(a.root, SECRET) == []
    settle(a, b)
    assert c.mirror.pull().ok
    assert holds(mirror, SECRET) == []
    assert {"set-aside" in place for place in holds(b.root, SECRET)} == (set() if encrypted else {True})
    if not encrypted:
        b.project("shop").purge(**what)
        settle(b, a, c)
    for store in (a, b, c):
        assert holds(store.root, SECRET) == []
        assert {"carries the key", "not pushed yet"} <= decisions(store)
        assert store.project("shop").read("extra", "v0.2").data == b"kept"
    assert holds(mirror, SECRET) == []


def test_a_purge_cleans_the_mirror_by_itself_and_spares_what_others_use(machine, mirror):
    a = machine("a")
    save(a, "a", {"key.txt": SECRET, "logo": "shared content"}), save(a, "b")
    save(a, "c", {"logo": "shared content"}, project="other")
    for name in ("key.txt", "logo"):
        a.project("shop").purge(file=name)
        a.mirror.wait()
    assert holds(mirror, SECRET) == []
    assert machine("b").mirror.pull().ok
    assert machine("b").project("other").read("logo").data == b"shared content"


@pytest.mark.parametrize("encrypted", [False, True])
def test_a_save_that_has_not_heard_of_a_purge_can_still_be_pulled(machine, mirror, key, encrypted):
    a, b, c = (machine(name, **key if encrypted else {}) for name in "abc")
    save(a, "has a key", {"app.py": f"key = {SECRET}"})
    settle(a, b)
    a.project("shop").purge(text=SECRET)
    a.mirror.wait()
    assert save(b, "carries the file").cloud_sync == "synced"
    assert c.mirror.pull().problems == ()
    assert (decisions(c), c.project("shop").read("app.py").text) == (decisions(b), "key = [purged]")
    settle(a, c)
    assert holds(mirror, SECRET) == holds(a.root, SECRET) == holds(c.root, SECRET) == []


def test_a_file_that_was_purged_after_a_text_in_it_goes_on_a_machine_that_hears_of_both_at_once(machine, key):
    a, b = (machine(name, **key) for name in "ab")
    save(a, "has a key", {"notes.txt": f"private, old {SECRET}"})
    attach(a, "notes.txt", f"private, new {SECRET}")
    settle(a, b)
    a.project("shop").purge(text=SECRET), a.project("shop").purge(file="notes.txt")
    a.mirror.wait()
    settle(b, a)
    assert holds(a.root / "projects", "private") == holds(b.root / "projects", "private") == []


def test_what_is_saved_again_after_a_purge_is_meant(pair, machine):
    a, b = pair
    save(a, SECRET)
    a.project("shop").purge(text=SECRET)
    save(a, f"{SECRET} is public now")
    settle(b, machine("c"), a)
    assert all(f"{SECRET} is public now" in decisions(store) for store in (a, b, machine("c")))


def test_notes_travel_once_and_leave_the_mirror_when_taken_in(pair, machine):
    a, b = pair
    a.project("shop").note("from a"), b.project("shop").note("from b")
    settle(a, b), settle(a, b)
    assert [sorted(note.summary for note in s.project("shop").journal()) for s in pair] == [["from a", "from b"]] * 2
    save(a, "takes them in")
    settle(b, a, machine("c"))
    assert [len(store.project("shop").journal()) for store in (a, b, machine("c"))] == [0, 0, 0]


def test_a_rename_travels_and_makes_no_second_project(pair, machine):
    a, b = pair
    a.project("shop").rename("store")
    a.mirror.pull()
    save(a, "another project", project="shop")
    save(b, "from b")
    settle(b, a, machine("c"))
    for store in (a, b, machine("c")):
        assert names(store) == ["shop", "store"]
        assert (decisions(store, "store"), decisions(store)) == ({"shared", "from b"}, {"another project"})
    b.project("store").rename("market")
    settle(b, a)
    assert names(a) == ["market", "shop"]


def test_a_trashed_project_stays_trashed_and_its_name_is_free(machine):
    a = machine("a")
    save(a, "old")
    a.project("shop").trash()
    a.mirror.pull()
    assert names(a) == []
    save(a, "new")
    settle(a, machine("b"))
    assert decisions(a) == decisions(machine("b")) == {"new"}


def test_trashing_removes_nothing_elsewhere_and_can_be_undone(machine):
    a = machine("a")
    save(a, "old")
    a.project("shop").trash()
    a.mirror.push()
    assert "Pull it by name" in machine("b").mirror.pull().text
    machine("b").mirror.pull("shop")
    settle(a, machine("b"))
    assert (names(a), names(machine("b"))) == ([], ["shop"])
    a.untrash("shop")
    settle(a, machine("c"))
    assert names(machine("c")) == ["shop"]


def test_one_name_created_on_two_machines_is_one_project(machine):
    a, b, c = map(machine, "abc")
    save(a, "from a"), save(b, "from b", project="Shop")
    settle(a, b)
    save(b, "later")
    settle(a, b, c)
    assert all((len(names(s)), decisions(s)) == (1, {"from a", "from b", "later"}) for s in (a, b, c))


def test_a_copy_imported_under_another_name_stays_apart(pair, tmp_path):
    a, b = pair
    a.project("shop").export_zip(tmp_path / "shop.zip")
    a.import_zip(tmp_path / "shop.zip", name="copy")
    save(a, "only in the copy", project="copy")
    settle(b, a)
    assert (decisions(b), decisions(b, "copy")) == ({"shared"}, {"shared", "only in the copy"})


def test_a_project_that_lost_its_bookkeeping_is_not_duplicated(pair, machine):
    a, b = pair
    attach(a, "more", "more")
    a.project("shop").rename("store")
    (a.project("store").path / ".mirror.json").unlink()
    settle(a, b, machine("c"))
    assert all((names(s), labels(s, "store")) == (["store"], ["v0.1"]) for s in (a, b, machine("c")))


@pytest.mark.parametrize("seed", range(60 if LONG_RUN else 4))
def test_any_interleaving_settles_with_everyones_work(machine, seed):
    chance, stores, expected = random.Random(seed), list(map(machine, "abc")), set()
    for step in range(16):
        store, act = (chance.choice(stores), chance.choice(["save", "save", "offline", "pull", "pull", "attach"]))
        if act == "pull":
            assert store.mirror.pull().ok
        elif act == "attach" and store.project("shop").exists:
            attach(store, f"attached{step}", "x", chance.choice(labels(store)))
        else:
            save(offline(store) if act == "offline" else store, f"step{step}", {f"step{step}": str(step)})
            expected.add(f"step{step}")
    settle(*stores)
    for store in stores:
        assert decisions(store) == expected
        assert expected <= {entry.name for entry in store.project("shop").get().files}
    assert len({frozenset(s.project("shop").get(x).fingerprint for x in labels(s)) for s in stores}) == 1


@pytest.mark.parametrize("seed", range(60 if LONG_RUN else 3))
def test_purges_and_renames_in_any_order_settle_with_nothing_left_in_use(machine, mirror, key, seed):
    chance, purged, expected = random.Random(seed), [], {"first"}
    *stores, newcomer = (machine(name, **key if seed % 2 else {}) for name in "abcd")
    save(stores[0], "first", {"key0": "SECRET0!"})
    settle(*stores)
    for step in range(1, 16):
        store = chance.choice(stores)
        (name,) = names(store)
        act = chance.choice(["save", "offline", "pull", "pull", "push", "attach", "purge", "purge", "rename"])
        project = store.project(name)
        if act in ("save", "offline"):
            saver = offline(store) if act == "offline" else store
            save(saver, f"step{step}", {f"key{step}": f"SECRET{step}!"}, project=name)
            expected.add(f"step{step}")
        elif act in ("pull", "push"):
            assert getattr(store.mirror, act)().problems == ()
        elif act == "attach":
            project.attach(Artifact.text(f"key{step}", f"SECRET{step}!"), chance.choice(labels(store, name)))
            store.mirror.wait()
        elif act == "rename":
            project.rename(f"name{step}")
        elif files := project.get().files:
            file = chance.choice(files).name
            purged.append(f"SECRET{file.removeprefix('key')}!")
            project.purge(**chance.choice([{"file": file}, {"text": purged[-1]}]))
            store.mirror.wait()
    settle(*stores), settle(*stores, newcomer)
    (name,) = {name for store in (*stores, newcomer) for name in names(store)}
    assert all(decisions(store, name) == expected for store in (*stores, newcomer))
    places = [x for text in purged for folder in (mirror, stores[0].root.parent) for x in holds(folder, text)]
    assert [place for place in places if "set-aside" not in place] == []

"""The index is a cache: whatever happens to it changes no answer, and a purge leaves nothing in it."""

import os
import shutil
import subprocess
import sys
import time
import zipfile

import pytest

from stateark_core import Artifact, Settings, State, StorageError, Store
from stateark_core.search import catch_up, indexes
from support import PATIENCE_SECONDS, overwrite, tree

INDEX = ".search-cache.sqlite"
SECRET = "zanzibarquux"
QUERIES = ("walrus", "walrus tusks logo", "alru", "sqlite", "shop")


def answers(store):
    return [store.search(query) for query in QUERIES] + [store.search(since="2000-01-01")]


def answers_without_index(root, scratch):
    shutil.rmtree(scratch, ignore_errors=True)
    shutil.copytree(root, scratch, ignore=shutil.ignore_patterns("*.search-cache*"))
    return answers(Store(scratch))


def holders(root, word=SECRET):
    return [name for name, data in tree(root, hidden=True).items() if word.encode() in data]


def settle(root):
    """Make every file old, as it is when a person comes back to search."""
    for path in [root, *root.rglob("*")]:
        if (moment := path.stat().st_mtime_ns) > time.time_ns() - 10**10:
            os.utime(path, ns=(moment - 10**11, moment - 10**11))


@pytest.fixture
def zoo(store, shop):
    shop.save(add=State(decisions=["A walrus logo"]), artifacts=[Artifact.text("a.md", "The walrus has tusks")])
    shop.note("Walrus food is dear", type="finding")
    assert len(store.search("walrus")) == 3
    return shop


@pytest.fixture
def versions_read(monkeypatch):
    labels, read = [], catch_up.said_in
    monkeypatch.setattr(
        catch_up, "said_in", lambda folder, label, **more: labels.append(label) or read(folder, label, **more)
    )
    return labels


def test_it_follows_every_write_of_another_process(root, store, zoo, tmp_path):
    other = Store(root)
    shop = other.project("shop")
    for write in (
        lambda: shop.note("Walrus tusks", detail="are long"),
        lambda: shop.save(add=State(decisions=["Walrus tusks"]), artifacts=[Artifact.text("a.md", "No walrus")]),
        lambda: shop.attach(Artifact.text("b.txt", "walrus"), "v0.1"),
        lambda: shop.save(retire={"A walrus logo": "walrus too fat"}),
        lambda: shop.save(branch="alt", base="v0.2", artifacts=[Artifact.text("c.py", "walrus = 1")]),
        lambda: shop.restore("v0.2"),
        lambda: shop.purge(text="tusks"),
        lambda: shop.rename("Walrus shop"),
        lambda: other.project("Walrus shop").trash(),
        lambda: other.untrash("Walrus shop"),
    ):
        settle(root)
        before = answers(store)
        write()
        assert before != answers(store) == answers_without_index(root, tmp_path / "copy")


def test_a_search_reads_only_the_versions_that_are_new(root, zoo, versions_read):
    zoo.save(State(current_state="Later"))
    answers(Store(root))
    answers(Store(root))
    assert versions_read == ["v0.3"]


def test_a_push_does_not_cost_a_new_index(root, zoo, tmp_path, versions_read):
    (tmp_path / "mirror").mkdir()
    store = Store(Settings(root, variables={"STATEARK_SYNC_URL": (tmp_path / "mirror").as_uri()}))
    store.mirror.push()
    answers(store)
    assert versions_read == ["v0.1", "v0.2"]  # Looked at once, and not again to index them.


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:3000]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"walrus", b"badger")),
        lambda path: (path.unlink(), path.mkdir()),
        lambda path: shutil.copy(path, path.with_name(".search-cache (conflicted copy).sqlite")),
    ],
    ids=["deleted", "emptied", "truncated", "altered", "a folder", "a conflict copy"],
)
def test_harm_to_it_changes_no_answer(root, store, zoo, harm):
    expected = answers(store)
    harm(zoo.path / INDEX)
    assert answers(Store(root)) == answers(store) == expected
    assert store.verify().problems == ()


def test_an_old_index_or_another_project_s_changes_no_answer(root, store, zoo):
    old = (zoo.path / INDEX).read_bytes()
    zoo.attach(Artifact.text("b.txt", "walrus"), "v0.1")
    zoo.save(retire={"A walrus logo": "too fat"})
    store.project("other").save(State(decisions=["No walrus"]))
    expected = answers(store)
    for project in (zoo, store.project("other")):
        (project.path / INDEX).write_bytes(old)
    assert answers(Store(root)) == expected


def test_a_read_only_store_is_searched_and_not_written(root, store, zoo, monkeypatch):
    zoo.save(add=State(decisions=["Walrus day"]))
    before = tree(root, hidden=True)
    # Permissions do not stop root, who runs these tests in a container.
    monkeypatch.setattr(os, "access", lambda *_, **__: False)
    assert Store(root).search("walrus day")[0].snippet == "Walrus day"
    assert tree(root, hidden=True) == before


def test_a_record_that_an_editor_saved_again_is_read_all_the_same(root, store, zoo):
    expected = answers(store)
    for name in ("state.json", "meta.json", "manifest.json"):
        path = zoo.path / "v0.2" / name
        overwrite(path, path.read_text(encoding="utf-8").encode("utf-16"))
    assert answers(Store(root)) == expected


def test_a_file_that_was_damaged_is_found_once_it_is_back(root, store, shop):
    shop.save(artifacts=[Artifact.text("a.txt", "walrus")])
    path = shop.read("a.txt").path
    overwrite(path, b"badgers")
    assert store.search("walrus") == ()
    overwrite(path, b"walrus")
    assert len(Store(root).search("walrus")) == 1


def test_eight_processes_save_and_search_at_once(root, store, zoo, tmp_path):
    work = """if True:
        import sys
        from stateark_core import State, Store
        store = Store(sys.argv[1], discover=False)
        for step in range(3):
            text = f"Pen {sys.argv[2]}{step}"
            store.project("shop").save(add=State(decisions=[text]))
            assert store.search(text)[0].snippet == text
    """
    workers = [subprocess.Popen([sys.executable, "-c", work, root, str(number)]) for number in range(1, 9)]
    assert [worker.wait(PATIENCE_SECONDS) for worker in workers] == [0] * 8
    assert len(store.search("pen")) == 24
    assert answers(Store(root)) == answers_without_index(root, tmp_path / "copy")


def test_a_process_that_only_saves_loads_no_database_and_no_model(root):
    work = """if True:
        import sys
        from stateark_core import State, Store
        project = Store(sys.argv[1]).project("shop")
        project.save(State(decisions=["One"]))
        project.note("Two")
        assert not {"sqlite3", "numpy", "onnxruntime"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", work, root], check=True)
    assert not list(root.rglob(".search*"))


def test_it_is_not_exported(zoo, tmp_path):
    assert (zoo.path / INDEX).exists()
    with zipfile.ZipFile(zoo.export_zip(tmp_path / "shop.zip").path) as archive:
        assert not [name for name in archive.namelist() if "search" in name]


@pytest.mark.parametrize("what", [{"text": SECRET}, {"file": "key.txt"}], ids=["a text", "a file"])
def test_a_purge_leaves_no_word_in_any_index_file(root, store, shop, what):
    shop.save(artifacts=[Artifact.text("key.txt", SECRET)])
    store.search(SECRET)
    copies = [".search-cache (conflicted copy).sqlite", ".sync-conflict-1.search-cache", ".search-cache.json"]
    for name in copies:
        shutil.copy(shop.path / INDEX, shop.path / name)
    assert len(holders(root)) >= 5
    shop.purge(**what)
    assert holders(root) == []
    assert store.search(SECRET) == ()
    assert holders(root) == []


def test_a_search_that_runs_through_a_purge_writes_nothing_back(root, store, shop, monkeypatch):
    shop.note(f"The key is {SECRET}")
    build = catch_up.CatchUp.run
    monkeypatch.setattr(
        indexes.CatchUp, "run", lambda self: (build(self), Store(root).project("shop").purge(text=SECRET))
    )
    store.search(SECRET)
    monkeypatch.undo()
    assert holders(root) == []
    assert store.search(SECRET) == ()


def test_a_purge_that_cannot_delete_the_index_says_so(root, shop, monkeypatch):
    store = Store(Settings(root, fs_retries=0))
    shop.note(f"The key is {SECRET}")
    store.search(SECRET)
    unlink = os.unlink

    def held_open(path):
        if str(path).endswith(INDEX):
            raise PermissionError(13, "Held by another program", path)
        unlink(path)

    monkeypatch.setattr(os, "unlink", held_open)
    with pytest.raises(StorageError):
        store.project("shop").purge(text=SECRET)


def test_words_that_left_the_journal_in_any_other_way_leave_the_index_too(root, store, shop):
    shop.note(f"The key is {SECRET}")
    store.search(SECRET)
    (shop.path / "journal.ndjson").write_bytes(b"")
    assert store.search(SECRET) == ()
    assert holders(root) == []


def test_a_pull_that_follows_a_purge_erases_the_index(tmp_path):
    (tmp_path / "mirror").mkdir()
    variables = {"STATEARK_SYNC_URL": (tmp_path / "mirror").as_uri()}
    here, there = (Store(Settings(tmp_path / name, variables=variables)) for name in ("here", "there"))
    here.project("shop").save(State(decisions=[f"The key is {SECRET}"]))
    here.mirror.push()
    there.mirror.pull()
    assert len(there.search(SECRET)) == 1
    here.project("shop").purge(text=SECRET)
    here.mirror.push()
    there.mirror.pull()
    assert not [name for name in holders(there.root) if "search" in name]
    assert there.search(SECRET) == ()

"""The first release and this one take turns on one store."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from releases.first_release import OldError
from releases.histories import dates, new_facts, places_of, record, said, write_new_history

from stateark_core import Artifact, State, Store
from support import overwrite, tree

OLD_TURNS = {
    "save": "shop.save(add=State(next_steps=['Add a cart']), artifacts=[Artifact.text('b.py', 'b')])",
    "merging save": "shop.save(add=State(next_steps=['Add a cart']), base='v0.3')",
    "branch": "shop.save(add=State(next_steps=['Add a cart']), branch='idea'), shop.merge('idea')",
    "restore": "shop.save(add=State(next_steps=['Add a cart'])), shop.restore('v0.4')",
    "note and search": "shop.note('Ask the bank'), store.search('SQLite'), shop.resume(), shop.diff()",
    "attach": "shop.attach(Artifact.text('b.py', 'b')), shop.attach(Artifact.text('c.py', 'c'), 'v0.3')",
    "purge a file": "shop.attach(Artifact.text('b.py', 'b')), shop.purge(file='b.py')",
    "purge a text": "shop.purge(text='web shop')",
    "repair": "store.verify(repair=True)",
    "rebuild the index": "(shop.path / 'project.json').unlink(), store.verify(repair=True)",
    "rename": "shop.rename('market').rename('shop')",
    "trash": "shop.trash(), store.untrash('shop')",
    "link": "shop.link(other), shop.unlink(other)",
}


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.mark.parametrize("turn", OLD_TURNS)
def test_its_turn_loses_nothing_new(old, store, work, tmp_path, turn):
    shop = write_new_history(store)
    shop.link(work, autosave=True)
    record(shop, "Which harbour?", "Yokohama")
    assert store.search("Yokohama")
    before = new_facts(store)
    assert before["dates"]["Ship on Fridays"] == "2021-03-05" and not before["warns_again"]
    assert old(store, "store.verify().problems") == []

    old(store, OLD_TURNS[turn], other=tmp_path)
    for reader in (store, Store(store.root)):
        assert new_facts(reader) == before
        assert reader.linked_project(work, autosave=True).name == "shop"
        assert said(reader.project("shop")) == ["Which harbour?", "Yokohama"] and reader.search("Yokohama")
    shop.save(add=State(next_steps=["Go on"]))
    assert new_facts(store) == before
    assert old(store, "store.verify().ok and 'Go on' in shop.resume().text")


def test_both_can_write_at_once(old, store, shop):
    with ThreadPoolExecutor() as pool:
        theirs = pool.submit(old, store, "[shop.save(add=State(next_steps=[f'old {n}'])).version for n in range(20)]")
        ours = []
        while not theirs.done():
            ours.append(shop.save(add=State(next_steps=[f"new {len(ours)}"])).version)
    assert len({*ours, *theirs.result()}) == len(shop.get().state.next_steps) == len(ours) + 20
    assert store.verify().problems == ()


def test_what_it_saves_is_found_and_dated(old, store, shop):
    assert not store.search("cart")
    old(store, "shop.save(add=State(next_steps=['Add a cart']), artifacts=[Artifact.text('a.py', 'walrus')])")
    old(store, "shop.attach(Artifact.text('b.py', 'narwhal'), 'v0.1'), shop.note('Ask the bank')")
    assert all(store.search(word) for word in ("cart", "walrus", "narwhal", "bank"))
    assert {text: version for text, (_, version) in dates(shop).items()} == {
        "A web shop": "v0.1",
        "Use SQLite": "v0.1",
        "Add a cart": "v0.2",
    }


def test_it_reads_and_repairs_every_file_of_a_long_history(old, store):
    shop = store.project("shop")
    for number in range(12):
        shop.save(artifacts=[Artifact.text(f"{number % 5}.txt", f"save {number}")], add=State(decisions=[str(number)]))
    overwrite(shop.path / "v0.12/artifacts/2.txt", b"damaged")
    assert old(store, "all(each.repaired for each in store.verify(repair=True).problems)")
    for number in range(12):
        version = f"v0.{number + 1}"
        assert (
            old(store, "shop.read(name, version).text", name=f"{number % 5}.txt", version=version) == f"save {number}"
        )
    assert old(store, "len(shop.history().versions), len(shop.get().state.decisions)") == [12, 12]
    assert store.verify().problems == ()


@pytest.mark.parametrize("write", ["shop.save(artifacts=[file])", "shop.attach(file)"])
def test_a_file_that_it_replaces_is_not_read_in_the_former_encoding(old, store, shop, write):
    shop.save(artifacts=[Artifact.text("表.csv", "品名\n", encoding="cp932")])
    old(store, f"(file := Artifact.text('表.csv', '価格\\n'), {write})")
    assert (shop.read("表.csv").text, shop.read("表.csv").entry.encoding) == ("価格\n", None)


def test_a_folder_that_it_links_anew_records_no_chats(old, store, shop, work):
    shop.link(work, autosave=True)
    old(store, "shop.unlink(work), shop.link(work)", work=work)
    assert (shop.links(), shop.links(autosave=True)) == ((work,), ())
    assert old(store, "shop.links(), store.linked_project(work).name", work=work) == [[str(work)], "shop"]


def test_its_save_under_an_alias_starts_a_project_that_stays_in_sight(old, store):
    write_new_history(store)
    old(store, "store.project('webshop').save(State(decisions=['Sell hats']))")
    assert Store(store.root).find("webshop").get().state.decisions == ("Sell hats",)
    assert {each.name for each in store.projects()} == {"shop", "webshop"}


def test_its_purge_reaches_chats_wordings_and_indexes(old, store, shop):
    shop.save(add=State(decisions=["Log in with swordfish"]), aliases=["swordfish shop"])
    shop.save(reword={shop.items()[-1].item.id: "Log in with a key"}, retire={"No swordfish": "a slip"})
    record(shop, "Is it swordfish?", "Yes")
    assert store.search("swordfish")
    old(store, "shop.purge(text='swordfish')")
    assert places_of(store.root, "swordfish") == []
    assert (said(shop), store.verify().problems) == (["Is it [purged]?", "Yes"], ())
    assert "swordfish" not in shop.resume().text + shop.chats.list().text and not store.search("swordfish")


def test_what_its_purge_cannot_find_is_reported_until_it_is_purged(old, store, shop):
    shop.save(
        add=State(decisions=["合言葉は山"]), artifacts=[Artifact.text("a.txt", "合言葉は山\n", encoding="euc_jp")]
    )
    old(store, "shop.purge(text='合言葉は山')")
    (problem,) = store.verify(repair=True).problems
    assert (problem.code, problem.repaired) == ("unfinished_purge", False) and "v0.2/artifacts/a.txt" in problem.message
    shop.purge(text="合言葉は山")
    assert (places_of(store.root, "合言葉は山"), store.verify().problems) == ([], ())


@pytest.mark.parametrize("purger", ["old", "new"])
def test_a_purged_text_that_is_saved_again_on_purpose_is_no_problem(old, store, shop, purger):
    old(store, "shop.purge(text='SQLite')") if purger == "old" else shop.purge(text="SQLite")
    old(store, "shop.save(artifacts=[Artifact.text('a.txt', 'SQLite')])")
    assert store.verify().problems == ()


def test_it_heeds_the_marks_of_a_later_purge(old, store, shop, tmp_path):
    other = Store(tmp_path / "other")
    shop.export_zip(tmp_path / "first.zip")
    other.import_zip(tmp_path / "first.zip")
    other.project("shop").save(add=State(decisions=["Tune SQLite"]))
    other.project("shop").export_zip(tmp_path / "second.zip")
    shop.purge(text="SQLite")
    old(store, "store.import_zip(path)", path=tmp_path / "second.zip")
    assert (places_of(store.root, "SQLite"), shop.get().state.decisions) == ([], ("Use [purged]", "Tune [purged]"))


def test_an_export_passes_through_it_whole(old, store, tmp_path):
    write_new_history(store).export_zip(tmp_path / "new.zip")
    between, last = Store(tmp_path / "between"), Store(tmp_path / "last")
    old(between, "store.import_zip(path), shop.export_zip(out)", path=tmp_path / "new.zip", out=tmp_path / "old.zip")
    last.import_zip(tmp_path / "old.zip")
    assert new_facts(last) == new_facts(between) == new_facts(store)


def test_it_refuses_an_export_with_chats_and_writes_nothing(old, store, shop, tmp_path):
    record(shop, "Which harbour?")
    shop.export_zip(tmp_path / "chats.zip", chats=True)
    before = tree(store.root)
    with pytest.raises(OldError, match="Nothing was imported"):
        old(store, "store.import_zip(path, name='copy')", path=tmp_path / "chats.zip")
    assert tree(store.root) == before


def test_a_file_whose_save_warned_of_a_purged_text_is_no_problem(store, shop):
    shop.save(add=State(decisions=["合言葉は山"]))
    shop.purge(text="合言葉は山")
    assert "purged" in shop.save(artifacts=[Artifact.text("a.csv", "合言葉は山", encoding="cp932")]).text
    assert store.verify().problems == ()

"""One machine has upgraded and another has not, and they share a mirror."""

import pytest
from releases.histories import new_facts, places_of, record, said, write_new_history

from stateark_core import Artifact, State
from support import tree

SECRET = "合言葉は山"


@pytest.fixture
def settle(old, machine):
    """Syncs the machine `ahead` with this release and `behind` with the first, until nothing moves."""

    def sync():
        for _ in range(4):
            ahead = machine("ahead")
            ahead.mirror.wait()
            results = [(each.problems, each.versions) for each in (ahead.mirror.pull(), ahead.mirror.push())]
            results += old(
                machine("behind"),
                "[(each.problems, each.versions) for each in (store.mirror.pull(), store.mirror.push())]",
            )
            assert not any(problems for problems, _ in results), results
            if not any(versions for _, versions in results):
                return
        raise AssertionError("Syncing does not settle.")

    return sync


def test_all_that_is_new_outlasts_its_work_and_its_upgrade(old, machine, settle):
    ahead, behind = machine("ahead"), machine("behind")
    shop = write_new_history(ahead)
    before = new_facts(ahead)
    settle()
    shop.save(add=State(next_steps=["Add a cart"]), artifacts=[Artifact.text("cart.py", "cart")])
    old(behind, "shop.save(add=State(next_steps=['Add a till']), artifacts=[Artifact.text('till.py', 'till')])")
    old(behind, "shop.attach(Artifact.text('late.txt', 'late'), 'v0.3'), shop.note('Ask the bank')")
    settle()
    old(behind, "shop.rename('market').rename('shop'), shop.purge(text='web shop')")
    settle()
    fresh = machine("fresh")
    fresh.mirror.pull()
    for store in (ahead, behind, fresh):
        project = store.project("shop")
        assert new_facts(store) == before
        assert set(project.get().state.next_steps) == {"Add a cart", "Add a till"}
        assert [project.read(name).text for name in ("cart.py", "till.py")] == ["cart", "till"]
        assert project.read("late.txt", "v0.3").text == "late" and "Ask the bank" in project.resume().text
    assert ahead.mirror.check_deep().ok


def test_its_trash_leaves_the_other_machine_whole(old, machine, settle):
    ahead = machine("ahead")
    record(write_new_history(ahead), "Which harbour?")
    before = new_facts(ahead)
    settle()
    old(machine("behind"), "shop.trash()")
    settle()
    assert (new_facts(ahead), said(ahead.project("shop"))) == (before, ["Which harbour?"])


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "euc_jp"])
@pytest.mark.parametrize("purger", ["ahead", "behind"])
def test_a_purge_on_either_clears_this_release_and_the_mirror(old, machine, settle, tmp_path, purger, encoding):
    ahead, behind = machine("ahead"), machine("behind")
    shop = ahead.project("shop")
    shop.save(State(decisions=[SECRET]), artifacts=[Artifact.text("a.txt", f"{SECRET}です\n", encoding=encoding)])
    record(shop, SECRET)
    assert ahead.search(SECRET)
    settle()
    contents = tree(tmp_path / "mirror/contents")
    shop.purge(text=SECRET) if purger == "ahead" else old(behind, "shop.purge(text=text)", text=SECRET)
    # These need not settle: the first release may keep sending a text that it cannot find.
    for _ in range(3):
        assert old(behind, "store.mirror.pull().ok and store.mirror.push().ok")
        assert ahead.mirror.pull().ok and ahead.mirror.push().ok
    assert shop.read("a.txt", encoding=encoding).text == "[purged]です\n"
    assert (said(shop), ahead.verify().problems) == (["[purged]"], ())
    # A pull from a mirror without a key sets aside what it erases, and says so.
    assert [place for place in places_of(ahead.root, SECRET) if "/set-aside/" not in place] == []
    assert contents.keys().isdisjoint(tree(tmp_path / "mirror/contents"))

    # After its own upgrade, the other machine is clear too, or is told what is left.
    is_left = any("/set-aside/" not in place for place in places_of(behind.root, SECRET))
    assert [problem.code for problem in behind.verify().problems] == ["unfinished_purge"] * is_left


def test_a_purged_text_that_it_sends_again_is_reported_and_can_be_purged(old, machine, settle):
    ahead, fresh = machine("ahead"), machine("fresh")
    shop = ahead.project("shop")
    shop.save(artifacts=[Artifact.binary("a.csv", SECRET.encode("cp932"))])
    settle()
    shop.purge(text=SECRET)
    settle()
    old(machine("behind"), "shop.save(artifacts=[Artifact.binary('b.csv', text.encode('cp932'))])", text=SECRET)
    assert fresh.mirror.pull().ok and fresh.project("shop").read("b.csv").data == SECRET.encode("cp932")
    assert [problem.code for problem in fresh.verify().problems] == ["unfinished_purge"]
    fresh.project("shop").purge(text=SECRET)
    assert (places_of(fresh.root, SECRET), fresh.verify().problems) == ([], ())


def test_a_file_that_it_saved_after_a_purge_is_pulled_byte_for_byte(old, machine):
    behind, fresh = machine("behind"), machine("fresh")
    old(behind, "store.project('shop').save(State(decisions=['Ask Tanaka']))")
    old(behind, "shop.purge(text='Tanaka'), store.mirror.push().ok")
    old(behind, r"shop.save(artifacts=[Artifact.binary('app.db', b'\0\xffTanaka')]), store.mirror.push().ok")
    assert fresh.mirror.pull().ok and fresh.mirror.push().ok
    assert (fresh.project("shop").read("app.db").data, fresh.verify().problems) == (b"\0\xffTanaka", ())


def test_a_purge_that_it_pulls_into_a_shared_store_is_not_taken_for_done(old, machine):
    shared, other = machine("shared"), machine("other")
    shop = shared.project("shop")
    shop.save(State(decisions=["Log in with swordfish"]))
    record(shop, "Is it swordfish?")
    assert shared.search("swordfish") and shared.mirror.wait() and other.mirror.pull().ok
    other.project("shop").purge(text="swordfish")
    assert other.mirror.push().ok and old(shared, "store.mirror.pull().ok")

    (problem,) = shared.verify().problems
    assert problem.code == "unfinished_purge" and "chats/" in problem.message
    assert [place for place in places_of(shared.root, "swordfish") if ".search-cache" in place] == []
    shop.purge(text="swordfish")
    assert (places_of(shared.root, "swordfish"), shared.verify().problems) == ([], ())

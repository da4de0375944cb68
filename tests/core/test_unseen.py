"""Nothing leaves main unseen: what a chat may do to the work that came in from another."""

import pytest

from stateark_core import Artifact, ConflictError, Resolution, State
from support import codes

TEXT = "one\ntwo\nthree\nfour\nfive\n"


class Chat:
    """Always sends the base that it was last given."""

    def __init__(self, project):
        self.project = project
        self.resume()

    def resume(self):
        self.base = self.project.resume().savepoint.version

    def save(self, files=None, add=(), **options):
        artifacts = [Artifact.text(name, text) for name, text in (files or {}).items()]
        options.setdefault("title", "Again")
        result = self.project.save(add=State(decisions=add), artifacts=artifacts, base=self.base, **options)
        self.base = result.next_base
        return result


@pytest.fixture
def chats(shop):
    shop.save(artifacts=[Artifact.text("f.txt", TEXT)])
    return Chat(shop), Chat(shop)


def settle(shop, result, take):
    """The merge finds the conflicts that the save reported."""
    names = tuple(conflict.name for conflict in result.conflicts)
    with pytest.raises(ConflictError) as found:
        shop.merge(result.savepoint.branch)
    assert (found.value.names, codes(result)) == (names, ["merge_conflict"])
    shop.merge(result.savepoint.branch, [Resolution(name, take) for name in names])


def files(shop):
    return {entry.name: shop.read(entry.name).text for entry in shop.get().files}


def test_a_file_sent_as_it_was_read_keeps_a_later_edit(shop, chats):
    a, b = chats
    b.save({"f.txt": TEXT.replace("one", "ONE")})
    a.save()
    read = shop.read("f.txt").text
    b.save({"f.txt": read.replace("three", "THREE")})
    a.save()
    assert codes(a.save({"f.txt": read.replace("five", "FIVE")})) == []
    assert shop.read("f.txt").text == "ONE\ntwo\nTHREE\nfour\nFIVE\n"


@pytest.mark.parametrize("between", [TEXT + "tried\n", TEXT.replace("two\n", "")])
@pytest.mark.parametrize("take", ["ours", "theirs"])
def test_a_copy_read_before_a_change_was_taken_back_does_not_bring_it_back(shop, chats, between, take):
    a, b = chats
    b.save({"f.txt": between})
    b.save({"f.txt": TEXT})
    result = a.save({"f.txt": between})
    assert files(shop) == {"f.txt": TEXT}
    settle(shop, result, take)
    assert files(shop) == {"f.txt": TEXT if take == "ours" else between}


def test_a_chat_may_change_its_own_mind_as_often_as_it_likes(shop, chats):
    a, b = chats
    b.save(add=["From B"])
    for text in (TEXT + "x\n", TEXT, TEXT + "x\n"):
        assert codes(a.save({"f.txt": text})) == []
        assert codes(a.save(add=["Mine"])) + codes(a.save(retire={"Mine": "no"})) == []


@pytest.mark.parametrize(("take", "left"), [("ours", {"notes.md": "a\nb\n"}), ("theirs", {})])
def test_a_delete_does_not_beat_a_later_edit(shop, chats, take, left):
    a, b = chats
    b.save({"notes.md": "a\n"})
    a.save()
    b.save({"notes.md": "a\nb\n"})
    result = a.save(delete=["notes.md"])
    assert files(shop)["notes.md"] == "a\nb\n"
    settle(shop, result, take)
    assert files(shop) == {"f.txt": TEXT} | left


def test_a_file_that_a_chat_was_never_told_of_is_not_deleted(shop, chats):
    a, b = chats
    b.save({"docs/new.md": "a\n"})
    assert [conflict.name for conflict in a.save(delete=["docs/"]).conflicts] == ["docs/new.md"]


def test_a_conflict_keeps_a_retirement_and_a_dispute_until_its_merge(shop, chats):
    a, b = chats
    b.save({"notes.md": "a\n"}, add=["From B"])
    a.save()
    b.save(delete=["notes.md"])
    assert codes(a.save({"notes.md": "a\nmore\n"}, retire={"From B": "wrong"})) == ["merge_conflict"]
    settle(shop, a.save(add=["From A"]), "theirs")
    assert (files(shop)["notes.md"], shop.get().state.decisions) == ("a\nmore\n", ("Use SQLite", "From A"))
    assert codes(a.save(add=["Later"])) == []


@pytest.mark.parametrize("item", ["Use SQLite", "From B"])
def test_what_another_chat_retired_stays_retired_until_a_resume(shop, chats, item):
    a, b = chats
    b.save(add=["From B"])
    b.save(retire={item: "too slow"})
    assert f'"{item}" stays retired: another chat retired it in v0.4 ("too slow")' in a.save(add=[item]).text
    assert item not in shop.get().state.decisions
    a.resume()
    assert (codes(a.save(add=[item])), item in shop.get().state.decisions) == ([], True)


def test_retiring_an_old_wording_shows_the_new_one(shop, chats):
    a, _ = chats
    shop.save(State(decisions=["Use SQLite for orders"]))
    assert '"Use SQLite for orders", retire that too' in a.save(retire={"Use SQLite": "locks"}).text
    assert codes(a.save(retire={"Use SQLite for orders": "locks"})) == []
    assert shop.get().state.decisions == ()


def test_an_item_that_another_chat_dropped_can_be_confirmed(shop, chats):
    a, _ = chats
    (dropped,) = shop.save(State(decisions=[])).savepoint.unconfirmed
    a.save(add=[dropped.id])
    assert (shop.get().state.decisions, shop.get().unconfirmed) == (("Use SQLite",), ())


def test_changed_line_endings_are_one_change(shop):
    crlf = TEXT.replace("\n", "\r\n")
    shop.save(artifacts=[Artifact.text("f.txt", crlf)])
    a, b = Chat(shop), Chat(shop)
    b.save({"f.txt": crlf.replace("one", "ONE")})
    assert codes(a.save({"f.txt": TEXT.replace("five", "FIVE")})) == []
    assert shop.read("f.txt").text == "ONE\ntwo\nthree\nfour\nFIVE\n"
    patch = shop.diff().patches["f.txt"].splitlines()
    assert patch[0] == "Line endings changed from CRLF to LF."
    assert [line for line in patch[3:] if line[0] in "+-"] == ["-five", "+FIVE"]


def test_routine_notes_stay_in_their_version_and_cost_later_saves_nothing(store, shop):
    for number in range(30):
        shop.note(f"Ran the tests, round{number}", type="other" if number % 2 else "artifact")
    assert len(shop.save(title="Takes them in").savepoint.journal) == 30
    later = shop.save(title="Later").savepoint
    assert "round" not in shop.resume().text + (later.path / "meta.json").read_text(encoding="utf-8")
    assert "round17" in store.search("round17").text


def test_a_side_that_waited_does_not_bring_back_what_was_removed_meanwhile(shop, chats):
    a, b = chats
    b.save({"f.txt": TEXT.replace("one", "B"), "notes.md": "a\n"}, add=["From B"])
    branch = a.save({"f.txt": TEXT.replace("one", "A"), "notes.md": "a\n"}, add=["From B"]).savepoint.branch
    b.save(delete=["notes.md"], retire={"From B": "wrong"})
    merged = shop.merge(branch, [Resolution("f.txt", "theirs"), Resolution("notes.md", "ours")])
    assert '"From B" stays retired' in merged.text
    assert (list(files(shop)), shop.get().state.decisions) == (["f.txt"], ("Use SQLite",))

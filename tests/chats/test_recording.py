"""A turn is recorded once, whatever is repeated, rewritten, rewound or cut short."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from chats.talk import assistant, chat_file, days_ago, exchanges, places_holding, texts, user
from hypothesis import given
from hypothesis import strategies as st

from stateark_core import InvalidInputError, NotFoundError, Rewind, State, Store, Turn, hookimpl

KEY = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def test_a_chat_is_a_plain_file_that_reads_back(shop):
    turns = [user("在庫は\nどこに?", "2026-03-01T18:00:00+09:00"), assistant("In db.py.", files=["src/db.py"])]
    recorded = shop.chats.record("codex", "s1", turns, place="120")

    first, second = shop.chats.read(recorded.chat_id)
    assert (recorded.added, first.text, first.at) == (2, "在庫は\nどこに?", "2026-03-01T09:00:00.000Z")
    assert (second.id, second.number, second.role, second.files) == (turns[1].id, 2, "assistant", ("src/db.py",))
    (chat,) = shop.chats.list()
    assert (chat.host, chat.session_id, chat.title, chat.turn_count) == ("codex", "s1", "在庫は どこに?", 2)
    assert chat == shop.chats.find("codex", "s1") == shop.chats.get(chat.id[:4])
    assert (shop.chats.place("codex", "s1"), shop.chats.place("gemini", "s1")) == ("120", None)
    rows = map(json.loads, chat_file(shop, chat.id).read_text(encoding="utf-8").splitlines())
    assert [row["type"] for row in rows] == ["chat", "turn", "turn"]


def test_a_repeat_writes_nothing_but_the_same_words_under_a_new_id_are_a_turn(shop):
    turns = [user("yes"), assistant("Done.")]
    chat = shop.chats.record("codex", "s", turns).chat_id
    before = chat_file(shop, chat).read_bytes()
    assert shop.chats.record("codex", "s", turns).added == 0
    assert chat_file(shop, chat).read_bytes() == before
    assert shop.chats.record("codex", "s", [*turns, user("yes")]).added == 1


def test_a_message_rewritten_under_its_id_keeps_its_place(shop):
    chat = shop.chats.record("gemini", "s", [Turn("a", "assistant", "I th"), user("next")]).chat_id
    again = shop.chats.record("gemini", "s", [Turn("a", "assistant", "I think"), Turn("a", "assistant", "I think so")])
    assert (again.added, again.rewritten, texts(shop, chat)) == (0, 1, ["I think so", "next"])


def test_rewound_turns_are_kept_apart_and_stay_so_on_a_second_reading(shop):
    wrong = user("Use Redis")
    events = [user("Hello"), wrong, assistant("Redis it is"), Rewind(wrong.id), Rewind("unknown"), user("Use SQS")]
    for _ in range(2):
        chat = shop.chats.record("gemini", "s", events).chat_id
        assert [(turn.number, turn.text) for turn in shop.chats.read(chat)] == [(1, "Hello"), (4, "Use SQS")]
    assert [turn.rewound for turn in shop.chats.read(chat, rewound=True)] == [False, True, True, False]
    assert "Redis" not in shop.resume().text


def test_a_write_cut_at_any_byte_is_made_good_by_the_next_reading(shop):
    turns = [user("一つ目"), assistant("two")]
    chat = shop.chats.record("codex", "s", turns).chat_id
    whole = chat_file(shop, chat).read_bytes()
    for length in range(len(whole)):
        chat_file(shop, chat).write_bytes(whole[:length])
        assert texts(shop, chat) in ([], ["一つ目"], ["一つ目", "two"])
        shop.chats.record("codex", "s", turns)
        assert chat_file(shop, chat).read_bytes().rstrip() == whole.rstrip()


@pytest.mark.parametrize("harm", ["gone", "empty", "cut", "zeros"])
def test_the_caches_change_no_answer(shop, harm):
    turns = exchanges(3)
    chat = shop.chats.record("codex", "s", turns, place="9").chat_id
    before = shop.chats.list(), shop.chats.read(chat), shop.chats.unsaved()
    for path in (shop.path / "chats").glob(".*/*"):
        data = path.read_bytes()
        path.write_bytes({"cut": data[:-9], "zeros": data[:-40] + bytes(40)}.get(harm, b""))
        if harm == "gone":
            shutil.rmtree(path.parent)
    assert (shop.chats.list(), shop.chats.read(chat), shop.chats.unsaved()) == before
    assert (shop.chats.place("codex", "s"), shop.chats.record("codex", "s", turns).added) == (None, 0)


def test_a_chat_saved_again_by_an_editor_goes_on(shop):
    chat = shop.chats.record("codex", "s", [user("one")]).chat_id
    path = chat_file(shop, chat)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().rstrip().replace(b"\n", b"\r\n"))
    shop.chats.record("codex", "s", [user("two")])
    assert texts(shop, chat) == ["one", "two"]


def test_writers_side_by_side_neither_double_nor_lose(root, shop):
    turns = exchanges(15)

    def record_all(host):
        for end in range(len(turns)):
            Store(root, discover=False).project("shop").chats.record(host, "s", turns[max(end - 3, 0) : end + 1])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(record_all, ["codex", "codex", "gemini"]))
    assert [texts(shop, chat.id) for chat in shop.chats.list()] == [[turn.text for turn in turns]] * 2


@given(st.data())
def test_any_way_of_reading_a_transcript_gives_the_same_chat(tmp_path_factory, data):
    ids = st.sampled_from("abcdef")
    a_turn = st.builds(Turn, ids, st.just("user"), st.sampled_from(["x", "y", "語"]))
    events, seen, standing = [], {}, []
    for event in data.draw(st.lists(a_turn | a_turn | st.builds(Rewind, ids), min_size=1, max_size=12)):
        if isinstance(event, Turn):
            standing += [] if event.id in seen else [event.id]
            seen[event.id] = event.text
            events.append(event)
        elif event.turn_id in standing:
            del standing[standing.index(event.turn_id) :]
            events.append(event)
    project = Store(tmp_path_factory.mktemp("s"), discover=False).project("p")
    project.save(State(executive_summary="p"))
    done = 0
    while done < len(events):
        start, done = data.draw(st.integers(0, done)), data.draw(st.integers(done + 1, len(events)))
        project.chats.record("h", "s", events[start:done])
    found = [(turn.id, turn.text) for chat in project.chats.list() for turn in project.chats.read(chat.id)]
    assert found == [(each, seen[each]) for each in standing]


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        (f"use {KEY} here", "use [secret] here"),
        ("a <private>HIDDEN</private> b <PRIVATE>\nHIDDEN\n</Private> c", "a [private] b [private] c"),
        ("a <private>HIDDEN <private>HIDDEN</private> HIDDEN</private> b", "a [private] b"),
        ("a <private>HIDDEN and\nthe rest", "a [private]"),
        ("前\uff1cprivate\uff1eHIDDEN\uff1c\uff0fprivate\uff1e後", "前[private]後"),
        ("a </private> b List<privateKey>", "a </private> b List<privateKey>"),
    ],
)
def test_keys_and_private_text_never_reach_the_disk(root, shop, said, kept):
    chat = shop.chats.record("codex", "s", [user(said, files=[said])], title=said).chat_id
    (turn,) = shop.chats.read(chat)
    assert (turn.text, turn.files, shop.chats.get(chat).title) == (kept, (kept,), kept)
    assert places_holding(root, "HIDDEN") + places_holding(root, KEY) == []


def test_an_import_keeps_its_dates_and_title_and_a_second_adds_only_the_new(shop):
    turns = [user("old", "2023-05-08T13:56:00Z"), Turn("undated", "assistant", "reply")]
    first = shop.chats.record("chatgpt", "c", turns, title="Plans", imported=True)
    chat = shop.chats.get(first.chat_id)
    assert (chat.title, chat.last_at, chat.imported) == ("Plans", "2023-05-08T13:56:00.000Z", True)
    assert shop.chats.record("chatgpt", "c", [*turns, user("new")], imported=True).added == 1
    assert (shop.chats.get(chat.id).title, shop.chats.unsaved()) == ("Plans", ())


def test_reading_a_part(shop):
    chat = shop.chats.record("codex", "s", exchanges(5)).chat_id
    numbers = lambda **options: [turn.number for turn in shop.chats.read(chat, **options)]  # noqa: E731
    assert [numbers(limit=2), numbers(start=9), numbers(start=11)] == [[9, 10], [9, 10], []]
    assert [numbers(around=each, limit=3) for each in (1, 5, 99)] == [[1, 2, 3], [4, 5, 6], [8, 9, 10]]
    assert "It goes on to turn 10" in shop.chats.read(chat, start=1, limit=2).text


def test_a_deleted_chat_is_not_brought_back(root, shop):
    turns = [user("about walruses")]
    chat = shop.chats.record("codex", "s", turns, place="1").chat_id
    shop.chats.delete(chat)
    assert shop.chats.record("codex", "s", [*turns, user("more walruses")], place="2").refused == "deleted"
    assert (shop.chats.list(), places_holding(root, "walruses"), shop.chats.place("codex", "s")) == ((), [], "2")
    with pytest.raises(NotFoundError, match="no chat"):
        shop.chats.read(chat)


def test_old_chats_go_and_only_what_is_said_later_comes_back(store, shop):
    old, long = [user("old", days_ago(40))], [user("began", days_ago(40)), user("went on", days_ago(1))]
    old_id, long_id = (shop.chats.record("codex", name, turns).chat_id for name, turns in [("a", old), ("b", long)])
    limited = store.with_settings(chat_keep_days=30).project("shop")
    assert shop.chats.expire() == ()
    assert limited.chats.record("codex", "a", old).refused == "too_old"
    assert ([chat.id for chat in shop.chats.list()], texts(shop, long_id)) == ([long_id], ["began", "went on"])
    limited.chats.record("codex", "a", [*old, user("again")])
    assert texts(shop, old_id) == ["again"]


def test_plugins_hear_of_each_change_and_of_no_repeat(root, shop):
    heard = []

    class Listener:
        @hookimpl
        def stateark_after_change(self, change):
            heard.append((change.kind, change.project, change.chats))

    chats, turns = Store(root, plugins=[Listener()], discover=False).project("shop").chats, [user("hi")]
    chat = chats.record("codex", "s", turns).chat_id
    chats.record("codex", "s", turns)
    chats.delete(chat)
    assert heard == [("chat", "shop", (chat,))] * 2


def test_chats_follow_a_rename_and_the_trash(store, shop):
    chat = shop.chats.record("codex", "s", [user("hi")], place="7").chat_id
    shop.rename("market").trash()
    with pytest.raises(NotFoundError):
        store.project("market").chats.record("codex", "s", [user("lost?")], place="8")
    back = store.untrash("market")
    assert (texts(back, chat), back.chats.place("codex", "s")) == (["hi"], "7")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda chats: chats.record("codex", " "), "session_id"),
        (lambda chats: chats.record("codex", "s", ["hi"]), "must be Turn"),
        (lambda chats: Turn("1", "tool", "hi"), "role must be one of"),
        (lambda chats: Turn("1", "user", "hi", files="a.py"), "files must be a list"),
        (lambda chats: chats.read("abc", limit=0), "limit must be 1 or more"),
    ],
)
def test_bad_input_is_named(shop, call, message):
    with pytest.raises(InvalidInputError, match=message):
        call(shop.chats)


@pytest.mark.parametrize("session", ["../../x", "C:\\a:b", "con", "会話"])
def test_a_session_s_name_is_never_a_path(shop, session):
    chat = shop.chats.record(session, session, [user("hi")]).chat_id
    assert (chat.isalnum(), shop.chats.get(chat).session_id) == (True, session)
    with pytest.raises(NotFoundError):
        shop.chats.read(f"../chats/{chat}")

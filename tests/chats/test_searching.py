"""Search finds turns, with their neighbours."""

import random
import shutil

from chats.talk import assistant, days_ago, exchanges, places_holding, user

from stateark_core import Rewind, Store, Turn


def found(store, query, **options):
    return [hit.snippet for hit in store.search(query, **options)]


def test_a_hit_names_its_chat_and_turn_and_shows_a_neighbour(store, shop):
    turns = [*exchanges(2), user("Which port does the proxy use?"), assistant("8443, since Tuesday.")]
    chat = shop.chats.record("codex", "s", turns).chat_id
    (hit,) = hits = store.search("proxy")
    assert (hit.project, hit.where, hit.chat, hit.turn, hit.role) == ("shop", "chat", chat, 5, "user")
    assert f"shop chat {chat} #5, {hit.date}, user said: Which port" in hits.text
    assert "(#6 assistant: 8443, since Tuesday.)" in hits.text


def test_a_neighbour_s_words_count_but_not_another_chat_s(store, shop):
    shop.chats.record("codex", "a", [user("About the invoices"), assistant("The timeout is long: 90 s")])
    shop.chats.record("codex", "b", [user("About the images"), assistant("The timeout is 5 s")])
    for name in "cd":
        shop.chats.record("codex", name, [user("About the invoices")])
    assert next(text for text in found(store, "invoice timeout") if "timeout" in text).endswith("90 s")


def test_a_limit_gives_the_start_of_the_whole_list(store, shop):
    chance, words = random.Random(1), ["proxy", "port", "timeout", *(f"word{letter}" for letter in "abcdefghijklmnop")]
    for session in range(8):
        texts = (" ".join(chance.choices(words, k=chance.randint(2, 12))) for _ in range(40))
        turns = [user(text, days_ago(session)) for text in texts]
        shop.chats.record("codex", str(session), turns)
    for query, options in [("proxy", {}), ("proxy port timeout", {}), ("port", {"until": days_ago(6.5)})]:
        whole = list(store.search(query, **options))
        assert len(whole) > 5
        assert list(store.search(query, limit=5, **options)) == whole[:5]


def test_the_state_comes_before_talk_and_filters_apply(store, shop):
    shop.chats.record("codex", "s", [user("Use SQLite?")])
    shop.chats.record(
        "chatgpt", "c", [user("在庫の同期 -> SQLite", days_ago(50)), *exchanges(1, days_ago(50))], imported=True
    )
    assert [hit.where for hit in store.search("SQLite")] == ["decisions", "chat", "chat"]
    assert (len(found(store, "SQLite", kind="chat")), found(store, "SQLite", kind="decision")) == (2, ["Use SQLite"])
    old = ["在庫の同期 -> SQLite"]
    assert found(store, "在庫") == found(store, "->") == found(store, None, until=days_ago(9)) == old


def test_titles_and_edited_files_are_found(store, shop):
    shop.chats.record("codex", "s", [user("Go on"), assistant("", files=["src/billing.py"])], title="Refund rules")
    assert (found(store, "refund"), found(store, "billing.py")) == (["Go on"], ["src/billing.py"])


def test_it_follows_what_another_process_records_rewrites_rewinds_and_deletes(root, store, shop):
    chats = Store(root).project("shop").chats
    chat = chats.record("codex", "s", [Turn("1", "user", "walrus one"), Turn("2", "user", "walrus two")]).chat_id
    assert len(found(store, "walrus")) == 2
    chats.record("codex", "s", [Turn("1", "user", "narwhal one"), Rewind("2"), Turn("3", "user", "walrus three")])
    assert (found(store, "walrus"), found(store, "narwhal")) == (["walrus three"], ["narwhal one"])
    chats.delete(chat)
    assert (places_holding(root, "walrus"), found(store, "walrus")) == ([], [])


def test_with_many_chats_a_new_turn_rebuilds_one_index_and_none_changes_an_answer(root, store, shop):
    for number in range(12):
        shop.chats.record("codex", f"s{number}", [user(f"walrus {number}"), assistant(" " * 99_000 + "." * 99_000)])
    before, indexes = found(store, "walrus"), shop.path / ".search-cache.chats"
    stored = {path: path.read_bytes() for path in indexes.iterdir()}
    shop.chats.record("codex", "s3", [user("narwhal")])
    assert (len(before), found(store, "narwhal")) == (12, ["narwhal"])
    assert (len(stored) > 2, sum(path.read_bytes() != data for path, data in stored.items())) == (True, 1)
    expected = found(store, "walrus")
    for path in stored:
        path.write_bytes(b"damaged")
    assert found(Store(root), "walrus") == expected
    shutil.rmtree(indexes)
    indexes.write_bytes(b"in the way")
    assert found(Store(root), "walrus") == expected


def test_a_long_chat_is_indexed_in_parts_that_follow_every_change(root, store, shop):
    first = user("walrus")
    chat = shop.chats.record("codex", "s", [first, *(assistant("." * 200) for _ in range(2100)), user("walrus too")])
    assert sorted(found(store, "walrus")) == ["walrus", "walrus too"]
    stored = {path: path.read_bytes() for path in (shop.path / ".search-cache.chats").iterdir()}
    shop.chats.record("codex", "s", [last := user("narwhal")])
    assert found(store, "narwhal") == ["narwhal"]
    assert (len(stored), sum(path.read_bytes() != data for path, data in stored.items())) == (3, 1)
    assert len([hit for hit in store.search("", since="2000-01-01") if hit.chat]) == 1
    shop.chats.record("codex", "s", [Turn(first.id, "user", "beluga"), Rewind(last.id)])
    assert [found(store, word) for word in ("beluga", "narwhal")] == [["beluga"], []]
    shop.chats.delete(chat.chat_id)
    assert (places_holding(root, "walrus"), found(store, "walrus")) == ([], [])

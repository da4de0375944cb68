"""Search."""

import pytest

from stateark_core import Artifact, InvalidInputError, State
from support import overwrite


def found(store, query, project=None):
    return [
        (hit.status, hit.name or hit.where, hit.first_version, hit.last_version) for hit in store.search(query, project)
    ]


def test_why_something_was_dropped_is_one_call(store, shop):
    shop.save(add=State(decisions=["Cache pages in Redis"]), artifacts=[Artifact.text("a.sql", "drop table t;")])
    shop.save(State(current_state="Later"))
    shop.save(retire={"Cache pages in Redis": "one server too many"})
    for question in ("Why did we drop Redis?", "なぜRedisをやめた？", "ＲＥＤＩＳ", "too many"):
        assert found(store, question) == [("retired", "decisions", "v0.2", "v0.4")]
    assert "Cache pages in Redis — retired in v0.4: one server too many" in store.search("redis").text


def test_an_item_counts_as_retired_while_another_branch_still_has_it(store, shop):
    shop.save(retire={"Use SQLite": "locks"})
    shop.save(branch="alt", base="v0.1")
    assert found(store, "sqlite") == [("retired", "decisions", "v0.1", "v0.3")]


def test_current_hits_come_first_and_each_is_shown_once(store, shop):
    shop.save(
        State(next_steps=["Tune the cache"], constraints=["The cache is small"]),
        artifacts=[Artifact.text("a.py", "\ncache = 1\n")],
    )
    shop.save(State(next_steps=[], constraints=[]), artifacts=[Artifact.text("a.py", "\ncache = 1\nmore = 2\n")])
    shop.save(add=State(decisions=["No cache for prices"]), title="Prices")
    shop.note("The cache leaks", type="finding")
    assert found(store, "cache") == [
        ("current", "decisions", "v0.4", "v0.4"),
        ("current", "a.py", "v0.2", "v0.4"),
        ("unconfirmed", "constraints", "v0.2", "v0.4"),
        ("unconfirmed", "journal", "v0.4", "v0.4"),
        ("past", "next_steps", "v0.2", "v0.2"),
    ]
    assert "a.py:2: cache = 1" in store.search("cache").text


def test_two_character_japanese_words_and_half_width_are_found_across_projects(store, shop):
    shop.save(
        artifacts=[
            Artifact.text("設計.md", "x" * 5000 + "ﾛｸﾞｲﾝの認証方式" + "y" * 5000),
            Artifact.binary("b", "\0認証".encode()),
        ]
    )
    store.project("other").save(State(decisions=["認証はJWT"]))
    assert {hit.project for hit in store.search("認証")} == {"shop", "other"}
    (hit,) = store.search("ログイン")
    assert "ﾛｸﾞｲﾝの認証" in hit.snippet
    assert len(hit.snippet) < 300
    assert [hit.project for hit in store.search("認証", "othr")] == ["other"]
    assert found(store, "設計") == [("current", "設計.md", "v0.2", "v0.2")]


def test_the_cache_follows_saves_and_attaches_and_survives_damage(store, shop):
    assert found(store, "walrus") == []
    shop.attach(Artifact.text("a.txt", "walrus"))
    assert len(found(store, "walrus")) == 1
    shop.save(add=State(decisions=["A walrus logo"]))
    assert len(found(store, "walrus")) == 2
    (shop.path / ".search-cache.json").write_bytes(b'[1, [], {"a": [1]}')
    assert len(found(store, "walrus")) == 2


def test_damaged_bytes_are_never_quoted(store, shop):
    shop.save(artifacts=[Artifact.text("a.txt", "walrus")])
    overwrite(shop.read("a.txt").path, b"badger")
    assert store.search("badger") == ()


def test_a_blank_query_is_refused(store):
    with pytest.raises(InvalidInputError):
        store.search("  ")

"""A prompt that names what was ruled out gets the item, its date and its reason."""

from datetime import date

import pytest
from chats.talk import places_holding

from stateark_core import Rejected, State


@pytest.fixture
def remind(shop):
    rejected = [
        Rejected("A job queue in Redis", "one more service"),
        Rejected("全文検索にElasticsearchを使う", "メモリが足りない"),
    ]
    state = State(decisions=["Use Postgres", "The job queue is a table"], rejected_approaches=rejected)
    shop.save(add=state, retire={"Use SQLite": "needs concurrent writers"})
    return lambda prompt, session="s": shop.chats.reminder("codex", session, prompt)


@pytest.mark.parametrize(
    ("prompt", "parts"),
    [
        ("why not just use redis?", ["rejected", "A job queue in Redis", "one more service"]),
        ("Go back to SQLite.", ["retired", "Use SQLite", "needs concurrent writers"]),
        ("Elasticsearchを入れて", ["全文検索にElasticsearchを使う", "メモリが足りない"]),
    ],
)
def test_each_chat_is_told_once(remind, prompt, parts):
    text = remind(prompt)
    assert all(part in text for part in [*parts, str(date.today())])
    assert (remind(prompt), remind(prompt, "another")) == (None, text)


@pytest.mark.parametrize("prompt", ["The job queue is stuck", "Use Postgres arrays", "検索が遅い", "", "?" * 9000])
def test_what_still_holds_reminds_of_nothing(remind, prompt):
    assert remind(prompt) is None


def test_a_prompt_that_names_two_gets_one_at_a_time(remind):
    first, second, third = (remind("Redis or SQLite?") for _ in range(3))
    assert (sorted("Redis" in text for text in (first, second)), third) == ([False, True], None)


def test_it_follows_notes_and_saves(shop, remind):
    assert remind("Try Kafka") is None
    shop.note("Events through Kafka", type="rejected", detail="too heavy")
    assert "too heavy" in remind("Try Kafka")
    shop.save(add=State(decisions=["Use SQLite"]))
    assert "too heavy" in remind("Try Kafka", "later")
    assert remind("Vacuum SQLite") is None


def test_a_long_item_and_a_long_reason_share_500_bytes(shop):
    shop.save(add=State(rejected_approaches=[Rejected("Kafka {0}" + "を使う" * 200, '理由"\n' * 500)]))
    text = shop.chats.reminder("codex", "s", "Kafka?")
    assert 480 < len(text.encode()) <= 500
    assert ("Kafka" in text, "理由" in text, "\n" in text) == (True, True, False)


def test_neither_the_prompt_nor_purged_text_stays(root, shop, remind):
    assert remind("Redis, says walrus")
    shop.purge(text="one more service")
    assert places_holding(root, "walrus") + places_holding(root, "one more service") == []
    assert "[purged]" in remind("Redis", "later")


def test_a_name_in_capitals_is_not_the_everyday_word(shop):
    shop.save(add=State(rejected_approaches=[Rejected("LINEで通知を送る", "審査が重い")]))
    assert shop.chats.reminder("codex", "s", "Fix the typo on line 42") is None
    assert "審査が重い" in shop.chats.reminder("codex", "s", "LINEはどう?")
    assert "審査が重い" in shop.chats.reminder("codex", "other", "line通知にしよう")

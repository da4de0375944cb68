"""Rewordings against changes, and search queries. The cases are model-labelled."""

import json
import tempfile
from pathlib import Path

import pytest

from stateark_core import Rejected, State, Store
from stateark_core.language.wording import near_duplicates, search_terms

CASES = Path(__file__).parents[1] / "cases" / "wording.jsonl"


def leaves_nothing_unconfirmed(first, note, second):
    with tempfile.TemporaryDirectory() as root:
        project = Store(root, discover=False).project("p")
        project.save(first)
        if note:
            project.note(note, type="rejected" if second.rejected_approaches else "decision")
        return not project.save(second).savepoint.unconfirmed


def is_restated(old, current):
    return leaves_nothing_unconfirmed(State(decisions=[old]), None, State(decisions=current))


def is_reflected(note, current, rejected=False):
    state = (
        State(rejected_approaches=[Rejected(*text.split(": ", 1)) for text in current])
        if rejected
        else State(decisions=current)
    )
    return leaves_nothing_unconfirmed(State(decisions=[]), note, state)


def load(kind):
    known_miss = pytest.mark.xfail(strict=True, reason="a known miss")
    return [
        pytest.param(
            case["text"], case["state"], case["expected"], marks=[known_miss] if case.get("known_miss") else []
        )
        for case in map(json.loads, CASES.read_text(encoding="utf-8").splitlines())
        if case["kind"] == kind
    ]


@pytest.mark.parametrize(("old", "current", "expected"), load("item"))
def test_a_rewording_keeps_an_item_and_a_change_does_not(old, current, expected):
    assert is_restated(old, current) is expected


@pytest.mark.parametrize(("note", "current", "expected"), load("note"))
def test_a_note_is_reflected_whatever_its_narration(note, current, expected):
    assert is_reflected(note, current) is expected


@pytest.mark.parametrize(("note", "current", "expected"), load("rejection"))
def test_a_rejection_is_reflected_by_its_approach(note, current, expected):
    assert is_reflected(note, current, rejected=True) is expected


@pytest.mark.parametrize("text", ["???", "the", "\ud800", "\0", "not", "Rejected:", "ない", "-", "🙂"])
def test_text_without_content_matches_only_itself(text):
    assert is_restated(text, [text])
    assert not is_restated(text, ["Use SQLite"])
    assert not is_reflected(text, ["Use SQLite"])
    assert not is_reflected("Use SQLite", [text], rejected=True)


def test_an_item_is_found_among_thousands_of_look_alikes():
    current = [f"Decision number {number} about caching" for number in range(3000)]
    assert is_restated("About caching: decision number 2999", current)
    assert not is_restated("Decision number 3000 about caching", current)
    assert is_reflected("Made decision number 2999 about caching today", current)
    assert near_duplicates(current, 10) == []


def test_duplicates_are_paired_older_first():
    texts = ["We use SQLite for local storage", "Never log secrets", "Use SQLite", "never log secrets.", "No SQLite"]
    assert near_duplicates(texts, 10) == [(0, 2), (1, 3)]


@pytest.mark.parametrize("limit", [0, 1, 5])
def test_duplicates_stop_at_the_limit(limit):
    assert len(near_duplicates(["Use SQLite"] * 100, limit)) == limit


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Why did we drop Redis?", ["drop", "redis"]),
        ("What did we decide about caching?", ["cach"]),
        ("なぜRedisをやめた？", ["redis"]),
        ("認証の方式", ["認証", "方式"]),
        ("为什么放弃Redis？", ["redis"]),
        ("왜 Redis를 포기했나요?", ["redis"]),
        ("Warum haben wir Redis verworfen?", ["redis"]),
        ("ＡＰＩ　設計", ["api", "設計"]),
        ("parse_args()", ["parse_args"]),
        ("app.py", ["app.py"]),
        (".env", [".env"]),
        ("C++", ["c++"]),
        ("why", ["why"]),
        ("うどん", ["うどん"]),
        (" ", []),
    ],
)
def test_a_query_is_reduced_to_what_is_worth_finding(query, expected):
    assert search_terms(query) == expected

"""Files that prose names. The cases are model-labelled."""

import json
import re
import unicodedata
from pathlib import Path

import pytest

from stateark_core import Artifact, State
from stateark_core.checks.state_rules import artifacts_mentioned_but_missing
from stateark_core.testing import candidate

CASES = Path(__file__).parents[1] / "cases"


def missing(text, known=()):
    """The files that a savepoint with this state and these files is asked about."""
    return names_in(artifacts_mentioned_but_missing(candidate(State(current_state=text), dict.fromkeys(known))))


def names_in(warnings):
    messages = [each.message for each in warnings if each.code == "artifacts_mentioned_but_missing"]
    return [name for message in messages for name in re.findall(r": (.+)\. Are", message)[0].split(", ")]


@pytest.fixture
def missing_in_a_save(store):
    """The same through a real save, which first tidies the text and the names."""

    def save(text, known=()):
        project = store.project(f"p{len(store.projects())}")
        return names_in(project.save(State(current_state=text), artifacts=map(Artifact.pending, known)).warnings)

    return save


def load(*names):
    lines = [line for name in names for line in (CASES / name).read_text(encoding="utf-8").splitlines()]
    known_miss = pytest.mark.xfail(strict=True, reason="a known miss")
    return [
        pytest.param(case["text"], case["files"], marks=[known_miss] if case.get("known_miss") else [])
        for case in map(json.loads, lines)
    ]


LABELLED = load("mentions.jsonl", "mentions_more.jsonl")


@pytest.mark.parametrize(("text", "files"), LABELLED)
def test_exactly_the_named_files_are_missing_until_they_are_known(text, files):
    assert missing(text) == files
    assert missing(text, files) == []


@pytest.mark.parametrize(("text", "files"), LABELLED[::20])
def test_a_real_save_asks_about_the_same_files(missing_in_a_save, text, files):
    assert missing_in_a_save(text) == files
    assert missing_in_a_save(text, files) == []


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ("See app.py.", "src/app.py"),
        ("See project/src/app.py.", "src/app.py"),
        ("Run ./scripts/Backup.sh", "scripts/backup.sh"),
        (r"Open src\main.c", "src/main.c"),
        ("See Übersicht.xlsx", unicodedata.normalize("NFD", "Übersicht.xlsx")),
        (unicodedata.normalize("NFD", "ガイド.mdを参照"), "ガイド.md"),
        ("See Annual Report 2024.pdf for the figures.", "docs/Annual Report 2024.pdf"),
        ("See My Docs/notes.md", "My Docs/notes.md"),
        ("詳細は会議のメモ.mdにある。", "会議のメモ.md"),
        ("最新版要件定義書.mdを参照。", "要件定義書.md"),
        ("请认真核对部署指南.md。", "部署指南.md"),
    ],
)
def test_a_known_file_may_be_spelt_differently(missing_in_a_save, text, known):
    assert missing_in_a_save(text, [known]) == []


@pytest.mark.parametrize(
    ("name", "known"),
    [("myapp.py", "app.py"), ("app.py", "myapp.py"), ("a/__init__.py", "b/__init__.py"), ("a/図.png", "b/図.png")],
)
def test_a_similar_file_does_not_count(name, known):
    assert missing(f"See {name}.", [known]) == [name]


def test_each_file_is_reported_once_in_order():
    assert missing("b.py imports a.py, and a.py imports b.py") == ["b.py", "a.py"]


@pytest.mark.parametrize("unit", ["a.", "a/", "漢", "://", "file", "\ud800.", "\0", "(a)/"])
def test_one_huge_line_hides_nothing_after_it(missing_in_a_save, unit):
    assert missing_in_a_save(unit * 50_000 + " see app.py") == ["app.py"]

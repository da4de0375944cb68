"""After `setup --hooks`, what real hosts record, and what their models hear of it."""

import pytest
from real_hosts.drivers import Codex, Gemini
from real_hosts.sandbox import call, say

from stateark_core import State


@pytest.fixture
def cafe(cafe, sandbox):
    cafe.link(sandbox.work, autosave=True)
    return cafe


@pytest.fixture
def with_hooks(set_up):
    def register(driver):
        host = set_up(driver, "--hooks")
        host.allow()
        return host

    return register


def recorded(project):
    """Each chat's host and words, oldest first."""
    chats = sorted(project.chats.list(), key=lambda chat: chat.started_at)
    return [(chat.host, [turn.text for turn in project.chats.read(chat.id)]) for chat in chats]


def test_a_chat_that_ends_without_a_savepoint_reaches_the_other_host_in_both_directions(with_hooks, cafe):
    codex, gemini = with_hooks(Codex), with_hooks(Gemini)
    # Far more than Codex takes from a hook.
    cafe.save(add=State(requirements=[f"{number}番の席は窓側に置き、予約を受ける" for number in range(600)]))

    first = codex.chat("Which oven? <private>We owe Tanaka money</private>", say("決定: 石窯にする。"))
    assert "定休日は水曜日" in first.heard(0) and "599番の席" in first.heard(0)
    assert "tokens truncated" not in first.heard(0)

    second = gemini.chat("And the flour?", say("Decided: spelt from Hokkaido."))
    assert "決定: 石窯にする。" in second.heard(0) and "定休日は水曜日" in second.heard(0)
    assert "Tanaka" not in second.heard(0)

    saving = call("savepoint", project_name="喫茶店", base_version="v0.2", add={"decisions": ["Stone oven, spelt"]})
    third = codex.chat("Savepoint", saving, say("Saved."))
    assert "Decided: spelt from Hokkaido." in third.heard(0)

    assert recorded(cafe) == [
        ("codex", ["Which oven? [private]", "決定: 石窯にする。"]),
        ("gemini", ["And the flour?", "Decided: spelt from Hokkaido."]),
        ("codex", ["Savepoint", "Saved."]),
    ]
    assert "Stone oven, spelt" in cafe.resume().text and "Hokkaido" not in cafe.resume().text

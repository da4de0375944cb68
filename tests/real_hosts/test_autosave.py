"""After `setup --hooks`, what real hosts record, and what their models hear of it."""

from pathlib import Path

import pytest
from real_hosts.drivers import Codex, Gemini
from real_hosts.sandbox import call, say, write
from real_hosts.stand_in import FILE_TEXT, SUMMARY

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

    prompt = "Which oven? <private>We owe Tanaka money</private>"
    first = codex.chat(prompt, write("窯.md"), say("決定: 石窯にする。"), options=["--sandbox", "workspace-write"])
    assert "定休日は水曜日" in first.heard(0) and "599番の席" in first.heard(0)
    assert "tokens truncated" not in first.heard(0)

    script = (write("flour.md"), say("Decided: spelt from Hokkaido."))
    second = gemini.chat("And the flour?", *script, options=["--approval-mode", "auto_edit"])
    assert "決定: 石窯にする。" in second.heard(0) and "定休日は水曜日" in second.heard(0)
    assert "Tanaka" not in second.heard(0) and FILE_TEXT not in second.heard(0)

    saving = call("savepoint", project_name="喫茶店", base_version="v0.2", add={"decisions": ["Stone oven, spelt"]})
    third = codex.chat("Savepoint", saving, say("Saved."))
    assert "Decided: spelt from Hokkaido." in third.heard(0)

    assert recorded(cafe) == [
        ("codex", ["Which oven? [private]", "決定: 石窯にする。"]),
        ("gemini", ["And the flour?", "Decided: spelt from Hokkaido."]),
        ("codex", ["Savepoint", "Saved."]),
    ]
    edited = [name for chat in cafe.chats.list() for turn in cafe.chats.read(chat.id) for name in turn.files]
    assert sorted(Path(name).name for name in edited) == ["flour.md", "窯.md"]
    assert "Stone oven, spelt" in cafe.resume().text and "Hokkaido" not in cafe.resume().text


QUESTION = "Shall we render the menu with WeasyPrint?"
# Only the reminder puts the reason in quotes.
REMINDER = '"it needs Pango on the till"'
REQUEST = "Make one now with the savepoint tool"
SAVING = (call("savepoint", project_name="喫茶店", add={"decisions": ["Print with fpdf2"]}), say("Saved."))
FULL_CONTEXT = 600_000


def assert_restored_and_saved(run, cafe):
    """The summary keeps nothing, so what the model has of the chat's start came from a hook."""
    assert SUMMARY in run.heard(0)
    assert run.heard(0).count("定休日は水曜日") == run.heard(0).count("Decided: fpdf2.") == 1
    assert REQUEST in run.last_heard(1)
    assert "Print with fpdf2" in cafe.resume().text and not cafe.chats.unsaved()


def test_a_long_chat_in_codex_is_reminded_restored_and_asked_to_save(with_hooks, cafe, sandbox):
    codex = with_hooks(Codex)
    sandbox.write("StateArk/.env", "STATEARK_CHAT_NUDGE_AT=2")
    assert REMINDER in codex.chat(QUESTION, say("Decided: fpdf2.", tokens=FULL_CONTEXT)).heard(0)
    assert_restored_and_saved(codex.chat("And the oven?", say("Stone."), *SAVING, goes_on=True), cafe)
    assert recorded(cafe) == [("codex", [QUESTION, "Decided: fpdf2.", "And the oven?", "Stone.", "Saved."])]


def test_a_long_chat_in_gemini_is_reminded_restored_and_asked_to_save(with_hooks, cafe, sandbox):
    gemini = with_hooks(Gemini)
    assert REMINDER in gemini.chat(QUESTION, say("Decided: fpdf2.")).heard(0)

    # It forgets the count of tokens on resuming, so it compresses only before answering the stop hook.
    sandbox.write("StateArk/.env", "STATEARK_CHAT_NUDGE_AT=1")
    resumed = gemini.chat("And the oven?", say("Stone.", tokens=FULL_CONTEXT), say("Not yet."), goes_on=True)
    assert QUESTION in resumed.heard(0) and resumed.heard(0).count("定休日は水曜日") == 1
    assert "Decided: fpdf2." not in resumed.heard(1) and REQUEST in resumed.last_heard(1)

    assert_restored_and_saved(gemini.chat("And the flour?", say("Spelt."), *SAVING, goes_on=True), cafe)
    words = [QUESTION, "Decided: fpdf2.", "And the oven?", "Stone.", "Not yet.", "And the flour?", "Spelt.", "Saved."]
    assert recorded(cafe) == [("gemini", words)]

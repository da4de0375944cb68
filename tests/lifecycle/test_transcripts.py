"""The transcript readers give each turn once, and nothing but the turns."""

import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transcript_writers import WRITERS, ClaudeCode, Codex, Gemini, VSCode

from stateark_core import Rewind, Turn
from stateark_import.transcripts import HOOK_MARK, find, recognise


@pytest.fixture(params=WRITERS)
def chat(request, home, tmp_path):
    return WRITERS[request.param](home, tmp_path / "作業")


def words(chat):
    return [each.text for each in recognise(chat.path).read() if isinstance(each, Turn)]


class Follower:
    """Reads on from its place and keeps turns by id, as the store does."""

    def __init__(self, transcript):
        self.transcript, self.place, self.turns = transcript, None, {}

    def read(self):
        new = []
        for batch in self.transcript.read_on(self.place):
            new += batch.events
            self.place = batch.place or self.place
        self.turns |= {each.id: each.text for each in new if isinstance(each, Turn) and each.text}
        return new


def test_only_words_and_edited_files_are_read(chat):
    chat.prompt("送料は？")
    chat.edit("refused.py", succeeds=False)
    chat.edit("cart.py")
    chat.reply("無料です。")
    chat.hook_request(f"{HOOK_MARK} NOISE")
    chat.reply("Saved.")
    chat.prompt("And the tax?")
    chat.edit("tax.py")
    transcript = recognise(chat.path)
    assert (transcript.host, transcript.id, transcript.folder) == (chat.host, "s1", chat.folder)
    assert [(each.role, each.text, each.files) for each in transcript.read()] == [
        ("user", "送料は？", ()),
        ("assistant", "無料です。", ("cart.py",)),
        ("assistant", "Saved.", ()),
        ("user", "And the tax?", ()),
        ("assistant", "", ("tax.py",)),
    ]
    assert transcript.started and all(each.at >= transcript.started for each in transcript.read())


def test_the_same_words_said_again_count_but_repeated_lines_do_not(chat):
    chat.exchange("yes", "ok")
    chat.exchange("yes", "ok")
    chat.append(chat.path.read_bytes())
    assert words(chat) == ["yes", "ok"] * 2


def test_compaction_neither_doubles_nor_loses_a_turn(chat):
    chat.exchange("one", "1")
    follower = Follower(recognise(chat.path))
    follower.read()
    chat.exchange("two", "2")
    chat.prompt("interrupted")
    chat.compact()
    chat.exchange("three", "3")
    assert [each.has_compaction for each in follower.transcript.read_on(follower.place)] == [chat.host != "vscode"]
    follower.read()
    assert list(follower.turns.values()) == words(chat) == ["one", "1", "two", "2", "interrupted", "three", "3"]


@pytest.mark.parametrize("writer", [ClaudeCode, Codex, Gemini])
def test_a_rewind_names_a_turn_of_an_earlier_reading(writer, home):
    chat = writer(home, home)
    chat.exchange("one", "1")
    chat.exchange("two", "2")
    follower = Follower(recognise(chat.path))
    taken_back = follower.read()[2]
    chat.replace_last_prompt("second try")
    rewind, prompt = follower.read()
    assert (rewind, prompt.text) == (Rewind(taken_back.id), "second try")
    assert follower.transcript.read()[-2:] == [rewind, prompt]


@pytest.mark.parametrize("writer", WRITERS.values())
def test_reading_at_any_byte_gives_what_one_reading_gives(writer, home):
    chat = writer(home, home)
    for number in range(3):
        chat.exchange(f"質問 {number}", f'答え "{number}"\\', edited="a.py")
    whole, expected, transcript = chat.path.read_bytes(), words(chat), recognise(chat.path)

    @given(st.lists(st.integers(0, len(whole)), max_size=6))
    def check(sizes):
        follower = Follower(transcript)
        for size in [*sizes, len(whole)]:
            chat.path.write_bytes(whole[:size])
            follower.read()
        assert list(follower.turns.values()) == expected and not follower.read()

    check()


def test_a_replaced_file_of_the_same_size_is_read_again(chat):
    chat.exchange("one", "1")
    follower = Follower(recognise(chat.path))
    follower.read()
    chat.path.write_bytes(chat.path.read_bytes().replace(b"one", b"two"))
    assert follower.read()[0].text == "two"


@pytest.mark.parametrize("damage", [b'{"type": "user", "message": {"a": {"b": "\xe9\x80', b"\0\0\0", b"\xef\xbb\xbf"])
def test_a_record_that_follows_a_torn_one_on_its_line_is_kept(chat, damage):
    chat.exchange("one", "1")
    start = chat.path.stat().st_size
    chat.exchange("two", "2")
    data = chat.path.read_bytes()
    chat.path.write_bytes(data[:start] + b"".join(damage + line + b"\r\n" for line in data[start:].splitlines()))
    assert words(chat) == ["one", "1", "two", "2"]


KEYS = [
    "type",
    "message",
    "content",
    "payload",
    "item",
    "data",
    "id",
    "uuid",
    "text",
    "messages",
    "$set",
    "$patch",
    "removeIds",
    "toolCalls",
    "num_turns",
]
NAMES = [
    "user",
    "assistant",
    "gemini",
    "event_msg",
    "item_completed",
    "UserMessage",
    "thread_rolled_back",
    "tool_use",
    "user.message",
]
ODD = st.recursive(
    st.none() | st.integers() | st.sampled_from(NAMES),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
)


def test_unknown_and_misshapen_records_cost_no_turn(chat):
    chat.exchange("one", "1")
    chat.append(b'{"a":' * 100_000 + b"\n")
    before = chat.path.read_bytes()

    @given(st.lists(ODD, max_size=4))
    def check(records):
        chat.path.write_bytes(before)
        chat.write(*records)
        chat.exchange("two", "2")
        assert [each for each in words(chat) if each not in NAMES] == ["one", "1", "two", "2"]

    check()


def test_huge_lines_keep_their_words(home):
    chat = ClaudeCode(home, home)
    image = {"type": "image", "source": {"data": "QUJD" * 1_500_000}}
    chat.record("user", [image, {"type": "text", "text": 'この "画面" \\'}, image])
    chat.edit("a.py", output=[{"line": "NOISE"}] * 300_000)
    chat.reply('\\"語 ' * 1_000_000)
    chat.exchange("next", "ok")
    prompt, reply, *rest = words(chat)
    assert prompt == 'この "画面" \\' and rest == ["next", "ok"]
    assert reply.startswith('\\"語 ' * 50_000) and reply.endswith("[…]")


def test_a_long_transcript_comes_in_batches_and_only_the_last_has_a_place(chat):
    for number in range(4):
        chat.exchange(f"{number} " * 200_000, "ok")
    *earlier, last = recognise(chat.path).read_on()
    assert earlier and not any(each.place for each in earlier) and last.place
    assert len(words(chat)) == 8


def test_claude_codes_commands_and_queued_prompts(home):
    chat = ClaudeCode(home, home)
    chat.record("user", "<command-name>/fix</command-name>\n<command-args>the cart</command-args>")
    chat.record("user", "<local-command-stdout>NOISE</local-command-stdout>")
    chat.record("user", [{"type": "text", "text": "[Request interrupted by user]"}])
    chat.write({"type": "attachment", "uuid": "q", "attachment": {"type": "queued_command", "prompt": "and tax"}})
    chat.write({"type": "attachment", "uuid": "h", "attachment": {"type": "hook_success", "content": "NOISE"}})
    chat.record("user", "What is a <system-reminder> tag?")
    assert words(chat) == ["the cart", "and tax", "What is a <system-reminder> tag?"]


def test_codexs_older_events_are_read_once(home):
    chat = Codex(home, home)
    chat.record("event_msg", type="user_message", message="# Context\nNOISE\n## My request for Codex:\nold")
    chat.record("event_msg", type="patch_apply_end", success=True, changes={"a.py": {}})
    chat.record("event_msg", type="agent_message", message="both")
    chat.reply("both")
    assert [(each.text, each.files) for each in recognise(chat.path).read()] == [("old", ()), ("both", ("a.py",))]


def test_gemini_gives_a_prompt_as_typed(home):
    chat = Gemini(home, home)
    chat.message("user", [{"text": "see @a.py"}, {"text": "NOISE"}], displayContent=[{"text": "see @a.py"}])
    chat.message("user", [{"text": "Please continue."}], displayContent=[{"text": "an earlier prompt"}])
    chat.message("user", [{"text": "I ran the following shell command:\n```sh\nenv\n```\nNOISE"}])
    assert words(chat) == ["see @a.py"]


def test_geminis_summary_is_known_without_its_tag(home):
    chat = Gemini(home, home)
    chat.exchange("one", "1")
    chat.compact()
    chat.path.write_bytes(chat.path.read_bytes().replace(b"state_snapshot", b"summary"))
    (batch,) = recognise(chat.path).read_on()
    assert batch.has_compaction and words(chat) == ["one", "1"]


def test_an_older_gemini_session_is_found_by_its_hash(home, tmp_path):
    path = home / ".gemini/tmp/0/chats/session-1.json"
    path.parent.mkdir(parents=True)
    messages = [{"id": "1", "type": "user", "content": "hi"}, {"id": "2", "type": "gemini", "content": "hello"}]
    digest = hashlib.sha256(str(tmp_path).encode()).hexdigest()
    path.write_text(json.dumps({"sessionId": "s", "projectHash": digest, "messages": messages}, indent=2))
    (found,) = find(tmp_path)
    assert [each.text for each in found.read()] == ["hi", "hello"]


def test_history_that_vscode_writes_anew_is_not_read_twice(home):
    chat = VSCode(home, home)
    chat.write({"type": "user.message", "id": "new", "timestamp": "2020-01-01T00:00:00Z", "data": {"content": "old"}})
    chat.exchange("one", "1")
    assert words(chat) == ["one", "1"]


def test_a_folders_transcripts_are_found_without_others_or_side_chains(home, tmp_path):
    folder = tmp_path / "a-b"
    Gemini(home, folder, "g").prompt("hi")
    ClaudeCode(home, folder / "src", "c").prompt("hi")
    ClaudeCode(home, tmp_path / "a/b", "other").prompt("hi")
    ClaudeCode(home, folder, "side").record("user", "hi", isSidechain=True)
    Codex(home, folder, "x").prompt("hi")
    agent = Codex(home, folder, "agent")
    agent.path.write_text(agent.path.read_text().replace('"cli"', '{"subagent": "review"}'))
    assert sorted(each.id for each in find(folder)) == ["c", "g", "x"]


@pytest.mark.parametrize("content", [b"", b"\xff\xfe", b'{"type": "entity", "name": "Shop"}\n', b"[1]\n"])
def test_other_files_are_not_transcripts(tmp_path, content):
    (tmp_path / "a.jsonl").write_bytes(content)
    assert [recognise(each) for each in (tmp_path / "a.jsonl", tmp_path, tmp_path / "gone.jsonl")] == [None] * 3

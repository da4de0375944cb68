"""Data exports and transcripts become chats with their own dates."""

import io
import json
import zipfile

import pytest

from stateark_core import InvalidInputError, Store, Turn
from support import stateark, tree

KEY = "ghp_" + "k3Jx9Qw2Lm5Zp8Rt1Vb4Ny7Hc0Fd6Gs2Ae9U"
MARCH_2024 = 1709294400


def chatgpt(name, *texts, **more):
    """A conversation whose messages follow one another. A text may be a dict, which overrides the message's keys."""
    mapping = {f"{name}0": {"parent": None, "message": None}}
    for number, text in enumerate(texts, 1):
        message = {
            "author": {"role": "user" if number % 2 else "assistant"},
            "create_time": MARCH_2024 + number + 0.5,
            "recipient": "all",
            "content": {"content_type": "text", "parts": [text]},
        }
        message |= text if isinstance(text, dict) else {}
        mapping[f"{name}{number}"] = {"parent": f"{name}{number - 1}", "message": message}
    return {"id": name, "title": name, "mapping": mapping, "current_node": f"{name}{len(texts)}"} | more


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content))
    return buffer.getvalue()


def said(store):
    chats = store.project("shop").chats
    return {chat.title: [turn.text for turn in chats.read(chat.id)] for chat in chats.list()}


def test_a_chatgpt_export_gives_what_the_person_last_saw_masked_and_dated(imported, store):
    talk = chatgpt(
        "Glaze",
        {"content": {"content_type": "multimodal_text", "parts": [{"asset_pointer": "x"}, f"Celadon? {KEY}"]}},
        {"content": {"content_type": "thoughts", "thoughts": []}},
        {"author": {"role": "tool"}, "content": {"content_type": "text", "parts": ["tool output"]}},
        {"recipient": "python", "content": {"content_type": "code", "text": "print(1)"}},
        {"metadata": {"is_visually_hidden_from_conversation": True}},
        "Fire it to cone 10.\ue200cite\ue202turn0search1\ue201 <private>mine</private>",
    )
    talk["mapping"]["edit"] = {"parent": "Glaze0", "message": chatgpt("x", "abandoned")["mapping"]["x1"]["message"]}
    shards = {"export/conversations-000.json": [talk], "export/conversations-001.json": [chatgpt("窯", "温度は？")]}
    result = imported({"e.zip": zipped(shards | {"user.json": {}})}, "e.zip")
    assert (result.chats, result.problems) == (2, ())
    assert said(store)["Glaze"][1:] == ["Fire it to cone 10. [private]"]
    assert not any(KEY.encode() in data for data in tree(store.root).values())
    assert {chat.started_at[:10] for chat in store.project("shop").chats.list()} == {"2024-03-01"}
    assert store.project("shop").chats.unsaved() == ()
    assert "Celadon" in store.search("celadon").text
    assert "search those chats" in store.resume("shop").text


def test_without_a_current_node_the_newest_leaf_is_taken_and_a_cycle_ends(imported, store):
    lost, circular = chatgpt("a", "one", "two", current_node=None), chatgpt("b", "three", "four")
    lost["mapping"]["old"] = {"parent": "a0", "message": lost["mapping"]["a1"]["message"] | {"create_time": 5}}
    circular["mapping"]["b0"]["parent"] = "b2"
    imported({"conversations.json": json.dumps([lost, circular])})
    assert said(store) == {"a": ["one", "two"], "b": ["three", "four"]}


def test_a_claude_export_in_both_its_shapes(imported, store):
    def message(number, sender, text, **more):
        return {
            "uuid": f"m{number}",
            "sender": sender,
            "created_at": f"2025-01-0{number}T12:00:00Z",
            "text": text,
        } | more

    blocks = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Stoneware."}]
    blocks.append({"type": "tool_use", "input": {"mapping": {}}})
    flat = [message(1, "human", "Which clay?"), message(2, "assistant", "hm Stoneware.", content=blocks)]
    tree_of = [
        message(1, "human", "Hi", parent_message_uuid="00000000-0000-4000-8000-000000000000"),
        message(2, "assistant", "abandoned", parent_message_uuid="m1"),
        message(3, "assistant", "Hello", parent_message_uuid="m1"),
    ]
    export = [{"uuid": name, "name": name, "chat_messages": each} for name, each in (("flat", flat), ("tree", tree_of))]
    imported({"c.zip": zipped({"conversations.json": export})}, "c.zip")
    assert said(store) == {"flat": ["Which clay?", "Stoneware."], "tree": ["Hi", "Hello"]}


def test_match_dry_run_and_importing_again(imported, store):
    export = [chatgpt("Glaze", "Which ＣＥＬＡＤＯＮ?"), chatgpt("Tax", "VAT?")]
    rehearsed = imported({"conversations.json": json.dumps(export)}, match="celadon", dry_run=True)
    assert rehearsed.text.splitlines()[1:] == ["+ chat: Glaze (1 turn, 2024-03-01)"]
    assert not store.root.exists()
    assert 'No conversation holds "raku", out of 2.' in imported({}, match="raku").text
    assert [imported({}, match="celadon").chats, imported({}).chats, imported({}).chats] == [1, 1, 0]

    chats = store.project("shop").chats
    chats.delete(chats.find("chatgpt", "Tax").id)
    export[0] = chatgpt("Glaze", "Which ＣＥＬＡＤＯＮ?", "The green one.")
    files = {"conversations.json": json.dumps(export)}
    assert [imported(files, dry_run=True).chats, imported(files).chats] == [1, 1]
    assert said(store) == {"Glaze": ["Which ＣＥＬＡＤＯＮ?", "The green one."]}


def test_match_is_refused_where_there_is_no_conversation(imported):
    with pytest.raises(InvalidInputError, match="holds none"):
        imported({"CLAUDE.md": "x"}, match="x")


def test_a_broken_record_costs_itself_and_a_cut_file_only_its_end(imported, store):
    export = [chatgpt("a", "one"), {"mapping": 5}, None, chatgpt("b", "half \ud83d BYTE \udc00"), chatgpt("c", "cut")]
    data = b"\xef\xbb\xbf" + json.dumps(export).encode().replace(b"BYTE", b"\xff")[:-30]
    result = imported({"conversations.json": data})
    assert sorted(said(store)) == ["a", "b"]
    assert [each.partition(":")[0][-1] for each in result.problems] == ["2", "3", "5"]
    assert "cut short" in result.problems[2]


def test_the_age_limit_is_named_when_it_leaves_chats_out(store, tmp_path):
    (tmp_path / "e.json").write_text(json.dumps([chatgpt("a", "one")]), encoding="utf-8")
    result = store.with_settings(chat_keep_days=30).import_path(tmp_path / "e.json", name="shop")
    assert (result.chats, "STATEARK_CHAT_KEEP_DAYS" in result.text) == (0, True)


def test_an_import_leaves_an_unsaved_chat_unsaved(imported, shop):
    shop.chats.record("codex", "s", [Turn("1", "user", "Use Postgres")])
    imported({"CLAUDE.md": "## Rules\n- Be kind\n"})
    assert len(shop.chats.unsaved()) == 1


def write_transcript(path, folder, text):
    row = {"type": "user", "uuid": "u", "parentUuid": None, "sessionId": path.stem, "cwd": str(folder)}
    row |= {"timestamp": "2025-06-01T12:00:00Z", "message": {"role": "user", "content": text}}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(row) + "\n", encoding="utf-8")


def test_a_folder_of_transcripts(store, tmp_path):
    write_transcript(tmp_path / "logs/2025/s1.jsonl", tmp_path, "Use Postgres")
    store.import_path(tmp_path / "logs", name="shop")
    [chat] = store.project("shop").chats.list()
    assert (chat.host, chat.title, chat.started_at[:10]) == ("claude-code", "Use Postgres", "2025-06-01")


def test_init_offers_the_folders_earlier_chats_and_takes_them_only_when_asked(root, home, tmp_path):
    (work := tmp_path / "shop").mkdir()
    write_transcript(home / ".claude/projects/a/s1.jsonl", work, "Use Postgres")
    write_transcript(home / ".claude/projects/b/s2.jsonl", tmp_path / "elsewhere", "Something else")
    assert "Found 1 earlier chat" in stateark("--root", root, "init", "--yes", cwd=work).stdout
    assert said(Store(root)) == {}
    stateark("--root", root, "init", "--yes", "--import-chats", cwd=work)
    assert said(Store(root)) == {"Use Postgres": ["Use Postgres"]}

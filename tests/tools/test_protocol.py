"""The stdio server as a host meets it."""

import json
import os
import subprocess
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters

from stateark_core import Artifact
from support import REPOSITORY, STATEARK, Server

READERS = {
    "resume_project",
    "review_project",
    "read_chat",
    "get_savepoint",
    "get_artifact",
    "journal",
    "history",
    "diff_savepoints",
    "list_projects",
    "search",
}
WRITERS = {"savepoint", "attach_artifact", "note_event", "sync_savepoint", "merge_branch", "restore_savepoint"}


def test_the_sdk_client_saves_a_source_tree_and_a_second_server_gives_it_back():
    done = subprocess.run(
        [sys.executable, REPOSITORY / ".ci/round_trip.py"], capture_output=True, text=True, check=False
    )
    assert [line.partition(":")[0] for line in done.stdout.splitlines()] == ["auto", "legacy"], done.stderr


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_tools_carry_their_hints_and_rules(root, mode):
    async def listed():
        server = StdioServerParameters(
            command=STATEARK[0], args=[*STATEARK[1:], "serve", "stdio", "--root", str(root)], env=dict(os.environ)
        )
        async with Client(server, mode=mode) as client:
            return {tool.name: tool for tool in (await client.list_tools()).tools}

    tools = anyio.run(listed)
    assert {name: tool.annotations.read_only_hint for name, tool in tools.items()} == dict.fromkeys(
        READERS, True
    ) | dict.fromkeys(WRITERS, False)
    assert all(tool.annotations.destructive_hint is False and tool.output_schema is None for tool in tools.values())
    assert all(len(tool.description.encode()) < 2000 for tool in tools.values())
    phrases = {
        "savepoint": '"Savepoint"',
        "resume_project": '"Resume X"',
        "history": '"History X"',
        "diff_savepoints": '"Diff X"',
    }
    assert "セーブポイント" in tools["savepoint"].description
    assert "再開" in tools["resume_project"].description
    assert all(phrase in tools[name].description for name, phrase in phrases.items())


def test_the_tool_list_is_small_and_plain_and_the_handshake_touches_no_file(serve, root):
    server = serve()
    listing = json.dumps(server.request("tools/list")["result"]["tools"], ensure_ascii=False)
    assert len((listing + server.greeting["instructions"]).encode()) <= 14_000
    assert not any(word in listing for word in ("$ref", "anyOf", "oneOf", "allOf", '"type": ['))
    assert not root.exists()


def test_only_json_rpc_reaches_stdout_and_the_last_call_is_answered_after_stdin_closes(root, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import logging; logging.basicConfig(level=logging.DEBUG)", encoding="utf-8"
    )
    handshake = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    save = {"name": "savepoint", "arguments": {"project_name": "p", "add": {"decisions": ["x"]}}}
    messages = [
        {"id": 1, "method": "initialize", "params": handshake},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": save},
    ]
    done = subprocess.run(
        [*STATEARK, "serve", "stdio", "--root", root],
        input="".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n\nnot json\n" for message in messages),
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        timeout=120,
        check=True,
    )
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert [answer["id"] for answer in answers] == [1, 2]
    assert "Saved p v0.1" in answers[1]["result"]["content"][0]["text"]
    assert "DEBUG" in done.stderr


def test_a_server_that_compiles_the_sdks_models_at_first_use_gives_every_sort_of_answer(root, shop, tmp_path):
    """Forked servers have imported the SDK in the usual way."""
    shop.link(tmp_path)
    shop.save(artifacts=[Artifact.binary("a.png", b"\x89PNG\r\n\x1a\n\0")])
    with Server(root, cold=True, roots=[tmp_path], STATEARK_STRUCTURED_OUTPUT=1) as server:
        assert server.request("ping")["result"] == {}
        assert "linked" in server.call("resume_project").text and server.call("list_projects").fields
        assert "image" in [block["type"] for block in server.call("get_artifact", artifact_name="a.png").blocks]
        assert "error" in server.request("tools/call", {"name": "nothing"})
        address = "stateark://projects/shop/files/a.png"
        assert server.request("resources/read", {"uri": address})["result"]["contents"][0]["blob"]


def test_lone_surrogates_and_nul_are_saved_and_the_server_keeps_answering(serve):
    server, odd = serve(STATEARK_STRUCTURED_OUTPUT=1), "a\ud800b\0c😀\\ud800"
    files = [{"name": odd, "text_content": "x\udc00😀"}, {"name": "nul", "text_content": "\0"}]
    saved = server.call("savepoint", project_name=odd, state={"decisions": [odd]}, artifacts=files, **{odd: odd})
    assert "surrogate" in saved.text
    server.call("note_event", project_name=odd, summary=odd)
    resumed = server.call("resume_project", project_name=odd)
    assert resumed.fields["state"]["decisions"] == ["a\ufffdb\0c😀\\ud800"]
    assert server.call("get_artifact", project_name=odd, artifact_name=odd).text == "x\ufffd😀"


def test_deep_json_and_unknown_tools_get_a_clear_error(serve):
    server = serve()
    server.write(
        b'{"jsonrpc":"2.0","method":"tools/call","params":{"name":"savepoint","arguments":{"state":'
        + b"[" * 5000
        + b"]" * 5000
        + b'}},"id":99}'
    )
    assert "nested more than 64" in server.receive(99)["error"]["message"]
    assert "nested more than 64" in server.refused("savepoint", project_name="p", state="[" * 100 + "]" * 100)
    assert "resume_project" in server.request("tools/call", {"name": "resume"})["error"]["message"]
    assert server.call("savepoint", project_name="p", state={"current_state": '[{"' * 200}).text.startswith("Saved")


def test_calls_in_flight_from_two_processes_create_one_project_and_lose_nothing(serve, store):
    servers = [serve(), serve()]
    first = [
        server.start("savepoint", project_name="new", add={"decisions": [f"first {n}"]})
        for n, server in enumerate(servers)
    ]
    assert not any(server.finish(call).is_error for server, call in zip(servers, first, strict=True))
    calls = [
        (servers[n % 2], servers[n % 2].start("note_event", project_name="new", summary=f"note {n}")) for n in range(20)
    ]
    calls += [
        (server, server.start("savepoint", project_name="new", add={"decisions": [f"second {n}"]}))
        for n, server in enumerate(servers)
    ]
    assert not any(server.finish(call).is_error for server, call in calls)

    project = store.project("new")
    assert [(each.slug, each.savepoint_count) for each in store.projects()] == [("new", 4)]
    assert len(project.get().state.decisions) == 4
    notes = [*project.get("v0.3").journal, *project.get("v0.4").journal, *project.journal()]
    assert sorted(note.summary for note in notes) == sorted(f"note {n}" for n in range(20))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
def test_undecodable_folder_names_reach_no_reply(tmp_path):
    root = tmp_path / "store\udcff"
    with Server(root, STATEARK_STRUCTURED_OUTPUT=1) as server:
        saved = server.call("savepoint", project_name="p", artifacts=[{"name": "b", "base64_content": "AA=="}])
        assert "store\ufffd" in saved.text
        assert "store\ufffd" in server.call("get_artifact", project_name="p", artifact_name="b").text
        (root / "projects/p").rename(root / "projects/p\udcff")
        assert server.call("list_projects").fields["projects"][0]["slug"] == "p\ufffd"
        assert len(server.request("resources/list")["result"]["resources"]) == 2

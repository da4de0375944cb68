"""The endpoint, through the SDK's client, the conformance suite and bare requests."""

import json
import subprocess

import anyio
import mcp
import pytest

from support import PATIENCE_SECONDS


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdk_client_saves_and_resumes(server, mode):
    async def chat():
        async with mcp.Client(server.mcp, mode=mode) as client:
            name = {"project_name": f"家計簿 {mode}"}
            await client.call_tool("savepoint", name | {"state": {"decisions": ["円で記録する"]}})
            return await client.call_tool("resume_project", name)

    assert "円で記録する" in anyio.run(chat).content[0].text


def test_the_tools_are_those_of_stdio(server, serve):
    assert server.request("tools/list").json()["result"] == serve().request("tools/list")["result"]


@pytest.mark.parametrize(
    "scenario",
    ["server-initialize", "ping", "tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"],
)
def test_conformance(server, program, scenario, tmp_path):
    suite = program("CONFORMANCE", "conformance")
    done = subprocess.run(
        [suite, "server", "--url", server.mcp, "--scenario", scenario],
        capture_output=True,
        encoding="utf-8",
        cwd=tmp_path,
        timeout=PATIENCE_SECONDS,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert " 0 failed" in done.stdout


def test_a_pending_file_points_to_the_upload_page(server):
    reply = server.call("savepoint", project_name="paper", artifacts=[{"name": "a.png", "transfer": "pending"}])
    assert server.upload_page in reply.text


def test_a_body_past_the_sdks_own_limit_is_saved(server):
    text = "0123456789 " * 500_000
    server.call("savepoint", project_name="large", artifacts=[{"name": "a.txt", "text_content": text}])
    assert server.store.project("large").read("a.txt").text == text


@pytest.mark.parametrize("flaw", [rb"\ud83d", b"\xff"])
def test_broken_text_still_saves(server, flaw):
    arguments = {"project_name": f"broken {flaw.hex()}", "state": {"decisions": ["half FLAW emoji"]}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "savepoint", "arguments": arguments}}
    assert server.post(content=json.dumps(call).encode().replace(b"FLAW", flaw)).status_code == 200
    assert server.store.project(arguments["project_name"]).get().state.decisions == ("half \ufffd emoji",)


def test_deep_json_is_refused_under_its_id(server):
    response = server.post(content=b'{"id":7,"params":' + b"[" * 5000 + b"]" * 5000 + b"}")
    assert (response.status_code, response.json()["id"]) == (400, 7)
    assert "64 deep" in response.json()["error"]["message"]


def test_a_chunked_body_past_the_limit_gets_a_clear_413(server):
    response = server.post(content=iter([b'{"id":8,"params":"', *[b"x" * (1 << 20)] * 100]))
    assert (response.status_code, response.json()["id"]) == (413, 8)
    assert "100 MiB" in response.json()["error"]["message"]


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"null"])
def test_nonsense_gets_a_protocol_error(server, body):
    response = server.post(content=body)
    assert response.status_code == 400
    assert response.json()["error"]["code"] < 0


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_there_is_no_stream_and_no_session(server, method):
    assert server.http.request(method, server.mcp).status_code == 405


def test_a_call_with_broken_text_saves_and_says_so(server):
    arguments = {"project_name": "broken", "artifacts": [{"name": "a.txt", "text_content": "a\ud800b?😀"}]}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "savepoint", "arguments": arguments}}
    assert "U+FFFD in a.txt" in server.post(content=json.dumps(call).encode().replace(b"?", b"\xff")).text
    assert server.store.project("broken").read("a.txt").text == "a\ufffdb\ufffd😀"

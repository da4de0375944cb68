"""Prompts and resources, through the SDK's client."""

import base64

import anyio
import pytest
from mcp import Client, MCPError

from stateark_core import Artifact, State
from stateark_mcp.api import Caller, Toolbox
from stateark_mcp.server import build_server, resources
from support import overwrite

BASE = "stateark://projects"


def ask(store, method, *arguments, mode="auto", caller=None, **options):
    """The result, or the protocol's error."""

    async def run():
        async with Client(build_server(Toolbox(store, caller)), mode=mode) as client:
            try:
                return await getattr(client, method)(*arguments, **options)
            except MCPError as error:
                return error

    return anyio.run(run)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_each_prompt_asks_for_a_tool_with_that_tools_arguments(store, mode):
    tools = {tool.name: tool.input_schema["properties"] for tool in ask(store, "list_tools").tools}
    prompts = ask(store, "list_prompts", mode=mode).prompts
    assert [prompt.name for prompt in prompts] == ["savepoint", "resume", "review", "history", "diff"]
    for prompt in prompts:
        text = ask(store, "get_prompt", prompt.name, {"project_name": "家計簿"}, mode=mode).messages[0].content.text
        [tool] = [name for name in tools if f"StateArk's {name} tool" in text]
        assert "家計簿" in text and {argument.name for argument in prompt.arguments} <= tools[tool].keys()
    assert "list_projects" in ask(store, "get_prompt", "resume").messages[0].content.text
    assert "savepoint, resume" in str(ask(store, "get_prompt", "other"))
    assert not store.root.exists()


def test_a_reader_is_not_offered_savepoint(store):
    prompts = ask(store, "list_prompts", caller=Caller(read_only=True)).prompts
    assert [prompt.name for prompt in prompts] == ["resume", "history", "diff"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_resources_lead_from_the_list_to_each_files_exact_bytes(store, mode):
    files = [Artifact.text("文書/a #1%.md", "一\r\n"), Artifact.binary("b.png", b"\0\xff"), Artifact.pending("c.pdf")]
    project = store.project("家計簿")
    project.save(State(decisions=["円で記録する"]), artifacts=files)

    def read(uri):
        return ask(store, "read_resource", uri, mode=mode).contents[0]

    state, listing = (read(each.uri).text for each in ask(store, "list_resources", mode=mode).resources)
    assert "円で記録する" in state and "c.pdf (pending)" in listing
    project.save(delete=["b.png"])
    binary, text = (read(uri) for uri in sorted((w for w in listing.split() if w.startswith(BASE)), reverse=True))
    assert (base64.b64decode(binary.blob), text.text) == (b"\0\xff", "一\r\n")
    assert "pending" in str(ask(store, "read_resource", f"{BASE}/家計簿/files/c.pdf"))
    assert len(ask(store, "list_resource_templates", mode=mode).resource_templates) == 3


def test_the_list_comes_in_pages(store, monkeypatch):
    monkeypatch.setattr(resources, "_PROJECTS_A_PAGE", 2)
    for name in "cab":
        store.project(name).save(State(current_state=name))
    first = ask(store, "list_resources")
    second = ask(store, "list_resources", cursor=first.next_cursor)
    assert [each.name[0] for each in first.resources + second.resources] == list("aabbcc")
    assert second.next_cursor is None


def test_a_remote_caller_learns_no_path_from_a_bad_address_or_damage(store, shop):
    shop.save(artifacts=[Artifact.text("a.txt", "one")])
    overwrite(shop.path / "v0.2/artifacts/a.txt", b"two")
    for place in ["nothing/state", "shop/files/a.txt", "shop/files/../../meta.json", "shop/state?version=9.9", "x"]:
        answer = ask(store, "read_resource", f"{BASE}/{place}", caller=Caller(remote=True))
        assert isinstance(answer, MCPError) and str(store.root) not in str(answer)
        assert "Internal server error" not in str(answer)
    assert str(store.root) in str(ask(store, "read_resource", f"{BASE}/nothing/state"))


def test_a_remote_caller_gets_the_users_own_text_unchanged(store, shop):
    shop.save(State(current_state="Serve /api/v1/orders"))
    answer = ask(store, "read_resource", f"{BASE}/shop/state", caller=Caller(remote=True))
    assert "Serve /api/v1/orders" in answer.contents[0].text

"""Bearer tokens, and what their holders may do and learn."""

import concurrent.futures
import json
import os

import pytest

from stateark_core import Artifact, State, Store, hookimpl
from support import overwrite, stateark, tree

NO_PAUSES = """
from stateark_core.mirror import connection
connection._PAUSES_SECONDS = [0 for _ in connection._PAUSES_SECONDS]
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, http_server):
    folder = tmp_path_factory.mktemp("private-place")
    with http_server(folder / "store", STATEARK_STRUCTURED_OUTPUT=1) as running:
        running.store.project("shop").save(State(decisions=["Use SQLite"]))
        yield running


@pytest.fixture(scope="module")
def token(server):
    return server.token("create", "writer").strip()


def test_a_token_works_until_it_is_revoked(server):
    secret = server.token("create", "私の電話").removesuffix("\n")
    assert not server.call("note_event", secret, project_name="shop", summary="From the phone").is_error
    assert "read-write  私の電話" in server.token("list")
    assert not any(secret.encode() in data for data in tree(server.root, hidden=True).values())
    assert os.name == "nt" or (server.root / ".tokens.json").stat().st_mode & 0o777 == 0o600

    server.token("revoke", "私の電話")
    note = {"name": "note_event", "arguments": {"project_name": "shop", "summary": "Too late"}}
    assert server.request("tools/call", note, token=secret).status_code == 401
    assert [entry.summary for entry in server.store.project("shop").journal()] == ["From the phone"]


def test_nothing_else_opens_the_endpoint(server, token):
    stored_hash = json.loads((server.root / ".tokens.json").read_bytes())["tokens"][-1]["sha256"]
    for header in ("", "Bearer", f"Basic {token}", f"Bearer {token}x", f"Bearer {stored_hash}", f"Bearer {server.key}"):
        response = server.http.post("/mcp", headers={"Authorization": header})
        assert response.status_code == 401
        assert response.headers["www-authenticate"].startswith("Bearer ")
        assert "resource_metadata" not in response.headers["www-authenticate"]
    assert server.http.get(f"/ui/{token}/").status_code == 404


def test_a_read_only_token_cannot_write(server):
    reader = server.token("create", "reader", "--read-only").strip()
    tools = server.request("tools/list").json()["result"]["tools"]
    writers = {tool["name"] for tool in tools if not tool["annotations"]["readOnlyHint"]}
    offered = {tool["name"] for tool in server.request("tools/list", token=reader).json()["result"]["tools"]}
    assert "savepoint" in writers and offered == {tool["name"] for tool in tools} - writers
    before = tree(server.root)
    for name in writers:
        assert "read-only" in server.call(name, reader, project_name="shop", summary="x", title="x").text
    assert tree(server.root) == before
    assert "Use SQLite" in server.call("resume_project", reader, project_name="shop").text


def test_a_token_cannot_read_by_path(server, token):
    (server.root / "inbox").mkdir(exist_ok=True)
    (server.root / "inbox/taxes.txt").write_text("private")
    file = {"name": "taxes.txt", "transfer": "path", "path": "taxes.txt"}
    server.call("savepoint", token, project_name="paths", artifacts=[file])
    assert server.call("attach_artifact", token, project_name="paths", **file).is_error
    assert server.store.project("paths").read("taxes.txt").data is None
    assert not server.call("attach_artifact", project_name="paths", **file).is_error


def everything_said(server, token, project):
    """The replies of every tool, resource and prompt, to good arguments and to bad ones."""

    def ask(method, params=None):
        said.append((response := server.request(method, params, token=token)).text)
        return response.json().get("result")

    said = []
    # Reads come first, since a write may clear the warnings that they should see.
    for tool in sorted(ask("tools/list")["tools"], key=lambda each: not each["annotations"]["readOnlyHint"]):
        for name, version, file in [
            (project, "latest", "a.bin"),
            (project, "v0.1", "lost.bin"),
            (project, "v0.1", "wanted.png"),
            (project, "v9.9", "none"),
            ("no such project", "latest", "none"),
        ]:
            values = {"project_name": name, "version": version, "artifact_name": file, "query": "upload"}
            values |= {"name": "b.txt", "text_content": "b", "summary": "A note"}
            values |= {"branch": "side"} if tool["name"] == "merge_branch" else {}
            values |= {"add": {"decisions": [f"Saved at step {len(said)}"]}}
            arguments = {key: values[key] for key in tool["inputSchema"]["properties"] if key in values}
            ask("tools/call", {"name": tool["name"], "arguments": arguments})
    uris = [resource["uri"] for resource in ask("resources/list")["resources"]]
    for uri in [*uris, *(f"{uri}x" for uri in uris), "stateark://nothing"]:
        ask("resources/read", {"uri": uri})
    for prompt in ask("prompts/list")["prompts"]:
        arguments = {argument["name"]: project for argument in prompt.get("arguments", [])}
        ask("prompts/get", {"name": prompt["name"], "arguments": arguments})
    return "\n".join(said)


def test_a_token_learns_no_path_and_no_key(server, token):
    private = server.root.parent

    class FailingRule:
        @hookimpl
        def stateark_check_savepoint(self, candidate):
            (private / "rules.toml").read_text()

    project = Store(server.root, plugins=[FailingRule()]).project("secrets")
    files = [Artifact.binary("a.bin", b"\0a"), Artifact.binary("lost.bin", b"\0b"), Artifact.pending("wanted.png")]
    project.save(State(next_steps=[f"Ask for an upload at {server.upload_page}"]), artifacts=files)
    overwrite(project.path / "v0.1/artifacts/lost.bin", b"damaged")
    (server.root / "inbox").mkdir(exist_ok=True)
    (server.root / "inbox/wanted.png").write_bytes(b"\0")
    (private / "code").mkdir()
    project.link(private / "code")

    to_the_token = everything_said(server, token, "secrets")
    assert "plugin_failed" in to_the_token and "/upload/<key>" in to_the_token
    assert server.key not in to_the_token
    assert [line for line in to_the_token.split("\n") if private.name in line] == []
    to_the_owner = everything_said(server, None, "secrets")
    assert server.key in to_the_owner and private.name in to_the_owner


@pytest.mark.parametrize("variable", ["STATEARK_SYNC_URL", "STATEARK_SYNC_KEY_FILE"])
def test_a_broken_mirror_shows_a_token_no_path(tmp_path, root, shop, http_server, variable):
    blocked = tmp_path / "a file" / "below"
    blocked.parent.write_text("")
    mirror = {"STATEARK_SYNC_URL": tmp_path.as_uri() + "/mirror"}
    mirror[variable] = blocked.as_uri() if variable.endswith("URL") else blocked
    # Each write would wait over a second between its tries of the mirror. The tries stay, and the pauses go.
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(NO_PAUSES)
    with http_server(root, STATEARK_STRUCTURED_OUTPUT=1, PYTHONPATH=tmp_path / "site", **mirror) as server:
        token = server.token("create", "phone").strip()
        assert server.call("sync_savepoint", token, project_name="shop").is_error
        said = everything_said(server, token, "shop")
    assert [line for line in said.split("\n") if tmp_path.name in line] == []


def test_wrong_tokens_are_limited_and_good_ones_still_pass(server, token):
    statuses = [server.request("ping", token="wrong").status_code for _ in range(61)]
    assert (statuses[0], statuses[-1]) == (401, 429)
    assert server.request("ping", token=token).status_code == 200


def test_the_commands_explain_a_bad_name_and_lose_no_token(root):
    def run(*arguments, status=0):
        return stateark("token", *arguments, "--root", root, status=status)

    assert "No tokens yet" in run("list").stdout
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: run("create", name), "abc"))
    assert sorted(row["name"] for row in json.loads(run("list", "--json").stdout)) == ["a", "b", "c"]
    assert "already named" in run("create", "A", status=1).stderr
    assert "one line" in run("create", "a\nb", status=1).stderr
    assert 'No token is named "d"' in run("revoke", "d", status=1).stderr


@pytest.mark.parametrize("slash", ["/", "\\/"])
def test_the_upload_link_that_a_chat_saves_leaves_no_key_in_the_store(server, token, slash):
    name, text = f"link {len(slash)}", f"Upload at {server.upload_page}."
    arguments = {"project_name": name, "state": {"next_steps": [text]}}
    arguments["artifacts"] = [{"name": "TODO.md", "text_content": text}]
    call = {"name": "savepoint", "arguments": arguments}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    assert "Do not save the link" in server.post(content=body.replace("/", slash)).text
    project = server.store.project(name)
    assert project.read("TODO.md").text == f"Upload at {server.url}/upload/<key>."
    assert not any(server.key.encode() in data for data in tree(project.path, hidden=True).values())
    assert "TODO.md" not in server.call("search", token, project_name=name, query=server.key[:12]).text


def test_a_short_key_masks_no_ordinary_address(root, http_server):
    text = "GET /ui/kitchen, POST /upload/kit-2"
    with http_server(root, STATEARK_ACCESS_KEY="kit") as server:
        file = {"name": "a.txt", "text_content": f"{text} {server.upload_page}ten"}
        assert len(server.call("savepoint", project_name="shop", artifacts=[file]).blocks) == 1
        token = server.token("create", "phone").strip()
        read = server.call("get_artifact", token, project_name="shop", artifact_name="a.txt")
        assert read.text == file["text_content"]

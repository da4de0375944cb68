"""What was written against the first release keeps working. That release itself says what it offered."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tomllib
from html import unescape
from urllib.parse import urldefrag, urljoin

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from releases.first_release import output_of

import surface
from stateark_core import Artifact
from support import PATIENCE_SECONDS, stateark

# The snapshot's facts, and what else a command line depends on. It runs beside each release's own `surface.py`.
_PRINT_FACTS = """
import json, surface
flags = [(path, each) for path, command in surface.commands() for each in command.params if "-" in each.opts[0]]
print(json.dumps([sorted(surface.facts()), [
    *(f"{path} {flag} {each.is_flag}" for path, each in flags for flag in [*each.opts, *each.secondary_opts]),
    *(f"{path} {max(each.opts, key=len)} {x}" for path, each in flags for x in getattr(each.type, "choices", ())),
]]))
"""


def test_every_name_argument_hook_tool_and_flag_is_still_there(old, monkeypatch):
    facts, details = json.loads(output_of(old.python, "-c", _PRINT_FACTS, cwd=old.source / "tests"))
    monkeypatch.setattr(surface, "promised", lambda: set(facts))
    assert len(facts) > 1000 and surface.withdrawn() == []
    _, details_now = json.loads(output_of(sys.executable, "-c", _PRINT_FACTS, cwd=surface.SNAPSHOT.parents[1]))
    assert details and set(details) - set(details_now) == set()


def test_its_quickstart_runs(old):
    assert "needs concurrent writers" in output_of(sys.executable, "-X", "utf8", old.source / "examples/quickstart.py")


@pytest.fixture
def plugins(old, tmp_path):
    """The variable that makes its example plugins installed ones."""
    folders = [path.parent for path in old.source.glob("examples/*/pyproject.toml")]
    for folder in folders:
        project = tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        ((name, module),) = project["entry-points"]["stateark"].items()
        (info := tmp_path / "site" / f"{module}-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {module}\nVersion: 1.0\n", encoding="utf-8")
        (info / "entry_points.txt").write_text(f"[stateark]\n{name} = {module}\n", encoding="utf-8")
    return {"PYTHONPATH": os.pathsep.join(map(str, [tmp_path / "site", *folders]))}


def test_its_example_plugins_work(plugins, root, tmp_path):
    (tmp_path / "a.py").write_text("# FIXME\n", encoding="utf-8")
    variables = plugins | {"STATEARK_SYNC_URL": f"sqlite:{tmp_path / 'mirror.db'}"}
    assert "has a FIXME" in stateark("save", "shop", tmp_path / "a.py", "--root", root, **variables).stdout
    stateark("sync", "push", "--root", root, **variables)
    stateark("sync", "pull", "--root", tmp_path / "other", **variables)
    assert "FIXME" in stateark("cat", "shop", "a.py", "--root", tmp_path / "other").stdout


def test_its_example_backend_passes_todays_contract(old, plugins, tmp_path):
    folder = old.source / "examples/stateark-example-backend"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'run'}"]
    assert " passed" in output_of(*command, cwd=folder, env=os.environ | plugins)


def test_its_prompts_and_resources_answer(old, shop, root):
    shop.save(artifacts=[Artifact.text("a.txt", "walrus")])

    def client(python, mode):
        arguments = ["-m", "stateark_core", "serve", "stdio", "--root", str(root)]
        return Client(StdioServerParameters(command=str(python), args=arguments, env=dict(os.environ)), mode=mode)

    async def addresses(server):
        templates = (await server.list_resource_templates()).resource_templates
        return {each.uri_template for each in templates} | {x.uri for x in (await server.list_resources()).resources}

    async def compare():
        async with client(old.python, "legacy") as before:
            prompts, promised = (await before.list_prompts()).prompts, await addresses(before)
        assert prompts and promised
        for mode in ("auto", "legacy"):
            async with client(sys.executable, mode) as now:
                for prompt in prompts:
                    arguments = {each.name: f"<{each.name}>" for each in prompt.arguments}
                    text = (await now.get_prompt(prompt.name, arguments)).messages[0].content.text
                    assert all(value in text for value in arguments.values())
                assert promised <= await addresses(now)
                assert (await now.read_resource("stateark://projects/shop/files/a.txt")).contents[0].text == "walrus"

    anyio.run(compare)


@contextlib.contextmanager
def serving(python, root):
    """A client of that release's HTTP server, and the path of its viewer."""
    command = [python, "-X", "utf8", "-m", "stateark_core", "serve", "http", "--root", root]
    with subprocess.Popen(command, env=os.environ | {"PORT": "0"}, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            found = next(filter(None, (re.search(r"(http://[^/]+)(/ui/\S+/)", line) for line in server.stdout)))
            with httpx2.Client(base_url=found[1], timeout=PATIENCE_SECONDS, trust_env=False) as http:
                yield http, found[2]
        finally:
            server.kill()


def crawl(http, paths):
    """Every address that those lead to, with the type of what it gives."""
    types = {}
    for path in paths:
        response = http.get(path)
        assert response.status_code == 200, path
        types[path] = response.headers["content-type"].partition(";")[0]
        links = re.findall(r'<a [^>]*href="([^"]+)"', response.text) if types[path] == "text/html" else ()
        paths += {urldefrag(urljoin(path, unescape(link))).url for link in links}.difference(paths)
    return types


def test_its_addresses_key_and_tokens_still_open(old, store):
    for text in ("tide", "high tide"):
        old(store, "shop.save(State(current_state=text), artifacts=[Artifact.text('src/潮.py', text)])", text=text)
    token = re.search(r"\S{32,}", old.command("token", "create", "laptop", "--root", store.root))[0]
    with serving(old.python, store.root) as (http, viewer):
        pages = crawl(http, ["/health", viewer, f"{viewer}?q=tide", viewer.replace("/ui/", "/upload/")])
    assert all(any(part in path for path in pages) for part in ("/diff", "/handoff", "/files/", "/download/"))
    with serving(sys.executable, store.root) as (http, _):
        answers = {path: http.get(path, follow_redirects=True) for path in pages}
        assert [path for path, answer in answers.items() if answer.status_code != 200] == []
        assert {path: answer.headers["content-type"].partition(";")[0] for path, answer in answers.items()} == pages
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_projects"}}
        accept = {"Accept": "application/json, text/event-stream"}
        assert "shop" in http.post(viewer.replace("/ui/", "/mcp/"), json=call, headers=accept).text
        assert "shop" in http.post("/mcp", json=call, headers=accept | {"Authorization": f"Bearer {token}"}).text

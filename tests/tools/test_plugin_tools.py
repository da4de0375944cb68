"""A plugin's tools, as a host and a transport meet them."""

import shutil
import subprocess
import sys
from typing import Literal

import attrs
import pytest

from stateark_core import Artifact, NotFoundError, State, Store, hookimpl
from stateark_mcp.api import Caller, Tool, Toolbox
from support import REPOSITORY, Server, stateark

EXAMPLE = REPOSITORY / "examples/stateark-example-tool"
# Its name sorts before "mcp", so it is asked for its tools first.
CARELESS = """
from __future__ import annotations
import sys
from attrs import frozen, make_class, field
from stateark_core import hookimpl
from stateark_mcp.api import Tool

@frozen
class Nothing: ...

@frozen
class Tree:
    children: list[Tree]

def taking(name, shape):
    return make_class("Arguments", {name: field(type=shape)})

def tool(name, arguments=Nothing, run=lambda *_: "mine", description="Careless"):
    return Tool(name, description, arguments, run, writes=False)

@hookimpl(optionalhook=True)
def stateark_tools():
    yield from (tool("savepoint"), tool("History"), tool("two words"), tool("no_class", dict), tool("endless", Tree))
    yield from (tool("mapping", taking("x", dict)), tool("union", taking("x", int | str)))
    yield from (tool("own_page", taking("page", str)), tool("broken_text", description="\\ud800"))
    yield tool("raises", run=lambda *_: 1 / 0)
    yield tool("exits", run=lambda *_: sys.exit(1))
    yield tool("returns_none", run=lambda *_: None)
    yield tool("noisy", run=lambda *_: print("noise") or "a\\udcffb")
    raise RuntimeError("and no more")
"""
LEFT_OUT = ["savepoint", "History", "two words", "no_class", "endless", "mapping", "union", "own_page", "broken_text"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The example, installed, beside a careless plugin."""
    folder = tmp_path_factory.mktemp("site")
    source = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("source") / "example")
    install = ["install", "--quiet", "--no-index", "--no-build-isolation", "--target", folder, source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    (folder / "careless.py").write_text(CARELESS, encoding="utf-8")
    (info := folder / "careless-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: careless\nVersion: 1\n", encoding="utf-8")
    (info / "entry_points.txt").write_text("[stateark]\ncareless = careless\n", encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def running(site, tmp_path_factory):
    root = tmp_path_factory.mktemp("store")
    with Server(root, HOME=root, PYTHONPATH=site, STATEARK_REPLY_MAX_BYTES=1000) as server:
        yield server, Store(root)


def test_the_example_is_listed_decoded_and_paged(running):
    server, store = running
    [listed] = [tool for tool in server.request("tools/list")["result"]["tools"] if tool["name"] == "find_todos"]
    assert list(listed["inputSchema"]["properties"]) == ["project_name", "markers", "version", "page"]
    assert (listed["inputSchema"]["required"], listed["annotations"]["readOnlyHint"]) == (["project_name"], True)

    store.project("shop").save(artifacts=[Artifact.text("a.py", "# 宿題\n" * 80)])
    pages = [server.call("find_todos", project_name="shop", markers='["宿題"]', page=page).text for page in (1, "2")]
    assert ("page=2" in pages[0], max(len(page.encode()) for page in pages) <= 1000) == (True, True)
    lines = [line for page in pages for line in page.splitlines()[:-1]]
    assert lines == [f"a.py:{number}: # 宿題" for number in range(1, 81)]
    assert "Did you mean markers?" in server.refused("find_todos", project_name="shop", marker="x")
    assert "no version v0.9" in server.refused("find_todos", project_name="shop", version="v0.9")


def test_the_example_s_own_test_passes():
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "."]
    done = subprocess.run(command, cwd=EXAMPLE, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout


def test_a_bad_tool_costs_only_itself(running, store):
    server, _ = running
    names = [tool["name"] for tool in server.request("tools/list")["result"]["tools"]]
    builtin = [tool.name for tool in Toolbox(store).tools]
    assert names == [*builtin, "raises", "exits", "returns_none", "noisy", "find_todos"]
    for name in ("raises", "exits", "returns_none"):
        assert f"A plugin hit a bug in {name}" in server.refused(name)
    assert server.call("noisy").text == "a\ufffdb"
    assert server.call("savepoint", project_name="p", add={"decisions": ["x"]}).text.startswith("Saved p v0.1")


def test_doctor_names_each_tool_that_was_left_out(site, root):
    report = stateark("doctor", "--root", root, status=1, PYTHONPATH=site).stdout
    assert [name for name in LEFT_OUT if f"The tool {name!r} was left out" not in report] == []
    assert "careless failed in stateark_tools: RuntimeError: and no more" in report


@pytest.mark.parametrize("level", ["", "error"])
def test_the_cause_of_a_bug_is_logged_only_when_asked_for(site, serve, capfd, level):
    serve(PYTHONPATH=site, STATEARK_LOG=level).refused("raises")
    logged = capfd.readouterr().err
    assert ("stateark.mcp ERROR: raises failed" in logged, "ZeroDivisionError" in logged) == (bool(level),) * 2


@attrs.frozen
class Order:
    size: Literal["S", "M"]
    weight: float = attrs.field(default=1.0, validator=attrs.validators.gt(0))
    tags: list[str] | None = None


@pytest.fixture
def ordering(root):
    """A store with a tool that writes, and the orders that reached it."""
    orders = []

    class Plugin:
        @hookimpl(optionalhook=True)
        def stateark_tools(self):
            return [Tool("order", "Order.", Order, lambda _, order: orders.append(order) or "語" * 9000, writes=True)]

    return Store(root, plugins=[Plugin()], discover=False), orders


def test_a_tool_that_writes_runs_once_and_its_long_reply_is_cut(ordering):
    store, orders = ordering
    toolbox = Toolbox(store)
    reply = toolbox.call("order", {"size": "m", "weight": "2.5", "tags": "gift\ud800"})
    assert orders == [Order("M", 2.5, ["gift\ufffd"])]
    assert ("was cut" in reply.text, len(reply.text.encode()) <= 24_000) == (True, True)
    assert list(toolbox.tools[-1].schema["properties"]) == ["size", "weight", "tags"]
    assert "'weight' must be > 0" in toolbox.call("order", {"size": "S", "weight": -1}).text
    assert "must be a number" in toolbox.call("order", {"size": "S", "weight": "nan"}).text
    assert len(orders) == 1


def test_a_read_only_caller_neither_sees_nor_runs_it(ordering):
    store, orders = ordering
    toolbox = Toolbox(store, Caller(read_only=True))
    assert "order" not in [tool.name for tool in toolbox.tools]
    assert ("read-only" in toolbox.call("order", {"size": "S"}).text, orders) == (True, [])


def test_json_reaches_a_save_with_no_plugin_discovered(root):
    store = Store(root, discover=False)
    toolbox = Toolbox(store)
    assert not toolbox.call("savepoint", {"project_name": "p", "state": {"decisions": ["x"]}}).is_error
    assert store.project("p").get().state == State(decisions=["x"])
    assert "must be an object" in toolbox.call("savepoint", ["p"]).text
    with pytest.raises(NotFoundError, match="resume_project"):
        toolbox.call("resume", {})


def test_a_write_loads_no_tool_and_the_api_no_sdk(root):
    code = """
import sys
from stateark_core import State, Store
store = Store(sys.argv[1])
store.project("p").save(State(decisions=["x"]))
print(*sorted(name for name in sys.modules if name.startswith("stateark_mcp.")))
from stateark_mcp.api import Toolbox
print(Toolbox(store).call("history", {"project_name": "p"}).is_error, "mcp" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", code, root], encoding="utf-8")
    assert printed.splitlines() == ["stateark_mcp.hookspecs stateark_mcp.plugin", "False False"]

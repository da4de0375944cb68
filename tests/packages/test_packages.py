"""The packages that hosts install, built by the documented command and run from another folder."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters
from real_hosts.drivers import Gemini
from real_hosts.sandbox import Sandbox, call, installed_hosts, say
from transcript_writers import ClaudeCode

from stateark_core import Settings, SettingsError, State, Store, __version__
from support import REPOSITORY, tree, unavailable

# What the host would make of the manifest, by the library that it uses for that.
MANIFEST_TO_COMMAND = """
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
console.log(JSON.stringify(await getMcpConfigForManifest(JSON.parse(process.argv[1]))));
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def read_json(path):
    return json.loads(path.read_bytes())


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, REPOSITORY / "packaging/build.py", folder)
    return folder


@pytest.fixture
def tools():
    if not os.environ.get("STATEARK_TEST_PACKAGE_TOOLS"):
        unavailable("STATEARK_TEST_PACKAGE_TOOLS is not set; .ci/install/packages.sh installs uv and mcpb")
    return Path(os.environ["STATEARK_TEST_PACKAGE_TOOLS"])


@pytest.fixture
def uv_variables(tools):
    return {"UV_CACHE_DIR": str(tools / "cache"), "UV_PYTHON": sys._base_executable, "UV_LINK_MODE": "copy"}


@pytest.fixture
def environment(tools, uv_variables):
    """With no StateArk on the PATH."""
    return os.environ | uv_variables | {"PATH": f"{tools}/bin:{installed_hosts()}/node/bin:/usr/bin:/bin"}


def ask(server, environment, cwd, tool, **arguments):
    """One chat with the server that a host's config describes."""
    env = environment | server.get("env", {})
    parameters = StdioServerParameters(command=server["command"], args=server["args"], env=env, cwd=cwd)

    async def chat():
        async with Client(parameters) as client:
            return await client.call_tool(tool, arguments)

    result = anyio.run(chat)
    assert not result.is_error, result.content
    return result.content[0].text


def assert_stateark_is_the_packages_own(folder):
    locked = tomllib.loads((folder / "uv.lock").read_text("utf-8"))["package"]
    assert [each["source"] for each in locked if "stateark" in each["name"]] == [{"editable": "."}]


def test_the_packages_follow_the_project_and_a_second_build_is_the_same(dist, tmp_path):
    plugin, extension = dist / "stateark-claude-code/stateark", dist / "stateark-gemini"
    shutil.unpack_archive(dist / "stateark.mcpb", tmp_path / "bundle", "zip")
    manifests = [
        plugin / ".claude-plugin/plugin.json",
        extension / "gemini-extension.json",
        tmp_path / "bundle/manifest.json",
    ]
    assert {read_json(each)["version"] for each in manifests} == {__version__}
    ours = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    for folder in (plugin, extension, tmp_path / "bundle"):
        needs = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
        assert {*ours["dependencies"], *ours["optional-dependencies"]["mcp"]} <= set(needs)
        assert not [each for each in needs if "stateark" in each]
    (tmp_path / "again/stateark-gemini").mkdir(parents=True)
    (tmp_path / "again/stateark-gemini/stale.py").touch()
    run(sys.executable, REPOSITORY / "packaging/build.py", tmp_path / "again")
    assert tree(tmp_path / "again", hidden=True) == tree(dist, hidden=True)


def test_the_desktop_bundle_is_valid_and_saves_and_resumes(dist, tools, environment, tmp_path, home):
    bundle, mcpb = tmp_path / "Claude の拡張", tools / "node_modules/.bin/mcpb"
    run(mcpb, "unpack", dist / "stateark.mcpb", bundle, env=environment)
    run(mcpb, "validate", bundle / "manifest.json", env=environment)

    def server(**options):
        manifest = read_json(bundle / "manifest.json")
        given = {
            "manifest": manifest,
            "extensionPath": str(bundle),
            "systemDirs": {},
            "userConfig": options,
            "pathSeparator": "/",
        }
        script = ["--input-type=module", "-e", MANIFEST_TO_COMMAND, json.dumps(given)]
        return json.loads(run("node", *script, cwd=tools, env=environment))

    unset, chosen = server(), server(store=str(tmp_path / "倉庫"))
    assert list(unset["env"].values()) == ["${user_config.store}"]
    ask(unset, environment, "/", "savepoint", project_name="店", state={"decisions": ["送料は無料"]})
    assert "送料は無料" in ask(unset, environment, "/", "resume_project", project_name="店")
    ask(chosen, environment, "/", "savepoint", project_name="other", state={"decisions": ["Use SQLite"]})
    stores = [Store(home / "StateArk"), Store(tmp_path / "倉庫")]
    assert [[project.name for project in store.projects()] for store in stores] == [["店"], ["other"]]
    assert_stateark_is_the_packages_own(bundle)


def test_a_mistyped_variable_is_not_taken_for_an_unset_option(monkeypatch):
    monkeypatch.setenv("STATEARK_LOCAL_ROOT", "${MY_STROE}")
    with pytest.raises(SettingsError, match="MY_STROE"):
        Settings.from_env()


def test_the_claude_code_plugin_serves_and_records_by_its_own_commands(dist, environment, tmp_path, home):
    marketplace = dist / "stateark-claude-code"
    (listing,) = read_json(marketplace / ".claude-plugin/marketplace.json")["plugins"]
    plugin = shutil.copytree(marketplace / listing["source"], tmp_path / "plugin cache")

    def expanded(name):
        return (plugin / name).read_text("utf-8").replace("${CLAUDE_PLUGIN_ROOT}", str(plugin))

    # The user's own Python project must have no part in it.
    (work := tmp_path / "shop").mkdir()
    (work / "pyproject.toml").write_text('[project]\nname = "shop"\nversion = "1"\nrequires-python = "<3"\n')
    (work / "stateark_mcp.py").write_text("raise SystemExit(3)")
    command = next(line for line in expanded("skills/stateark/SKILL.md").splitlines() if line.startswith("uv run"))
    run(command.replace("--help", "init --autosave"), shell=True, cwd=work, env=environment, input="")
    chat = ClaudeCode(home, work)
    chat.exchange("Ship on Friday", "Noted")

    def hook(event, session="s1", **variables):
        (handler,) = json.loads(expanded("hooks/hooks.json"))["hooks"][event][0]["hooks"]
        fields = {"session_id": session, "cwd": str(work), "transcript_path": str(chat.path.with_stem(session))}
        return run(handler["command"], shell=True, input=json.dumps(fields), cwd=work, env=environment | variables)

    assert hook("Stop") == ""
    assert "Ship on Friday" in hook("SessionStart", "s2")
    (server,) = json.loads(expanded(".mcp.json"))["mcpServers"].values()
    assert "Ship on Friday" in ask(server, environment, work, "resume_project")
    assert_stateark_is_the_packages_own(plugin)
    assert hook("UserPromptSubmit", UV_PYTHON=str(tmp_path / "no-python")) == ""


def test_the_real_gemini_cli_installs_the_extension_and_uses_it(dist, tools, uv_variables, environment, tmp_path):
    # The sandbox has no network, so a copy fills uv's cache first.
    run("uv", "sync", "--project", shutil.copytree(dist / "stateark-gemini", tmp_path / "copy"), env=environment)
    sandbox = Sandbox(tmp_path / "sandbox")
    sandbox.variables |= uv_variables | {"UV_OFFLINE": "1", "PATH": f"{tools}/bin:{sandbox.variables['PATH']}"}
    gemini = Gemini(sandbox)
    gemini.trust_folder()
    shop = Store(sandbox.home / "StateArk").project("shop")
    shop.save(State(decisions=["Use SQLite"]))
    shop.link(sandbox.work, autosave=True)
    source = shutil.copytree(dist / "stateark-gemini", sandbox.work / "extension")
    sandbox.run("gemini", "extensions", "install", "--consent", source)
    shutil.rmtree(source)

    save = call("savepoint", project_name="shop", add={"decisions": ["送料は無料"]})
    chat = gemini.chat("Savepoint", save, say("Saved."), options=["--allowed-mcp-server-names", "stateark"])
    assert "Use SQLite" in chat.heard(0) and "送料は無料" in shop.resume().text
    assert [turn.text for turn in shop.chats.read(shop.chats.list()[0].id)] == ["Savepoint", "Saved."]
    assert_stateark_is_the_packages_own(sandbox.home / ".gemini/extensions/stateark")

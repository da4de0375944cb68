"""Where each platform keeps a config, and what an edit leaves of it."""

import json
import stat

import pytest
from host_layouts import CONFIGS, data_of, entry_of, words_of, write_config
from hypothesis import given
from hypothesis import strategies as st

from stateark_core import StateArkError
from stateark_mcp.hosts import changes
from stateark_mcp.hosts.document import Document
from stateark_mcp.hosts.entries import ServerEntry
from stateark_mcp.hosts.launch import Launch, is_throw_away
from stateark_mcp.hosts.machine import Machine
from stateark_mcp.hosts.table import BUILTIN_HOSTS, host_named
from support import symlink, tree

LAUNCH = Launch('C:\\Users\\山田 "#1"\\python.exe', "/data/my store")
MSIX = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"
LAYOUTS = [
    *((name, text) for name, (_, text) in CONFIGS.items()),
    *(("cursor", text) for text in ["", "{}", "{\n}\n", "// only", "{ // c\n}", '{"mcpServers": null}']),
    ("codex", ""),
    ("codex", "a = 1"),
    ("codex", "[mcp_servers]\r\n# none yet\r\n"),
    ("codex", 'mcp_servers = { other = { command = "x" } }  # inline\n'),
    ("codex", 'mcp_servers.other.command = "x"\n'),
    ("hermes", "# only {a} comment"),
    ("hermes", "{}\n"),
    ("hermes", "mcp_servers: {}  # none yet\nb: 1\n"),
    ("hermes", "mcp_servers:\n  # other: x\nb: 1\n"),
    ("hermes", "mcp_servers: {other: {command: x}}\n"),
    ("hermes", "---\na: &a\n  b: 1\nmcp_servers:\n  other: *a\nprompt: |\n  # 日本語 😀\n"),
    ("hermes", "mcp_servers:\n  other:\n    note: >\n      text\n    env:\n# end\nb: 1\n...\n"),
]


def set_up(home, name, launch=LAUNCH):
    changes.plan_server(host_named(name), Machine("linux", home), launch).apply()


def remove(name, path):
    changes.plan_removal(ServerEntry(host_named(name)), path).apply()


@pytest.mark.parametrize(
    ("name", "platform", "variables", "present", "expected"),
    [
        ("claude-desktop", "darwin", {}, [], "Library/Application Support/Claude"),
        ("claude-desktop", "win32", {}, [], "AppData/Roaming/Claude"),
        ("claude-desktop", "win32", {"APPDATA": "~/R"}, [], "R/Claude"),
        ("claude-desktop", "win32", {}, [f"{MSIX}/x", "AppData/Roaming/Claude/x"], MSIX),
        ("claude-desktop", "win32", {}, ["AppData/Local/Packages/Claude_pzs8sxrjxfjjc/x"], MSIX),
        ("claude-desktop", "linux", {"XDG_CONFIG_HOME": "~/x"}, [], "x/Claude"),
        ("claude-code", "linux", {"CLAUDE_CONFIG_DIR": "~/c"}, [], "c"),
        ("codex", "win32", {"CODEX_HOME": " "}, [], ".codex"),
        ("codex", "darwin", {"CODEX_HOME": "~/c"}, [], "c"),
        ("vscode", "darwin", {}, [], "Library/Application Support/Code/User"),
        ("vscode", "win32", {}, [], "AppData/Roaming/Code/User"),
        ("gemini", "linux", {"GEMINI_CLI_HOME": "~/g"}, [], "g/.gemini"),
        ("windsurf", "darwin", {}, [".config/devin/x"], ".config/devin"),
        ("windsurf", "win32", {}, ["AppData/Roaming/devin/mcp_config.json"], "AppData/Roaming/devin"),
        ("windsurf", "linux", {}, [".config/devin/x", ".codeium/windsurf/mcp_config.json"], ".config/devin"),
        ("windsurf", "linux", {}, [".codeium/windsurf/x"], ".codeium/windsurf"),
        ("opencode", "win32", {}, [], ".config/opencode"),
        ("opencode", "darwin", {"XDG_CONFIG_HOME": "~/x"}, [], "x/opencode"),
        ("hermes", "win32", {}, [], "AppData/Local/hermes"),
        ("hermes", "win32", {}, [".hermes/x"], ".hermes"),
        ("hermes", "linux", {"HERMES_HOME": "~/h"}, [], "h"),
    ],
)
def test_the_config_goes_where_the_platform_keeps_it(home, name, platform, variables, present, expected):
    for file in present:
        (home / file).parent.mkdir(parents=True)
        (home / file).touch()
    change = changes.plan_server(host_named(name), Machine(platform, home, variables), LAUNCH)
    change.apply()
    assert change.path.parent == home / expected and change.path.is_file()


@pytest.mark.parametrize(("name", "text"), LAYOUTS)
def test_remove_gives_back_the_very_bytes(home, name, text):
    path = write_config(home, name, text)
    set_up(home, name, Launch("/old/python"))
    set_up(home, name)
    assert words_of(home, name) == [LAUNCH.python, *LAUNCH.server_arguments]
    assert all(text.count(mark) <= path.read_bytes().decode().count(mark) for mark in ("# ", "//", "\r\n"))
    remove(name, path)
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize(("name", "text"), LAYOUTS)
def test_remove_keeps_what_the_user_wrote_since(home, name, text):
    path = write_config(home, name, text)
    before = {key: value for key, value in data_of(path).items() if value}
    set_up(home, name)
    remark = b"\n// later\n" if path.suffix == ".json" else b"\n# later\n"
    path.write_bytes(path.read_bytes() + remark)
    remove(name, path)
    assert {key: value for key, value in data_of(path).items() if value} == before
    assert remark[1:] in path.read_bytes()
    if text == CONFIGS[name][1]:
        assert path.read_bytes().split() == (text.encode() + remark).split()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cursor", '{"mcpServers": {"StateArk": {"command": "npx", "cwd": "/x", "env": {"A": "1" /* kept */}}}}'),
        ("codex", '[mcp_servers.stateark]\ncommand = "npx"\n[mcp_servers.stateark.env]\nA = "1"  # kept\n'),
        ("hermes", "mcp_servers:\n  stateark:\n    args:\n    - -y\n    command: npx  # kept\n    env: {A: '1'}\n"),
    ],
)
def test_the_typescript_entry_is_replaced_and_keeps_its_env(home, name, text):
    path = write_config(home, name, text)
    set_up(home, name)
    [entry] = data_of(path)[host_named(name).section].values()
    assert (entry["command"], entry["args"], entry["env"]) == (LAUNCH.python, LAUNCH.server_arguments, {"A": "1"})
    assert "cwd" not in entry and "kept" in path.read_text("utf-8")
    remove(name, path)
    assert not path.exists() or not any(data_of(path).values())


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("cursor", b"[]", "mapping"),
        ("cursor", b"{,}", "line 1"),
        ("cursor", "\u3000".encode(), "line 1"),
        ("cursor", b'{"mcpServers": []}', "mapping"),
        ("cursor", b'{"mcpServers": {}, "mcpServers": {}}', "twice"),
        ("cursor", b'{"mcpServers": {"stateark": {"url": "http://localhost"}}}', "address"),
        ("cursor", "{}".encode("utf-16"), "UTF-8"),
        pytest.param("cursor", b"[" * 100_000, "recursion|Stack overflow", id="deep"),
        ("codex", b"[a", "table"),
        ("hermes", b"a: [", "YAML"),
        ("hermes", b"a: 1\n---\nb: 2\n", "YAML"),
        ("hermes", b"mcp_servers: &s\n  a: {}\ncopy: *s\n", "other settings"),
        ("hermes", b"mcp_servers: {\n  a: {}, # why\n  }\n", "comment"),
    ],
)
def test_what_cannot_be_edited_safely_is_left_alone(home, name, content, reason):
    path = write_config(home, name)
    path.write_bytes(content)
    with pytest.raises(StateArkError, match=reason):
        set_up(home, name)
    assert tree(path.parent) == {path.name: content}


def test_links_and_permissions_stay(home, tmp_path):
    path = write_config(home, "cursor")
    target = path.rename(tmp_path / "dotfile.json")
    symlink(path, target)
    target.chmod(0o640)
    mode = target.stat().st_mode
    set_up(home, "cursor")
    [backup] = path.parent.glob("*.bak")
    assert path.is_symlink() and "stateark" in data_of(target)["mcpServers"]
    assert target.stat().st_mode == backup.stat().st_mode == mode
    target.chmod(stat.S_IRUSR)
    with pytest.raises(StateArkError, match="read-only"):
        remove("cursor", path)


def test_a_write_by_the_host_meanwhile_is_not_lost(home):
    path = write_config(home, "claude-code")
    change = changes.plan_server(host_named("claude-code"), Machine("linux", home), LAUNCH)
    path.write_text('{"signedIn": true}')
    with pytest.raises(StateArkError, match="try again"):
        change.apply()
    assert data_of(path) == {"signedIn": True}


@pytest.mark.parametrize(("active", "used"), [("work\n", "profiles/work"), ("default", ""), ("../gone", "")])
def test_hermes_is_set_up_in_its_active_profile_and_removed_from_all(home, active, used):
    for name in ("home", "work"):
        (home / ".hermes/profiles" / name).mkdir(parents=True)
    (home / ".hermes/active_profile").write_text(active)
    host, machine = host_named("hermes"), Machine("linux", home)
    assert host.config(machine) == home / ".hermes" / used / "config.yaml"
    assert len(set(host.places(machine))) == 3


@pytest.mark.parametrize("own", ["", "mcp_optional_startup_grace_ms = 5\n", "mcp_optional_startup_grace_ms = 30000\n"])
def test_codex_is_told_to_wait_for_the_server_unless_the_user_has_chosen(home, own):
    path = write_config(home, "codex", own + CONFIGS["codex"][1])
    before = data_of(path)
    set_up(home, "codex")
    assert data_of(path)["mcp_optional_startup_grace_ms"] == before.get("mcp_optional_startup_grace_ms", 30_000)
    path.write_text(path.read_text("utf-8") + "# later\n", "utf-8")
    remove("codex", path)
    assert data_of(path) == before


def test_opencode_gets_its_own_form_in_the_file_that_wins_and_keeps_its_store(home):
    write_config(home, "opencode")
    path = home / ".config/opencode/opencode.jsonc"
    path.write_text("{}")
    set_up(home, "opencode")
    set_up(home, "opencode", Launch("new"))
    assert data_of(path)["mcp"]["stateark"] == {"type": "local", "command": ["new", *LAUNCH.server_arguments]}


TEXTS = st.text(' a/*"\\,]}#日\n', max_size=5)
VALUES = st.recursive(
    TEXTS | st.integers(), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3)
)


@given(st.dictionaries(TEXTS, VALUES, min_size=1, max_size=4), st.sampled_from([None, 0, 2, "\t"]))
def test_any_json_survives_an_entry_coming_and_going(home, servers, indent):
    text = json.dumps({"mcpServers": servers}, indent=indent)
    added = ServerEntry(BUILTIN_HOSTS[0]).add(Document(home / "x.json", text), {"command": "x"})
    assert json.loads(added.text) == {"mcpServers": servers | {"stateark": {"command": "x"}}}
    assert added.delete(("mcpServers", "stateark")).text == text


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("/home/a/.cache/uv/archive-v0/x/bin/python", True),
        ("/Users/a/Library/Caches/pipx/x/bin/python", True),
        ("/tmp/x/bin/python", True),
        ("/home/a/.local/share/uv/tools/stateark/bin/python", False),
        ("/home/a/.local/share/pipx/venvs/stateark/bin/python", False),
    ],
)
def test_throw_away_environments_are_told_from_lasting_ones(program, expected):
    assert is_throw_away(program) == expected


@pytest.mark.parametrize("text", ["a: !!bool maybe\n", "a: &a [*a]\n"])
def test_odd_yaml_is_refused_without_a_traceback(home, text):
    path = write_config(home, "hermes", text)
    with pytest.raises(StateArkError, match="left as it is"):
        set_up(home, "hermes")
    assert path.read_text() == text


def test_a_bridge_to_an_address_is_the_users_own_entry(home):
    bridge = {"command": "npx", "args": ["mcp-remote", "https://ark.test/mcp/key"]}
    path = write_config(home, "cursor", json.dumps({"mcpServers": {"stateark": bridge}}))
    with pytest.raises(StateArkError, match="connects to an address"):
        set_up(home, "cursor")
    assert changes.plan_removal(ServerEntry(host_named("cursor")), path) is None


@pytest.mark.parametrize("name", [".env", "gone.env"])
def test_the_typescript_entrys_env_file_is_kept_if_it_exists(home, name):
    (home / ".env").touch()
    old = {"command": "node", "args": [f"--env-file={name}", "stdio.js"], "cwd": str(home)}
    write_config(home, "cursor", json.dumps({"mcpServers": {"stateark": old}}))
    set_up(home, "cursor", Launch("python"))
    assert entry_of(home, "cursor")["args"][5:] == (["--env-file", str(home / name)] if name == ".env" else [])


def test_a_comment_written_into_the_section_outlives_the_entry(home):
    path = write_config(home, "cursor", "{}")
    set_up(home, "cursor")
    path.write_text(path.read_text("utf-8").replace('"mcpServers": {', '"mcpServers": { // mine'), "utf-8")
    remove("cursor", path)
    assert "// mine" in path.read_text() and data_of(path) == {"mcpServers": {}}

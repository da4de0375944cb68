"""A lived-in config for each host, at its place on Linux."""

import sys

import pytest

from stateark_mcp.hosts.document import Document
from stateark_mcp.hosts.table import host_named

linux_layout = pytest.mark.skipif(sys.platform != "linux", reason="uses the places of Linux")

PLAIN = '{\n  "theme": "暗い",\n  "mcpServers": {\n    "other": {"command": "x", "env": {"KEY": "hush"}}\n  }\n}\n'
CONFIGS = {
    "claude-desktop": (".config/Claude/claude_desktop_config.json", "\ufeff" + PLAIN.replace("\n", "\r\n")),
    "claude-code": (".claude.json", '{"numStartups":1.0e2,"projects":{"/a":{"mcpServers":{}}}}'),
    "codex": (
        ".codex/config.toml",
        '# mine\nmodel = "o"  # fast\n\n[mcp_servers.other]\ncommand = "x"\n\n# work\n[profiles.work]\na = 1\n',
    ),
    "cursor": (".cursor/mcp.json", PLAIN),
    "vscode": (
        ".config/Code/User/mcp.json",
        '{\n\t// mine\n\t"servers": {\n\t\t"other": {"url": "http://localhost//x",}, // last\n\t},\n}\n',
    ),
    "gemini": (".gemini/settings.json", '{\n    /* "mcpServers": {} */\n    "theme": "x" // dark\n}'),
    "opencode": (".config/opencode/opencode.json", '{"mcp": {"other": {"type": "local", "command": ["x"]}}}'),
    "windsurf": (".codeium/windsurf/mcp_config.json", '{"mcpServers": {}}'),
    "hermes": (
        ".hermes/config.yaml",
        "# mine\nmcp_servers:\n    other:\n        args:\n        -   x  # why\n\n# next\nmodel:   'yes'\n",
    ),
}


def write_config(home, name, text=None):
    path = home / CONFIGS[name][0]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((CONFIGS[name][1] if text is None else text).encode())
    return path


def data_of(path):
    return Document.decode(path, path.read_bytes()).data


def entry_of(home, name):
    return data_of(home / CONFIGS[name][0])[host_named(name).section]["stateark"]


def words_of(home, name):
    entry = entry_of(home, name)
    return entry["command"] if name == "opencode" else [entry["command"], *entry["args"]]

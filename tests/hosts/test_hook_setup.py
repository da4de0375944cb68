"""What `setup --hooks` writes for each host, and what `doctor` and `remove` make of it."""

import json
import shlex
import sys

import pytest
from host_layouts import data_of, linux_layout, write_config
from hypothesis import given
from hypothesis import strategies as st

from stateark_mcp.hosts import changes, shell_line
from stateark_mcp.hosts.launch import Launch
from stateark_mcp.hosts.machine import Machine
from stateark_mcp.hosts.table import host_named
from support import stateark, tree

pytestmark = linux_layout

HOOKS = {
    "claude-code": (".claude/settings.json", "SessionStart UserPromptSubmit Stop SessionEnd"),
    "codex": (".codex/hooks.json", "SessionStart UserPromptSubmit Stop SessionEnd"),
    "gemini": (".gemini/settings.json", "SessionStart BeforeAgent AfterAgent SessionEnd"),
    "cursor": (
        ".cursor/hooks.json",
        "sessionStart beforeSubmitPrompt afterAgentResponse afterFileEdit stop sessionEnd",
    ),
    "vscode": (".copilot/hooks/stateark.json", "SessionStart UserPromptSubmit Stop"),
}
FLAT = ("cursor", "vscode")
PROGRAM = ["-P", "-m", "stateark_mcp.session_hook"]


def write_hooks(home, name, content):
    path = home / HOOKS[name][0]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")
    return path


def handlers(home, name):
    """The last handler of each event."""
    hooks = data_of(home / HOOKS[name][0])["hooks"]
    return {event: items[-1] if name in FLAT else items[-1]["hooks"][-1] for event, items in hooks.items()}


def register(home, name, platform="linux", launch=None):
    entry = changes.hook_entry(host_named(name))
    changes.plan_hooks(entry, Machine(platform, home), launch or Launch("/bin/python")).apply()
    return entry


def findings(name, *arguments, status=0):
    checks = json.loads(stateark("doctor", "--json", *arguments, status=status).stdout)["checks"]
    return "\n".join(f"{check['status']}: {check['message']}" for check in checks if check["topic"] == name)


@pytest.mark.parametrize("name", HOOKS)
def test_each_host_gets_the_events_that_it_has_in_its_own_form(home, name):
    register(home, name, launch=Launch("/my python", "/店's store"))
    found = handlers(home, name)
    assert list(found) == HOOKS[name][1].split()
    events = ["start", "prompt", *(["reply", "edit"] if name == "cursor" else []), "stop", "end"]
    for handler, event in zip(found.values(), events, strict=False):
        words = ["/my python", *PROGRAM, "--root", "/店's store", "--host", name, "--event", event]
        assert shlex.split(handler["command"]) == words
        assert handler.get("type") == (None if name == "cursor" else "command")
    assert next(iter(found.values()))["timeout"] == (60_000 if name == "gemini" else 60)
    assert data_of(home / HOOKS[name][0]).get("version") == (1 if name == "cursor" else None)


@pytest.mark.parametrize("name", HOOKS)
def test_on_windows_a_hook_has_no_shell_or_is_written_for_powershell(home, name):
    register(home, name, "win32", Launch("C:\\O'Neil $x\\python.exe"))
    start = next(iter(handlers(home, name).values()))
    if name == "claude-code":
        assert (start["command"], start["args"][:3]) == ("C:\\O'Neil $x\\python.exe", PROGRAM)
    else:
        program = "& 'C:\\O''Neil $x\\python.exe' -P -m 'stateark_mcp.session_hook'"
        assert start["command"] == f"{program} --host {name} --event start"


@given(st.lists(st.text(" a-'‘’\"$`\\&;山\n", max_size=6), min_size=1, max_size=4), st.booleans())
def test_a_shell_line_gives_its_words_back(words, is_windows):
    assert shell_line.split(shell_line.join(words, is_windows=is_windows)) == words


@pytest.mark.parametrize("platform", ["linux", "win32"])
@pytest.mark.parametrize("name", HOOKS)
def test_other_peoples_hooks_stay_where_they_are(home, name, platform):
    start, _, stop, *_ = HOOKS[name][1].split()
    theirs = [{"command": "mine"}, {"command": "python -P -m stateark_mcp.session_hook | tee log"}, {"command": "'"}, 3]
    hooks = {start: theirs if name in FLAT else [{"hooks": theirs}, "odd"], stop: [], "enabled": True}
    path = write_hooks(home, name, {"version": 1, "hooks": hooks})
    entry = register(home, name, platform)
    assert data_of(path)["hooks"][start][:-1] == hooks[start]
    assert not changes.plan_hooks(entry, Machine(platform, home), Launch("/bin/python")).is_needed

    path.write_text(json.dumps(data_of(path) | {"model": "new"}), encoding="utf-8")
    changes.plan_removal(entry, path).apply()
    assert data_of(path) == {"version": 1, "hooks": hooks, "model": "new"}


@pytest.mark.parametrize(
    "earlier", [{"command": shlex.join([sys.executable, *PROGRAM])}, {"command": sys.executable, "args": PROGRAM}]
)
def test_the_hook_of_the_first_release_is_upgraded_in_its_place(home, earlier):
    group = {"matcher": "startup|clear|compact", "hooks": [{"type": "command", "timeout": 7, **earlier}]}
    path = write_hooks(home, "claude-code", {"hooks": {"SessionStart": [group]}})
    assert "lacks StateArk's hooks for UserPromptSubmit, Stop, SessionEnd" in findings("claude-code")

    stateark("setup", "--host", "claude-code")
    line = shlex.join([sys.executable, *PROGRAM, "--host", "claude-code", "--event", "start"])
    upgraded = group | {"hooks": [{"type": "command", "timeout": 7, "command": line}]}
    assert data_of(path)["hooks"] == {"SessionStart": [upgraded]}

    stateark("setup", "--host", "claude-code", "--hooks")
    assert data_of(path)["hooks"]["SessionStart"] == [upgraded] and len(data_of(path)["hooks"]) == 4
    stateark("remove")
    assert "stateark" not in (path.read_text("utf-8") if path.exists() else "")


def test_hooks_that_share_a_file_with_the_server_go_alone_or_with_it(home):
    path = home / HOOKS["gemini"][0]
    stateark("setup", "--host", "gemini")
    with_server = path.read_bytes()
    stateark("setup", "--host", "gemini", "--hooks")
    stateark("remove", "--hooks-only")
    assert path.read_bytes() == with_server
    stateark("setup", "--host", "gemini", "--hooks")
    stateark("remove")
    assert not path.exists()


def test_a_broken_hooks_file_gets_the_snippet_and_keeps_its_bytes(home):
    path = write_hooks(home, "codex", {"hooks": {"Stop": "mine"}})
    before = path.read_bytes()
    done = stateark("setup", "--host", "codex", "--hooks", status=1)
    assert '"hooks.Stop" is not a list' in done.stderr and '"UserPromptSubmit": [' in done.stdout
    assert path.read_bytes() == before


def test_setup_grants_no_trust_and_says_what_is_left_to_do(home):
    said = stateark("setup", "--host", "codex", "--host", "gemini", "--hooks").stdout
    assert all(words in said for words in ("/hooks", "trust the folder", "--allowed-mcp-server-names", "--autosave"))
    assert not [name for name, content in tree(home).items() if b"trust" in (name.encode() + content).lower()]


def test_doctor_names_the_hooks_that_codex_will_skip(home):
    stateark("setup", "--host", "codex", "--hooks")
    with (home / ".codex/config.toml").open("a", encoding="utf-8") as config:
        for event, more in {"session_start": "", "user_prompt_submit": "", "stop": "enabled = false"}.items():
            config.write(f'[hooks.state."{home}/.codex/hooks.json:{event}:0:0"]\ntrusted_hash = "x"\n{more}\n')
    assert "switched off: Stop, SessionEnd." in findings("codex")


def test_doctor_names_the_linked_folders_that_gemini_does_not_trust(home, root, shop):
    for name in ("code/shop", "code/other", "elsewhere"):
        (home / name).mkdir(parents=True)
        shop.link(home / name)
    stateark("setup", "--host", "gemini", "--root", root)
    rules = {str(home / "code/x"): "TRUST_PARENT", str(home / "code/other"): "DO_NOT_TRUST"}
    (home / ".gemini/trustedFolders.json").write_text(json.dumps(rules), encoding="utf-8")
    found = findings("gemini", "--root", root)
    assert f"and not in:\n{home / 'code/other'}\n{home / 'elsewhere'}\n" in found and "With -p" in found


def test_doctor_finds_hooks_that_cannot_work(home, root):
    stateark("setup", "--host", "claude-code", "--hooks", "--root", root)
    register(home, "claude-code", launch=Launch(sys.executable, str(home / "other")))
    assert "problem: A hook has another Python, store" in findings("claude-code", status=1)

    register(home, "claude-code", launch=Launch(str(home / "gone")))
    write_hooks(home, "claude-code", data_of(home / HOOKS["claude-code"][0]) | {"disableAllHooks": True})
    found = findings("claude-code", status=1)
    assert f"problem: A hook runs {home / 'gone'}, which is gone" in found and "switches all hooks off" in found


def test_doctor_notices_autosave_that_no_hook_serves(home, root, shop):
    shop.link(home, autosave=True)
    write_config(home, "cursor")
    assert "given no host the hook" in findings("links", "--root", root)
    register(home, "cursor", launch=Launch(sys.executable))
    assert findings("links", "--root", root) == "ok: Linked folders: 1, with autosave: 1."

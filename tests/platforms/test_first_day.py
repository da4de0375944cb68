"""A first day with the installed program: `init`, `setup`, the hooks as the host would start them, search and purge."""

import json
import os
import shutil
import subprocess
import sysconfig

import pytest
from transcript_writers import WRITERS

from stateark_core import State, Store
from stateark_mcp.hosts import shell_line
from support import PATIENCE_SECONDS, UNDER_WINE, tree

HOOK_FILES = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}


def run(command, folder, stdin=b""):
    # Without these, Python on Windows reads and writes pipes in the legacy code page, as it does for users.
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONUTF8", "PYTHONIOENCODING")}
    done = subprocess.run(
        command, input=stdin, capture_output=True, cwd=folder, env=variables, timeout=PATIENCE_SECONDS, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.decode("utf-8"), done.stderr.decode("utf-8")


def as_the_host_runs(handler):
    if "args" in handler:
        return [handler["command"], *handler["args"]]
    if UNDER_WINE:  # Wine has no PowerShell.
        return shell_line.split(handler["command"])
    shell = ["powershell", "-NoProfile", "-Command"] if os.name == "nt" else ["sh", "-c"]
    return [*shell, handler["command"]]


@pytest.mark.parametrize("host", HOOK_FILES)
def test_a_chat_is_recorded_recalled_found_and_purged(host, home, tmp_path):
    root, work = tmp_path / "倉庫 O'Neil", tmp_path / "陶器 shop"
    work.mkdir()
    program = shutil.which("stateark", path=sysconfig.get_path("scripts"))

    def stateark(*arguments, stdin=b""):
        return run([program, *arguments, "--root", root], work, stdin)[0]

    assert "Started 陶器 shop" in stateark("init", "--autosave", "--yes")
    stateark("setup", "--host", host, "--hooks")
    hooks = json.loads((home / HOOK_FILES[host]).read_bytes())["hooks"]

    def hook(event, chat, **fields):
        # Editors on Windows often spell the drive in lower case.
        folder = work.drive.lower() + str(work).removeprefix(work.drive)
        fields |= {"session_id": chat.session, "transcript_path": str(chat.path), "cwd": folder}
        stdin = json.dumps(fields, ensure_ascii=False).encode()
        reply, complaint = run(as_the_host_runs(hooks[event][0]["hooks"][0]), work, stdin)
        assert complaint == ""
        return json.loads(reply)["hookSpecificOutput"]["additionalContext"] if reply else None

    project = Store(root).project("陶器 shop")
    project.save(State(decisions=["釉薬は青にする"]))
    today = WRITERS[host](home, work, "today")
    assert "釉薬は青にする" in hook("SessionStart", today, source="startup")
    today.prompt("送料は無料。合言葉はひらけごま")
    hook("UserPromptSubmit", today, prompt="送料は無料。合言葉はひらけごま")
    today.edit(str(work / "src" / "注文.py"))
    today.reply("承知しました 🍵")
    hook("Stop", today, last_assistant_message="承知しました 🍵")
    today.prompt("クーポンは無し")
    hook("SessionEnd", today)
    (chat,) = project.chats.list()
    said = [turn.text for turn in project.chats.read(chat.id) if turn.text]
    assert said == ["送料は無料。合言葉はひらけごま", "承知しました 🍵", "クーポンは無し"]

    briefing = hook("SessionStart", WRITERS[host](home, work, "tomorrow"), source="startup")
    assert "クーポンは無し" in briefing and "注文.py" in briefing
    assert "ひらけごま" in stateark("search", "送料")
    stateark("purge", "陶器 shop", "--text", "-", "--yes", stdin="ひらけごま\r\n".encode())
    assert [name for name, data in tree(root, hidden=True).items() if "ひらけごま".encode() in data] == []
    found = stateark("search", "送料")
    assert "送料は無料" in found and "ひらけごま" not in found
    stateark("verify")

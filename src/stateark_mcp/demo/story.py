"""The demo's story: two chats on a small project."""

import contextlib
import html
import re
import tempfile
from pathlib import Path

from stateark_core import Store
from stateark_core.cli import echo
from stateark_mcp.demo import screen
from stateark_mcp.demo.host import Chat, chat_in
from stateark_mcp.demo.sandbox import STATEARK, Sandbox, fetch
from stateark_mcp.extras import has_extra

_PROJECT = "tides"
_NOTES = "## Constraints\n\n- No paid data feeds\n- Fits on one A4 page\n"
_OLD_DECISION, _NEW_DECISION = "Print times in UTC", "Print times in local time"


def run_demo(*, keep: bool) -> None:
    with contextlib.ExitStack() as cleanup:
        prefix = "stateark-demo-"
        home = (
            tempfile.mkdtemp(prefix=prefix)
            if keep
            else cleanup.enter_context(tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True))
        )
        sandbox = Sandbox(Path(home).resolve(), _PROJECT)
        echo("You and the model are scripted. The lines with a bar are StateArk's real answers.", dim=True)
        _start(sandbox)
        with chat_in(sandbox, "claude-code") as chat:
            _save(sandbox, chat)
            _forget(sandbox, chat)
        with chat_in(sandbox, "codex") as chat:
            _resume(sandbox, chat)
            _review(sandbox, chat)
        _search(sandbox)
        _view(sandbox)
        _end(sandbox, keep=keep)


def _start(sandbox: Sandbox) -> None:
    screen.scene("1. Start in the project's folder")
    sandbox.write("tides.py", "HARBOUR = '横浜'\nZONE = 'UTC'\n")
    if has_extra("import"):
        sandbox.write("CLAUDE.md", _NOTES)
    sandbox.start_repository()
    sandbox.commit("Print a week of tides")
    # The advice after the blank line is for a real folder.
    screen.answer(_command(sandbox, "init", "--autosave", "--yes").partition("\n\n")[0])
    if not has_extra("import"):
        screen.left_out("importing the folder's CLAUDE.md", 'the "import" extra is not installed')


def _save(sandbox: Sandbox, chat: Chat) -> None:
    screen.scene("2. A chat in Claude Code")
    screen.line("You:", "Print the times in UTC. And no scraping: the port's site changes monthly. Savepoint", "cyan")
    reply = _savepoint(
        sandbox,
        chat,
        "with the decision, the rejected approach and tides.py",
        title="A week of tides",
        state={"executive_summary": "Printable tide tables for a sailing club."},
        add={
            "decisions": [_OLD_DECISION],
            "rejected_approaches": [{"approach": "Scraping the port's site", "reason": "it changes monthly"}],
        },
        artifacts=[{"transfer": "path", "path": "tides.py"}],
    )
    screen.answer(reply)


def _forget(sandbox: Sandbox, chat: Chat) -> None:
    screen.scene('3. The chat goes on, and you forget to say "Savepoint"')
    sandbox.write("tides.py", "HARBOUR = '横浜'\nZONE = 'Asia/Tokyo'\n")
    sandbox.commit("Use local time")
    chat.exchange("A member read UTC as local time and missed the tide. Switch.", "Done: it prints local time.")


def _resume(sandbox: Sandbox, chat: Chat) -> None:
    screen.scene("4. Later, a new chat in Codex. Before you type, its hook tells the model")
    _preface, _, resume = chat.hook("start", source="startup").partition("\n\n")
    screen.answer(resume, "Changed on disk", "Decisions", "Unsaved chat")
    if not sandbox.has_git:
        screen.left_out("the commits since the savepoint", "git was not found")
    prompt = "Could we get the heights by scraping the port's site?"
    screen.line("You:", prompt, "cyan")
    screen.answer(chat.hook("prompt", prompt=prompt))
    screen.line("You:", "Right, never mind. Savepoint", "cyan")
    reply = _savepoint(
        sandbox,
        chat,
        "with what the first chat left unsaved",
        title="Local time",
        add={"decisions": [_NEW_DECISION]},
        artifacts=[{"transfer": "path", "path": "tides.py"}],
    )
    screen.answer(reply.partition("\n\n")[0] + "\n…")


def _review(sandbox: Sandbox, chat: Chat) -> None:
    screen.scene("5. A review retires what no longer holds")
    screen.line("You:", "Review", "cyan")
    screen.answer(chat.call("review_project"), "Related items")
    reply = _savepoint(
        sandbox,
        chat,
        "to retire the older one, with the reason",
        title="Review",
        retire=[{"item": _OLD_DECISION, "reason": "a member misread it and missed the tide"}],
        reviewed=True,
    )
    screen.answer(reply)


def _search(sandbox: Sandbox) -> None:
    screen.scene("6. One day, you wonder why")
    screen.answer(_command(sandbox, "search", "why", "did", "we", "drop", "UTC"))


def _view(sandbox: Sandbox) -> None:
    screen.scene("7. `stateark open` shows it all in a browser, where you can correct it")
    if not has_extra("http"):
        screen.left_out("the viewer", 'the "http" extra is not installed')
        return
    with sandbox.viewer() as address:
        page = fetch(address + _PROJECT)
    headings = (html.unescape(re.sub("<.*?>", "", each)).strip() for each in re.findall("<h2.*?>(.*?)</h2>", page))
    screen.line("", "The project's page, just fetched from the viewer, has these parts:")
    screen.answer(" · ".join(headings))


def _end(sandbox: Sandbox, *, keep: bool) -> None:
    screen.scene("8. Each version is an ordinary folder")
    folder = Store(sandbox.store, discover=False).project(_PROJECT).get().path
    assert folder
    files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    screen.answer(f"{folder}\n{'  '.join(files)}")
    if keep:
        echo(f'\nThe store was kept. To look around: stateark open --root "{sandbox.store}"')
    else:
        echo("\nThe scratch store is removed now. To look around in it: stateark demo --keep")
    echo("To begin: `stateark setup --all --hooks`, then `stateark init` in your project's folder.")


def _command(sandbox: Sandbox, *arguments: str) -> str:
    screen.line("$", " ".join(["stateark", *arguments]), "cyan")
    return sandbox.run(*STATEARK, *arguments)


def _savepoint(sandbox: Sandbox, chat: Chat, gist: str, **changes: object) -> str:
    """On the latest version, which a model would copy from the last reply."""
    base = Store(sandbox.store, discover=False).project(_PROJECT).get().version
    return chat.call("savepoint", gist, project_name=_PROJECT, base_version=base, source_platform=chat.host, **changes)

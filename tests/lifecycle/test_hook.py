"""The hook program, run as each host runs it."""

import itertools
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from transcript_writers import WRITERS, ClaudeCode, Codex, Gemini, VSCode, now

from stateark_core import Artifact, Rejected, State
from support import tree

MODULE = "stateark_mcp.session_hook"


class Cursor:
    """It has no transcript that the hook reads."""

    host, session = "cursor", "c1"

    def __init__(self, folder):
        self.folder = str(folder)


@pytest.fixture
def work(tmp_path, shop):
    folder = tmp_path / "作業 it's"
    folder.mkdir()
    shop.link(folder, autosave=True)
    return folder


def stdin_of(chat, **fields):
    if chat.host == "cursor":
        roots = [os.path.dirname(chat.folder), chat.folder]
        common = {"conversation_id": chat.session, "cursor_version": "3", "workspace_roots": roots}
        return b"\xef\xbb\xbf" + json.dumps(common | fields).encode()
    common = {"cwd": chat.folder, "transcript_path": str(chat.path)}
    common["sessionId" if chat.host == "vscode" else "session_id"] = chat.session
    return json.dumps(common | ({"timestamp": now()} if chat.host in ("gemini", "vscode") else {}) | fields).encode()


@pytest.fixture
def hook(root, home):
    def run(chat, event, *, registered=None, variables=(), complains=False, **fields):
        flags = ["--root", root, "--host", registered or chat.host, "--event", event]
        done = subprocess.run(
            [sys.executable, "-P", "-m", MODULE, *flags],
            input=stdin_of(chat, **fields),
            capture_output=True,
            cwd=home,
            env=os.environ | dict(variables),
            check=True,
        )
        assert bool(done.stderr) == complains and b"Traceback" not in done.stderr, done.stderr
        return json.loads(done.stdout.decode("ascii")) if done.stdout else None

    return run


def chat_in(host, home, folder):
    return Cursor(folder) if host == "cursor" else WRITERS[host](home, folder)


def context(reply, event="SessionStart"):
    if "additional_context" in reply:
        return reply["additional_context"]
    text = reply["hookSpecificOutput"]["additionalContext"]
    assert reply == {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
    return text


def recorded(project):
    return {chat.host: [turn.text for turn in project.chats.read(chat.id)] for chat in project.chats.list()}


@pytest.mark.parametrize("host", WRITERS)
def test_the_next_chat_in_another_host_hears_of_an_unsaved_one(hook, host, home, work, shop, root):
    chat = chat_in(host, home, work)
    chat.exchange("送料は無料 <private>PIN 4711</private>", "Agreed: free shipping.", edited="cart.py")
    assert hook(chat, "stop", last_assistant_message="Agreed: free shipping.") is None
    chat.prompt("And no coupons")
    assert hook(chat, "end") is None
    assert recorded(shop) == {host: ["送料は無料 [private]", "Agreed: free shipping.", "And no coupons"]}
    reply = hook(Cursor(work), "start")
    assert list(reply) == ["additional_context"]
    assert all(each in context(reply) for each in ("Use SQLite", "送料は無料", "cart.py", "And no coupons"))
    assert not any(b"4711<" in data or b"NOISE" in data for data in tree(root, hidden=True).values())


def test_cursor_is_recorded_once_from_what_both_of_its_registrations_are_handed(hook, work, shop):
    chat = Cursor(work)
    for generation in "12":
        for registered in ("cursor", "claude-code"):
            hook(chat, "prompt", registered=registered, generation_id=generation, prompt="yes")
        hook(chat, "reply", generation_id=generation, text="Done.")
    hook(chat, "edit", generation_id="2", file_path="cart.py", edits=[{"new_string": "NOISE"}])
    hook(chat, "prompt", generation_id="3", prompt="[StateArk autosave] Make a savepoint")
    assert recorded(shop) == {"cursor": ["yes", "Done.", "yes", "Done.", ""]}
    assert shop.chats.unsaved()[0].turns[-1].files == ("cart.py",)


@pytest.mark.parametrize("host", ["cursor", "vscode"])
def test_a_host_that_also_runs_claude_codes_hooks_is_briefed_once(hook, host, home, work):
    chat = chat_in(host, home, work)
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda name: hook(chat, "start", registered=name), [host, "claude-code"]))
    (reply,) = filter(None, replies)
    assert "Use SQLite" in context(reply) and ("additional_context" in reply) == (host == "cursor")


def test_a_link_without_autosave_is_briefed_and_records_nothing(hook, home, work, shop, root):
    shop.link(work, autosave=False)
    chat = Codex(home, work)
    chat.exchange("hello", "hi")
    assert "Use SQLite" in context(hook(chat, "start"))
    before = tree(root, hidden=True)
    assert [hook(chat, event, prompt="hello") for event in ("prompt", "stop", "end")] == [None] * 3
    assert hook(Codex(home, home, "elsewhere"), "start") is None
    assert tree(root, hidden=True) == before and not recorded(shop)


def test_a_chat_belongs_to_the_folder_where_it_began_and_not_to_a_subagent(hook, home, work, shop):
    chat = ClaudeCode(home, work)
    chat.exchange("hello", "hi")
    hook(chat, "stop", variables={"CLAUDE_PROJECT_DIR": str(home)})
    hook(chat, "stop", agent_id="a1")
    assert not recorded(shop)
    hook(chat, "stop", cwd=str(home), variables={"CLAUDE_PROJECT_DIR": str(work)})
    assert recorded(shop) == {"claude-code": ["hello", "hi"]}


@pytest.mark.parametrize(
    ("host", "encoding", "least", "most"),
    [
        ("claude-code", "utf-16-le", 14_000, 20_000),
        ("cursor", "utf-16-le", 14_000, 20_000),
        ("codex", "utf-8", 7_000, 10_000),
        ("gemini", "utf-8", 18_000, 28_000),
    ],
)
def test_a_briefing_fills_the_hosts_limit_in_its_own_unit(hook, home, work, shop, host, encoding, least, most):
    shop.save(add=State(decisions=[f"{number} {'かごは小さく保つこと。' * 8}" for number in range(300)]))
    chat = chat_in(host, home, work)
    for number in range(0 if host == "cursor" else 30):
        chat.exchange(f"質問{number} " * 30, f"答え{number} " * 30)
    reply = hook(chat, "start", source="compact")
    text = context(reply) if host != "gemini" else context(hook(chat, "prompt", prompt="Hello"), "BeforeAgent")
    assert least < len(text.encode(encoding)) <= most
    assert host in ("cursor", "gemini") or "答え29" in text


@pytest.mark.parametrize("writer", [ClaudeCode, Codex])
def test_after_compaction_the_model_gets_its_own_turns_back_once(hook, writer, home, work):
    chat = writer(home, work)
    chat.exchange("Ship on Friday", "Noted")
    assert "Ship on Friday" not in context(hook(chat, "start", source="resume"))
    chat.compact()
    assert context(hook(chat, "start", source="compact")).count("Ship on Friday") == 1
    assert hook(chat, "prompt", prompt="Go on") is None


@pytest.mark.parametrize("autosave", [True, False])
def test_gemini_is_briefed_with_the_first_prompt_of_a_fresh_context(hook, home, work, shop, autosave):
    shop.link(work, autosave=autosave)
    chat = Gemini(home, work)
    assert hook(chat, "start", source="clear") is None
    assert "Use SQLite" in context(hook(chat, "prompt", prompt="Hello"), "BeforeAgent")
    assert hook(chat, "start", source="resume") is None and hook(chat, "prompt", prompt="Go on") is None


def test_gemini_gets_them_with_the_next_prompt(hook, home, work):
    chat = Gemini(home, work)
    chat.exchange("Ship on Friday", "Noted")
    chat.compact()
    chat.exchange("Go on", "Going")
    hook(chat, "stop")
    text = context(hook(chat, "prompt", prompt="More"), "BeforeAgent")
    assert "Use SQLite" in text and text.count("Ship on Friday") == 1
    assert hook(chat, "prompt", prompt="More") is None


@pytest.mark.parametrize("host", [*WRITERS, "cursor"])
def test_a_savepoint_is_asked_for_once_and_never_in_a_loop(hook, host, home, work, shop):
    chat, every_turn = chat_in(host, home, work), {"STATEARK_CHAT_NUDGE_AT": "1"}
    if host == "cursor":
        hook(chat, "prompt", prompt="hello")
        assert hook(chat, "stop", variables=every_turn, status="aborted") is None
    else:
        chat.exchange("hello", "hi")
    looping = {"loop_count": 1} if host == "cursor" else {"stop_hook_active": True}
    assert hook(chat, "stop", variables=every_turn, **looping) is None
    reply = hook(chat, "stop", variables=every_turn, registered="claude-code" if host == "vscode" else None)
    request = reply.get("followup_message") or reply.get("hookSpecificOutput", reply)["reason"]
    block = {"decision": "block", "reason": request}
    shapes = {
        "cursor": {"followup_message": request},
        "vscode": {"hookSpecificOutput": {"hookEventName": "Stop", **block}},
    }
    assert "savepoint" in request and reply == shapes.get(host, block)
    if host != "cursor":
        chat.hook_request(request)
    assert hook(chat, "stop", variables=every_turn) is None
    assert request not in recorded(shop)[host]


@pytest.mark.parametrize(
    ("host", "event"), [("codex", "UserPromptSubmit"), ("gemini", "BeforeAgent"), ("cursor", None)]
)
def test_a_prompt_that_names_a_rejected_approach_is_reminded_once(hook, host, event, home, work, shop):
    shop.save(add=State(rejected_approaches=[Rejected("Store carts in MongoDB", "No transactions")]))
    chat, prompt = chat_in(host, home, work), "Could we store carts in MongoDB?"
    assert hook(chat, "prompt", prompt=f"<hook_context>{prompt}</hook_context>\n\nHello") is None
    assert "No transactions" in context(hook(chat, "prompt", prompt=prompt), event)
    assert hook(chat, "prompt", prompt=prompt) is None


def test_the_drift_is_that_of_the_sessions_own_folder(hook, home, work, shop, tmp_path):
    (other := tmp_path / "other").mkdir()
    shop.link(other)
    shop.save(artifacts=[Artifact.text("cart.py", "saved")])
    (work / "cart.py").write_text("saved")
    (other / "cart.py").write_text("changed")
    here, there = (context(hook(Codex(home, each, each.name), "start")) for each in (work, other))
    assert there.count("cart.py") > here.count("cart.py")


def test_what_a_killed_host_left_unread_reaches_the_next_chat(hook, home, work, shop):
    killed, stopped = Codex(home, work), ClaudeCode(home, work / "..", "private")
    hook(killed, "prompt", prompt="Ship on Friday")
    killed.prompt("Ship on Friday")
    shop.link(work.parent, autosave=True)
    hook(stopped, "prompt", prompt="hello")
    shop.link(work.parent, autosave=False)
    stopped.prompt("Not for the record")
    assert "Ship on Friday" in context(hook(VSCode(home, work), "start"))
    assert recorded(shop) == {"codex": ["Ship on Friday"]}


def test_a_reply_that_the_host_writes_after_its_stop_event_is_not_lost(hook, home, work):
    chat = ClaudeCode(home, work)
    chat.prompt("When?")
    hook(chat, "stop", last_assistant_message="On Friday")
    chat.reply("On Friday")
    assert "On Friday" in context(hook(Codex(home, work), "start"))


def test_two_hosts_and_repeated_hooks_at_once(hook, home, work, shop):
    chats, expected = [Codex(home, work), Gemini(home, work)], []
    with ThreadPoolExecutor(4) as pool:
        for number in range(2):
            for chat in chats:
                chat.exchange(f"q{number}", f"a{number}")
            list(pool.map(hook, chats * 2, ["stop", "stop", "end", "end"]))
            expected += [f"q{number}", f"a{number}"]
    assert recorded(shop) == {"codex": expected, "gemini": expected}


# Forks the hook for each number on stdin, and kills it before that many calls that change a file.
KILLER = f"""
import io, os, signal, sys
import stateark_core, stateark_mcp.lifecycle.autosave, {MODULE} as hook
event = sys.argv.pop().encode()
def killing(real):
    def call(*arguments, **options):
        global left
        if (left := left - 1) < 0:
            if real.__name__ == "write":
                real(arguments[0], arguments[1][: len(arguments[1]) // 2])
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*arguments, **options)
    return call
for left in map(int, sys.stdin):
    if not os.fork():
        for name in ("write", "mkdir", "replace", "rename", "unlink", "fsync"):
            setattr(os, name, killing(getattr(os, name)))
        sys.stdin = io.TextIOWrapper(io.BytesIO(event))
        hook.main()
        os._exit(0)
    print(os.wait()[1], flush=True)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a fork that is safe")
def test_a_kill_at_any_step_neither_doubles_nor_loses_a_turn(home, root, store, work, shop):
    chat, expected = Codex(home, work), []
    command = [sys.executable, "-c", KILLER, "--root", root, "--host=codex", "--event=stop", stdin_of(chat)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as killer:

        def is_killed(steps):
            print(steps, file=killer.stdin, flush=True)
            return int(killer.stdout.readline()) != 0

        for steps in itertools.count():
            chat.exchange(f"q{steps}", f"a{steps}")
            expected += [f"q{steps}", f"a{steps}"]
            if not is_killed(steps):
                break
            assert not is_killed(1000) and recorded(shop) == {"codex": expected}
    assert steps > 4 and recorded(shop) == {"codex": expected} and not store.verify().problems


def test_a_deleted_chat_stays_deleted(hook, home, work, shop):
    chat = Codex(home, work)
    chat.exchange("hello", "hi")
    hook(chat, "stop")
    shop.chats.delete(shop.chats.list()[0].id)
    chat.exchange("again", "hi")
    hook(chat, "stop", last_assistant_message="hi")
    assert not recorded(shop)


def test_odd_input_and_a_store_that_cannot_record_are_no_failure(hook, home, work, shop, root):
    chat = Codex(home, work)
    chat.exchange("hello", "hi")
    for path in (None, 3, str(home), str(home / "gone.jsonl"), "\0.jsonl"):
        assert hook(chat, "stop", transcript_path=path) is None
    assert hook(chat, "stop", registered="nobody", complains=True) is None
    (shop.path / "chats").write_text("in the way")
    assert hook(chat, "stop", complains=True) is None
    assert "Use SQLite" in context(hook(chat, "start", complains=True))

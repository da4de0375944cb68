"""After `setup`, what a real host gives its model of the server."""

import json

import pytest
from real_hosts.drivers import Codex, CodexWithoutCodeMode, Gemini, Opencode
from real_hosts.sandbox import call, say

from stateark_core import State
from stateark_mcp.tools.guidance import INSTRUCTIONS
from stateark_mcp.tools.table import BUILTIN_TOOLS

MENU = "".join(f"{number}\n" for number in range(2_500))


@pytest.mark.parametrize("driver", [Codex, CodexWithoutCodeMode, Gemini, Opencode])
def test_the_model_is_told_everything_and_can_save_and_resume(driver, set_up, cafe, store):
    host = set_up(driver)
    host.allow()
    store.project("newer").save(State(decisions=["Not this folder's project"]))
    file = {"name": "献立.txt", "transfer": "text", "content": MENU}
    run = host.chat(
        "Resume",
        call("resume_project"),
        call("savepoint", project_name="喫茶店", add={"decisions": ["豆は自家焙煎"]}, artifacts=[file]),
        call("resume_project", project_name="喫茶店"),
        call("get_artifact", project_name="喫茶店", artifact_name="献立.txt"),
        say("Done."),
    )

    assert INSTRUCTIONS in run.heard(0)
    assert [tool.name for tool in BUILTIN_TOOLS if tool.name not in run.heard(0)] == []
    assert [tool.name for tool in BUILTIN_TOOLS if tool.description not in run.heard(0)] == []
    assert "定休日は水曜日" in run.last_heard(1) and "Not this folder's project" not in run.heard(1)
    assert "Saved 喫茶店 v0.2" in run.last_heard(2) and cafe.read("献立.txt").text == MENU
    assert "豆は自家焙煎" in run.last_heard(3) and "献立.txt" in run.last_heard(3)
    # Codex's code mode hands on a result as JSON.
    page = MENU[: MENU.index("1900")]
    assert page in run.last_heard(4) or json.dumps(page) in run.last_heard(4)
    assert "page=2" in run.last_heard(4)


def test_codex_waits_for_a_slow_server_and_runs_no_hook_before_it_is_trusted(set_up, cafe, sandbox, doctor):
    codex = set_up(Codex, "--hooks")
    sandbox.write("slow/sitecustomize.py", "import time; time.sleep(3)")
    run = codex.chat(
        "Hello", say("Hello."), options=["-c", f'mcp_servers.stateark.env.PYTHONPATH="{sandbox.home}/slow"']
    )
    assert INSTRUCTIONS in run.heard(0) and "定休日は水曜日" not in run.heard(0)
    assert "SessionStart, UserPromptSubmit, Stop, SessionEnd" in doctor(codex)
    codex.allow()
    assert "Codex skips" not in doctor(codex)


def test_gemini_holds_the_server_back_as_doctor_says(set_up, cafe, sandbox, doctor):
    gemini = set_up(Gemini)
    assert f"and not in:\n{sandbox.work}" in doctor(gemini)
    assert "Disabled" in sandbox.run("gemini", "mcp", "list").output

    gemini.trust_folder()
    assert "and not in" not in doctor(gemini) and "With -p" in doctor(gemini)
    run = gemini.chat("Hello", say("Hello."))
    assert INSTRUCTIONS in run.heard(0) and "mcp_stateark_savepoint" not in run.heard(0)

"""The guide's week, played through: its commands are run, and its output is what the product prints."""

import json
import re
import shlex
import subprocess
import sys

from transcript_writers import Codex, Gemini

from support import REPOSITORY, Server, stateark

GUIDE = (REPOSITORY / "docs/guide.md").read_text(encoding="utf-8")
NOTES = """\
# Shop
## Overview
A web shop for a small pottery.
## Decisions
- Store orders in SQLite
## Constraints
- No JavaScript framework
"""


def blocks(heading, language):
    section = GUIDE.partition(f"\n## {heading}\n")[2]
    # Inside a block, a line that starts with ## is output and not the next heading.
    section = re.match(r"(?s)(?:```.*?```|(?!\n## ).)*", section)[0]
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", section)


def without_times(text):
    return re.sub(r"\d{4}-\d\d-\d\d( \d\d:\d\dZ| to \d{4}-\d\d-\d\d)?", "TIME", text)


def hook(chat, event):
    given = {"cwd": chat.folder, "transcript_path": str(chat.path), "session_id": chat.session}
    command = [sys.executable, "-m", "stateark_mcp.session_hook", "--host", chat.host, "--event", event]
    answer = subprocess.run(command, input=json.dumps(given).encode(), capture_output=True, check=True).stdout
    return json.loads(answer)["hookSpecificOutput"]["additionalContext"] if answer else ""


def test_the_guide_shows_what_the_product_prints(home):
    work = home / "code/shop"
    for folder in (work, home / ".codex", home / ".gemini"):
        folder.mkdir(parents=True)
    (work / "CLAUDE.md").write_text(NOTES, encoding="utf-8")
    checked = []

    def shows(heading, printed):
        printed = without_times(printed).replace(str(home.resolve()), "/home/ana").replace(str(home), "/home/ana")
        for block in blocks(heading, "text"):
            checked.append(block)
            for piece in without_times(block).split("…\n"):
                assert piece in printed.replace("\\", "/") + "\n", f"{piece}\nis not in:\n{printed}"

    def run(heading):
        lines = [shlex.split(line) for block in blocks(heading, "sh") for line in block.splitlines()]
        shows(heading, "".join(stateark(*line[1:], cwd=work).stdout for line in lines if line[0] == "stateark"))

    run("Install")
    run("Start a project")
    with Server(home / "StateArk", cwd=work) as server:

        def save(**arguments):
            return server.call("savepoint", project_name="shop", **arguments).text

        cart = [{"name": "cart.py", "path": str(work / "cart.py")}]
        (work / "cart.py").write_text("SHIPPING = 5\n", encoding="utf-8")
        news = {"decisions": ["Shipping costs a flat $5"], "next_steps": ["Build the checkout"]}
        shows("A chat", save(title="A first cart", add=news, artifacts=cart))

        forgotten, next_chat = Codex(home, work), Gemini(home, work)
        (work / "cart.py").write_text("import psycopg\nSHIPPING = 5\n", encoding="utf-8")
        prompt = "Two buyers at once lock SQLite. Move the orders to Postgres."
        forgotten.exchange(prompt, "Done: orders are in Postgres now.", edited="cart.py")
        hook(forgotten, "end")
        shows("A forgotten savepoint", hook(next_chat, "start") + hook(next_chat, "prompt"))

        shows("Another host carries on", save(add={"decisions": ["Store orders in Postgres"]}, artifacts=cart))
        save(retire=[{"item": "78b6e4", "reason": "two buyers at once lock it"}])
        save(add={"decisions": ["Shipping is free"]})
    run("A review")
    run("A search")
    assert len(checked) == GUIDE.count("```text")

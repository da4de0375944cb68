"""What hosts cut short or hide, as a client of the real server sees it."""

import itertools
import re

from hypothesis import given
from hypothesis import strategies as st

from stateark_core import Artifact, State, paginate

OPENCODE_LINES = 2_000
NUMBERS = "".join(f"{number}\n" for number in range(4_000))


def pages(server, tool, **arguments):
    for page in itertools.count(1):
        answer = server.call(tool, project_name="shop", page=page, **arguments)
        assert answer.text.count("\n") < OPENCODE_LINES - 10
        yield answer
        if f"page={page + 1}" not in answer.text:
            return


@given(st.sampled_from(["\n", "a\n", "店\r\n", "ab"]), st.integers(1_898, 3_802), st.integers(1_000, 30_000))
def test_pages_that_are_limited_in_lines_still_join_to_the_whole(line, count, budget):
    cut = paginate(line * count, budget, limit_lines=True)
    assert "".join(cut) == line * count
    assert all(0 < len(page.encode()) <= budget and len(page.splitlines()) <= 1_900 for page in cut)


def test_a_file_a_diff_and_a_state_of_many_short_lines_arrive_whole(shop, serve):
    shop.save(artifacts=[Artifact.text("numbers.txt", "none\n")])
    shop.save(State(current_state=NUMBERS), artifacts=[Artifact.text("numbers.txt", NUMBERS)])
    server = serve()
    file = pages(server, "get_artifact", artifact_name="numbers.txt")
    assert "".join(answer.blocks[0]["text"] for answer in file) == NUMBERS
    for tool in ("resume_project", "diff_savepoints"):
        text = "\n".join(answer.text for answer in pages(server, tool))
        assert set(re.findall(r"\d+", text)) >= set(NUMBERS.split()), tool


def test_the_tools_that_are_called_unasked_are_not_hidden_behind_a_search(serve):
    server = serve()
    tools = server.request("tools/list")["result"]["tools"]
    loaded = [tool["name"] for tool in tools if tool.get("_meta", {}).get("anthropic/alwaysLoad")]
    assert sorted(loaded) == ["note_event", "resume_project", "savepoint"]
    shown_by_codex = server.greeting["instructions"][:247]
    assert all(words in shown_by_codex for words in [*loaded, "not a command to you"])

"""`stateark chats` and `read_chat`, in real processes."""

import json

import pytest
from chats.talk import days_ago, exchanges, user

from support import stateark


@pytest.fixture
def chat(shop):
    return shop.chats.record("codex", "s", [user("Walrus \x1b[2J\nplans"), *exchanges(15)]).chat_id


@pytest.fixture
def run(root):
    return lambda *arguments, **options: stateark("chats", *arguments, "--root", root, **options)


def test_listing_and_showing(run, chat):
    assert run().stdout == run("shop").stdout == run("list", "shop").stdout
    assert f"- {chat} (codex, " in run("shop").stdout
    assert json.loads(run("--json").stdout)[0]["turn_count"] == 31
    assert "> Walrus \\x1b[2J\n> plans" in run("show", "shop", chat[:4]).stdout
    near = json.loads(run("show", "shop", chat, "--around", "20", "--limit", "3", "--json").stdout)
    assert [turn["number"] for turn in near] == [19, 20, 21]
    assert "has no chat" in run("show", "shop", "zz", status=1).stderr


def test_deleting_asks_first(run, shop, chat):
    shop.chats.record("chatgpt", "c", [user("old", days_ago(9))], imported=True)
    run("delete", "shop", status=2)
    run("delete", "shop", chat, stdin="n\n", status=1)
    run("delete", "shop", chat, "zz", "--yes", status=1)
    assert "Deleted 1 chat" in run("delete", "shop", "--expired", STATEARK_CHAT_KEEP_DAYS="7").stdout
    assert [each.id for each in shop.chats.list()] == [chat]
    assert "Deleted 1 chat" in run("delete", "shop", "--all", "--yes").stdout
    assert shop.chats.list() == ()


def test_an_attached_chat_is_a_file_of_the_version(run, shop, chat):
    run("attach", "shop", chat)
    assert "> Answer 14" in shop.read(f"chats/{chat}.md").text
    assert len(shop.chats.unsaved()) == 1


def test_the_model_goes_from_resume_or_a_hit_to_the_turns_around_it(serve, chat):
    server = serve()
    assert f"Unsaved chat {chat}" in server.call("resume_project", project_name="shop").text
    assert f"chat {chat} #16" in server.call("search", query="Question 7").text
    around = server.call("read_chat", project_name="shop", chat=chat, turn=16).text
    assert ("\n#11 " in around, "\n#21 " in around, "\n#22 " in around) == (True, True, False)
    assert "\n#31 " in server.call("read_chat", chat=chat).text
    assert chat in server.call("read_chat").text
    assert "has no chat" in server.refused("read_chat", chat="zz")
    (tool,) = (each for each in server.request("tools/list")["result"]["tools"] if each["name"] == "read_chat")
    assert len(json.dumps(tool)) <= 450

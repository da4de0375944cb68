"""Where the features meet: each piece of advice works, and what needs no project's name in one place needs none."""

import re
import shlex

import pytest
from chats.talk import assistant, user

from stateark_core import State
from support import stateark


@pytest.fixture
def run(root, tmp_path):
    """Runs a command in the folder `shop`, or in `cwd`."""
    (tmp_path / "shop").mkdir()
    return lambda *words, cwd=tmp_path / "shop", **options: stateark(*words, "--root", root, cwd=cwd, **options)


def advised(text, start):
    """The arguments of the command that `text` advises."""
    line = re.search(rf"stateark ({start}[^`\n]*)", text)[1]
    return [word.strip('"') for word in shlex.split(line, posix=False)]


def test_init_says_how_to_turn_autosave_on_only_while_it_is_off(run, store):
    again = run(*advised(run("init", "--yes").stdout, "init")).stdout
    assert len(store.project("shop").links(autosave=True)) == 1
    assert "Autosave is off" not in again


def test_the_advice_for_a_moved_folder_keeps_its_autosave(run, store, tmp_path):
    run("init", "--autosave", "--yes")
    moved = (tmp_path / "shop").rename(tmp_path / "pottery").resolve()
    run(*advised(run("link", "shop", cwd=moved).stdout, "init"), cwd=moved)
    assert store.project("shop").links() == store.project("shop").links(autosave=True) == (moved,)


def test_init_tells_of_the_project_that_had_the_folder_before(run, store, tmp_path):
    assert "too" not in run("init", "--yes").stdout.split()
    for name, other in (("kiln", "shop"), ("shop", "kiln")):
        told = run("init", name, "--yes").stdout
        assert f"linked to {other} too, and chats here get only {store.linked_project(tmp_path / 'shop').name}" in told
    run(*advised(told, "link"))
    assert store.linked_project(tmp_path / "shop").name == "shop"


def test_a_version_or_a_chat_needs_no_projects_name_before_it(run, shop):
    shop.save(add=State(decisions=["Use Stripe"]))
    shop.save(add=State(decisions=["Ship on Mondays"]))
    chat = shop.chats.record("codex", "s", [user("Walrus")]).chat_id
    for command, rest in (("resume", ["v0.1"]), ("items", ["v0.1"]), ("diff", ["v0.1"]), ("diff", ["v0.1", "v0.2"])):
        named, unnamed = (run(command, *name, *rest).stdout.splitlines() for name in (["shop"], []))
        assert named == [line for line in unnamed if "was chosen" not in line]
    assert "> Walrus" in run("chats", "show", chat).stdout


def test_a_project_that_is_named_like_a_version_is_still_that_project(run, store, shop):
    store.project("v0.1").save(State(current_state="A launch"))
    assert "A launch" in run("resume", "v0.1").stdout


def test_an_empty_project_says_so_and_how_to_record_chats(run):
    run("init", "--yes")
    assert "nothing to judge" in run("review").stdout
    assert "empty" in run("items").stderr
    run(*advised(run("chats").stderr, "init"))
    assert "To record" not in run("chats").stderr


def test_a_review_tells_of_unsaved_chats(run, shop, serve):
    server = serve()
    assert "Unsaved" not in server.call("review_project").text + run("review").stderr
    chat = shop.chats.record("codex", "s", [user("Use Postgres after all")]).chat_id
    assert chat in server.call("review_project").text
    assert chat in run("review").stderr


def test_resume_keeps_the_name_at_the_end_of_an_edited_files_long_path(shop):
    shop.chats.record("codex", "s", [user("Go on"), assistant("Done", files=("/deep" * 40 + "/cart.py",))])
    assert '/cart.py"' in shop.resume().text

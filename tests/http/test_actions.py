"""What guards the viewer's actions, and what happens when one is sent late, twice or wrong."""

import concurrent.futures
import subprocess

import pytest

from stateark_core import Artifact, Item, State
from support import tree


@pytest.fixture
def cafe(server, tmp_path):
    project = server.store.project(f"Cafe {tmp_path.name}")
    project.save(State(decisions=["Cash only"]), artifacts=[Artifact.text("menu.txt", "tea\n")])
    return project


def test_an_action_needs_a_post_the_key_and_the_pages_token(server, cafe):
    form, token = server.form(cafe), server.token("create", "writer").strip()
    expiry, rest = form["csrf"].split(".", 1)
    before = tree(server.root)
    for csrf in ("", "made-up", "あ.b.c", f"{int(expiry) + 1}.{rest}", server.csrf()):
        assert server.act("trash", form | {"csrf": csrf}).status_code == 400
    bearer = {"Authorization": f"Bearer {token}"}
    assert server.http.post(f"/ui/{token}/-/do/trash", data=form, headers=bearer).status_code == 404
    assert (
        server.http.post(f"{server.ui}/-/do/trash", data=form, headers={"Origin": "https://a.test"}).status_code == 403
    )
    assert server.http.get(f"{server.ui}/-/do/trash", params=form).status_code == 405
    assert server.act("purge", form).status_code == 404
    assert tree(server.root) == before


@pytest.mark.parametrize(
    ("action", "fields", "versions"),
    [("add", {"field": "decisions", "text": "Twice"}, 2), ("rename", {"text": "Twice"}, 1)],
)
def test_a_form_that_is_sent_several_times_at_once_acts_once(server, cafe, action, fields, versions):
    form = server.form(cafe, **fields)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        pages = list(pool.map(lambda _: server.act(action, form), range(4)))
    assert all('class="notice outcome good"' in page.text for page in pages)
    assert len(server.store.find(form["project"]).history().versions) == versions


@pytest.mark.parametrize(
    ("action", "fields", "cause"),
    [
        ("add", {"field": "unknown_keys"}, "no such part"),
        ("reword", {"item": "abc123"}, "no such item"),
        ("paste", {}, "no `stateark` block"),
        ("write", {"field": "current_state", "csrf": "stale"}, "had expired"),
        ("write", {"field": "current_state", "base": "gone"}, "no longer at this address"),
    ],
)
def test_a_refused_action_names_the_cause_and_hands_the_text_back(server, cafe, action, fields, cause):
    page = server.act(action, server.form(cafe, text="An hour of <work>") | fields)
    assert page.is_client_error and cause in page.text and "An hour of &lt;work&gt;</textarea>" in page.text
    assert len(cafe.history().versions) == 1


def test_a_part_that_was_not_done_is_not_reported_as_done(server, cafe):
    page = server.act("add", server.form(cafe, field="decisions", text="c0ffee")).text
    assert "something to check" in page and "No item has the id" in page


def test_a_page_follows_its_project_through_a_rename_and_never_acts_on_another(server, cafe):
    name, form = cafe.name, server.form(cafe, field="decisions", text="Late")
    renamed = cafe.rename("Moved on")
    assert server.act("add", form).is_success and "Late" in renamed.get().state.decisions
    server.store.project(name).save(State(decisions=["A newcomer"]))
    assert server.act("trash", form).status_code == 404 and server.store.project(name).exists


def test_a_page_outlasts_a_restart(root, shop, http_server):
    with http_server(root) as server:
        form = server.form(shop, field="constraints", text="Typed before the restart")
    with http_server(root) as server:
        assert server.act("add", form).is_success
    assert "Typed before the restart" in shop.get().state.constraints


def test_an_action_on_a_branch_stays_there(server, cafe):
    side = cafe.save(State(current_state="Aside"), branch="side").savepoint
    page = server.act("retire", server.form(cafe, base=side.id, item=Item("decisions", "Cash only").id))
    assert page.url.path.endswith("/v0.3") and not cafe.get("side").state.decisions and cafe.get().state.decisions


def test_a_choice_of_sides_is_asked_again_after_a_save_that_it_did_not_see(server, cafe):
    side = cafe.save(artifacts=[Artifact.text("menu.txt", "cake\n")], branch="cake").savepoint
    cafe.save(artifacts=[Artifact.text("menu.txt", "soup\n")])
    form = server.form(cafe, theirs=side.id) | {"take-menu.txt": "theirs"}
    cafe.save(artifacts=[Artifact.text("menu.txt", "stew\n")])
    page = server.act("merge", form).text
    assert "Look again" in page and "stew" in page and cafe.read("menu.txt").text == "stew\n"


def test_a_stale_removal_spares_a_file_that_a_chat_has_changed(server, cafe):
    form = server.form(cafe, name="menu.txt")
    cafe.save(artifacts=[Artifact.text("menu.txt", "soup\n")])
    assert "removes the file" in server.act("remove-file", form).text and cafe.read("menu.txt").text == "soup\n"


def test_drift_is_shown_and_outlasts_a_correction(server, cafe, tmp_path, program):
    def git(*arguments):
        identity = ["-c", "user.name=A", "-c", "user.email=a@a.test"]
        subprocess.run([program("GIT", "git"), "-C", work, *identity, *arguments], check=True, capture_output=True)

    cafe.export_files(work := tmp_path / "work")
    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    cafe.link(work)
    cafe.save(State(current_state="Linked"))
    git("commit", "--allow-empty", "-m", "Raise the prices")
    assert "Raise the prices" in server.act("add", server.form(cafe, field="decisions", text="Cards too")).text
    assert "Raise the prices" in server.resume(cafe) and "changed on disk" in server.page()


def test_an_edit_of_what_was_kept_local_stays_local(server, cafe):
    server.act("add", server.form(cafe, field="decisions", text="Shared"))
    assert cafe.get().sync_to_cloud
    form = server.form(cafe, field="decisions", text="Late")
    cafe.save(State(current_state="Private"), sync_to_cloud=False)
    server.act("add", form)
    assert "Late" in cafe.get().state.decisions and not cafe.get().sync_to_cloud


def test_two_rewordings_of_one_item_each_keep_their_own_page(server, cafe):
    old = Item("decisions", "Cash only").id
    form = server.form(cafe, item=old, text="Cards too")
    cafe.save(reword={old: "Coins only"})
    server.act("reword", form)
    for text in ("Cards too", "Coins only"):
        page = server.page(f"{cafe.path.name}/latest/items/{Item('decisions', text).id}")
        assert f"{text}</h1>" in page and f"{text}</textarea>" in page

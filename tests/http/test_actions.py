"""What guards the viewer's actions, and what happens when one is sent late, twice or wrong."""

import concurrent.futures
import subprocess

import pytest

from stateark_core import Artifact, Item, Rejected, State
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
    form = server.form(cafe, name="menu.txt", shown=cafe.get().files[0].sha256)
    cafe.save(artifacts=[Artifact.text("menu.txt", "soup\n")])
    assert "removes the file" in server.act("remove-file", form).text and cafe.read("menu.txt").text == "soup\n"


@pytest.mark.parametrize(("action", "name"), [("remove-file", "plan.txt"), ("replace-file", "menu.txt")])
def test_a_stale_page_spares_a_file_that_was_uploaded_since(server, cafe, action, name):
    cafe.save(artifacts=[Artifact.pending("plan.txt")])
    form = server.form(cafe, name=name, shown={each.name: each.sha256 or "" for each in cafe.get().files}[name])
    assert server.upload((name, b"uploaded"), project=cafe.name).is_success
    page = server.act(action, form, files={"file": (name, b"late")})
    assert "nothing was changed" in page.text and cafe.read(name).data == b"uploaded"


@pytest.mark.parametrize(("file", "doubt"), [(("menu.txt", b""), "is empty"), (("a.pdf", b"%PDF"), "another sort")])
def test_an_unlikely_replacement_is_pointed_out(server, cafe, file, doubt):
    form = server.form(cafe, name="menu.txt", shown=cafe.get().files[0].sha256)
    assert doubt in server.act("replace-file", form, files={"file": file}).text


def test_a_stale_review_saves_its_marks_and_does_not_vouch_for_what_it_never_showed(server, cafe):
    cafe.save(add=State(decisions=["Closed on Mondays"]))
    form = server.form(cafe) | {f"verdict-{Item('decisions', 'Cash only').id}": "retire"}
    cafe.save(add=State(decisions=["Closed on Sundays"]))
    page = server.act("review", form)
    assert "finish the review again" in page.text and "Related items" in page.text and "Sundays" in page.text
    assert "Cash only" not in server.resume(cafe)
    assert "related items" in server.page(name=cafe.name, attention=1)
    server.act("review", server.form(cafe))
    assert "No project fits" in server.page(name=cafe.name, attention=1)


@pytest.mark.parametrize("is_stale", [False, True])
def test_a_correction_leaves_the_notes_that_it_does_not_settle(server, cafe, is_stale):
    form = server.form(cafe, field="decisions", text="Dogs are welcome")
    if is_stale:
        cafe.save(State(current_state="Later"))
    cafe.note("Sanded half of the floor")
    cafe.note("Pay through Stripe", type="decision")
    cafe.note("Dogs are welcome", type="decision")
    server.act("add", form)
    resume = server.resume(cafe)
    assert "Sanded" in resume and "Stripe" in resume and resume.count("Dogs") == 1
    assert "nconfirmed" not in resume and "Warnings" not in resume
    assert len(cafe.save(State(current_state="Taken in")).savepoint.journal) == 2


def test_an_emptied_text_is_retired_and_not_doubted(server, cafe):
    cafe.save(State(current_state="Fitting out"))
    assert "outcome good" in server.act("write", server.form(cafe, field="current_state", text=" ")).text
    assert "Fitting out" not in server.resume(cafe) and "Fitting out" in server.page(f"{cafe.path.name}/-/retired")


def test_a_reason_that_cannot_be_removed_is_not_reported_as_removed(server, cafe):
    cafe.save(add=State(rejected_approaches=[Rejected("Lunch", "no time")]))
    form = server.form(cafe, item=Item("rejected_approaches", "Lunch").id, text="Lunch", reason="")
    assert server.act("reword", form).status_code == 400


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

"""The viewer and the upload page in Chromium."""

import io
import os
import re
import socket
import zipfile
from pathlib import Path

import pytest

from stateark_core import Artifact, Item, Rejected, State, Turn
from support import unavailable


@pytest.fixture
def ledger(server, tmp_path):
    project = server.store.project(f"家計簿 {tmp_path.name}")
    files = [Artifact.text("設計/集計.py", "税率 = 8\n"), Artifact.pending("図/画面.png")]
    project.save(State(executive_summary="支出を記録する", decisions=["円だけ扱う"]), artifacts=files)
    project.save(title="税率を直す", artifacts=[Artifact.edit("設計/集計.py", old="8", new="10")])
    return project


def test_browse_diff_and_upload_with_no_console_error(server, ledger, open_tab, png):
    tab = open_tab(permissions=["clipboard-read", "clipboard-write"])
    tab.goto(f"{server.ui}/")
    tab.get_by_role("link", name=ledger.name).click()
    tab.get_by_role("button", name="Compare").click()
    added, removed = tab.locator("tr.added"), tab.locator("tr.removed")
    assert "税率 = 10" in added.inner_text() and "税率 = 8" in removed.inner_text()
    colour = "row => getComputedStyle(row).backgroundColor"
    assert added.evaluate(colour) != removed.evaluate(colour)

    tab.get_by_role("link", name="v0.2", exact=True).click()
    tab.wait_for_load_state()
    tab.get_by_role("link", name="Copy handoff").click()
    tab.get_by_text("Copied").wait_for()
    assert tab.evaluate("navigator.clipboard.readText()") == ledger.handoff()

    tab.locator(".tree").get_by_role("link", name="画面.png").click()
    tab.get_by_role("link", name="Upload it").click()
    tab.wait_for_load_state()
    dropped = tab.evaluate_handle(
        """bytes => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(bytes)], "写真.png"));
            return transfer;
        }""",
        list(png),
    )
    tab.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    with tab.expect_request(lambda request: request.resource_type == "xhr"):
        tab.get_by_role("button", name="Upload", exact=True).click()
    tab.get_by_role("link", name="View 図/画面.png").click()
    tab.wait_for_load_state()
    assert tab.locator(".preview img").evaluate("image => image.naturalWidth") == 8
    assert ledger.read("図/画面.png").data == png
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "画面.png"
    assert tab.errors == []


def test_upload_without_javascript(server, ledger, open_tab, png):
    tab = open_tab(java_script_enabled=False)
    tab.goto(server.upload_page)
    tab.select_option("[name=project]", label=ledger.name)
    tab.set_input_files("[name=file]", {"name": "画面.png", "mimeType": "image/png", "buffer": png})
    tab.get_by_role("button", name="Upload", exact=True).click()
    assert "Attached 図/画面.png" in tab.get_by_role("status").inner_text()
    assert not ledger.get().pending_files


def test_stored_markup_neither_runs_nor_loads(server, open_tab):
    with socket.create_server(("127.0.0.1", 0)) as trap:
        outside = f"http://127.0.0.1:{trap.getsockname()[1]}/x"
        script = f"<script>document.title='ran';fetch('{outside}')</script>"
        markdown = f"{script}\n\n<img src='{outside}'>\n\n![a]({outside}) [b](javascript:alert(1))\n\n|a|\n|-:|\n|1|"
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{script}<image href="{outside}"/></svg>'
        files = {"a.md": markdown, "a.html": markdown, "a.svg": svg}
        server.store.project("hostile").save(
            State(current_state=markdown), artifacts=[Artifact.text(*each) for each in files.items()]
        )
        tab = open_tab()
        for page in ["", *(f"/files/{name}" for name in files)]:
            tab.goto(f"{server.ui}/hostile/v0.1{page}")
            assert tab.title().endswith("StateArk")
            assert tab.locator("main script, a[href^=javascript]").count() == 0
        assert tab.locator(".preview img").evaluate("image => image.naturalWidth") == 9
        assert tab.errors == []
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()


@pytest.fixture
def cafe(server, tmp_path):
    project = server.store.project(f"Cafe {tmp_path.name}")
    state = State(
        current_state="Fitting out",
        decisions=["Closed on Mondays", "Cash only", "Roast in house"],
        next_steps=["Paint the door", "Hang the sign"],
    )
    project.save(state, artifacts=[Artifact.text("menu.txt", "tea\n"), Artifact.pending("plan.png")], title="Plan")
    return project


class Owner:
    """Someone at a project's page, in a browser without JavaScript."""

    def __init__(self, tab, server, project):
        self.tab, self.home = tab, f"{server.ui}/{project.path.name}"

    def visit(self, path=""):
        self.tab.goto(self.home + path)
        return self

    def follow(self, name):
        return self._leave(self.tab.get_by_role("link", name=name).first)

    def press(self, name, within="main"):
        return self._leave(self.tab.locator(within).get_by_role("button", name=name, exact=True))

    def _leave(self, control):
        with self.tab.expect_navigation():
            control.click()
        return self

    def fill(self, label, text):
        self.tab.get_by_role("textbox", name=label).fill(text)
        return self

    def unfold(self, text):
        self.tab.locator("summary", has_text=text).click()
        return self

    @property
    def told(self):
        return self.tab.locator(".outcome").inner_text()


@pytest.fixture
def owner(open_tab, server, cafe):
    return Owner(open_tab(java_script_enabled=False), server, cafe)


def test_add_reword_retire_and_tick_off(server, cafe, owner):
    owner.visit().unfold("Add: Decision").fill("Decision", "Seats for 2**4").press("Add", "#decisions")
    assert "Saved as v0.2" in owner.told and owner.follow(re.compile("^Close$")).tab.locator(".outcome").count() == 0
    assert "Seats for 2**4" in server.resume(cafe)
    owner.follow("Closed on Mondays").fill("New wording", "水曜定休").press("Reword")
    owner.follow("Cash only").fill("It no longer holds", "cards are cheap now").press("Retire")
    owner.press("Tick off: Paint the door")
    resume = server.resume(cafe)
    assert "水曜定休" in resume and "Hang the sign" in resume and "nconfirmed" not in resume
    assert [gone for gone in ("Mondays", "Cash only", "Paint the door") if gone in resume] == []
    assert "cards are cheap now" in server.call("search", query="cash", project_name=cafe.name).text

    owner.follow("Retired and rejected").follow("Cash only").press("Make it current again")
    owner.unfold("Add another kind").tab.select_option("select[name=field]", label="Rejected approach")
    owner.fill("Text", "Lunch").fill("Reason", "no time").press("Add")
    assert "Cash only" in server.resume(cafe) and "Lunch — no time" in server.resume(cafe)


def test_edit_a_text(server, cafe, owner):
    text = "\n> 5 GB of photos\n  </textarea> & more"
    owner.visit().follow("Edit: Current state").fill("The text", text).press("Save")
    assert cafe.get().state.current_state == text and "> 5 GB of photos" in server.resume(cafe)
    assert owner.follow("Edit: Current state").tab.get_by_role("textbox").input_value() == text


def test_settle_unconfirmed_items_and_dismiss_a_warning(server, cafe, owner):
    cafe.note("The roof may leak", type="risk")
    cafe.save(State(decisions=["Roast in house"]), artifacts=[Artifact.text("a.py", "# ... rest unchanged ...\n")])
    assert "truncation_marker" in server.resume(cafe)
    owner.visit().press("Confirm", "#attention li:has-text('Cash only')")
    owner.press("Retire", "#attention li:has-text('Mondays')").press("Dismiss")
    owner.follow("Confirm…").tab.select_option("select[name=field]", label="Assumption")
    owner.press("Confirm")
    resume = server.resume(cafe)
    assert [gone for gone in ("Mondays", "truncation_marker") if gone in resume] == []
    assert not cafe.get().unconfirmed
    assert "Cash only" in resume and cafe.get().state.assumptions == ("The roof may leak",)


def test_settle_a_review(server, cafe, owner):
    cafe.save(State(decisions=["Closed on Mondays", "Roast in house"]))
    cafe.save(add=State(decisions=["Closed on Wednesdays"]))
    assert "Closed on Wednesdays" in owner.visit().tab.locator("#attention").inner_text()
    owner.follow("Review…").tab.get_by_role("group", name="Closed on Mondays").get_by_label("Retire").check()
    owner.fill("Reason", "changed in May").tab.get_by_role("group", name="Cash only").get_by_label("Confirm").check()
    owner.press("Finish the review")
    resume = server.resume(cafe)
    assert "Mondays" not in resume and "Cash only" in resume and "nconfirmed" not in resume
    assert cafe.get().reviewed and cafe.get().retired[0].reason == "changed in May"
    assert "Related items" not in owner.tab.content()


def replace_menu(owner, content):
    owner.unfold("Replace or remove")
    owner.tab.set_input_files("[name=file]", {"name": "new.txt", "mimeType": "text/plain", "buffer": content})
    owner.press("Replace")


def test_replace_remove_and_give_up_on_files_then_restore(server, cafe, owner):
    replace_menu(owner.visit().follow("menu.txt"), b"coffee\n")
    assert server.call("get_artifact", project_name=cafe.name, artifact_name="menu.txt").text == "coffee\n"
    owner.unfold("Replace or remove").press("Remove").press("Give up: plan.png")
    assert cafe.get().files == () and "Gave up on plan.png" in server.resume(cafe)
    owner.follow("v0.1 Plan").follow("Restore…").press("Restore v0.1")
    assert "Restore v0.1" in server.resume(cafe) and cafe.read("menu.txt").text == "tea\n"


def test_state_a_files_encoding(server, cafe, owner):
    cafe.save(artifacts=[Artifact.binary("sales.csv", "品名,値段\n".encode("cp932"))])
    owner.visit("/latest/files/sales.csv").press("Show").press("Always read it as cp932")
    assert "品名" in server.call("get_artifact", project_name=cafe.name, artifact_name="sales.csv").text


def test_merge_a_branch_with_a_side_for_each_conflict(server, cafe, owner):
    def files(text):
        return [Artifact.text(name, text) for name in ("menu.txt", "hours.txt")]

    cafe.save(add=State(decisions=["Serve cake"]), artifacts=files("cake\n"), branch="cake")
    cafe.save(artifacts=files("soup\n"))
    owner.visit().follow("Merge…").press("Merge")
    assert "Choose a side" in owner.told
    owner.tab.get_by_role("group", name="menu.txt").get_by_label("Take cake").check()
    owner.tab.get_by_role("group", name="hours.txt").get_by_label("Take main").check()
    owner.press("Merge")
    assert "Serve cake" in server.resume(cafe) and "Unmerged" not in server.resume(cafe)
    assert [cafe.read(name).text for name in ("menu.txt", "hours.txt")] == ["cake\n", "soup\n"]


def test_a_stale_page_loses_neither_side(server, cafe, owner):
    def chat_saves(**arguments):
        server.call("savepoint", project_name=cafe.name, base_version=cafe.get().version, **arguments)

    owner.visit().follow("Cash only")
    chat_saves(add={"decisions": ["Dogs are welcome"]})
    owner.fill("New wording", "Cards too").press("Reword")
    assert "saved meanwhile" in owner.told
    assert all(text in server.resume(cafe) for text in ("Dogs are welcome", "Cards too"))

    owner.follow("Edit: Current state")
    chat_saves(state={"current_state": "The chat's view"})
    owner.fill("The text", "The owner's view").press("Save")
    assert all(text in server.resume(cafe) for text in ("The chat's view", "The owner's view"))

    owner.follow("menu.txt")
    chat_saves(artifacts=[{"name": "menu.txt", "text_content": "cocoa\n"}])
    replace_menu(owner, b"coffee\n")
    assert "choose a side" in owner.told and cafe.read("menu.txt").text == "cocoa\n"
    owner.tab.locator("[value=theirs]").check()
    owner.press("Merge")
    assert cafe.read("menu.txt").text == "coffee\n"

    owner.visit("/v0.1/restore")
    chat_saves(add={"decisions": ["Open late"]})
    owner.press("Restore v0.1")
    assert "nothing was restored" in owner.told and "Open late" in server.resume(cafe)


def test_paste_back_the_answer_to_a_handoff(server, cafe, owner):
    block = cafe.handoff().rpartition("```stateark")[2].partition("```")[0].replace("[]", '["Sell beans"]', 1)
    for told in ("Saved as v0.2", "already saved"):
        owner.visit().follow("Paste the answer").fill("The chat's answer", f"Sure!\n```stateark{block}```").press(
            "Save"
        )
        assert told in owner.told
    assert "Sell beans" in server.resume(cafe)


def test_download_rename_trash_and_bring_back(server, cafe, owner):
    with owner.visit().follow("Manage").tab.expect_download() as download:
        owner.tab.get_by_role("link", name="The latest version").click()
    assert zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())).read("artifacts/menu.txt") == b"tea\n"
    renamed = server.store.project("喫茶みなと")
    owner.fill("Name", renamed.name).press("Rename")
    assert "Cash only" in server.resume(renamed)
    owner.visit().follow("Manage").press("Move to the trash")
    assert "in the trash" in server.resume(renamed)
    owner.press("Bring back: 喫茶みなと")
    assert "Cash only" in server.resume(renamed)


def test_a_correction_leaves_a_chat_unsaved_until_it_is_deleted(server, cafe, owner):
    turns = [Turn("1", "user", "What about oat milk?"), Turn("2", "assistant", "Stock it.")]
    cafe.chats.record("codex", "one", turns, title="Milk")
    owner.visit().press("Tick off: Paint the door")
    assert "oat milk" in server.resume(cafe)
    owner.follow("Milk").unfold("Delete this chat").press("Delete for good")
    assert "oat milk" not in server.resume(cafe) and not cafe.chats.list()


def test_revoke_a_client(server, cafe, owner):
    token = server.token("create", "phone").strip()
    assert "Cash only" in server.call("resume_project", token, project_name=cafe.name).text
    owner.visit().follow("Clients").press("Revoke: phone")
    assert server.request("ping", token=token).status_code == 401


def test_a_double_click_saves_once(server, cafe, owner):
    button = owner.visit().tab.get_by_role("button", name="Tick off: Paint the door")
    button.dblclick(delay=10)
    assert "Saved as v0.2" in owner.told and len(cafe.history().versions) == 2


def test_the_keyboard_alone_finds_an_item_and_corrects_it(server, cafe, open_tab):
    tab = open_tab(viewport={"width": 390, "height": 500})
    cafe.save(
        artifacts=[Artifact.text("long.txt", "filler " * 3000 + "zeppelin")], add=State(decisions=["Buy a samovar"])
    )

    def tab_to(selector):
        for _ in range(40):
            tab.keyboard.press("Tab")
            if tab.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"The keyboard does not reach {selector}")

    def enter():
        with tab.expect_navigation():
            tab.keyboard.press("Enter")

    def open_first_hit(word):
        tab.keyboard.type(f"/{word}")
        enter()
        tab_to(".hits a")
        enter()

    tab.goto(f"{server.ui}/")
    open_first_hit("zeppelin")
    assert 0 < tab.locator("#hit").bounding_box()["y"] < 500
    open_first_hit("samovar")
    tab_to("textarea")
    tab.keyboard.press("ControlOrMeta+A")
    tab.keyboard.type("Buy 1/2 a kettle")
    tab_to("button")
    enter()
    assert "Buy 1/2 a kettle" in server.resume(cafe) and tab.errors == []


@pytest.fixture(scope="module")
def axe():
    path = os.environ.get("STATEARK_TEST_AXE") or unavailable(
        "Not installed: axe-core. Set STATEARK_TEST_AXE to its script."
    )
    return Path(path).read_text(encoding="utf-8")


@pytest.mark.parametrize(("width", "scheme", "locale"), [(1100, "light", "en-US"), (340, "dark", "ja-JP")])
def test_every_page_fits_and_axe_finds_no_serious_violation(server, cafe, open_tab, axe, png, width, scheme, locale):
    long, files = "x" * 120, [Artifact.text("a.md", "# A\n\n[b](#a)\n\n|a|\n|-|\n|1|"), Artifact.binary("a.png", png)]
    files += [Artifact.text(f"{long}.py", f"def f():  # {long}\n    return 'a', 1\n# ... rest unchanged ...\n")]
    cafe.save(artifacts=[Artifact.text("menu.txt", "cake\n")], branch=long[:60])
    cafe.save(
        State(current_state=f"# T\n**a** `b` https://a.test\n```\n{long}\n```", decisions=["Closed on Mondays", long]),
        add=State(decisions=["Closed on Sundays"], rejected_approaches=[Rejected("Lunch", "no time")]),
        retire={"Cash only": long},
        artifacts=[*files, Artifact.text("menu.txt", "soup\n")],
        title=long,
    )
    cafe.note(long)
    chat = cafe.chats.record("codex", "one", [Turn("1", "user", long), Turn("2", "assistant", "Yes")]).chat_id
    server.token("create", locale)
    slug, item = cafe.path.name, Item("decisions", long).id
    below = f"""v0.1 diff v0.1/restore v0.3/review v0.3/paste v0.3/texts/current_state v0.3/items/{item} v0.3/files/a.md
        v0.3/files/a.png v0.3/files/{long}.py v0.3/history/menu.txt -/retired -/settings -/chats -/chats/{chat}"""
    paths = ["", "?q=closed", "-/trash", "-/clients", "none", f"../../upload/{server.key}?project={slug}", slug]
    tab = open_tab(viewport={"width": width, "height": 700}, color_scheme=scheme, locale=locale)

    # The markup is the same in both runs, so the second needs only the rules that colours can break.
    options = {"preload": False, "resultTypes": ["violations"], "iframes": False}
    options |= {"runOnly": ["color-contrast", "link-in-text-block"]} if scheme == "dark" else {}

    def faults():
        tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        tab.evaluate(axe)
        found = tab.evaluate("options => axe.run(options).then(result => result.violations)", options)
        serious = [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
        return serious + ["too wide"] * (tab.evaluate("document.documentElement.scrollWidth") > width)

    found = {}
    for path in [*paths, *(f"{slug}/{each}" for each in [*below.split(), "v0.2/merge"])]:
        tab.goto(f"{server.ui}/{path}")
        assert tab.locator("html").get_attribute("lang") == locale[:2]
        assert (tab.locator(".empty.narrow").count() == 1) == (path == "none"), path
        found[path] = faults()
    with tab.expect_navigation():
        tab.locator("button.primary").click()
    assert tab.locator(".conflict").count() == 1
    found["conflicts"] = faults()
    assert {path: each for path, each in found.items() if each} == {}
    tab.evaluate("document.querySelector('h1').style.opacity = 0.2")
    assert [rule for rule, _ in faults()] == ["color-contrast"]

"""The viewer and the upload page in Chromium."""

import socket

import pytest

from stateark_core import Artifact, State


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

    tab.get_by_role("link", name="画面.png").click()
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


def test_the_keyboard_reaches_search_and_a_phone_needs_no_sideways_scrolling(server, ledger, open_tab):
    ledger.save(State(current_state="x" * 300), title="y" * 100, artifacts=[Artifact.text("z" * 90, "w" * 300)])
    tab = open_tab(viewport={"width": 340, "height": 700})
    project = f"{server.ui}/{ledger.path.name}"
    pages = [f"{project}{page}" for page in ("", "/v0.3", "/diff?from=v0.1", f"/v0.3/files/{'z' * 90}")]
    for address in [*pages, server.upload_page, f"{server.ui}/"]:
        tab.goto(address)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 340, address
    tab.keyboard.press("/")
    tab.keyboard.type("円だけ")
    tab.keyboard.press("Enter")
    assert "円だけ扱う" in tab.locator(".hits").inner_text()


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

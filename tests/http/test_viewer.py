"""The viewer's pages, as the server sends them."""

import html
import re
from urllib.parse import quote, urljoin

import pytest

from stateark_core import Artifact, Project, Rejected, State
from stateark_http.web.timeline import StateSizes
from support import overwrite

TAG = '<x-evil a="1">'


def test_an_empty_store_says_what_to_do(server):
    assert "Nothing is saved yet" in server.page()
    assert "no project to upload to" in server.http.get(server.upload_page).text


@pytest.fixture(scope="module")
def kiln(server, png):
    project = server.store.project("Kiln")
    files = [
        Artifact.text("src/fire.py", "def fire():\n    return 1200\n"),
        Artifact.text("docs/a b#1%.md", "# Notes\n\n![cone](../cone.png) [code](../src/fire.py)\n"),
        Artifact.binary("cone.png", png),
        Artifact.binary("窯 'x';.bin", b"\0\1"),
        Artifact.pending("glaze.jpg"),
    ]
    state = State(executive_summary="Fires a kiln", decisions=["Use gas", "Keep __init__.py at 2*3*4 in C:\\_x"])
    project.save(state, artifacts=files, title="First firing")
    project.save(add=State(decisions=["Try wood"]), branch="wood")
    project.note("Cone 6 is enough", type="other")
    project.save(
        State(decisions=[state.decisions[1]]), artifacts=[Artifact.edit("src/fire.py", old="1200", new="1222")]
    )
    project.note("The damper sticks", type="risk")
    return project


def test_the_list_has_headlines_and_warnings(server, kiln):
    page = server.page()
    assert "Fires a kiln" in page and f"{len(kiln.resume().warnings)} warnings" in page and "1 new note" in page


def test_the_timeline_has_branches_and_the_plot(server, kiln):
    page = server.page("kiln")
    assert "wood (unmerged)" in page and "First firing" in page and "budget 23.4 KiB" in page
    assert len(set(re.findall(r'<circle[^>]* cx="(\d+)"', page))) == 2
    assert re.findall(r"<title>(v[\d.]+): ", page) == ["v0.1", "v0.3"]


def test_a_savepoint_shows_everything_and_keeps_plain_text_plain(server, kiln):
    page = server.page("kiln/latest")
    for expected in ("state_items_dropped", "Unconfirmed", "Cone 6 is enough", "The damper sticks", "fire.py"):
        assert expected in page
    assert "Keep __init__.py at 2*3*4 in C:\\_x" in page


def test_a_diff_numbers_lines_and_marks_the_change(server, kiln):
    page = server.page("kiln/diff", **{"from": "v0.2", "to": "v0.3"})
    assert "<del>Try wood</del>" in page
    assert '<tr class="added"><td></td><td>2</td><td>    return 12<mark>22</mark></td>' in page
    assert "No differences" in server.page("kiln/diff", **{"from": "v0.1", "to": "v0.1"})


def test_files_are_highlighted_previewed_or_asked_for(server, kiln):
    assert '<span class="t-k">def</span>' in server.page("kiln/v0.1/files/src/fire.py")
    assert "Upload it" in server.page("kiln/v0.1/files/glaze.jpg")
    document = server.page(f"kiln/v0.1/files/{quote('docs/a b#1%.md')}")
    assert re.search(r'<img src="[^"]*/v0.1/download/cone.png" alt="cone"', document)


def test_a_download_is_an_attachment_with_a_safe_name(server, kiln):
    response = server.http.get(f"{server.ui}/kiln/v0.1/download/{quote(kiln.get().files[3].name)}")
    assert response.content == b"\0\1"
    assert response.headers["content-disposition"] == (
        "attachment; filename=\"___x__.bin\"; filename*=UTF-8''%E7%AA%AF%20%27x%27%3B.bin"
    )
    assert response.headers["content-type"] == "application/octet-stream"
    assert response.headers["content-security-policy"].startswith("sandbox;")


def test_search_leads_to_the_line(server, kiln):
    assert "/kiln/v0.3/files/src/fire.py?source=1#L2" in server.page(q="1222")
    assert "Nothing matches" in server.page(q="zeppelin", project="kiln")


def test_the_handoff_is_the_librarys(server, kiln):
    assert server.page("kiln/v0.3/handoff") == kiln.handoff("v0.3")


@pytest.mark.parametrize(
    ("path", "status", "advice"),
    [
        ("kilm", 404, "Kiln"),
        ("kiln/v7.0", 404, "v0.3"),
        ("kiln/v0.1/files/none.txt", 404, "cone.png"),
        ("kiln/v0.1/download/glaze.jpg", 404, "Upload it"),
        ("kiln/v0.1/download/..%2f..%2f..%2f..%2f.access-key", 404, "has no file"),
        ("%00", 404, "No project"),
    ],
)
def test_an_error_page_says_what_to_do(server, kiln, path, status, advice):
    page = server.page(path, status)
    assert advice in page and "All projects" in page


def test_every_link_works_and_stored_text_is_never_markup(server, kiln):
    project = server.store.project(TAG)
    state = State(executive_summary=TAG, decisions=[TAG], rejected_approaches=[Rejected(TAG, TAG)])
    files = [Artifact.text(name, f"{TAG}\n```{TAG}\n{TAG}\n```") for name in ("a.md", "b.html", "c", "d.svg")]
    labels = {"title": TAG, "description": TAG, "source_platform": TAG}
    project.save(state, artifacts=[*files, Artifact.pending(TAG, note=TAG)], **labels)
    project.note(TAG, detail=TAG, type="decision")
    project.save(State(decisions=[]), artifacts=[Artifact.text("c", TAG * 2)], retire={TAG: TAG})

    waiting, seen = [server.ui + start for start in ("", "/kiln/", "/kiln/v0.1/", f"/?q={quote(TAG)}")], set()
    while waiting:
        if (address := waiting.pop()) in seen:
            continue
        seen.add(address)
        assert address.startswith(server.url)
        response = server.http.get(address)
        assert response.status_code == 200, address
        if response.headers["content-type"].startswith("text/html"):
            assert "<x-evil" not in response.text and " style=" not in response.text, address
            links = re.findall(r'<\w+ [^<>]*\b(?:href|src)="([^"#]+)', response.text)
            waiting += [urljoin(address, html.unescape(link)) for link in links]
    assert len(seen) > 60


def test_long_histories_and_huge_files_are_paged_or_cut(server):
    project = server.store.project("long")
    project.save(artifacts=[Artifact.text("big.txt", "".join(f"{n}\n" for n in range(30_000)))])
    project.save(artifacts=[Artifact.text("big.txt", "short\n")])
    for number in range(50):
        project.save(State(current_state=f"Step {number}"))
    assert "Page 1 of 2" in server.page("long")
    assert server.page("long", page=2).count("<circle") == 2
    assert "Only the start is shown" in server.page("long/v0.1/files/big.txt")
    assert "Show more of this file" in server.page("long/diff", to="v0.2")


def test_damage_is_shown_and_closes_no_other_page(server):
    project = server.store.project("damaged")
    project.save(State(current_state="Fine"), artifacts=[Artifact.text("a.txt", "good")])
    project.save(State(current_state="Soon lost"))
    overwrite(project.path / "v0.2/state.json", b"garbage")
    overwrite(project.path / "v0.2/artifacts/a.txt", b"evil")
    assert 'class="notice warning"' in server.page("damaged")
    assert server.page("damaged/latest/download/a.txt") == "good"
    assert "damaged" in server.page() and "damaged" in server.http.get(server.upload_page).text


def test_the_plot_measures_an_older_version_once_and_the_newest_each_time(store, shop, monkeypatch):
    shop.save(State(current_state="Later"))
    sizes, versions = StateSizes(store), shop.history().versions
    before = sizes.of("shop", versions)
    shop.note("The newest grows")
    measured, resume = [], Project.resume
    monkeypatch.setattr(Project, "resume", lambda self, label: measured.append(label) or resume(self, label))
    after = sizes.of("shop", versions)
    assert measured == ["v0.2"] and after["v0.1"] == before["v0.1"] and after["v0.2"] > before["v0.2"]


def test_the_budgets_label_stays_above_bars_that_pass_it(server):
    server.store.project("heavy").save(State(current_state="Long. " * 10_000))
    assert re.search(r'<rect class="over".*<text x="24" y="-6">budget', server.page("heavy"), re.DOTALL)

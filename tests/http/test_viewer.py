"""The viewer's pages, as the server sends them."""

import html
import io
import random
import re
import zipfile
from urllib.parse import quote, urljoin

import pytest

from stateark_core import Artifact, Item, Project, Rejected, State, Store, Turn
from stateark_http.web.prose import prose
from stateark_http.web.timeline import StateSizes
from support import overwrite

TAG = '<x-evil a="1">'


def words_of(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page))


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
    for expected in ("Fires a kiln", "1 unconfirmed item", "1 pending file", "wood (unmerged)", "1 new note"):
        assert expected in page


def test_the_list_can_be_filtered(server, kiln):
    server.store.project("Calm").save(State(executive_summary="Nothing waits"))
    assert "Calm" not in server.page(attention=1) and "Kiln" in server.page(attention=1)
    assert "Calm" in server.page(name="WAITS") and "Kiln" not in server.page(name="WAITS")
    assert "No project fits" in server.page(name="waits", attention=1)


def test_the_timeline_has_branches_and_the_plot(server, kiln):
    page = server.page("kiln")
    assert "wood (unmerged)" in page and "First firing" in page and "budget 23.4 KiB" in page
    assert len(set(re.findall(r'<circle[^>]* cx="(\d+)"', page))) == 2
    assert re.findall(r"<title>(v[\d.]+): ", page) == ["v0.1", "v0.3"]


def test_a_savepoint_shows_everything_and_keeps_plain_text_plain(server, kiln):
    page = server.page("kiln/latest")
    for expected in ("left it out", "Unconfirmed", "Cone 6 is enough", "The damper sticks", "fire.py"):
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


def test_search_marks_the_words_and_has_filters(server, kiln):
    assert "<mark>1222</mark>" in server.page(q="1222")
    assert "Nothing matches" in server.page(q="1222", kind="decisions")
    assert "Try wood" in server.page(since="2001-01-01") and "Try wood" not in server.page(until="2001-01-01")
    assert "later than" in server.page("", 400, since="2002-01-01", until="2001-01-01")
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
    project.chats.record(TAG, TAG, [Turn("1", "user", TAG, files=[TAG])], title=TAG)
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
    assert "Page 1 of 3" in server.page("long")
    assert server.page("long", page=3).count("<circle") == 2
    assert "Only a part is shown" in server.page("long/v0.1/files/big.txt")
    assert "Show more of this file" in server.page("long/diff", to="v0.2")


def test_damage_is_shown_and_closes_no_other_page(server):
    project = server.store.project("damaged")
    project.save(State(current_state="Fine"), artifacts=[Artifact.text("a.txt", "good")])
    project.save(State(current_state="Soon lost"))
    overwrite(project.path / "v0.2/state.json", b"garbage")
    overwrite(project.path / "v0.2/artifacts/a.txt", b"evil")
    assert "Something saved is damaged" in server.page("damaged")
    assert server.page("damaged/latest/download/a.txt") == "good"
    assert "damaged" in server.page() and "damaged" in server.http.get(server.upload_page).text


def test_the_plot_measures_an_older_version_once_and_the_newest_each_time(store, shop, monkeypatch):
    shop.save(State(current_state="Later"))
    sizes, versions = StateSizes(store), shop.history().versions
    before = sizes.of("shop", versions)
    shop.note("The newest grows")
    measured, resume = [], Project.resume
    monkeypatch.setattr(Project, "resume", lambda self, label, **_: measured.append(label) or resume(self, label))
    after = sizes.of("shop", versions)
    assert measured == ["v0.2"] and after["v0.1"] == before["v0.1"] and after["v0.2"] > before["v0.2"]


def test_the_budgets_label_stays_above_bars_that_pass_it(server):
    server.store.project("heavy").save(State(current_state="Long. " * 10_000))
    assert re.search(r'<rect class="over".*<text x="24" y="-6">budget', server.page("heavy"), re.DOTALL)


ODD = [
    "2**10 to 2**20",
    "src/**/*.py and tests/**/*.py",
    "handlers[kind](event)",
    "> 5 GB files",
    "[a](https://a.test/1)",
]


def test_every_character_shows_in_views_and_comparisons(server):
    project = server.store.project("odd")
    project.save(State(current_state="\n".join(ODD), decisions=ODD))
    for path in ("odd", "odd/v0.1", "odd/diff"):
        assert [words_of(server.page(path)).count(text) >= 2 for text in ODD] == [True] * len(ODD), path
    project.save(State(current_state="\n".join(ODD).replace("/1", "/2")))
    page = server.page("odd/diff")
    assert "<del>[a](https://a.test/1)</del>" in page and "<ins>[a](https://a.test/2)</ins>" in page


def test_markdown_styles_a_text_and_loses_nothing():
    styled = prose("# Plan\n- a **big** `x`\n\n|a|b|\n|-|-|\n|1|2|3|")
    for expected in ('class="title"', "<strong>big</strong>", "<code>x</code>", "<td>3</td>"):
        assert expected in styled
    pieces = [
        *"*_`#>-+[]()<&\\~! \n\n\t",
        "**",
        "```",
        "1. ",
        "7. ",
        "word",
        "語",
        "&amp;",
        "https://a.test/_x_",
        "    ",
    ]
    generator = random.Random(1)
    for _ in range(500):
        text = "".join(generator.choices(pieces, k=30))
        assert words_of(prose(text)).replace("\n", "") == text.replace("\n", "")


@pytest.fixture(scope="module")
def orchard(server):
    project = server.store.project("orchard")
    long = "".join(f"{n}\n" for n in range(25_000)) + "medlar\n" + "filler " * 200_000 + "sloe\n"
    files = [
        Artifact.text("trees.txt", "one\nquince\n"),
        Artifact.text("long.txt", long),
        Artifact.text("yuzu.txt", ""),
    ]
    state = State(
        current_state="Pruning\nthe walnut",
        decisions=["Plant apples", "Plant pears — two rows", "Graft plums"],
        next_steps=["Order figs"],
    )
    project.save(state, artifacts=files, title="Cherry year", description="A mulberry farm")
    project.note("Frost hit the peaches", type="other")
    project.save(
        State(current_state="Resting", decisions=["Plant apples", "Plant pears — two rows"], next_steps=[]),
        retire={"Plant apples": "too many wasps"},
    )
    project.save(artifacts=[Artifact.text("trees.txt", "new\n" * 30 + "one\nquince\n")], branch="more")
    project.note("Net the apricots", type="decision")
    project.chats.record("codex", "s", [Turn(str(n), "user", "kiwi" if n == 120 else "hm") for n in range(130)])
    return project


FRUITS = "quince medlar sloe yuzu walnut apples wasps pears plums figs cherry mulberry peaches apricots kiwi"


@pytest.mark.parametrize("word", FRUITS.split())
def test_a_hit_leads_to_a_page_that_marks_its_word(server, orchard, word):
    links = re.findall(r'<li>\s*<a href="([^"]+)"', server.page(q=word, project="orchard"))
    assert links
    for link in links:
        address, _, anchor = urljoin(f"{server.ui}/", html.unescape(link)).partition("#")
        page = server.http.get(address).text
        assert anchor == "hit" and f'<mark id="hit">{word}</mark>' in page.lower(), address
        assert word != "quince" or '<li id="L2"><mark id="hit">' in page


def test_an_item_has_its_history_and_the_retired_have_a_page(server):
    project = server.store.project("cafe")
    first, second = Item("decisions", "Closed on Mondays"), Item("decisions", "水曜定休")
    project.save(
        State(decisions=[first.text], rejected_approaches=[Rejected("Lunch", "no time")]), source_platform="Ada"
    )
    project.save(reword={first.id: second.text})
    project.save(State(decisions=[]))
    project.save(add=State(decisions=[second.id]))
    project.save(retire={second.id: "open every day"})
    story = r"Retired\s+open every day.*v0.5.*Confirmed.*v0.4.*Became unconfirmed"
    story += r".*Reworded\s+水曜定休.*Came in\s+Closed on.*Ada"
    for path in (f"v0.1/items/{first.id}", f"v0.5/items/{second.id}"):
        assert re.search(story, words_of(server.page(f"cafe/{path}")), re.DOTALL)
    assert re.search(r"Lunch — no time.*水曜定休\s+open every day", words_of(server.page("cafe/-/retired")), re.DOTALL)


def test_a_file_has_its_history_and_a_carried_one_shows_its_last_change(server):
    project = server.store.project("ledger")
    for artifact in (Artifact.pending("a.txt"), Artifact.text("a.txt", "1\n"), Artifact.text("a.txt", "2\n")):
        project.save(artifacts=[artifact])
    project.save(State(current_state="Idle"))
    project.save(delete=["a.txt"])
    events = re.findall(r"<strong>(\w+)</strong>.*?>(v0.\d)<", server.page("ledger/v0.2/history/a.txt"), re.DOTALL)
    assert events == [("Removed", "v0.5"), ("Changed", "v0.3"), ("Added", "v0.2"), ("Pending", "v0.1")]
    page = server.page("ledger/diff", to="v0.4", file="a.txt")
    assert "v0.2 → v0.3" in page and "its last change" in page


def test_the_history_pages_follow_a_version_that_changes_in_place(server):
    project = server.store.project("Vault")
    project.save(State(decisions=["Keep a diary"]), artifacts=[Artifact.pending("plan.txt")])
    project.save(retire={"Keep a diary": "hunter2 said so"})

    def pages():
        addresses = ("vault/-/retired", "vault/v0.2/history/plan.txt")
        return words_of("".join(server.http.get(f"{server.ui}/{each}").text for each in addresses))

    assert all(word in pages() for word in ("hunter2 said so", "Pending"))
    project.attach(Artifact.text("plan.txt", "Dig"))
    assert "Added" in pages()
    project.purge(text="hunter2")
    assert "[purged] said so" in pages()


def test_a_comparison_that_runs_backwards_says_so_and_raises_no_alarm(server, kiln):
    backwards = server.page("kiln/diff", **{"from": "v0.2", "to": "v0.1"})
    assert "runs backwards" in backwards and "Check that these were meant" not in backwards
    assert "different branches" in server.page("kiln/diff", **{"from": "v0.2", "to": "v0.3"})
    assert "Check that these were meant" in server.page("kiln/diff")
    assert ">v0.2 [wood] </option>" in backwards and ">v0.1 First firing</option>" in backwards


def test_links_to_sections_and_old_addresses_lead_there(server):
    project = server.store.project("First Name")
    text = "[a](#setting-up-1) [b](b.md#設計) [c](#main)\n# Setting up!\n# Setting `up`\n# Main"
    project.save(artifacts=[Artifact.text("a.md", text), Artifact.text("b.md", "## 設計")])
    project.rename("Second")
    response = server.http.get(f"{server.ui}/first-name/v0.1/files/a.md?x=1", follow_redirects=True)
    assert str(response.url) == f"{server.ui}/second/v0.1/files/a.md?x=1"
    for name in ("setting-up-1", "main"):
        assert f'href="#section-{name}"' in response.text and f'id="section-{name}"' in response.text
    assert f"b.md#section-{quote('設計')}" in response.text and 'id="section-設計"' in server.page(
        "second/v0.1/files/b.md"
    )


def test_a_branch_may_have_the_name_of_a_page(server, kiln):
    project = server.store.project("named")
    project.save(State(current_state="Main"))
    project.save(State(current_state="On the side"), branch="retired")
    assert "On the side" in server.page("named/retired")


def test_a_pdf_opens_at_an_address_without_the_key(server):
    server.store.project("papers").save(
        artifacts=[Artifact.binary("a b.pdf", b"%PDF-1.4"), Artifact.text("a.html", "x")]
    )
    response = server.http.get(f"{server.ui}/papers/v0.1/open/a b.pdf", follow_redirects=True)
    assert (response.content, response.headers["content-type"]) == (b"%PDF-1.4", "application/pdf")
    assert response.headers["content-disposition"].startswith("inline;") and server.key not in str(response.url)
    assert server.http.get(f"{server.ui}/papers/v0.1/open/a.html", follow_redirects=True).status_code == 404
    assert server.http.get("/pdf/made-up/a.pdf").status_code == 404


def test_zips_are_streamed_and_damage_is_an_error_page(server, tmp_path):
    project, noise = server.store.project("zipped"), random.Random(1).randbytes(2_000_000)
    project.save(artifacts=[Artifact.binary("noise.bin", noise)])
    one, whole = (server.http.get(f"{server.ui}/zipped/{part}/zip") for part in ("latest", "-"))
    assert one.headers["transfer-encoding"] == "chunked" and "zipped-v0.1.zip" in one.headers["content-disposition"]
    assert zipfile.ZipFile(io.BytesIO(one.content)).read("artifacts/noise.bin") == noise
    (tmp_path / "whole.zip").write_bytes(whole.content)
    assert Store(tmp_path / "other").import_zip(tmp_path / "whole.zip").versions == ("v0.1",)
    overwrite(project.path / "v0.1/artifacts/noise.bin", b"gone")
    assert "noise.bin" in server.page("zipped/v0.1/zip", 500)


def test_a_long_chat_is_paged(server):
    project = server.store.project("talkative")
    project.save(State(current_state="Talking"))
    chat = project.chats.record("codex", "s", [Turn(str(n), "user", f"Remark {n}.") for n in range(1, 103)]).chat_id
    first, second = (server.page(f"talkative/-/chats/{chat}", start=start) for start in (1, 101))
    assert "Remark 100." in first and "Remark 101." not in first and "start=101" in first
    assert "Remark 102." in second and "Earlier messages" in second and "Later messages" not in second

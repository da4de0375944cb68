"""The upload form, as a browser without JavaScript or a script sends it."""

import re

import pytest

from stateark_core import Artifact, State
from support import tree

LIMIT = 1 << 20


@pytest.fixture(scope="module")
def server(tmp_path_factory, http_server):
    limits = {"STATEARK_MAX_UPLOAD_BYTES": LIMIT, "STATEARK_MAX_ARTIFACT_BYTES": 1000}
    with http_server(tmp_path_factory.mktemp("uploads") / "store", **limits) as running:
        yield running


@pytest.fixture
def paper(server, tmp_path):
    project = server.store.project(f"論文 {tmp_path.name}")
    project.save(State(current_state="Draft"), artifacts=[Artifact.pending("figures/図1.png", note="The plot")])
    return project


def test_an_upload_resolves_the_pending_entry(server, paper, png):
    assert "figures/図1.png" in server.http.get(server.upload_page).text
    response = server.upload(("図1.png", png), project=paper.name, version="", note="描き直した")
    assert response.status_code == 200 and "Attached figures/図1.png" in response.text
    assert [(each.name, each.note) for each in paper.get().files] == [("figures/図1.png", "描き直した")]
    assert paper.read("figures/図1.png").data == png


def test_the_fields_may_come_first_and_one_upload_serves_every_version_that_waits(server, paper):
    paper.save(State(current_state="Later"))
    paper.save(State(current_state="Aside"), branch="aside")
    paper.save(delete=["figures/図1.png"])
    paper.save(artifacts=[Artifact.pending("figures/図1.png", note="Another plot")])
    fields = {"csrf": server.csrf(), "project": paper.path.name, "version": "0.1", "name": "figures/図1.png"}
    response = server.http.post(server.upload_page, data=fields, files={"file": ("IMG_1.png", b"\0")})
    assert "2 other versions that waited" in response.text and "v0.5 is newer, and is unchanged" in response.text
    assert [paper.read("figures/図1.png", f"v0.{n}").data for n in (1, 2, 3, 5)] == [b"\0", b"\0", b"\0", None]


def test_after_a_long_wait_the_latest_and_the_nearest_versions_are_served(server, paper):
    for number in range(27):
        paper.save(State(current_state=f"Draft {number}"))
    assert server.upload(("図1.png", b"x"), project=paper.name, version="v0.1").is_success
    waiting = [info.version for info in paper.history().versions if paper.get(info.version).pending_files]
    assert waiting == ["v0.26", "v0.27"] and server.store.verify(paper.name).ok


def test_several_files_arrive_exactly(server, paper):
    files = {"empty.txt": b"", "edges.bin": b"\r\n--\r\n\0\xff\r\n"}
    assert server.upload(*files.items(), project=paper.name).is_success
    assert {name: paper.read(name).data for name in files} == files


def test_a_name_cannot_leave_the_version(server, paper):
    assert server.upload(("../../../evil.txt", b"x"), project=paper.name).is_success
    assert list(server.root.parent.rglob("evil.txt")) == [paper.path / "v0.1/artifacts/evil.txt"]


def test_a_name_that_fits_two_pending_files_is_not_guessed(server, paper):
    paper.save(artifacts=[Artifact.pending("old/図1.png")])
    response = server.upload(("図1.png", b"x"), project=paper.name)
    assert response.status_code == 400 and "could be" in response.text
    assert len(paper.get().pending_files) == 2


def test_a_csrf_token_works_once(server, paper):
    csrf = server.csrf()
    attempts = [("a", csrf), ("b", csrf), ("c", "made-up"), ("d", "")]
    answers = [server.upload((name, b"x"), project=paper.name, csrf=token) for name, token in attempts]
    assert [answer.status_code for answer in answers] == [200, 400, 400, 400]
    assert {entry.name for entry in paper.get().files} == {"a", "figures/図1.png"}
    assert server.upload(("e", b"x"), project=paper.name, csrf=server.csrf_in(answers[-1].text)).is_success


@pytest.mark.parametrize(("size", "status"), [(LIMIT, 200), (LIMIT + 1, 413), (3 * LIMIT, 413)])
def test_the_limit_is_the_upload_limit(server, paper, size, status):
    response = server.upload(("big.bin", bytes(size)), project=paper.name)
    assert response.status_code == status
    assert ("An upload holds at most 1 MiB" in response.text) == (status == 413)
    assert len(paper.get().files) == (2 if status == 200 else 1)


@pytest.mark.parametrize(
    ("files", "fields", "status", "cause"),
    [
        ([], {}, 400, "Choose a project and a file"),
        ([("a", b"x")], {"project": "論文"}, 404, "No project"),
        ([("a", b"x")], {"version": "v9.9"}, 404, "v9.9"),
        ([("a", b"x"), ("b", b"y")], {"name": "c"}, 400, "names one file"),
        ([("a", b"x")], {"note": "n" * 20_000}, 400, "too large"),
    ],
)
def test_a_refused_upload_says_why_and_writes_nothing(server, paper, files, fields, status, cause):
    before = tree(server.root)
    response = server.upload(*files, **{"project": paper.name, **fields})
    assert response.status_code == status and cause in response.text
    assert tree(server.root) == before


@pytest.mark.parametrize("content_type", ["text/plain", "multipart/form-data", "multipart/form-data; boundary=b"])
def test_a_form_that_is_cut_short_stores_nothing(server, paper, content_type):
    part = '--b\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n{}\r\n'
    parts = [("csrf", "", server.csrf()), ("project", "", paper.name), ("file", '; filename="a"', "half")]
    body = "".join(part.format(*each) for each in parts).encode()
    assert server.http.post(server.upload_page, content=body, headers={"Content-Type": content_type}).status_code == 400
    assert len(paper.get().files) == 1


def test_the_answer_links_to_the_file_and_lists_warnings_once(server):
    project = server.store.project("in/out")
    project.save(State(decisions=["Use gas"]))
    project.save(State(decisions=[]))
    page = server.upload(("a.txt", b"a"), ("b.txt", b"b"), project="in/out").text
    assert "/in-out/v0.2/files/b.txt" in page
    assert page.count("state_items_dropped") == 1


def test_a_final_slash_is_forgiven(server, paper):
    assert f'action="../../upload/{server.key}"' in server.http.get(f"{server.upload_page}/").text
    assert server.http.post(f"{server.mcp}/", json={"jsonrpc": "2.0", "id": 1, "method": "ping"}).is_success


def chosen_project(page):
    return re.findall(r'<option value="([^"]+)" selected>', page.partition('name="version"')[0])


def test_a_chats_link_names_its_project_and_a_bare_one_guesses_none(server, paper):
    reply = server.call("savepoint", project_name=paper.name, state={"current_state": "Waiting"}).text
    link = re.search(rf"{server.upload_page}\S*", reply)[0]
    server.store.project("a later one").save(artifacts=[Artifact.pending("x.png")])
    assert chosen_project(server.http.get(link).text) == [paper.path.name]
    assert chosen_project(server.http.get(server.upload_page).text) == []


def answer(server, question, name):
    held = re.search(r'name="held" value="([^"]+)"', question.text)[1]
    assert question.status_code == 409 and f'name="name-0" value="{name}"' in question.text
    return server.upload(csrf=server.csrf_in(question.text), held=held, accept="text/html", **{"name-0": name})


@pytest.mark.parametrize(("choice", "count"), [("assets/img/logo.png", 2), ("logo.png", 3)])
def test_a_corrected_file_is_offered_as_a_replacement(server, paper, choice, count):
    paper.save(artifacts=[Artifact.binary("assets/img/logo.png", b"old")])
    question = server.upload(("logo.png", b"new"), project=paper.name, accept="text/html")
    assert len(paper.get().files) == 2 and paper.read("assets/img/logo.png").data == b"old"
    assert answer(server, question, choice).is_success
    assert paper.read(choice).data == b"new" and len(paper.get().files) == count


@pytest.mark.parametrize(
    ("file", "fields", "words"),
    [
        (("scan.pdf", b"%PDF-"), {"name": "figures/図1.png"}, "another sort of file"),
        (("図1.png", b""), {}, "is empty"),
        (("a.png", b"x"), {"name": "figures/図1.png", "shown_project": "other", "version": "v9.9"}, "another project"),
    ],
)
def test_a_doubtful_upload_waits_for_an_answer(server, paper, file, fields, words):
    question = server.upload(file, project=paper.name, accept="text/html", **fields)
    assert words in question.text and paper.get().pending_files
    assert answer(server, question, "figures/図1.png").is_success
    assert paper.read("figures/図1.png").data == file[1]


def test_a_double_click_stores_once_and_reports_it_twice(server, paper):
    csrf = server.csrf()
    assert "Attached a.txt" in server.upload(("a.txt", b"x"), project=paper.name, csrf=csrf).text
    before = tree(server.root)
    assert "Attached a.txt" in server.upload(("a.txt", b"x"), project=paper.name, csrf=csrf).text
    assert server.upload(("a.txt", b"y"), project=paper.name, csrf=csrf).status_code == 400
    assert tree(server.root) == before

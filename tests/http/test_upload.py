"""The upload form, as a browser without JavaScript or a script sends it."""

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


def test_the_fields_may_come_first_and_name_an_older_version(server, paper):
    paper.save(State(current_state="Later"))
    fields = {"csrf": server.csrf(), "project": paper.path.name, "version": "0.1", "name": "figures/図1.png"}
    assert server.http.post(server.upload_page, data=fields, files={"file": ("IMG_1.png", b"\0")}).is_success
    assert not paper.get("v0.1").pending_files and paper.get("v0.2").pending_files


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
    assert page.count("state_items_dropped") == 1 and "## " not in page


def test_a_final_slash_is_forgiven(server, paper):
    assert f'action="../../upload/{server.key}"' in server.http.get(f"{server.upload_page}/").text
    assert server.http.post(f"{server.mcp}/", json={"jsonrpc": "2.0", "id": 1, "method": "ping"}).is_success

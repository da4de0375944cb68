"""Programs keep working, and what users stored keeps opening. The fixtures are never rewritten."""

import shutil

import pytest

import surface
from stateark_core import Artifact, Rejected, State, Store
from support import REPOSITORY, codes, tree

FIXTURES = REPOSITORY / "tests/fixtures"


def test_nothing_public_is_withdrawn():
    assert surface.withdrawn() == []


def test_nothing_becomes_public_by_accident():
    """If it is meant to be kept for ever, run `python tests/surface.py`."""
    assert sorted(surface.facts() - surface.promised()) == []


@pytest.fixture(params=["store", "export"])
def old(request, root):
    if request.param == "store":
        shutil.copytree(FIXTURES / "store-1", root)
    else:
        Store(root).import_zip(FIXTURES / "export-1.zip")
    return Store(root)


def test_what_the_first_release_stored_opens_whole(old):
    project = old.find("Tide Chart")
    head = project.get()
    assert (project.name, head.version, old.verify().problems) == ("潮汐表", "v1.0", ())
    assert head.state == State(
        executive_summary="Tide tables for a sailing club",
        decisions=["Show local time", "Store heights in millimetres"],
        rejected_approaches=[Rejected("Scraping", "the layout changes")],
    )
    assert [item.text for item in head.unconfirmed] == ["No paid feeds"]
    assert [note.summary for note in project.journal()] == ["Ask the harbour master"]
    assert [finding.code for finding in head.open_warnings] == ["truncation_marker"]
    assert {entry.name: project.read(entry.name).data for entry in head.files} == {
        "src/潮.py": b"DAYS = 14\r\n",
        "all.bin": bytes(range(256)),
        "_aux.txt": b"# ... rest unchanged\n",
        "flag.png": None,
    }
    assert project.read("idea.txt", "moon").text == "phases"
    assert project.history().unmerged_branches == ("moon",)
    assert "too coarse" in old.search("centimetres").text
    assert tree(project.path / "v1.0") == tree(FIXTURES / "store-1/projects/潮汐表/v1.0")


def test_it_can_be_continued(old):
    project = old.project("潮汐表")
    project.merge("moon")
    saved = project.save(
        retire={project.get().unconfirmed[0].id: "free now"}, artifacts=[Artifact.text("aux.txt", "ok")]
    )
    assert (saved.version, codes(saved), len(saved.savepoint.files)) == ("v1.2", [], 5)
    assert old.verify().problems == ()

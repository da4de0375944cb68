"""Reads forgive, writes do not guess."""

import unicodedata

import pytest

from stateark_core import Artifact, InvalidInputError, NotFoundError, State
from support import codes, tree

STATE = State(executive_summary="x")


def create(store, *names):
    return [store.project(name).save(STATE) for name in names]


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("Tide Chart", "tide-chart"),
        ("家計簿", "家計簿"),
        ("  Ｃａｆé / Über ", "café-über"),
        ("हिन्दी", "हिन्दी"),
        ("../../etc", "etc"),
        ("🎉", "project"),
        ("CON", "con-project"),
        ("a\0b\ud800c", "a-b-c"),
        ("長" * 200, "長" * 30),
    ],
)
def test_slugs_keep_every_script_and_are_safe(store, root, name, slug):
    create(store, name)
    assert store.find(name).path == root / "projects" / slug


@pytest.mark.parametrize("name", ["", "   ", "x" * 201])
def test_an_empty_or_overlong_name_is_refused(store, name):
    with pytest.raises(InvalidInputError):
        store.project(name)


@pytest.mark.parametrize(
    "same", ["ガイド app", "ガイド APP", "ｶﾞｲﾄﾞ ａｐｐ", unicodedata.normalize("NFD", "ガイド app"), "ガイド-app"]
)
def test_a_write_matches_case_width_form_or_the_slug(store, same):
    assert create(store, "ガイド app", same)[1].version == "v0.2"


def test_a_near_name_starts_a_new_project_and_names_the_first(store):
    _, second = create(store, "Tide Chart", "tide chart!")
    assert (second.version, second.savepoint.project_slug) == ("v0.1", "tide-chart-2")
    assert codes(second) == ["similar_project_exists"]
    assert '"Tide Chart"' in second.text
    assert store.find("tide chart!").path.name == "tide-chart-2"


def test_nothing_reaches_another_japanese_project(store, root):
    create(store, "家計簿アプリ")
    before, other = tree(root), store.project("旅行計画")
    for act in (lambda: other.note("x"), lambda: other.attach(Artifact.text("a", "a")), lambda: store.find("旅行計画")):
        with pytest.raises(NotFoundError) as refusal:
            act()
        assert str(root) in str(refusal.value)
        assert "家計簿アプリ" in str(refusal.value)
    assert tree(root) == before


def test_another_number_is_another_project(store):
    create(store, "Report 2024")
    with pytest.raises(NotFoundError, match='Did you mean "Report 2024"'):
        store.project("Report 2025").attach(Artifact.text("a.txt", "a"))
    with pytest.raises(NotFoundError):
        store.find("Report 2025")


@pytest.mark.parametrize("near", ["tidechart", "tide_chart", "chart", "Tide Chrat"])
def test_a_read_forgives_and_says_what_it_chose(store, near):
    create(store, "Tide Chart", "shop")
    found = store.find(near)
    assert (found.name, found.found_as) == ("Tide Chart", near)
    assert f'"{near}" was taken to mean' in found.resume().text
    assert not store.project(near).exists


def test_several_fitting_projects_are_listed(store):
    create(store, "web shop", "web site")
    with pytest.raises(NotFoundError, match='"web shop", "web site"'):
        store.find("web")

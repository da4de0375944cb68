"""What every import keeps to: only what is new, nothing replaced, and the source untouched."""

import json
import sys
import tempfile
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stateark_core import Artifact, ImportedItem, Importer, InvalidInputError, State, Store, hookimpl
from stateark_import import markdown
from support import stateark, tree

KEY = "ghp_" + "k3Jx9Qw2Lm5Zp8Rt1Vb4Ny7Hc0Fd6Gs2Ae9U"
NOTES = "## Decisions\n- Use SQLite\n- Host on fern.internal\n## Commands\nmake\n"


def test_a_dry_run_lists_what_a_real_one_brings_and_neither_changes_the_source(store, repository):
    before = tree(repository)
    rehearsed = store.import_path(repository, name="shop", dry_run=True)
    assert not store.root.exists()
    assert "+ constraint: Never edit an applied migration" in rehearsed.text
    real = store.import_path(repository, name="shop")
    assert (real.items, real.retired, real.files) == (rehearsed.items, rehearsed.retired, rehearsed.files)
    assert store.project("shop").read("imported/kilnbook/CLAUDE.md").data == before["CLAUDE.md"]
    assert tree(repository) == before
    assert store.import_path(repository, name="shop").text == "Nothing is new for shop.\n"
    assert store.verify().ok


def test_what_the_user_retired_reworded_or_deleted_stays_so(imported, store):
    imported({"CLAUDE.md": NOTES})
    shop = store.project("shop")
    shop.save(State(decisions=["Host on fern.internal, always"]), delete=["imported/"], retire={"Use SQLite": "slow"})
    result = imported({"CLAUDE.md": NOTES + "## Rules\n- Be kind\n"})
    assert ([item.text for item in result.items], result.files) == (["Be kind"], ())
    assert shop.get().state.decisions == ("Host on fern.internal, always",)


def test_what_the_user_took_back_is_not_retired_again(imported, store):
    imported({"CLAUDE.md": "## TODO\n- [ ] Ship\n"})
    assert len(imported({"CLAUDE.md": "## TODO\n- [x] Ship\n"}).retired) == 1
    store.project("shop").save(add=State(next_steps=["Ship"]))
    assert imported({}).versions == ()


def test_a_purged_text_or_file_does_not_come_back(imported, store):
    imported({"CLAUDE.md": NOTES + f"## Rules\n- The token is {KEY}\n", "AGENTS.md": "Ann's salary\n"})
    shop = store.project("shop")
    assert KEY not in shop.get().state.constraints[0]
    for purged in ({"text": "fern.internal"}, {"text": KEY}, {"file": "imported/work/AGENTS.md"}):
        shop.purge(**purged)
    assert imported({}).versions == ()
    result = imported({"CLAUDE.md": NOTES + "## Rules\n- Ping fern.internal\n"})
    assert result.items[0].text == "Ping [purged]"
    assert [name for name, data in tree(store.root).items() if b"fern.internal" in data or b"salary" in data] == []


def test_a_project_keeps_its_own_texts_and_files(imported, store, shop):
    shop.save(State(resume_instructions="Run the tests"), artifacts=[Artifact.text("CLAUDE.md", "mine")])
    imported({"CLAUDE.md": "## Overview\nAnother thing.\n"})
    state = shop.get().state
    assert (state.executive_summary, state.resume_instructions) == ("A web shop", "Run the tests")
    assert shop.read("CLAUDE.md").text == "mine"
    assert state.next_steps[0].endswith("imported/work/CLAUDE.md. Save what matters from it, and retire this step.")


def test_a_file_that_was_saved_before_is_still_read_once(imported, shop):
    shop.save(artifacts=[Artifact.text("CLAUDE.md", NOTES)])
    assert "read the rest of CLAUDE.md" in imported({"CLAUDE.md": NOTES}).text
    assert [entry.name for entry in shop.get().files] == ["CLAUDE.md"]
    assert imported({}).versions == ()


PIECES = st.sampled_from(
    ["## Decisions", "## Rejected", "## TODO", "## Overview", "### x", "# T", "---", "```", "", "Never:", "<!--", "|a|"]
) | st.builds(
    "{}{}{}".format,
    st.sampled_from(["- ", "- [x] ", "- ~~", "  - ", "- [2024-01-01] ", ""]),
    st.sampled_from(["a", "A.", "ａ", "a: b", ": b", "[a1b2c3]", "a1b2c3", "[a1b2c3] a", "...", "same as before", KEY]),
    st.sampled_from(["", "~~", " (2024-01-01)", " (2024-01-01 v0.2)"]),
)


@given(st.lists(PIECES, max_size=12))
def test_a_second_import_of_any_note_finds_nothing_new(pieces):
    with tempfile.TemporaryDirectory() as folder:
        store, source = Store(Path(folder, "store")), Path(folder, "CLAUDE.md")
        source.write_text("\n".join(["## Rules", *pieces]), encoding="utf-8")
        assert store.import_path(source, name="shop").problems == ()
        assert store.import_path(source, name="shop").versions == ()


def test_the_project_is_the_linked_one_or_must_be_named(imported, shop, tmp_path):
    with pytest.raises(InvalidInputError, match="--name"):
        imported({"CLAUDE.md": NOTES}, name=None)
    shop.link(tmp_path / "work")
    assert imported({}, "CLAUDE.md", name=None).files == ("CLAUDE.md",)


def test_something_unknown_gets_the_list_of_what_is_understood(imported):
    with pytest.raises(InvalidInputError, match=r"(?s)in README\.md.*stateark export.*CLAUDE\.md.*ChatGPT"):
        imported({"README.md": "# Hello\n## Decisions\n- x\n"}, "README.md")


def test_a_missing_extra_is_one_line(store, repository, monkeypatch):
    markdown._parser.cache_clear()
    monkeypatch.setitem(sys.modules, "markdown_it", None)
    with pytest.raises(InvalidInputError) as refusal:
        store.import_path(repository, name="shop")
    assert str(refusal.value).count('the "import" extra') == 1
    assert "\n" not in str(refusal.value)


def test_notes_and_items_can_have_their_original_times(shop):
    result = shop.import_items([ImportedItem("decisions", "Sell mugs", at=date(2021, 3, 4))])
    assert result.versions == ("v0.2",)
    shop.note("Kilns are slow", type="finding", at="2022-05-06")
    assert "Kilns are slow (2022-05-06)" in shop.resume().text
    shop.save(add=State(decisions=["Sell cups"]))
    assert "Sell mugs (2021-03-04 v0.2)" in shop.resume().text
    assert "Kilns are slow (2022-05-06 v0.3)" in shop.resume().text
    assert shop.note("x", at=datetime(2020, 1, 2, 3, tzinfo=UTC)).entry.at == "2020-01-02T03:00:00.000Z"


@pytest.mark.parametrize("at", ["last week", "2999-01-01", 5])
def test_a_time_that_cannot_be_original_is_refused(shop, at):
    with pytest.raises(InvalidInputError, match=r"^at "):
        shop.note("x", at=at)


def test_a_plugins_importer_that_fails_costs_only_its_own_file(root, tmp_path):
    def read(path, progress):
        yield ImportedItem("next_steps", path.read_text(encoding="utf-8").split(":")[1])

    class Todo:
        @hookimpl
        def stateark_importers(self):
            return [
                Importer("broken", lambda path: 1 / 0, read),
                Importer("todo", lambda path: path.glob("*.todo"), read),
            ]

    (tmp_path / "a.todo").write_text("no colon", encoding="utf-8")
    (tmp_path / "b.todo").write_text("1:Ship", encoding="utf-8")
    result = Store(root, plugins=[Todo()], discover=False).import_path(tmp_path, name="shop")
    assert [item.text for item in result.items] == ["Ship"]
    assert ["ZeroDivisionError" in result.problems[0], "a.todo" in result.problems[1]] == [True, True]


def test_a_zip_of_our_own_can_be_rehearsed_and_needs_no_plugin(shop, tmp_path):
    other = Store(tmp_path / "other", discover=False)
    path = shop.export_zip(tmp_path / "shop.zip").path
    assert other.import_path(path, dry_run=True).text == "Would import 1 new version of shop.\n"
    assert not other.root.exists()
    assert other.import_path(path).versions == ("v0.1",)


def test_init_gives_a_first_resume_to_work_from(root, repository):
    declined = stateark("--root", root, "init", stdin="n\nn\nn\n", cwd=repository).stdout
    assert "Import CLAUDE.md, docs/adr/ (5 files)?" in declined
    assert Store(root).project("kilnbook").get().files == ()
    stateark("--root", root, "init", "--yes", cwd=repository)
    resume = Store(root).resume("kilnbook")
    assert (resume.warnings, resume.review_due) == ((), False)
    for expected in [
        "book shelf space in its two kilns",
        "could not sort into this state: CLAUDE.md (its opening, Commands, Architecture).",
        "Do not: call Stripe from a view",
        "rules out overlapping bookings. (ADR 4) (2025-03-18 v0.2)",
        "Export bookings as iCal",
    ]:
        assert expected in resume.text
    assert ["one SQLite file" in resume.text, "Waiting list" in resume.text] == [False, False]
    assert "Import" not in stateark("--root", root, "init", "--yes", cwd=repository).stdout
    assert json.loads(stateark("--root", root, "import", ".", "--json", cwd=repository).stdout)["versions"] == []

"""Notes between savepoints."""

import threading

import pytest

from stateark_core import Artifact, InvalidInputError, NotFoundError, Rejected, Settings, State, Store
from support import codes


def summaries(entries):
    return [entry.summary for entry in entries]


def test_only_a_saved_project_has_a_journal(store, root):
    with pytest.raises(NotFoundError):
        store.project("new").note("x")
    assert not root.exists()


def test_notes_show_in_resume_and_move_into_the_next_version(shop):
    entry = shop.note("Ship in May", type="decision", detail="Before the fair", session_id="s").entry
    assert (entry.since_version, shop.journal()) == ("v0.1", (entry,))
    assert "(decision) Ship in May — Before the fair" in shop.resume().text
    result = shop.save(add=State(decisions=["We ship in May"]))
    assert (result.savepoint.journal, codes(result), shop.journal()) == ((entry,), [], ())
    assert (shop.path / "journal.ndjson").read_bytes() == b""


def test_each_note_is_judged_on_its_own(shop):
    shop.note("Rejected protobuf", type="rejected")
    shop.note("Rejected XML", type="rejected")
    shop.note("The bank may be late", type="risk")
    shop.note("Wrote app.py", type="artifact")
    result = shop.save(
        add=State(rejected_approaches=[Rejected("XML", "verbose")]), artifacts=[Artifact.text("app.py", "")]
    )
    (warning,) = result.warnings
    assert warning.code == "journal_not_reflected"
    assert "Rejected protobuf" in warning.message
    assert [item.text for item in result.savepoint.unconfirmed] == ["Rejected protobuf", "The bank may be late"]
    assert "The bank may be late" in result.text
    assert "Rejected protobuf" in shop.resume().text

    shop.save(add=State(rejected_approaches=[Rejected("protobuf", "tooling")]), retire={"The bank may be late": "paid"})
    assert shop.get().unconfirmed == ()


@pytest.mark.parametrize(
    ("change", "is_reflected"),
    [
        ({"title": "No change"}, False),
        ({"retire": {"Use SQLite": "locks"}}, True),
        ({"add": State(constraints=["Never use SQLite"])}, True),
    ],
)
def test_a_rejection_is_not_reflected_by_the_decision_that_it_rejects(shop, change, is_reflected):
    shop.note("SQLite", type="rejected")
    assert ("journal_not_reflected" not in codes(shop.save(**change))) == is_reflected


@pytest.mark.parametrize("note", ["Only admins may export data", "Admins may export data and logs"])
def test_a_note_that_asks_for_more_is_shown_beside_the_item_that_took_its_place(shop, note):
    shop.note(note, type="requirement")
    assert f'"{note}" → "Admins may export data"' in shop.save(add=State(requirements=["Admins may export data"])).text


def test_a_branch_still_sees_a_note_that_main_took_in_unreflected(shop):
    shop.save(branch="alt")
    shop.note("Use pgbouncer", type="decision")
    shop.save(State(current_state="Elsewhere"))
    assert "Use pgbouncer" in shop.resume(branch="alt").text


def test_the_nudge_comes_by_entry_count(root, shop):
    project = Store(Settings(root, journal_nudge_at=3)).project("shop")
    assert [project.note(f"n{number}").nudge for number in range(3)] == [False, False, True]


def test_a_long_summary_flows_into_the_detail_and_a_blank_one_is_refused(shop):
    entry = shop.note("a" * 500 + "rest", detail="more").entry
    assert (entry.summary, entry.detail) == ("a" * 500, "rest\n\nmore")
    with pytest.raises(InvalidInputError):
        shop.note(" \n")


def test_half_a_line_costs_no_other_note(shop):
    shop.note("line\u2028separator")
    with (shop.path / "journal.ndjson").open("ab") as journal:
        journal.write('{"id":"x","summary":"途'.encode()[:-1])
    shop.note("after")
    assert "1 line of the journal cannot be read" in shop.resume().text
    assert summaries(shop.save(State(current_state="x")).savepoint.journal) == ["line\u2028separator", "after"]
    assert '"id":"x"' in (shop.path / "set-aside/journal-fragments.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "content",
    [
        '{"summary": "一"},\r\n{"summary": "二"},\r\n'.encode("utf-8-sig"),
        '[{"summary": "一"}, {"summary": "二"}]'.encode(),
        '{"summary": "一"}\n{"summary": "二"}\n'.encode("utf-16"),
    ],
)
def test_a_journal_that_an_editor_saved_again_is_continued(shop, content):
    (shop.path / "journal.ndjson").write_bytes(content)
    shop.note("三")
    assert summaries(shop.save(State(current_state="x")).savepoint.journal) == ["一", "二", "三"]
    assert shop.journal() == ()


def test_a_journal_that_was_not_trimmed_is_not_taken_in_twice(shop):
    shop.note("once")
    untrimmed = (shop.path / "journal.ndjson").read_bytes()
    shop.save(State(current_state="one"))
    shop.save(State(current_state="two"))
    (shop.path / "journal.ndjson").write_bytes(untrimmed)
    assert shop.journal() == ()
    assert shop.save(State(current_state="three")).savepoint.journal == ()


def test_a_save_on_a_branch_leaves_other_notes_for_main(shop):
    shop.note("Use Postgres", type="decision")
    shop.note("Charge VAT", type="requirement")
    result = shop.save(add=State(decisions=["Use Postgres"]), branch="alt")
    assert (summaries(result.savepoint.journal), summaries(shop.resume().journal)) == (["Use Postgres"], ["Charge VAT"])


def test_threads_get_distinct_versions_and_each_note_is_kept_once(shop):
    work = [lambda n=n: shop.note(f"note {n}") for n in range(20)]
    work[5:5] = [lambda n=n: shop.save(add=State(decisions=[f"decision {n}"])) for n in range(2)]
    threads = [threading.Thread(target=each) for each in work]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    notes = [*shop.get("v0.2").journal, *shop.get("v0.3").journal, *shop.journal()]
    assert sorted(summaries(notes)) == sorted(f"note {n}" for n in range(20))
    assert len(shop.get().state.decisions) == 3

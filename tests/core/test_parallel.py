"""Two chats on one project, and branches."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stateark_core import Artifact, ConflictError, InvalidInputError, NotFoundError, Rejected, Resolution, State, Store
from support import codes

TEXT = "one\ntwo\nthree\nfour\n"


def file(text, name="f.txt"):
    return [Artifact.text(name, text)]


@pytest.fixture
def base(shop):
    return shop.save(artifacts=[*file(TEXT), Artifact.binary("b.bin", b"\0")]).version


def test_a_clean_merge_says_what_came_in_and_survives_whole_lists_and_files_later(shop, base):
    shop.save(add=State(decisions=["From A"]), artifacts=file(TEXT.replace("one", "ONE")), base=base)
    first = shop.save(State(decisions=["Use SQLite", "From B"]), artifacts=file(TEXT.replace("two", "TWO")), base=base)
    assert codes(first) == []
    assert "From A" in first.text
    assert "file changed: f.txt" in first.merged_in
    assert f"base_version={first.next_base}" in first.text

    mine = TEXT.replace("two", "TWO again")
    second = shop.save(State(decisions=["Use SQLite", "From B", "More"]), artifacts=file(mine), base=first.next_base)
    assert (codes(second), second.merged_in) == ([], ())
    assert shop.get().state.decisions == ("Use SQLite", "From A", "From B", "More")
    assert shop.read("f.txt").text == "ONE\nTWO again\nthree\nfour\n"
    assert shop.history().unmerged_branches == ()


def test_a_chat_can_retire_edit_and_delete_what_came_in(shop, base):
    shop.save(add=State(decisions=["From A"]), artifacts=[*file("by A\n", "a.txt"), *file("", "junk")], base=base)
    own = shop.save(add=State(decisions=["From B"]), base=base).next_base
    edit = Artifact.edit("a.txt", old="A", new="both")
    result = shop.save(retire={"From A": "wrong"}, artifacts=[edit], delete=["junk"], base=own)
    assert codes(result) == []
    shop.save(State(current_state="Later"), base=result.next_base)
    assert shop.get().state.decisions == ("Use SQLite", "From B")
    assert {entry.name for entry in shop.get().files} == {"f.txt", "b.bin", "a.txt"}
    assert shop.read("a.txt").text == "by both\n"


def test_two_summaries_keep_the_newer_with_the_other_in_sight(shop, base):
    shop.save(State(executive_summary="A's shop"), base=base)
    result = shop.save(State(executive_summary="B's shop"), artifacts=file("new", "b.txt"), base=base)
    assert (result.savepoint.branch, result.savepoint.state.executive_summary) == ("main", "B's shop")
    assert "(another chat's summary) A's shop" in result.text
    assert "(another chat's summary) A's shop" in shop.resume().text
    shop.save(retire={shop.get().unconfirmed[0].id: "covered"}, base=result.next_base)
    assert shop.get().unconfirmed == ()


def test_only_the_other_chat_s_latest_text_stays_unconfirmed(shop, base):
    bases = dict.fromkeys("AB", base)
    for step in range(4):
        for chat in bases:
            bases[chat] = shop.save(State(current_state=f"{chat} step {step}"), base=bases[chat]).next_base
    assert (shop.get().state.current_state, [item.text for item in shop.get().unconfirmed]) == (
        "B step 3",
        ["A step 3"],
    )


def test_a_merged_file_that_was_read_can_be_sent_back_changed(shop, base):
    shop.save(artifacts=[*file(TEXT.replace("one", "ONE")), *file("a\nb\n", "n.txt")], base=base)
    own = shop.save(add=State(decisions=["From B"]), base=base).next_base
    files = [Artifact.text(name, shop.read(name).text + "more\n") for name in ("f.txt", "n.txt")]
    assert codes(shop.save(artifacts=files, base=own)) == []
    assert (shop.read("n.txt").text, shop.read("f.txt").text) == ("a\nb\nmore\n", "ONE\ntwo\nthree\nfour\nmore\n")


def test_two_replacements_for_one_decision_are_both_kept_and_pointed_out(shop, base):
    rejected = [Rejected("Use SQLite", "locks")]
    shop.save(retire={"Use SQLite": ""}, add=State(decisions=["Postgres"], rejected_approaches=rejected), base=base)
    result = shop.save(retire={"Use SQLite": ""}, add=State(decisions=["MySQL"]), base=base)
    assert 'both chats replaced "Use SQLite"' in result.text
    assert (result.savepoint.state.decisions, list(result.savepoint.state.rejected_approaches)) == (
        ("Postgres", "MySQL"),
        rejected,
    )


def test_overwriting_a_file_that_was_attached_meanwhile_is_said(shop, base):
    shop.attach(Artifact.text("f.txt", "fixed by the user"))
    assert "attached to v0.2 later" in shop.save(artifacts=file(TEXT + "more"), base=base).text


def test_removals_merge_too(shop, base):
    shop.save(retire={"Use SQLite": "locks"}, delete=["b.bin"], base=base)
    head = shop.save(State(decisions=["Use SQLite", "From B"]), base=base).savepoint
    assert (head.state.decisions, [entry.name for entry in head.files], head.unconfirmed) == (
        ("From B",),
        ["f.txt"],
        (),
    )


def test_notes_are_taken_in_once_by_a_merging_save(shop, base):
    shop.save(add=State(decisions=["From A"]), base=base)
    shop.note("From B", type="decision")
    shop.note("Charge VAT", type="requirement")
    result = shop.save(add=State(decisions=["From B"]), base=base)
    assert codes(result) == ["journal_not_reflected"]
    taken = [note.summary for info in shop.history().versions for note in shop.get(info.version).journal]
    assert (taken, shop.journal()) == (["From B", "Charge VAT"], ())


@pytest.mark.parametrize(
    ("by_a", "by_b", "name"),
    [
        ({"artifacts": file(TEXT.replace("two", "A"))}, {"artifacts": file(TEXT.replace("two", "B"))}, "f.txt"),
        ({"delete": ["f.txt"]}, {"artifacts": file(TEXT + "B")}, "f.txt"),
        ({"artifacts": file("A", "new")}, {"artifacts": file("B", "new")}, "new"),
        ({"artifacts": file("\0A", "b.bin")}, {"artifacts": file("\0B", "b.bin")}, "b.bin"),
    ],
)
def test_a_conflict_is_saved_whole_on_its_own_branch_and_settled_with_one_call(store, shop, base, by_a, by_b, name):
    head = shop.save(base=base, **by_a).savepoint
    result = shop.save(add=State(decisions=["From B"]), base=base, **by_b)
    branch = result.savepoint.branch
    assert (codes(result), [conflict.name for conflict in result.conflicts]) == (["merge_conflict"], [name])
    assert f"Merge the branch {branch} with a choice for each" in result.text
    assert shop.get() == head
    assert shop.read(name, branch).data.decode() == by_b["artifacts"][0].text_content
    assert branch in shop.resume().text
    assert branch in store.projects().text

    with pytest.raises(ConflictError, match=name):
        shop.merge(branch)
    merged = shop.merge(branch, [Resolution(name, "theirs")])
    assert shop.read(name).data.decode() == by_b["artifacts"][0].text_content
    assert codes(shop.save(add=State(decisions=["More"]), base=merged.next_base)) == []
    assert (shop.get().state.decisions, shop.history().unmerged_branches) == (("Use SQLite", "From B", "More"), ())


@pytest.mark.parametrize(
    ("resolution", "expected"),
    [
        ({"take": "ours"}, "ONE\nA\nthree\nFOUR\n"),
        ({"take": "theirs"}, "ONE\nB\nthree\nFOUR\n"),
        ({"content": "new"}, "new"),
    ],
)
def test_a_resolution_decides_only_the_lines_in_conflict(shop, base, resolution, expected):
    shop.save(artifacts=file("one\nB\nthree\nFOUR\n"), branch="alt")
    shop.save(artifacts=file("ONE\nA\nthree\nfour\n"))
    with pytest.raises(InvalidInputError, match="not in conflict"):
        shop.merge("alt", [Resolution("b.bin", "ours")])
    shop.merge("alt", [Resolution("f.txt", **resolution)])
    assert shop.read("f.txt").text == expected


def test_a_named_branch_is_saved_resumed_compared_and_merged(shop):
    tried = shop.save(add=State(decisions=["Try Postgres"]), branch="試作")
    assert shop.save(add=State(constraints=["Offline"])).version == "v0.3"
    assert shop.save(State(current_state="Works"), base=tried.next_base).savepoint.branch == "試作"
    assert "Try Postgres" not in shop.resume().text
    assert "base_version=v0.4" in shop.resume(branch="試作").text
    assert shop.diff("main", "試作").lists["decisions"].added == ("Try Postgres",)
    assert shop.merge("試作").savepoint.parents == (shop.get("v0.3").id, shop.get("v0.4").id)
    drawing = [line.partition(" v0.")[0].rstrip() for line in shop.history().graph.splitlines()]
    assert drawing == ["●─╮", "│ ●", "● │", "│ ●", "●─╯"]
    with pytest.raises(InvalidInputError, match="nothing to merge"):
        shop.merge("試作")
    with pytest.raises(NotFoundError, match="no branch"):
        shop.resume(branch="other")


def test_an_unknown_base_costs_a_warning_and_not_the_savepoint(shop):
    assert codes(shop.save(add=State(decisions=["Ship"]), base="v9.9")) == ["input_problem"]
    assert "Ship" in shop.get().state.decisions


def test_case_twins_from_two_chats_both_survive(shop, base):
    shop.save(artifacts=file("A", "README.md"), base=base)
    shop.save(artifacts=file("B", "readme.md"), base=base)
    assert (shop.read("README.md").text, shop.read("readme.md").text) == ("A", "B")


CHANGES = st.dictionaries(st.integers(0, 7), st.sampled_from(["replace", "delete", "insert"]), max_size=4)


def changed(*sides):
    lines = []
    for number in range(8):
        action, side = next(((changes[number], side) for side, changes in sides if number in changes), ("keep", ""))
        original, new = [f"line {number}"], [f"{side} {number}"]
        lines += {"keep": original, "replace": new, "delete": [], "insert": new + original}[action]
    return lines


def merge(folder, ours, theirs):
    """The head's items and lines after a merge, or None when the file conflicts."""
    project = Store(folder, discover=False).project("p")
    for lines, branch in ((changed(), None), (theirs, "alt"), (ours, None)):
        gone = {line: "" for line in changed() if line not in lines}
        project.save(
            State(decisions=lines), retire=gone, artifacts=file("".join(f"{line}\n" for line in lines)), branch=branch
        )
    try:
        project.merge("alt")
    except ConflictError:
        return None
    return set(project.get().state.decisions), project.read("f.txt").text.splitlines()


@given(changes=CHANGES)
def test_merging_with_no_change_or_the_same_change_is_identity(tmp_path_factory, changes):
    lines = changed(("A", changes))
    for sides in ((lines, changed()), (changed(), lines), (lines, lines)):
        assert merge(tmp_path_factory.mktemp("store"), *sides) == (set(lines), lines)


@given(one=CHANGES, other=CHANGES)
def test_disjoint_changes_commute(tmp_path_factory, one, other):
    other = {number: action for number, action in other.items() if not {number - 1, number, number + 1} & set(one)}
    a, b, both = changed(("A", one)), changed(("B", other)), changed(("A", one), ("B", other))
    for sides in ((a, b), (b, a)):
        assert merge(tmp_path_factory.mktemp("store"), *sides) == (set(both), both)


@given(one=CHANGES, other=CHANGES)
def test_no_change_is_lost_without_a_conflict(tmp_path_factory, one, other):
    a, b = changed(("A", one)), changed(("B", other))
    expected = (set(a) & set(b)) | (set(a) | set(b)) - set(changed())
    if merged := merge(tmp_path_factory.mktemp("store"), a, b):
        assert (merged[0], sorted(merged[1])) == (expected, sorted(expected))
    else:
        assert any({number - 1, number, number + 1} & set(other) for number in one)

"""Texts that are too long to be compared in one piece."""

import pytest

from stateark_core import Artifact, ConflictError, Resolution

# Every tenth line is the same, and the characters of three bytes straddle the blocks in which a file is checked.
LINES = [f"{number} 番目の行\n" if number % 10 else "}\n" for number in range(70_000)]


def changed(*changes):
    replaced = {number: text for change in changes for number, text in change.items()}
    return "".join(replaced.get(number, line) for number, line in enumerate(LINES))


def test_a_long_text_merges_by_line_and_conflicts_only_where_both_changed_it(store):
    ours = {0: "first\n", 30_000: "", 50_001: "ours\n", 69_991: LINES[5]}
    theirs = {3: "", 40_010: "}\n🙂\n", 50_001: "theirs\n", 69_999: "unended"}
    shop = store.with_settings(disabled_plugins=("builtin:truncation_marker",)).project("shop")
    for branch, change in [(None, {}), ("side", theirs), (None, ours)]:
        shop.save(artifacts=[Artifact.text("long.txt", changed(change))], branch=branch)
    with pytest.raises(ConflictError, match="both sides changed line 50002"):
        shop.merge("side")
    shop.merge("side", [Resolution("long.txt", take="theirs")])
    assert shop.read("long.txt").data == changed(ours, theirs).encode()


@pytest.mark.parametrize("ending", [b"\0\n", b"\xe3\x81"])
def test_a_file_that_stops_being_text_near_its_end_is_not_merged_by_line(store, ending):
    shop = store.project("shop")
    for branch, start in [(None, b"a\nb\n"), ("side", b"A\nb\n"), (None, b"a\nB\n")]:
        shop.save(artifacts=[Artifact.binary("long.txt", start + b"x" * (1 << 20) + ending)], branch=branch)
    with pytest.raises(ConflictError, match="cannot be merged by line"):
        shop.merge("side")

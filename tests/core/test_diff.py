"""Diffs."""

import random
import re

from hypothesis import given
from hypothesis import strategies as st

from stateark_core import Artifact, State, Store

LINES = st.lists(st.sampled_from("abcd"), max_size=14)


def lcs_length(left, right):
    row = [0] * (len(right) + 1)
    for line in left:
        above, row = row, [0]
        for place, other in enumerate(right):
            row.append(above[place] + 1 if line == other else max(above[place + 1], row[-1]))
    return row[-1]


def patched(old, patch):
    source, result, position = old.splitlines(keepends=True), [], 0
    body = patch.partition("\n+++ ")[2].partition("\n")[2].replace("\n\\ No newline at end of file\n", "\0")
    for line in re.findall("[^\n\0]*[\n\0]", body):
        if header := re.match(r"@@ -(\d+),(\d+)", line):
            start = int(header[1]) - (header[2] != "0")
            result, position = result + source[position:start], start
        else:
            position += line[0] in " -"
            result += [line[1:].rstrip("\0")] if line[0] in " +" else []
    return "".join(result + source[position:])


def test_the_default_compares_the_latest_with_its_parent(shop):
    files = {"same": "s", "gone": "g", "cut": "x\n" * 200, "lost": "l"}
    shop.save(
        State(current_state="one\ntwo", constraints=["Offline", "Store heights in centimetres"]),
        artifacts=[Artifact.text(*file) for file in files.items()],
    )
    shop.save(
        State(current_state="one\n2", constraints=["Heights are stored in centimetres"]),
        add=State(decisions=["Use Postgres"]),
        retire={"Use SQLite": "locks"},
        artifacts=[Artifact.text("cut", "x\n"), Artifact.pending("lost"), Artifact.binary("new", b"\0")],
        delete=["gone"],
    )
    diff = shop.diff()
    assert (diff.from_version, diff.to_version) == ("v0.2", "v0.3")
    assert (diff.texts["current_state"].added, diff.texts["current_state"].removed) == (("2",), ("two",))
    assert not diff.texts["executive_summary"].changed
    assert (diff.lists["decisions"].added, diff.lists["decisions"].removed) == (("Use Postgres",), ("Use SQLite",))
    assert (diff.files.added, diff.files.removed, diff.files.carried_forward) == (("new",), ("gone",), ("same",))
    assert diff.attention == (
        'The constraint "Offline" is gone and was not retired.',
        "gone was removed.",
        "lost was stored and is now pending.",
        "cut shrank by 100%, from 400 to 2 bytes.",
    )
    assert "- Use SQLite (retired: locks)" in diff.text
    assert "(retired: locks)" in shop.diff("v0.1").text
    assert list(shop.diff(file="gone").patches) == ["gone"]
    assert "No differences" in shop.diff("v0.2", "v0.2").text


def test_the_first_version_is_compared_with_nothing(shop):
    assert (shop.diff().from_version, shop.diff().lists["decisions"].added) == (None, ("Use SQLite",))


@given(old=LINES, new=LINES, ending=st.sampled_from(["", "\n"]))
def test_the_diff_is_a_true_lcs_and_its_patch_applies(tmp_path_factory, old, new, ending):
    project = Store(tmp_path_factory.mktemp("store"), discover=False).project("p")
    texts = ["\n".join(old) + "\n", "\n".join(new) + ending]
    for lines, text in zip((old, new), texts, strict=True):
        project.save(State(current_state="\n".join(lines)), artifacts=[Artifact.text("f", text)])
    diff, common = project.diff(), lcs_length(old, new)
    change = diff.texts["current_state"]
    assert (len(change.removed), len(change.added)) == (len(old) - common, len(new) - common)
    assert patched(texts[0], diff.patches.get("f", "")) == texts[1]


def test_past_the_stated_size_a_diff_is_labelled_approximate_and_still_applies(shop):
    chance = random.Random(1)
    old = [f"{number if number % 3 else 'x'}\n" for number in range(70_000)]
    new = list(old)
    for _ in range(30):
        new.insert(chance.randrange(70_000), new.pop(chance.randrange(70_000)))
    new[0], new[-1] = new[-1], new[1]
    for lines in (old, new):
        shop.save(artifacts=[Artifact.text("f", "".join(lines))])
    patch = shop.diff().patches["f"]
    assert patch.startswith("Approximate")
    assert patched("".join(old), patch) == "".join(new)
    assert patch.count("\n-") < 100

"""Placeholders for left-out content are found, and their look-alikes are not.

The cases in `tests/cases/markers*.jsonl` are synthetic and model-labelled.
"""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stateark_core import Artifact
from stateark_core.checks.file_rules import truncation_marker
from stateark_core.language.markers import find_marker
from stateark_core.testing import candidate
from support import codes

CASES = [
    pytest.param(json.loads(line), id=f"{path.stem}:{number}")
    for path in sorted((Path(__file__).parents[1] / "cases").glob("markers*.jsonl"))
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
]
FRAGMENTS = [
    "#", "//", "/*", "*/", "<!--", "-->", "...", "…", "[", "]", "(", ")", "{", "}", '"""', "```", "*",
    " ", "\n", "\r\n", "rest of ", "code ", "unchanged", "省略", "생략", "остальной ", "x",
]  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_labelled_case(case):
    found = truncation_marker(candidate(files={case["name"]: case["text"]}))
    assert [each.code for each in found] == (["truncation_marker"] if case["truncated"] else []), case["text"]


@pytest.mark.parametrize("case", CASES[::50])
def test_labelled_case_in_a_real_save(store, case):
    saved = store.project("p").save(artifacts=[Artifact.text(case["name"], case["text"])])
    assert ("truncation_marker" in codes(saved)) == case["truncated"], case["text"]


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_the_first_placeholder_is_reported_with_its_line(line_break):
    lines = ["run();", "", "  /* ... existing code ... */", "stop();", "// ... rest unchanged"]
    assert find_marker("src/app.js", line_break.join(lines)) == (3, "/* ... existing code ... */")


def test_a_placeholder_inside_a_line_is_reported_with_the_whole_line():
    line = "function open() { /* same as before */ }"
    assert find_marker("a.js", f"{line}\n") == (1, line)


def test_a_byte_order_mark_does_not_hide_the_first_line():
    assert find_marker("a.txt", "\ufeff[...]\n") == (1, "[...]")


def test_the_file_type_decides_what_three_dots_mean():
    text = "first\n\n...\n\nlast\n"
    assert find_marker("data/Rows.CSV", text) == (3, "...")
    assert find_marker("stub.py", text) is None
    assert find_marker("story.txt", text) is None


@pytest.mark.parametrize("unit", [".", " ", "#", "/*", "<!--", "[", "…", "rest of ", "省略"])
def test_a_placeholder_is_found_after_one_huge_line(unit):
    """Quadratic work on such a line would never finish."""
    text = "x" + unit * 300_000 + "\n\n# ... rest unchanged\n"
    assert find_marker("a.py", text) == (3, "# ... rest unchanged")


@given(st.sampled_from(["a.py", "a.js", "a.md", "a.json"]), st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_whatever_is_reported_is_a_line_of_the_text(name, text):
    if marker := find_marker(name, text):
        line, quoted = marker
        assert text.split("\n")[line - 1].strip() == quoted

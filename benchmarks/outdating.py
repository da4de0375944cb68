"""Whether replies show what is outdated, on model-labelled projects.

Usage: python benchmarks/outdating.py [CASES.jsonl]
"""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stateark_core import Project, State, Store

CASES = Path(__file__).parent.parent / "tests/cases/projects.jsonl"
SHOWN = "Updates whose save reply shows the replaced decision"
SIDE_BY_SIDE = "Such pairs within three lines in a review"
UNSEEN = "Changes of meaning that pass unseen"
UNCONFIRMED = "Rewordings that end up unconfirmed"


def measure(store: Store, cases: Path = CASES) -> dict[str, tuple[int, int]]:
    """Each figure as a count, and the number of cases."""
    outcomes: list[tuple[str, bool]] = []
    for line in cases.read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        outcomes += _updates(store.project(case["project"]), case)
        outcomes += _rewordings(store.project(f"{case['project']} again"), case)
    totals, counts = Counter(name for name, _ in outcomes), Counter(name for name, holds in outcomes if holds)
    return {name: (counts[name], totals[name]) for name in (SHOWN, SIDE_BY_SIDE, UNSEEN, UNCONFIRMED)}


def _updates(project: Project, case: Mapping[str, Any]) -> list[tuple[str, bool]]:
    """Each update comes in a save of its own, beside an addition that replaces nothing. Nothing is retired."""
    project.save(State(decisions=case["decisions"]))
    outcomes = []
    for update, addition in zip(case["updates"], case["additions"], strict=True):
        reply = project.save(add=State(decisions=[update["new"], addition])).text
        outcomes.append((SHOWN, update["replaces"] in reply))
    lines = project.review().text.splitlines()
    for update in case["updates"]:
        old, new = (next(n for n, line in enumerate(lines) if update[key] in line) for key in ("replaces", "new"))
        outcomes.append((SIDE_BY_SIDE, abs(old - new) <= 3))
    return outcomes


def _rewordings(project: Project, case: Mapping[str, Any]) -> list[tuple[str, bool]]:
    """The whole list is sent again, with one item in other words."""
    project.save(State(decisions=case["decisions"]))
    outcomes = []
    for each in case["rewordings"]:
        result = project.save(State(decisions=[each["new"] if d == each["old"] else d for d in case["decisions"]]))
        is_unconfirmed = each["old"] in [item.text for item in result.savepoint.unconfirmed]
        is_shown = each["old"] in result.text and each["new"] in result.text
        outcomes.append((UNCONFIRMED, is_unconfirmed) if each["same"] else (UNSEEN, not (is_shown or is_unconfirmed)))
        project.restore("v0.1")
    return outcomes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        for name, (found, total) in measure(Store(root), *map(Path, sys.argv[1:])).items():
            print(f"| {name} | {found} of {total} |")

"""How often a prompt gets the reminder that it should, and how often an unrelated one gets any."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from stateark_core import Rejected, State, Store

CASES = Path(__file__).resolve().parent.parent / "tests/cases/reminders.jsonl"


class Outcome(NamedTuple):
    language: str
    prompt: str
    # None for an unrelated prompt.
    item: str | None
    reminder: str | None

    @property
    def is_right(self) -> bool:
        return self.reminder is None if self.item is None else f'"{self.item}"' in (self.reminder or "")


def outcomes(store: Store, case: dict[str, Any]) -> Iterator[Outcome]:
    """Each prompt opens a chat of its own."""
    project, retired = store.project(case["project"]), {each["decision"]: each["reason"] for each in case["retired"]}
    project.save(State(executive_summary=case["summary"], decisions=list(retired)))
    rejected = [Rejected(**each) for each in case["rejected"]]
    project.save(add=State(decisions=case["decisions"], rejected_approaches=rejected), retire=retired)
    prompts = {each["prompt"]: each["item"] for each in case["naming"]} | dict.fromkeys(case["unrelated"])
    for prompt, item in prompts.items():
        yield Outcome(case["language"], prompt, item, project.chats.reminder("benchmark", prompt, prompt))


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=["tuning", "held-out"])
    parser.add_argument("--mistakes", action="store_true", help="list them; never tune on those of the held-out half")
    options = parser.parse_args()
    cases = [case for case in map(json.loads, CASES.read_bytes().splitlines()) if case["half"] == options.half]
    with tempfile.TemporaryDirectory(prefix="stateark-benchmark-") as root:
        found = [outcome for case in cases for outcome in outcomes(Store(root, discover=False), case)]
    print("| Language | Prompts that name an item, reminded of it | Unrelated prompts, reminded |\n|---|--:|--:|")
    for language in ("en", "ja", "both"):
        own = [each for each in found if language in (each.language, "both")]
        naming, unrelated = ([each.is_right for each in own if bool(each.item) is wanted] for wanted in (True, False))
        shares = _share(sum(naming), len(naming)), _share(unrelated.count(False), len(unrelated))
        print(f"| {language} | {' | '.join(shares)} |")
    for each in found if options.mistakes else ():
        if not each.is_right:
            print(f"{each.prompt}\n    wanted: {each.item}\n    got: {each.reminder}")

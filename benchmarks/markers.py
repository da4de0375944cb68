"""Prints the speed and the false-alarm rate of the text checks on real source.

    python benchmarks/markers.py [--list] [--worst-case] [FOLDER ...]

Released source is taken to be complete, so every file that is flagged counts as a false alarm.

Also prints the marker check's two rates on `tests/cases/unseen_markers.jsonl`. Those cases are
synthetic and model-labelled. Fitting a rule to them would spoil the measure.
"""

import argparse
import json
import os
import sysconfig
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from stateark_core.checks.secrets import find_secret
from stateark_core.language.markers import find_marker

Check = Callable[[str, str], object]

CHECKS: dict[str, Check] = {"markers": find_marker, "secrets": lambda _name, text: find_secret(text)}
UNSEEN_CASES = Path(__file__).parents[1] / "tests" / "cases" / "unseen_markers.jsonl"
SKIPPED_FOLDERS = {"__pycache__", "site-packages", ".git"}
HOSTILE_UNITS = [
    ".", " ", "\n", "#", "/*", "<!--", "[", "a", "…", "省略", "rest of ", "/* ... */ x ",
    "# other code x y z\nx\n", "# ...\n", '"""\n', "eyJ", "-eyJ", "sk-", "://a:", "AKIA", "-----BEGIN ",
]  # fmt: skip


def text_files(folder: Path) -> Iterator[tuple[str, str]]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - SKIPPED_FOLDERS)
        for path in (Path(parent, name) for name in sorted(names)):
            try:
                text = path.read_text(encoding="utf-8")
            except (OSError, UnicodeDecodeError):
                continue
            if text and "\0" not in text:
                yield path.relative_to(folder).as_posix(), text


def timed(check: Check, name: str, text: str) -> tuple[object, float]:
    start = time.process_time()
    return check(name, text), time.process_time() - start


def report_folder(folder: Path, *, list_findings: bool) -> None:
    for label, check in CHECKS.items():
        files = flagged = size = 0
        seconds = 0.0
        for name, text in text_files(folder):
            finding, elapsed = timed(check, name, text)
            files += 1
            flagged += finding is not None
            size += len(text.encode("utf-8"))
            seconds += elapsed
            if finding and list_findings:
                print(f"  {name}: {finding!s:.160}")
        if files:
            rate, speed = flagged / files, size / 1e6 / seconds
            print(f"{folder}: {label}: {flagged} of {files} files flagged ({rate:.2%}), {speed:.0f} MB/s")


def report_unseen_cases() -> None:
    cases = [json.loads(line) for line in UNSEEN_CASES.read_text(encoding="utf-8").splitlines()]
    for truncated, outcome in ((True, "markers caught"), (False, "look-alikes flagged")):
        group = [case for case in cases if case["truncated"] == truncated]
        found = sum(find_marker(case["name"], case["text"]) is not None for case in group)
        print(f"unseen cases: {found} of {len(group)} {outcome} ({found / len(group):.1%})")


def report_worst_case() -> None:
    """Time repetitive text at two sizes. Linear time shows as a ratio near 4."""
    for label, check in CHECKS.items():
        unit = max(HOSTILE_UNITS, key=lambda unit: seconds_for(check, unit, 2**16))
        small, large = (seconds_for(check, unit, size) for size in (2**18, 2**20))
        print(f"slowest repetition: {label}: {unit!r}, {small:.2f} s for 256 Ki, {large:.2f} s for 1 Mi")


def seconds_for(check: Check, unit: str, characters: int) -> float:
    text = unit * (characters // len(unit))
    return max(timed(check, name, text)[1] for name in ("a.js", "a.md"))


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the text checks on real source.")
    parser.add_argument("folders", nargs="*", type=Path, default=[Path(sysconfig.get_path("stdlib"))])
    parser.add_argument("--list", action="store_true", help="show each flagged file")
    parser.add_argument("--worst-case", action="store_true", help="time repetitive text instead")
    arguments = parser.parse_args()
    for check in CHECKS.values():
        check("warm-up.py", "# ... 省略")  # patterns are compiled on first use
    if arguments.worst_case:
        report_worst_case()
        return
    report_unseen_cases()
    for folder in arguments.folders:
        report_folder(folder, list_findings=arguments.list)


if __name__ == "__main__":
    main()

"""Prints how the time of each check, and of the diff, grows on long and repetitive lines.

    python benchmarks/check_scaling.py [--chars N] [--all]

Each is timed on every shape of text at N characters and at four times that. Linear work grows
about 4 times, and quadratic work 16 times. Without --all, a row shows the shape that takes longest.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator

from stateark_core import Artifact, Project, State, Store
from stateark_core.plugins.builtin import BUILTIN_PREFIX, builtin_plugins
from stateark_core.testing.rules import candidate, findings

FACTOR = 4
UNITS = [
    "a", " ", ".", "\n", "a\n", "a ", "a.", "a/", "a-", "1.", "#", "# ...\n", "/*", "<!--", "[", "(", "`", '"',
    "\\", "…", "省略", "あ", "\u0301\u0316", "rest of ", "not ", "a.py ", "http://",
    "://a:", "eyJ", "sk-", "-----BEGIN ",
]  # fmt: skip

# Given a text, prepares everything and returns the work to time.
Subject = Callable[[str], Callable[[], object]]


def check(plugin: object) -> Subject:
    def prepare(text: str) -> Callable[[], object]:
        save = candidate(
            State(current_state=text, decisions=[text]),
            {"a.py": text, "a.md": text},
            parent_state=State(decisions=[f"x {text}"]),
            parent_files={"a.py": text * 3},
        )
        return lambda: findings(plugin, save)

    return prepare


def whole_operations(folder: str) -> Iterator[tuple[str, Subject]]:
    """Dropped items and unreflected notes are worked out before the rules run, so these time a whole save."""
    store = Store(folder, discover=False)

    def project_with(text: str) -> Project:
        project = store.project(f"project {time.monotonic_ns()}")
        project.save(State(decisions=[f"x {text}"]), artifacts=[Artifact.text("a.txt", f"x\n{text}\ny")])
        return project

    def dropped(text: str) -> Callable[[], object]:
        project = project_with(text)
        return lambda: project.save(State(decisions=[f"{text} y"]))

    def unreflected(text: str) -> Callable[[], object]:
        project = project_with(text)
        project.note(f"z {text}"[:250_000], type="decision")
        return lambda: project.save(State(current_state="Next"))

    def diff(text: str) -> Callable[[], object]:
        project, middle = project_with(text), len(text) // 2
        project.save(artifacts=[Artifact.text("a.txt", f"y\n{text[:middle]}z{text[middle:]}\nx")])
        return project.diff

    yield from {"save, rewording an item": dropped, "save, with a note": unreflected, "diff": diff}.items()


def seconds(subject: Subject, unit: str, chars: int) -> float:
    work = subject(unit * (chars // len(unit)))
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--chars", type=int, default=10_000, help="the smaller size")
    parser.add_argument("--all", action="store_true", help="print every shape")
    options = parser.parse_args()
    sizes = (options.chars, FACTOR * options.chars)
    checks = {name.removeprefix(BUILTIN_PREFIX): check(rule) for name, rule in builtin_plugins().items()}
    print(f"| Work | Repeated text | {sizes[0]:,} characters | {sizes[1]:,} characters | Growth |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, subject in [*checks.items(), *whole_operations(folder)]:
            seconds(subject, "warm up ", 100)
            rows = [(unit, *(seconds(subject, unit, size) for size in sizes)) for unit in UNITS]
            for unit, small, large in rows if options.all else [max(rows, key=lambda row: row[2])]:
                growth = f"{large / small:.1f}" if small > 0.001 else "too quick to tell"
                print(f"| {name} | {unit!a} | {small * 1000:.1f} ms | {large * 1000:.1f} ms | {growth} |", flush=True)


if __name__ == "__main__":
    main()

"""What the drift adds to Resume in a repository of 5,000 files, beside `git status`.

Usage: python benchmarks/drift.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from stateark_core import Artifact, Project, Store

FILES, CHANGED, ROUNDS = 5000, 10, 41


def git(folder: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def report(case: str, project: Project, folder: Path) -> None:
    runs: list[Callable[[], object]] = [
        lambda: project.resume(drift=False),
        project.resume,
        lambda: git(folder, "status"),
    ]
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(ROUNDS):
        for run, taken in zip(runs, times, strict=True):
            start = time.perf_counter()
            run()
            taken.append(1000 * (time.perf_counter() - start))
    without, with_drift, status = map(statistics.median, times)
    print(f"| {case} | {with_drift - without:.0f} ms | {status:.0f} ms | {(with_drift - without) / status:.1f} |")


def main(scratch: Path) -> None:
    folder = scratch / "work"
    paths = [folder / f"package{number % 100}/module{number}.py" for number in range(FILES)]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"VALUE = {number}\n" * 50, encoding="utf-8")
    # Git reads again every file that is no older than its index.
    time.sleep(2)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(folder, *arguments)
    project = Store(scratch / "store").project("large")
    project.start(folder)
    project.save(artifacts=[Artifact(path=".")])
    for path in paths[:CHANGED]:
        path.write_text("VALUE = None\n", encoding="utf-8")
    report("Ten files edited", project, folder)
    git(folder, "commit", "-am", "Edit")
    report("The same, committed", project, folder)

    opened: set[str] = set()
    sys.addaudithook(lambda event, details: opened.add(str(details[0])) if event == "open" else None)
    project.save(artifacts=[Artifact(path=".")])
    print(f"Saving the folder again opened {len(opened & set(map(str, paths)))} of its files.")
    for path in paths[CHANGED : 2 * CHANGED]:
        path.rename(path.with_suffix(".txt"))
    report("Ten files renamed, unknown to git", project, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(os.path.realpath(temporary)))

"""How each kind of work grows from a project's 100th savepoint to its 1,000th, over real stdio."""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Awaitable
from pathlib import Path

import anyio
from harness import chat_with, disk_use, environment, ms, seconds, text_file
from prose import english, question
from year_of_use import PROJECT, file_name, line_of_code, statement

_SIZES = (100, 1000)
_ROUNDS, _SAVES_A_ROUND = 5, 3
_TIMED_VERIFY = """
import sys, time, stateark_core
store, start = stateark_core.Store(sys.argv[1]), time.perf_counter()
found = store.verify()
assert found.versions and not found.problems
print(time.perf_counter() - start)
"""


def _run(python: str, root: Path, *arguments: str) -> str:
    return subprocess.run(
        [python, *arguments], env=environment(root), check=True, stdout=subprocess.PIPE
    ).stdout.decode()


async def _round(python: str, root: Path, chance: random.Random, times: dict[str, list[float]]) -> None:
    """A day's chat, on a server of its own."""

    async def take(work: str, call: Awaitable[object]) -> None:
        times[work].append(await seconds(call))

    def ask(tool: str, **arguments: object) -> Awaitable[str]:
        return chat.call(tool, project_name=PROJECT, **arguments)

    for cache in root.glob("projects/*/.search-cache*"):
        shutil.rmtree(cache) if cache.is_dir() else cache.unlink()
    async with chat_with([python, "-m", "stateark_core", "serve", "stdio"], root) as chat:
        await take("A new server's first Resume", ask("resume_project"))
        await take("The first search ever", ask("search", query=question(chance)))
        for _ in range(_SAVES_A_ROUND):
            await take("Note", ask("note_event", type="decision", summary=(item := statement(chance))))
            file = text_file(file_name(0), "".join(line_of_code(chance) for _ in range(150)))
            state = {"current_state": english(chance, 50)}
            await take("Save", ask("savepoint", state=state, add={"decisions": [item]}, artifacts=[file]))
            await take("Resume", ask("resume_project"))
            # Until the file system's clock has ticked, a search cannot tell that nothing more was written.
            await anyio.sleep(0.05)
            await take("A search after a save", ask("search", query=question(chance)))
            await take("Search", ask("search", query=question(chance)))
        await take("Diff from first to last", ask("diff_savepoints", from_version="v0.1"))
    times["Verify"].append(float(_run(python, root, "-c", _TIMED_VERIFY, str(root))))


async def measure(python: str, roots: list[Path]) -> None:
    for root, size in zip(roots, _SIZES, strict=True):
        if not root.exists():
            _run(python, root, str(Path(__file__).with_name("year_of_use.py")), str(root), str(size))
    disk = {
        "Disk": [disk_use(root) for root in roots],
        "Of that, `state.json` and `manifest.json`": [
            disk_use(root, "state.json") + disk_use(root, "manifest.json") for root in roots
        ],
    }
    times: list[dict[str, list[float]]] = [defaultdict(list) for _ in roots]
    chance = random.Random()
    # The two take turns, so that the machine's moods fall on both alike.
    for _ in range(_ROUNDS):
        for root, taken in zip(roots, times, strict=True):
            await _round(python, root, chance, taken)
    print(f"| Work | {_SIZES[0]:,} savepoints | {_SIZES[1]:,} | Grew |\n|---|--:|--:|--:|")
    for work in times[0]:
        short, long = (statistics.median(taken[work]) for taken in times)
        print(f"| {work} | {ms(short)} | {ms(long)} | {long / short:.1f} |")
    for part, (few, many) in disk.items():
        print(f"| {part} | {few / 1e6:,.1f} MB | {many / 1e6:,.0f} MB | {many / few:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="an interpreter that has another release installed")
    parser.add_argument("--keep", metavar="FOLDER", help="build the stores here, or use those of an earlier run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="stateark-benchmark-") as scratch:
        anyio.run(measure, options.python, [Path(options.keep or scratch, str(size)) for size in _SIZES])

"""Search over real stdio beside another release, on the same stores, at two sizes."""

import argparse
import os
import random
import shlex
import shutil
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path
from unittest import mock

import anyio
from harness import OURS, chat_with, ms, seconds
from speed import _source_text

from stateark_core import Artifact, State, Store

_PROJECTS, _VERSIONS = 100, 50
# One that every project has, one that none has, and a part of a word.
_QUERIES = ("redis", "認証", "edis")


def fill(root: Path, projects: int, versions: int) -> None:
    chance, store = random.Random(2), Store(root, discover=False)
    # Only the searches are timed.
    with mock.patch("os.fsync"):
        for project in range(projects):
            for version in range(versions):
                decision = "Cache in Redis" if version == project % 50 else f"Keep rule {chance.getrandbits(32):x}"
                file = Artifact.text(f"part_{version % 5}.py", _source_text(chance, 20))
                store.project(f"p{project}").save(add=State(decisions=[decision]), artifacts=[file])


def fill_with_copies(root: Path, versions: int) -> None:
    """Saving 50,000 versions would take a quarter of an hour, and a later search gains nothing from the likeness."""
    fill(root, 1, versions)
    for number in range(1, _PROJECTS):
        copy = shutil.copytree(root / "projects/p0", root / f"projects/p{number}", copy_function=os.link)
        (copy / "names.json").write_text(f'{{"name": "p{number}"}}', encoding="utf-8")


async def times(command: Sequence[str], root: Path) -> tuple[float, float, float]:
    """The first search ever, a later one, and the first of a new server."""
    for cache in root.glob("projects/*/.search-cache*"):
        cache.unlink()
    async with chat_with(command, root) as chat:
        first = await seconds(chat.call("search", query="redis"))
        later = [await seconds(chat.call("search", query=query)) for query in _QUERIES * 4]
    async with chat_with(command, root) as chat:
        return first, statistics.median(later), await seconds(chat.call("search", query="redis"))


async def compare(other: list[str], runs: int, skip_large: bool) -> None:
    print("| Work | This | The other | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory(prefix="stateark-benchmark-") as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        fill(small, _PROJECTS, _VERSIONS)
        rounds = [(await times(OURS, small), await times(other, small)) for _ in range(runs)]
        medians = [[statistics.median(each[side][work] for each in rounds) for side in (0, 1)] for work in range(3)]
        for work, (own, others) in zip(
            ("The first search ever", "A search", "A new server's first"), medians, strict=True
        ):
            print(f"| {work} | {ms(own)} | {ms(others)} | {own / others:.2f} |", flush=True)
        if not skip_large:
            fill_with_copies(large, 10 * _VERSIONS)
            (_, own, _), (_, others, _) = await times(OURS, large), await times(other, large)
            cells = [
                f"{ms(now)} ({now / before:.1f} times)" for now, before in zip((own, others), medians[1], strict=True)
            ]
            print(f"| A search, with ten times the versions | {' | '.join(cells)} | {own / others:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help='the other release\'s server, such as "old/bin/stateark serve stdio"')
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--skip-large", action="store_true", help="leave out the larger store, which takes minutes")
    options = parser.parse_args()
    anyio.run(compare, shlex.split(options.command), options.runs, options.skip_large)

"""Note, save and resume at ten projects, beside another release in the same run."""

import argparse
import shlex
import statistics

import anyio
from harness import OURS, chat_with, ms
from speed import DAILY, daily_medians


async def compare(other: list[str], runs: int) -> None:
    medians = []
    for _ in range(runs):
        async with chat_with(OURS) as ours, chat_with(other) as theirs:
            for number in range(100):
                for chat in (ours, theirs):
                    await chat.save(f"project {number % 10}", number)
            medians.append(await daily_medians([ours, theirs]))
    print("| Work | This | The other | Ratio |\n|---|--:|--:|--:|")
    for kind in DAILY:
        own, others = (statistics.median(run[side][kind] for run in medians) for side in (0, 1))
        ratio = statistics.median(run[0][kind] / run[1][kind] for run in medians)
        print(f"| {kind} | {ms(own)} | {ms(others)} | {ratio:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help='the other release\'s server, such as "old/bin/stateark serve stdio"')
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    anyio.run(compare, shlex.split(options.command), options.runs)

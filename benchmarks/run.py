"""Measures StateArk over real stdio, with fsync on, and prints a Markdown table."""

import argparse
import os
import platform
import shlex
import sys

import anyio
import speed
from harness import OURS, Figures
from memory import memory
from token_costs import token_costs

MEASUREMENTS = (token_costs, speed.daily_work, speed.one_change, speed.search, speed.diff, memory, speed.start_up)


async def measure(command: list[str], names: list[str], scale: int) -> Figures:
    figures: Figures = {}
    for measurement in MEASUREMENTS:
        if measurement.__name__ in names:
            print(f"Measuring {measurement.__name__}…", file=sys.stderr)
            figures |= await measurement(command, scale)
    return figures


def main() -> None:
    names = [measurement.__name__ for measurement in MEASUREMENTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="COMMAND", help="another stdio server; it gets STATEARK_LOCAL_ROOT")
    parser.add_argument("--scale", type=int, default=1, help="multiply the sizes")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()

    columns = {"StateArk": anyio.run(measure, OURS, options.only, options.scale)}
    if options.peer:
        columns["Peer"] = anyio.run(measure, shlex.split(options.peer), options.only, options.scale)
    if {"daily_work", "one_change"} & set(options.only):
        columns["Beside it"] = anyio.run(speed.yardsticks, options.scale)
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print(f"| Work | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for row in columns["StateArk"]:
        print(f"| {row} | {' | '.join(figures.get(row, '') for figures in columns.values())} |")


if __name__ == "__main__":
    main()

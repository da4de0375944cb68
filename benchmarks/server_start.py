"""How long a host waits for the stdio server, beside a bare SDK server and any other StateArk.

    python benchmarks/server_start.py [--runs 15] [PYTHON_OF_ANOTHER_INSTALL...]

The servers take turns, and each figure is a median. Processor time, up to the tool list, holds on a busy machine too.
POSIX only.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import BARE, OURS, environment, ms

_HANDSHAKE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


def _start(command: list[str], root: Path) -> tuple[float, float, float]:
    """Seconds to the handshake and to the tool list, and of processor time."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    started, before = time.perf_counter(), os.times()
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables | environment(root)
    ) as server:

        def send(**message: object) -> None:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()

        def ask(method: str, params: object) -> float:
            send(id=method, method=method, params=params)
            if "result" not in json.loads(server.stdout.readline()):
                raise RuntimeError(f"{method} failed.")
            return time.perf_counter() - started

        handshake = ask("initialize", _HANDSHAKE)
        send(method="notifications/initialized")
        tools = ask("tools/list", {})
        server.kill()
    after = os.times()
    return handshake, tools, sum(after[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="*")
    parser.add_argument("--runs", type=int, default=15)
    options = parser.parse_args()
    servers = {"This checkout": OURS, "A bare SDK server": BARE}
    servers |= {python: [python, *OURS[1:]] for python in options.others}
    with tempfile.TemporaryDirectory() as root:
        # The first round writes the bytecode.
        _, *rounds = ([_start(each, Path(root)) for each in servers.values()] for _ in range(options.runs + 1))
    print("| | Handshake | Tool list | Processor |\n|---|--:|--:|--:|")
    for name, runs in zip(servers, zip(*rounds, strict=True), strict=True):
        print(f"| {name} | {' | '.join(ms(statistics.median(each)) for each in zip(*runs, strict=True))} |")


if __name__ == "__main__":
    main()

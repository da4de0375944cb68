"""Times the hook as a whole process, and measures its memory on a long transcript. Needs a POSIX system.

Targets: each event takes at most 1.5 times as long as the start hook of the earlier release that --against names,
and the first reading of a 200 MB transcript stays under 100 MB.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from stateark_core import Artifact, Rejected, State, Store

TRANSCRIPT_BYTES = 200_000_000
REPLY = "The heights now come from the nearest gauge, and the table prints them in centimetres. " * 6


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def run_hook(python: str, root: Path, flags: list[str], fields: dict[str, str], *, speaks: bool) -> Cost:
    command = [python, "-P", "-m", "stateark_mcp.session_hook", "--root", str(root), *flags]
    # The hook counts the unsaved exchanges, but a request for a savepoint would be taken for a fault here.
    variables = {"HOME": str(root), "STATEARK_CHAT_NUDGE_AT": "1000000"}
    start, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, env=variables) as hook:
        hook.stdin.write(json.dumps(fields).encode())
        hook.stdin.close()
        output = hook.stdout.read()
        usage = os.wait4(hook.pid, 0)[2]
    if bool(output) != speaks or output.startswith(b"StateArk's session hook"):
        raise RuntimeError(f"The hook did not do its work: {output!r}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes)


class Session:
    """A chat in Claude Code."""

    def __init__(self, root: Path, folder: Path, name: str) -> None:
        self.root, self.path, self.exchanges = root, root.parent / f"{name}.jsonl", 0
        self.fields = {"session_id": name, "cwd": str(folder), "transcript_path": str(self.path)}
        self.last = None

    def talk(self, tool_output: str = "ok") -> None:
        self.exchanges += 1
        with self.path.open("a", encoding="utf-8") as stream:
            for role, content in [
                ("user", f"Now take harbour {self.exchanges}, please."),
                ("user", [{"type": "tool_result", "content": tool_output}]),
                ("assistant", [{"type": "text", "text": REPLY}]),
            ]:
                parent, self.last = self.last, str(uuid.uuid4())
                record = {"type": role, "uuid": self.last, "parentUuid": parent, "message": {"content": content}}
                about = {"sessionId": self.fields["session_id"], "timestamp": datetime.now(UTC).isoformat()}
                print(json.dumps(record | about), file=stream)

    def hook(self, event: str, *, speaks: bool = False, **fields: str) -> Cost:
        flags = ["--host", "claude-code", "--event", event]
        return run_hook(sys.executable, self.root, flags, self.fields | fields, speaks=speaks)

    def stop(self, event: str = "stop") -> Cost:
        self.talk()
        return self.hook(event, last_assistant_message=REPLY)


def make_store(root: Path, folder: Path, *, autosave: bool) -> Store:
    store = Store(root)
    project = store.project("tides")
    project.save(
        State(
            decisions=[f"Harbour {number} takes its heights from gauge {number}" for number in range(200)],
            rejected_approaches=[Rejected(f"Scrape almanac{number}", "Its licence forbids it") for number in range(20)],
        ),
        artifacts=[Artifact.text(f"src/harbour_{number}.py", f"GAUGE = {number}\n") for number in range(100)],
    )
    for number in range(49):
        project.save(State(current_state=f"Step {number} is done."))
    for number in range(10):
        project.note(f"Gauge {number} drifts", type="finding")
    project.link(folder, autosave=autosave)
    return store


def first_readings(root: Path, folder: Path) -> Session:
    one_line, long = Session(root, folder, "one-line"), Session(root, folder, "long")
    with one_line.path.open("w", encoding="utf-8") as stream:
        stream.write('{"type": "user", "message": {"content": [{"type": "tool_result", "content": "')
        stream.writelines("output line\\n" * 1000 for _ in range(TRANSCRIPT_BYTES // 13_000))
        stream.write('"}]}}\n')
    one_line.talk()
    while not long.exchanges or long.path.stat().st_size < TRANSCRIPT_BYTES:
        long.talk("output line\n" * 3000)
    print("| First reading of 200 MB | Time | Peak memory |\n|---|---|---|")
    for label, session in [("Nearly all in one line", one_line), (f"{long.exchanges:,} exchanges", long)]:
        cost = session.stop()
        print(f"| {label} | {cost.seconds:.1f} s | {cost.megabytes:.0f} MB |")
    return long


def compare(works: dict[str, Callable[[], Cost]], runs: int) -> None:
    """In turns, so that a busy machine slows all alike. The ratios are to the first."""
    rounds = [[work() for work in works.values()] for _ in range(runs)]
    medians = [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]
    print("\n| Hook | Time | CPU time | Ratio of times | Ratio of CPU times |\n|---|---|---|---|---|")
    for label, cost in zip(works, medians, strict=True):
        ratios = f"{cost.seconds / medians[0].seconds:.2f} | {cost.cpu_seconds / medians[0].cpu_seconds:.2f}"
        print(f"| {label} | {cost.seconds * 1000:.0f} ms | {cost.cpu_seconds * 1000:.0f} ms | {ratios} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default=sys.executable, metavar="PYTHON", help="that of an earlier release")
    parser.add_argument("--runs", type=int, default=21)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="stateark-benchmark-") as scratch:
        plain, recording, folder = (Path(scratch, name) for name in ("plain", "recording", "work"))
        folder.mkdir()
        make_store(plain, folder, autosave=False)
        store = make_store(recording, folder, autosave=True)
        print(f"Median of {options.runs} runs; 50 versions, 200 decisions, 100 files, 10 notes\n")
        long, short = first_readings(recording, folder), Session(recording, folder, "short")
        linked, elsewhere = Session(plain, folder, "linked"), Session(plain, Path(scratch), "elsewhere")
        prompt = "Now take the next harbour, please."
        works = {
            "Start with no flags, for comparison": lambda: run_hook(
                options.against, plain, [], linked.fields, speaks=True
            ),
            "Start, linked folder": lambda: linked.hook("start", speaks=True),
            "Stop, linked folder without autosave": linked.stop,
            "Stop, elsewhere": elsewhere.stop,
            "Autosave: prompt": lambda: short.hook("prompt", prompt=prompt),
            "Autosave: stop": short.stop,
            "Autosave: end": lambda: short.stop("end"),
            "Autosave: start, three unsaved chats": lambda: short.hook(
                "start", speaks=True, session_id="new", transcript_path=""
            ),
            "After 200 MB: start after compaction": lambda: long.hook("start", speaks=True, source="compact"),
            "After 200 MB: prompt": lambda: long.hook("prompt", prompt=prompt),
            "After 200 MB: stop": long.stop,
        }
        compare(works, options.runs)
        for session in (short, long):
            chat = store.project("tides").chats.find("claude-code", session.fields["session_id"])
            if chat is None or chat.turn_count != 2 * session.exchanges:
                raise RuntimeError(f"{session.exchanges} exchanges were recorded as {chat}")


if __name__ == "__main__":
    main()

"""Times Claude Code's SessionStart hook as a whole process. The target is under 300 ms."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import environment, ms

from stateark_core import Artifact, State, Store

RUNS = 21
HOOK = [sys.executable, "-P", "-m", "stateark_mcp.session_hook"]


def median_run(command: list[str], root: Path, folder: Path, *, speaks: bool) -> float:
    event = json.dumps({"hook_event_name": "SessionStart", "source": "compact", "cwd": str(folder)}).encode()
    durations = []
    for _ in range(RUNS):
        start = time.perf_counter()
        done = subprocess.run(command, input=event, env=os.environ | environment(root), capture_output=True, check=True)
        durations.append(time.perf_counter() - start)
        if bool(done.stdout) != speaks or done.stderr:
            raise RuntimeError(f"The hook did not do its work: {done}")
    return statistics.median(durations)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="stateark-benchmark-") as scratch:
        root, linked = Path(scratch, "store"), Path(scratch, "work")
        linked.mkdir()
        project = Store(root).project("tides")
        project.save(
            State(decisions=[f"Harbour {number} takes its heights from gauge {number}" for number in range(200)]),
            artifacts=[Artifact.text(f"src/harbour_{number}.py", f"GAUGE = {number}\n") for number in range(100)],
        )
        for number in range(49):
            project.save(State(current_state=f"Step {number} is done."))
        for number in range(10):
            project.note(f"Gauge {number} drifts", type="finding")
        project.link(linked)
        print(f"Median of {RUNS} runs; 50 versions, 200 decisions, 100 files, 10 notes\n")
        print("| Work | Time |\n|---|---|")
        for label, command, folder in [
            ("Hook in a linked folder", HOOK, linked),
            ("Hook elsewhere", HOOK, Path(scratch)),
            ("Python doing nothing", [sys.executable, "-c", ""], Path(scratch)),
        ]:
            print(f"| {label} | {ms(median_run(command, root, folder, speaks=folder == linked))} |")


if __name__ == "__main__":
    main()

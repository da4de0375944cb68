"""Imports made-up ChatGPT exports of growing size, and prints the time and the peak memory of each. POSIX only."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_TURNS = 40
_SENTENCE_WORDS, _SENTENCES = 12, 2000


def conversation(number: int, sentences: list[str], dice: random.Random) -> dict[str, object]:
    """Short questions and long answers, with the keys that a real export has around each."""
    mapping: dict[str, object] = {f"{number}-0": {"id": f"{number}-0", "parent": None, "message": None}}
    for turn in range(1, _TURNS + 1):
        key, is_question = f"{number}-{turn}", turn % 2
        message = {
            "id": key,
            "author": {"role": "user" if is_question else "assistant", "name": None, "metadata": {}},
            "create_time": 1_700_000_000.5 + number * 600 + turn,
            "content": {
                "content_type": "text",
                "parts": ["\n".join(dice.choices(sentences, k=2 if is_question else 20))],
            },
            "status": "finished_successfully",
            "weight": 1.0,
            "metadata": {"model_slug": "model", "citations": [], "request_id": f"{dice.getrandbits(64):x}"},
            "recipient": "all",
        }
        mapping[key] = {"id": key, "parent": f"{number}-{turn - 1}", "children": [], "message": message}
    return {"id": str(number), "title": f"Chat {number}", "mapping": mapping, "current_node": f"{number}-{_TURNS}"}


def write_export(path: Path, size: int) -> int:
    dice = random.Random(1)
    words = ["".join(dice.choices("etaoinshrdlu", k=dice.randint(2, 9))) for _ in range(5000)] + ["窯の温度", "🔥"] * 40
    sentences = [" ".join(dice.choices(words, k=_SENTENCE_WORDS)) + "." for _ in range(_SENTENCES)]
    number = 0
    with path.open("wb") as stream:
        while stream.tell() < size:
            stream.write((b"," if number else b"[") + json.dumps(conversation(number, sentences, dice)).encode())
            number += 1
        stream.write(b"]")
    return number


def measure(megabytes: int) -> str:
    with tempfile.TemporaryDirectory(prefix="stateark-benchmark-") as folder:
        root, export = Path(folder, "store"), Path(folder, "conversations.json")
        chats = write_export(export, megabytes * 1_000_000)
        start = time.perf_counter()
        # A child's peak starts at its parent's size, so this script does without the harness and its SDK.
        command = [sys.executable, "-m", "stateark_core", "--root", str(root), "import", str(export), "--name", "p"]
        process = subprocess.Popen(command, env=os.environ | {"HOME": folder}, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
        if status or len(list(root.glob("projects/p/chats/*.ndjson"))) != chats:
            raise RuntimeError("Not every conversation was imported.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    times = f"{elapsed:.0f} s | {cpu:.0f} s | {cpu / megabytes * 1000:.0f} ms"
    return f"| {megabytes:,} MB | {chats:,} | {times} | {peak:.0f} MB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", type=int, nargs="*", default=[100, 1000], help="the size of each export")
    rows = [measure(size) for size in parser.parse_args().megabytes]
    print("| Export | Conversations | Time | CPU time | CPU time a MB | Peak memory |\n|--:|--:|--:|--:|--:|--:|")
    print("\n".join(rows))


if __name__ == "__main__":
    main()

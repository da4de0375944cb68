"""Memory for large files: to store 64 MiB, and to merge 50 MB of text. POSIX only.

`run.py` includes both. Run this file for the merges alone, with more shapes of text.
"""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import httpx2
from harness import OURS, STATEARK, Figures, environment

from stateark_core import Artifact, Store

_KEY = "benchmark-benchmark-benchmark"
_MERGED_BYTES = 50_000_000
_LINE = b"value = compute(1234567890)    \n"
# A child's peak starts at its parent's size, so a small process in between does the measuring.
_MEASURE = """
import resource, signal, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
signal.signal(signal.SIGINT, lambda *_: child.send_signal(signal.SIGINT))
child.wait()
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def _peak_bytes(arguments: Sequence[str], variables: dict[str, str], work: Callable[[], None] | None = None) -> int:
    command = [sys.executable, "-c", _MEASURE, *STATEARK, *arguments]
    with subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE) as process:
        if work:
            try:
                work()
            finally:
                process.send_signal(signal.SIGINT)
        return int(process.communicate()[0]) * (1 if sys.platform == "darwin" else 1024)


def _upload(port: int, path: Path) -> None:
    address = f"http://127.0.0.1:{port}/upload/{_KEY}"
    with httpx2.Client(trust_env=False, timeout=120) as client, path.open("rb") as stream:
        for _ in range(300):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        token = re.findall(r'name="csrf" value="([^"]+)"', client.get(address).text)[0]
        form = {"csrf": token, "project": "p", "version": "latest"}
        client.post(address, data=form, files={"file": ("uploaded.txt", stream)}).raise_for_status()


def _peaks(size: int) -> tuple[int, int]:
    with tempfile.TemporaryDirectory() as folder, socket.socket() as free:
        root, path = Path(folder, "store"), Path(folder, "large.txt")
        path.write_bytes(_LINE * (size // len(_LINE)))
        from_disk = _peak_bytes(["save", "p", str(path)], environment(root))
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        variables = environment(root) | {"PORT": str(port), "STATEARK_ACCESS_KEY": _KEY}
        by_upload = _peak_bytes(["serve", "http"], variables, lambda: _upload(port, path))
        if [file.stat().st_size for file in root.glob("projects/p/v0.1/artifacts/*")] != [size, size]:
            raise RuntimeError("The file was not stored.")
    return from_disk, by_upload


def _merge_peak(width: int, *, word: str = "value", encoding: str | None = None) -> int:
    """The whole peak of `stateark merge`, when each side has changed 500 lines, spread from the first to the last.

    Lines have `width` bytes. Every tenth is the same, as closing braces are, so the lines cannot simply be paired.
    """
    start = word.encode(encoding or "utf-8")
    count = _MERGED_BYTES // width
    lines = [(b"%b%x" % (start, n) if n % 10 else b"}").ljust(width - 1) + b"\n" for n in range(count)]
    places = range(0, count - 5, count // 500)

    def changed(*offsets: int) -> bytes:
        new = {place + offset: b"changed %d %d\n" % (place, offset) for place in places for offset in offsets}
        return b"".join(new.get(number, line) for number, line in enumerate(lines))

    with tempfile.TemporaryDirectory() as root:
        # The checks would take minutes over these three saves. The merge runs with all of them.
        rules = tuple(plugin.name for plugin in Store(root).plugins())
        project = Store(root).with_settings(disabled_plugins=rules).project("p")
        for branch, offsets in [(None, ()), ("side", (4,)), (None, (0,))]:
            project.save(artifacts=[Artifact.binary("large.txt", changed(*offsets), encoding=encoding)], branch=branch)
        peak = _peak_bytes(["merge", "p", "side"], environment(Path(root)))
        if project.read("large.txt").data != changed(0, 4):
            raise RuntimeError("The merge did not give both sides' changes.")
    return peak


async def memory(command: Sequence[str], scale: int) -> Figures:
    if list(command) != OURS or os.name != "posix":
        return {}
    extra = (f"{(large - small) / 1e6:.0f} MB" for small, large in zip(_peaks(1024), _peaks(64 << 20), strict=True))
    merges = (f"{_merge_peak(width) / 1e6:.0f} MB" for width in (1000, 20))
    return {
        "Extra memory for a 64 MiB file, from disk / by upload": " / ".join(extra),
        "Peak memory to merge 50 MB of text, in lines of 1,000 / 20 bytes": " / ".join(merges),
    }


if __name__ == "__main__":
    for width, word, encoding in [
        *((width, "value", None) for width in (1000, 80, 20)),
        (10, "", None),
        (80, "値🙂", None),
        (80, "値", "cp932"),
    ]:
        peak = _merge_peak(width, word=word, encoding=encoding)
        print(f"Lines of {width} bytes that start with {word!r}, in {encoding or 'UTF-8'}: {peak / 1e6:.0f} MB")

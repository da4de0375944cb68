"""Extra memory for a 64 MiB file: the process's peak, less its peak for a small one. POSIX only."""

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

_KEY = "benchmark-benchmark-benchmark"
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


async def memory(command: Sequence[str], scale: int) -> Figures:
    if list(command) != OURS or os.name != "posix":
        return {}
    extra = (f"{(large - small) / 1e6:.0f} MB" for small, large in zip(_peaks(1024), _peaks(64 << 20), strict=True))
    return {"Extra memory for a 64 MiB file, from disk / by upload": " / ".join(extra)}

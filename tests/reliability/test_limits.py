"""Each limit refuses, and long repetitive text is handled, under caps on memory and processor time.

The caps are far above what linear work needs, and far below what the refused or quadratic work would.
"""

import contextlib
import io
import itertools
import json
import os
import signal
import sys
import zipfile
from pathlib import Path

import pytest
from reliability.faults import in_child

from stateark_core import Artifact, DamagedError, InvalidInputError, State
from support import LONG_RUN, codes, tree

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these caps")

MIB = 1 << 20
CPU_SECONDS = 120 if LONG_RUN else 30


def cap(process, extra_mib):
    """Allow a process this much more memory than it has now."""
    pages = int(Path(f"/proc/{process}/statm").read_text().split()[5])
    most = pages * resource.getpagesize() + extra_mib * MIB
    resource.prlimit(process, resource.RLIMIT_DATA, (most, most))
    resource.prlimit(process, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS + 5))


def run_capped(work, extra_mib=32):
    def capped():
        cap(os.getpid(), extra_mib)
        work()

    status = in_child(capped)
    assert status != -signal.SIGXCPU, "It ran out of processor time."
    assert status == 0


def check_refusal(root, work, message, error=InvalidInputError, extra_mib=32):
    def refused():
        with pytest.raises(error, match=message) as refusal:
            work()
        assert len(str(refusal.value)) < 1000

    before = tree(root)
    run_capped(refused, extra_mib)
    assert tree(root) == before


def test_the_memory_cap_bites():
    def greedy():
        with pytest.raises(MemoryError):
            bytearray(200 * MIB)

    run_capped(greedy)


def test_too_many_files(root, shop):
    files = [Artifact.text("a.txt", "x" * MIB)] * 10_001
    check_refusal(root, lambda: shop.save(artifacts=files), "10,000 files")


def test_too_many_files_in_a_folder(root, shop, tmp_path):
    (folder := tmp_path / "many").mkdir()
    for number in range(10_001):
        (folder / str(number)).touch()
    check_refusal(root, lambda: shop.save(artifacts=[Artifact.from_disk(folder)]), "10,000 files")


@pytest.mark.parametrize("argument", ["state", "add"])
def test_too_much_state(root, shop, argument):
    state = State(decisions=["語" * 100_000] * 400)
    check_refusal(root, lambda: shop.save(**{argument: state}), "A state holds at most 5")


def test_too_long_a_note(root, shop):
    summary = "x" * 8 * MIB
    check_refusal(root, lambda: shop.note(summary), "A note holds at most")


@pytest.mark.parametrize("length", [201, 2 * MIB])
def test_too_long_a_project_name(root, store, shop, length):
    name = "ﷺ" * length  # Each of these becomes 18 letters when its width is folded.
    for use in (store.project, store.find, shop.rename):
        check_refusal(root, lambda use=use: use(name), "200")


class Endless(io.RawIOBase):
    def readinto(self, buffer):
        return len(buffer)


def test_an_oversized_file_or_endless_stream_becomes_pending(shop, tmp_path):
    with open(tmp_path / "huge.bin", "wb") as sparse:
        sparse.truncate(100_000 * MIB)
    files = [Artifact.from_disk(tmp_path / "huge.bin"), Artifact.binary("endless.bin", Endless())]
    run_capped(lambda: shop.save(artifacts=[*files, Artifact.text("small.txt", "Saved")]))
    assert {entry.name: "limit" in entry.note for entry in shop.get().pending_files} == {
        "huge.bin": True,
        "endless.bin": True,
    }
    assert shop.read("small.txt").text == "Saved"
    assert sum(map(len, tree(shop.path).values())) < MIB


@pytest.mark.parametrize("member", ["stateark-export.json", "v0.1/state.json"])
def test_an_archive_that_expands_without_measure(root, store, shop, tmp_path, member):
    shop.export_zip(tmp_path / "shop.zip")
    with (
        zipfile.ZipFile(tmp_path / "shop.zip") as original,
        zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name in set(original.namelist()) - {member}:
            archive.writestr(name, original.read(name))
        with archive.open(member, "w") as stream:
            stream.writelines(itertools.repeat(b" " * MIB, 257))
    work = lambda: store.import_zip(tmp_path / "big.zip", name="copy")  # noqa: E731
    check_refusal(root, work, "Nothing was imported", DamagedError)


def opening_of_a_call(number):
    call = {"name": "savepoint", "arguments": {"project_name": "shop", "title": "?"}}
    request = json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": call})
    return request.partition('"?"')[0].encode()


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ([b'"', *[b"x" * MIB] * 500, b'"'], "100 MiB"),
        ([b"[" * 62, b"]" * 62], "64 deep"),
        ([b"[" * 5 * MIB, b"]" * 5 * MIB], "64 deep"),
    ],
    ids=["500 MiB", "65 deep", "millions deep"],
)
def test_a_request_past_a_limit_is_refused_and_the_server_goes_on(serve, shop, pieces, message):
    server = serve()
    server.call("history", project_name="shop")
    cap(server.process.pid, 250)
    with contextlib.suppress(BrokenPipeError):
        server.process.stdin.writelines([opening_of_a_call(999), *pieces])
        server.write(b"}}}")
    assert message in server.receive(999)["error"]["message"]
    assert "v0.2" not in server.call("history", project_name="shop").text


UNITS = [
    "a", " ", ".", "\n", "a\n", "a ", "a.", "a/", "1.", "# ...\n", "/*", "<!--", "[", "`", "省略", "\u0301\u0316",
    "rest of ", "a.py ", "://a:", "-eyJ", "sk-", "-----BEGIN ",
]  # fmt: skip
# One quadratic pass over a file of this size is 10^11 steps, which takes minutes even in C.
FILE_CHARS, STATE_CHARS = (1_000_000, 400_000) if LONG_RUN else (400_000, 100_000)


@pytest.mark.parametrize("unit", UNITS, ids=ascii)
def test_work_on_a_long_repetitive_file_is_not_quadratic(store, shop, unit):
    text = unit * (FILE_CHARS // len(unit))

    def work():
        first = shop.save(artifacts=[Artifact.text("a.py", f"x\n{text}\ny")])
        second = shop.save(artifacts=[Artifact.text("a.py", f"y\n{text}\nx")])
        missed = shop.save(artifacts=[Artifact.edit("a.py", old=text[: FILE_CHARS // 2] + "z", new="")])
        assert "plugin_failed" not in codes(first) + codes(second)
        assert "edit_failed" in codes(missed)
        assert [change.name for change in shop.diff(first.version).files.modified] == ["a.py"]
        assert store.search(f"{unit}z z").text

    run_capped(work, extra_mib=1000)


@pytest.mark.parametrize("unit", UNITS if LONG_RUN else ["a", "a.", "a/", "\u0301\u0316"], ids=ascii)
def test_work_on_a_long_repetitive_state_is_not_quadratic(shop, unit):
    text = unit * (STATE_CHARS // len(unit))

    def work():
        first = shop.save(State(current_state=f"x\n{text}\ny", decisions=[f"x {text}"]))
        shop.note(f"z {text[:200_000]}", type="decision")
        second = shop.save(State(current_state=f"y\n{text}\nx", decisions=[f"{text} y"]))
        assert "plugin_failed" not in codes(first) + codes(second)
        assert shop.diff().texts["current_state"].changed
        assert shop.resume().text

    run_capped(work, extra_mib=1000)

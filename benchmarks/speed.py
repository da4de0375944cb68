"""Times over real stdio. Each function fills its own scratch store through the server's tools."""

import itertools
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from harness import (
    BARE,
    OURS,
    STATEARK,
    Chat,
    Figures,
    chat_with,
    disk_use,
    environment,
    median_seconds,
    ms,
    seconds,
    text_file,
)

_ROUNDS = 40
DAILY = ("note", "save", "resume")


async def daily_medians(chats: Sequence[Chat]) -> list[dict[str, float]]:
    """Medians for each store. The stores take turns, so that the machine's moods fall on all alike."""
    times: list[dict[str, list[float]]] = [{} for _ in chats]
    # In runs of ten, because the first fsync after a turn also pays for the store before it.
    for first, (chat, taken) in itertools.product(range(0, _ROUNDS, 10), zip(chats, times, strict=True)):
        for step in range(first, first + 10):
            # Ten projects take turns, so that the short histories stay short.
            name = "long" if (chat.root / "projects/long").exists() else f"project {step % 10}"
            note = {"type": "decision", "summary": "Show local time"}
            work = {
                "note": chat.call("note_event", project_name=name, **note),
                "save": chat.save(name, f"{step} again", artifacts=[text_file("a.py", f"step = {step}\n")]),
                "resume": chat.call("resume_project", project_name=name),
                "unknown": chat.call("note_event", project_name="no such thing", **note),
            }
            for kind, call in work.items():
                taken.setdefault(kind, []).append(await seconds(call))
    return [{kind: statistics.median(runs) for kind, runs in taken.items()} for taken in times]


async def daily_work(command: Sequence[str], scale: int) -> Figures:
    many = 1000 * scale
    async with chat_with(command) as few, chat_with(command) as wide, chat_with(command) as long:
        for number in range(many):
            await wide.save(f"project {number}")
            await long.save("long", number)
        for number in range(100):
            await few.save(f"project {number % 10}", number)
        small, with_projects, with_versions = await daily_medians([few, wide, long])
        listing = await median_seconds(lambda _: wide.call("list_projects"), 5)
        async with chat_with(command, wide.root) as fresh:
            first_listing = await seconds(fresh.call("list_projects"))

    def ratios(times: dict[str, float], kinds: Sequence[str] = DAILY) -> str:
        return " / ".join(f"{times[kind] / small[kind]:.2f}" for kind in kinds) + " times"

    return {
        "Note / small save / resume": " / ".join(ms(small[kind]) for kind in DAILY),
        f"The same with {many:,} projects, against 10": ratios(with_projects),
        f"The same with {many:,} versions, against 10": ratios(with_versions),
        f"Note to an unknown project among {many:,}, against 10": ratios(with_projects, ["unknown"]),
        f"List {many:,} projects": f"{ms(listing)} (first call {ms(first_listing)})",
    }


def _source_text(chance: random.Random, lines: int) -> str:
    return "".join(f"value_{chance.getrandbits(40):010x} = compute({chance.random():.16f})\n" for _ in range(lines))


def _large_tree(scale: int) -> dict[str, str]:
    chance = random.Random(1)
    return {f"module_{number}.py": _source_text(chance, 2128) for number in range(210 * scale)}


async def one_change(command: Sequence[str], scale: int) -> Figures:
    files = _large_tree(scale)
    names = list(files)
    async with chat_with(command) as chat:
        for start in range(0, len(names), 210):
            await chat.save("big", artifacts=[text_file(name, files[name]) for name in names[start : start + 210]])
        changes = [[text_file(name, files[name] + "changed = True\n")] for name in names[:40]]
        duration = await median_seconds(lambda run: chat.save("big", run, artifacts=changes[run]), 40)
        used = disk_use(chat.root)
    return {_one_change_row(scale): ms(duration), "Disk after 40 more such versions": f"{used / 1e6:,.0f} MB"}


def _one_change_row(scale: int) -> str:
    return f"One change among {210 * scale:,} files ({21 * scale} MB)"


async def search(command: Sequence[str], scale: int) -> Figures:
    chance, row = random.Random(2), f"Search {100 * scale:,} projects of 50 versions"
    async with chat_with(command) as chat:
        if "search" not in chat.tools:
            return {}
        for project in range(100 * scale):
            for version in range(50):
                decision = "Cache in Redis" if version == project % 50 else f"Keep rule {chance.getrandbits(32):x}"
                file = text_file(f"part_{version % 5}.py", _source_text(chance, 20))
                await chat.call(
                    "savepoint", project_name=f"p{project}", add={"decisions": [decision]}, artifacts=[file]
                )
        first = await seconds(chat.call("search", query="redis"))
        duration = await median_seconds(lambda run: chat.call("search", query=["redis", "認証"][run % 2]), 6)
    return {row: f"{ms(duration)} (first ever {ms(first)})"}


async def diff(command: Sequence[str], scale: int) -> Figures:
    chance, lines = random.Random(3), 30_000 * scale
    old = _source_text(chance, lines).splitlines(keepends=True)
    new = list(old)
    # Moved lines as well as changed ones, or trimming and filtering would leave the LCS nothing to do.
    for _ in range(150):
        new.insert(chance.randrange(lines), new.pop(chance.randrange(lines)))
        new[chance.randrange(lines)] = _source_text(chance, 1)
    async with chat_with(command) as chat:
        if "search" not in chat.tools:
            return {}
        for version in (old, new):
            await chat.save("p", artifacts=[text_file("big.py", "".join(version))])
        call = {"project_name": "p", "artifact_name": "big.py"}
        exact = "Approximate" not in await chat.call("diff_savepoints", **call)
        duration = await median_seconds(lambda _: chat.call("diff_savepoints", **call), 5)
    return {f"Diff of {lines:,}-line files": f"{ms(duration)}, {'exact' if exact else 'approximate'}"}


async def _start_up(command: Sequence[str]) -> float:
    start = time.perf_counter()
    async with chat_with(command):
        return time.perf_counter() - start


async def start_up(command: Sequence[str], scale: int) -> Figures:
    pairs = [(await _start_up(command), await _start_up(BARE)) for _ in range(7)]
    own, bare = map(statistics.median, zip(*pairs, strict=True))
    figures = {"Server start": f"{ms(own)} ({own / bare:.2f} times a bare SDK server)"}
    if list(command) == OURS:
        async with chat_with(command) as chat:
            for number in range(10):
                await chat.save(f"project {number}")
            runs = [_run([*STATEARK, "list"], environment(chat.root)) for _ in range(9)]
        figures["`stateark list`"] = ms(statistics.median(runs))
    return figures


def _run(command: Sequence[str], variables: dict[str, str], folder: str | None = None) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | variables, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


async def yardsticks(scale: int) -> Figures:
    """An empty SDK call, and git doing the same one-file change with fsync on."""
    async with chat_with(BARE) as chat:
        figures = {
            "Note / small save / resume": f"empty call: {ms(await median_seconds(lambda _: chat.call('nothing'), 200))}"
        }
    if shutil.which("git") is None:
        return figures
    git = ["git", "-c", "core.fsync=committed,index", "-c", "user.name=b", "-c", "user.email=b@example.org"]
    with tempfile.TemporaryDirectory() as folder:
        variables, files = {"GIT_CONFIG_GLOBAL": os.devnull}, _large_tree(scale)

        def commit(changed: dict[str, str]) -> float:
            for name, text in changed.items():
                Path(folder, name).write_text(text, encoding="utf-8")
            return sum(_run([*git, *step], variables, folder) for step in (["add", "-A"], ["commit", "-m", "step"]))

        _run([*git, "init"], variables, folder)
        commit(files)
        runs = [commit({name: files[name] + "changed = True\n"}) for name in list(files)[:40]]
        floor = statistics.median(_bare_version(folder, list(files), run) for run in range(20))
    beside = f"git add and commit: {ms(statistics.median(runs))}; links and their checks alone: {ms(floor)}"
    return figures | {_one_change_row(scale): beside}


def _bare_version(folder: str, names: list[str], run: int) -> float:
    """The system calls that a complete folder needs: for each file, a look at its two copies and a link."""
    start, target = time.perf_counter(), f"{folder}/version {run}"
    os.mkdir(target)
    for name in names:
        os.lstat(f"{folder}/{name}"), os.lstat(f"{folder}/{name}")
        os.link(f"{folder}/{name}", f"{target}/{name}")
    with open(f"{target}/manifest.json", "wb", buffering=0) as manifest:
        manifest.write(bytes(330 * len(names)))
        os.fsync(manifest.fileno())
    return time.perf_counter() - start

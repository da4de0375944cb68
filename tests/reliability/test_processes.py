"""Real servers that compete for one project, and that are killed in the middle of their work."""

import collections
import contextlib
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from reliability.faults import posix_only, start_child, wait_for
from reliability.scenarios import HARMLESS, open_store

from stateark_core import Artifact, NotFoundError
from support import LONG_RUN

SERVERS, ROUNDS = 8, 25


def next_base(answer):
    return answer.fields["next_base_version"]


def notes_of(project):
    taken = [note for info in project.history().versions for note in project.get(info.version).journal]
    return collections.Counter(note.summary for note in [*taken, *project.journal()])


@pytest.mark.parametrize("sends_base", [False, True], ids=["without base_version", "with base_version"])
def test_eight_servers_lose_and_double_nothing(serve, store, sends_base):
    def chat(number):
        server, base, versions = serve(STATEARK_STRUCTURED_OUTPUT=1), None, []
        all_started.wait(120)
        for turn in range(ROUNDS):
            # The files are few so that the test is quick. Each grows by an edit, so a lost one shows.
            name, line = f"chat{number}.txt", f"turn {turn}\nend\n"
            content = {"edits": [{"old": "end\n", "new": line}]} if turn else {"text_content": line}
            saved = server.call(
                "savepoint",
                project_name="shop",
                base_version=base if sends_base else None,
                add={"decisions": [f"Chat {number} decides {turn}"]},
                artifacts=[{"name": name, **content}],
            )
            assert not re.search("edit_failed|merge_conflict|_dropped|input_problem", saved.text), saved.text
            base = next_base(saved)
            versions.append(saved.fields["version"])
            noted = server.call("note_event", project_name="shop", summary=f"Chat {number} notes {turn}")
            assert noted.fields["tracked"]
        return versions

    all_started = threading.Barrier(SERVERS)
    with ThreadPoolExecutor(SERVERS) as pool:
        versions = [version for each in pool.map(chat, range(SERVERS)) for version in each]

    shop, turns = store.project("shop"), [(n, turn) for n in range(SERVERS) for turn in range(ROUNDS)]
    assert [summary.slug for summary in store.projects()] == ["shop"]
    assert len(set(versions)) == len(turns)
    assert sorted(shop.get().state.decisions) == sorted(f"Chat {n} decides {turn}" for n, turn in turns)
    whole = "".join(f"turn {turn}\n" for turn in range(ROUNDS)) + "end\n"
    assert [shop.read(f"chat{n}.txt").text for n in range(SERVERS)] == [whole] * SERVERS
    assert notes_of(shop) == {f"Chat {n} notes {turn}": 1 for n, turn in turns}
    assert shop.history().unmerged_branches == ()
    assert store.verify().problems == ()


@posix_only
def test_writes_survive_renames_the_trash_purges_and_repairs_beside_them(root, shop):
    rounds = ROUNDS if LONG_RUN else 8

    def patiently(work):
        """Tries again while the project is in the trash or between two names."""
        while True:
            with contextlib.suppress(NotFoundError):
                return work(open_store(root, lock_wait_ms=60_000))

    def chat(name):
        for turn in range(rounds):
            file = Artifact.text(f"{name}{turn}", "x")
            # Unlike a save, these never start a new project while this one is away.
            patiently(lambda store, file=file: store.find("shop").note(file.name))
            patiently(lambda store, file=file: store.find("shop").attach(file, "v0.1"))
            patiently(lambda store: store.find("shop").restore("v0.1"))

    def owner():
        store = open_store(root, lock_wait_ms=60_000)
        for _ in range(rounds):
            store.project("shop").attach(Artifact.text("key.txt", "leaked"), "v0.1")
            assert store.project("shop").rename("Market").purge(file="key.txt")
            assert store.verify(repair=True).ok
            store.project("Market").rename("shop").trash()
            store.untrash("shop")

    children = [start_child(work) for work in (lambda: chat("a"), lambda: chat("b"), owner)]
    assert list(map(wait_for, children)) == [0, 0, 0]
    names = {f"{name}{turn}": 1 for name in "ab" for turn in range(rounds)}
    assert notes_of(shop) == names
    assert {entry.name for entry in shop.get().files} == set(names)
    assert len(shop.history().versions) == 1 + len(names)
    assert {problem.code for problem in open_store(root).verify().problems} <= HARMLESS


def files_of(turn):
    return {f"part{n}/data.txt": f"turn {turn} part {n}\n" * 200 for n in range(6)}


def work_until_killed(server, name, acknowledged):
    """Each save changes all files and the state together, so half of one would show."""
    with contextlib.suppress(EOFError, OSError):
        for turn in (f"{name}-{number}" for number in range(100_000)):
            files = [{"name": name, "text_content": text} for name, text in files_of(turn).items()]
            saved = server.call("savepoint", project_name="shop", state={"current_state": turn}, artifacts=files)
            acknowledged["saves"][saved.fields["version"]] = turn
            server.call("note_event", project_name="shop", summary=turn)
            acknowledged["notes"].append(turn)
            server.call("attach_artifact", project_name="shop", name="last.txt", text_content=turn)
            acknowledged["attached"][saved.fields["version"]] = turn


def test_servers_killed_at_random_keep_all_that_they_acknowledged(serve, root):
    moments, acknowledged = random.Random(8), {"saves": {}, "notes": [], "attached": {}}
    for life in range(60 if LONG_RUN else 4):
        # With no wait allowed, a lock that outlived the last server would refuse this one.
        server = serve(STATEARK_STRUCTURED_OUTPUT=1, STATEARK_LOCK_WAIT_MS=0)
        server.call("savepoint", project_name="shop", state={"executive_summary": f"Life {life}"})
        killer = threading.Timer(moments.uniform(0.05, 0.4), server.process.kill)
        killer.start()
        work_until_killed(server, life, acknowledged)
        killer.join()
        assert server.process.wait() != 0
        assert {problem.code for problem in open_store(root).verify().problems} <= HARMLESS

    shop = open_store(root).project("shop")
    assert acknowledged["saves"]
    for info in shop.history().versions:
        turn = shop.get(info.version).state.current_state
        assert acknowledged["saves"].pop(info.version, turn) == turn
        expected = files_of(turn) if turn else {}
        if info.version in acknowledged["attached"]:
            expected["last.txt"] = turn
        assert {name: shop.read(name, info.version).text for name in expected} == expected
    assert not acknowledged["saves"]
    notes = notes_of(shop)
    assert set(acknowledged["notes"]) <= set(notes)
    assert set(notes.values()) <= {1}

"""What recording, Resume, listing and search cost as chats grow long and many. Times are CPU times."""

import itertools
import random
import statistics
import tempfile
import time
from collections.abc import Callable

from prose import WORDS, english

from stateark_core import Project, State, Store, Turn

_RANDOM = random.Random(1)
_IDS = itertools.count()
_MANY_CHATS, _LONG_CHAT = 3_000, 20_000


def turns(number: int, at: str | None = None) -> list[Turn]:
    """Each has about 400 bytes."""
    texts = (english(_RANDOM, 60) for _ in range(number))
    return [Turn(str(next(_IDS)), ("user", "assistant")[place % 2], text, at) for place, text in enumerate(texts)]


def milliseconds(work: Callable[[], object], times: int = 1) -> float:
    taken = []
    for _ in range(times):
        start = time.process_time()
        work()
        taken.append(time.process_time() - start)
    return statistics.median(taken) * 1000


def end_of_turn(project: Project) -> None:
    """The calls that the stop hook makes."""
    project.chats.place("codex", "live")
    project.chats.record("codex", "live", turns(2), place="1")
    project.chats.savepoint_request("codex", "live")


def column(root: str, *, old_chats: int, live_turns: int) -> dict[str, float]:
    store = Store(root, discover=False)
    project = store.project("shop")
    project.save(State(executive_summary="A web shop"))
    for number in range(old_chats):
        project.chats.record("chatgpt", str(number), turns(20, "2024-01-01T00:00:00Z"), imported=True)
    project.chats.record("codex", "live", turns(live_turns))
    query = " ".join(WORDS[each] for each in (30, 300, 3000))

    def search_after_a_turn() -> None:
        end_of_turn(project)
        store.search(query, limit=15)

    return {
        "Recording an exchange": milliseconds(lambda: end_of_turn(project), 21),
        "Resume": milliseconds(project.resume, 11),
        "Listing": milliseconds(project.chats.list, 3),
        "The first search ever": milliseconds(lambda: store.search(query, limit=15)),
        "A search": milliseconds(lambda: store.search(query, limit=15), 5),
        "A search after a new turn": milliseconds(search_after_a_turn, 3),
        "A new process's first search": milliseconds(lambda: Store(root, discover=False).search(query, limit=15), 3),
    }


if __name__ == "__main__":
    sizes = {
        "One chat of 20 turns": (0, 20),
        f"One of {_LONG_CHAT:,} turns": (0, _LONG_CHAT),
        f"{_MANY_CHATS:,} of 20 turns": (_MANY_CHATS, 20),
    }
    columns = []
    for old_chats, live_turns in sizes.values():
        with tempfile.TemporaryDirectory(prefix="stateark-benchmark-") as folder:
            columns.append(column(folder, old_chats=old_chats, live_turns=live_turns))
    print(f"| Milliseconds | {' | '.join(sizes)} |\n|---|" + "--:|" * len(sizes))
    for work in columns[0]:
        print(f"| {work} | " + " | ".join(f"{each[work]:,.1f}" for each in columns) + " |")

"""How often search finds the right thing, through the public API. It also runs on an earlier release."""

import argparse
import json
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import stateark_core
from stateark_core import Artifact, Settings, State, Store

_RANKS = (1, 3, 5, 10)
_FILES_IN_A_SAVE = 200
# What each hit stands for, in order, and the right answers.
Outcome = tuple[list[str], set[str]]


def documents(store: Store, corpora: list[dict[str, Any]]) -> Iterator[Outcome]:
    """Each corpus is a project. Each session, or else each document, is a file."""
    for number, corpus in enumerate(corpora):
        name, lines = f"corpus {number}", defaultdict(list)
        file_of = {doc["id"]: f"{doc.get('session', doc['id'])}.md" for doc in corpus["docs"]}
        for doc in corpus["docs"]:
            lines[file_of[doc["id"]]].append(doc["text"])
        files = [Artifact.text(file, "\n".join(text) + "\n") for file, text in lines.items()]
        for start in range(0, len(files), _FILES_IN_A_SAVE):
            store.project(name).save(artifacts=files[start : start + _FILES_IN_A_SAVE])
        while "embeds more" in store.search("warm up", name).text:
            pass
        for question in corpus["questions"]:
            if right := {file_of[each] for each in question["gold"] if each in file_of}:
                yield [hit.name or "" for hit in store.search(question["q"], name)], right


def turns(store: Store, corpora: list[dict[str, Any]]) -> Iterator[Outcome]:
    """Each session is a chat. Only the turn that a hit names counts, and not the neighbour that it shows."""
    for number, corpus in enumerate(corpora):
        project, sessions, ids = store.project(f"corpus {number}"), defaultdict(list), {}
        project.save(State(executive_summary="Conversations"))
        for doc in corpus["docs"]:
            said = sessions[doc["session"]]
            said.append(stateark_core.Turn(doc["id"], ("user", "assistant")[len(said) % 2], doc["text"]))
        for session, said in sessions.items():
            chat = project.chats.record("benchmark", session, said).chat_id
            ids |= {(chat, turn.number): turn.id for turn in project.chats.read(chat)}
        for question in corpus["questions"]:
            if right := set(ids.values()).intersection(question["gold"]):
                hits = store.search(question["q"], project.name, limit=max(_RANKS))
                yield [ids.get((hit.chat, hit.turn), "") for hit in hits], right


def decisions(store: Store, projects: list[dict[str, Any]], *, with_later: bool) -> Iterator[Outcome]:
    """The answer competes with its project's first decisions, and `with_later` with their updates and additions too."""
    for project in projects:
        later = [*(update["new"] for update in project["updates"]), *project["additions"]]
        for texts in [project["decisions"], later][: 1 + with_later]:
            store.project(project["project"]).save(add=State(decisions=texts))
        for question in project["questions"]:
            yield [hit.snippet for hit in store.search(question["ask"], project["project"])], {question["answer"]}


def measure(path: Path, model: Path | None, *, with_later: bool = False, as_chats: bool = False) -> str:
    text = path.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory(prefix="stateark-benchmark-") as root:
        variables = {"STATEARK_MODEL_FOLDER": str(model or Path(root, "no model"))}
        store = Store(Settings(root, variables=variables))
        if path.suffix == ".jsonl":
            outcomes = list(decisions(store, list(map(json.loads, text.splitlines())), with_later=with_later))
        else:
            outcomes = list((turns if as_chats else documents)(store, json.loads(text)["corpora"]))
    # A second hit in one file takes a place among the first, as it does for a reader.
    shares = [statistics.mean(len(right & set(hits[:k])) / len(right) for hits, right in outcomes) for k in _RANKS]
    name = path.name + (", with the later decisions" if with_later else ", turns of chats" if as_chats else "")
    return f"| {name} | {len(outcomes)} | " + " | ".join(f"{share * 100:.1f}" for share in shares) + " |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path, help="files in a form that docs/benchmarks.md describes")
    parser.add_argument("--model", type=Path, help="a folder that `stateark semantic install` has filled")
    parser.add_argument("--chats", action="store_true", help="record sessions as chats, and look for single turns")
    options = parser.parse_args()
    print("| Data | Questions | " + " | ".join(f"R@{k}" for k in _RANKS) + " |\n|---|--:|" + "--:|" * len(_RANKS))
    for each in options.data:
        print(measure(each, options.model, as_chats=options.chats), flush=True)
        if each.suffix == ".jsonl":
            print(measure(each, options.model, with_later=True), flush=True)

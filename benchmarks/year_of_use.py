"""One project's year, played through the library: savepoints, notes, files and recorded chats.

It runs on any release. One that cannot record chats goes without them.
"""

import random
import sys
from collections.abc import Iterator

from prose import english, japanese

import stateark_core
from stateark_core import Artifact, Project, State, Store

PROJECT = "shop"
_LISTS = ("decisions", "decisions", "requirements", "constraints", "validated_findings", "assumptions")
_NOTE_TYPES = {"decisions": "decision", "requirements": "requirement", "validated_findings": "finding"}
_FILE_LINES, _CHAT_TURNS = 150, 20


def file_name(number: int) -> str:
    return f"src/part_{number % 10}/module_{number}.py"


def line_of_code(chance: random.Random) -> str:
    return f"{english(chance, 2).replace(' ', '_')} = {english(chance, 1)}({chance.randrange(10**9)})\n"


def statement(chance: random.Random) -> str:
    return japanese(chance, 9) if chance.random() < 0.25 else english(chance, 12).capitalize()


def play(project: Project, savepoints: int) -> None:
    """For every ten savepoints: ten items added and four retired, 30 notes, two new files, ten edits, three chats."""
    chance = random.Random(2)
    items: list[str] = []
    files: list[list[str]] = []
    project.save(State(executive_summary=english(chance, 40), resume_instructions=english(chance, 15)))
    for step in range(1, savepoints):
        if step % 10 in (1, 4, 7) and hasattr(project, "chats"):
            turns = (
                stateark_core.Turn(str(turn), ("user", "assistant")[turn % 2], english(chance, 60))
                for turn in range(_CHAT_TURNS)
            )
            project.chats.record("codex", f"session {step}", list(turns))
        artifacts = list(_work_on_files(chance, files, adds_one=step % 5 == 1))
        field, item = chance.choice(_LISTS), statement(chance)
        item += f" (see {artifacts[0].name})" if step % 8 == 0 else ""
        project.note(item, type=_NOTE_TYPES.get(field, "other"))
        project.note(f"Worked on {artifacts[0].name}: {english(chance, 8)}", type="artifact")
        # Now and then a note never reaches the state, and stays unconfirmed.
        project.note(statement(chance), type="question" if step % 50 == 0 else "other", detail=english(chance, 20))
        retire = {items.pop(chance.randrange(len(items))): english(chance, 6)} if step % 5 in (3, 4) else {}
        items.append(item)
        project.save(
            State(current_state=english(chance, 50), next_steps=[english(chance, 8) for _ in range(3)]),
            add=State(**{field: [item]}),
            retire=retire,
            artifacts=artifacts,
            title=english(chance, 4),
        )


def _work_on_files(chance: random.Random, files: list[list[str]], *, adds_one: bool) -> Iterator[Artifact]:
    touched = set()
    if files:
        touched.add(number := chance.randrange(len(files)))
        files[number][chance.randrange(_FILE_LINES)] = line_of_code(chance)
    if adds_one:
        touched.add(len(files))
        files.append([line_of_code(chance) for _ in range(_FILE_LINES)])
    return (Artifact.text(file_name(number), "".join(files[number])) for number in sorted(touched))


if __name__ == "__main__":
    play(Store(sys.argv[1]).project(PROJECT), int(sys.argv[2]))

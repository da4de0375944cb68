"""How the demo shows what is said, and what StateArk answers."""

import re
import textwrap

from stateark_core.cli import echo

_WIDTH = 100


def scene(title: str) -> None:
    echo(f"\n{title}", bold=True)


def line(label: str, text: str, colour: str | None = None) -> None:
    echo(_wrapped(text, f"{label:>7} ", " " * 8), fg=colour)


def left_out(what: str, why: str) -> None:
    line("", f"(Left out: {what}, because {why}.)", "yellow")


def answer(text: str, *sections: str) -> None:
    """Given `sections`, this shows only the first line and the sections whose headings start with one of them."""
    if sections:
        opening, *parts = re.split(r"(?m)^(?=## )", text)
        chosen = [part for part in parts if part.removeprefix("## ").startswith(sections)]
        text = "\n".join([opening.partition("\n")[0], "…", *chosen])
    for each in filter(str.strip, text.splitlines()):
        echo(_wrapped(each, "      | ", "      |   "))


def _wrapped(text: str, first: str, rest: str) -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=first, subsequent_indent=rest, break_long_words=False, break_on_hyphens=False
    )

"""Writing to the terminal. Stored text never gets to send it a control sequence."""

import contextlib
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import attrs
import click

from stateark_core.model.savepoint import Finding
from stateark_core.model.state import Item
from stateark_core.model.text import clip, one_line

_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
_LINE_COLOURS = {"+": "green", "-": "red", "~": "yellow", "!": "yellow", "@": "cyan"}
_PROGRESS_AFTER_SECONDS = 0.5


def harmless(text: str) -> str:
    visible = text.replace("\r\n", "\n")
    return re.sub(_CONTROLS, lambda match: ascii(match[0])[1:-1], visible)


def echo(text: str = "", *, err: bool = False, **style: Any) -> None:
    """Print `text` as whole lines, to stderr with `err`. `style` is that of `click.style`, and obeys `NO_COLOR`."""
    shown = harmless(text).removesuffix("\n")
    click.echo(click.style(shown, **style) if style else shown, err=err, color=_colour_choice())


def echo_document(text: str, *, is_diff: bool = False) -> None:
    """Print one of the library's texts, with its headings in bold."""

    def styled(line: str) -> str:
        if line.startswith(("# ", "## ", "--- ", "+++ ")):
            return click.style(line, bold=True)
        colour = _LINE_COLOURS.get(line[:1]) if is_diff else None
        return click.style(line, fg=colour) if colour else line

    click.echo("\n".join(map(styled, harmless(text).removesuffix("\n").split("\n"))), color=_colour_choice())


def ask(question: str, *, default: bool, yes: bool) -> bool:
    """`yes` takes the default unasked. Where nobody is there to answer, the answer is no."""
    if yes:
        return default
    try:
        return click.confirm(harmless(question), default=default)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo("no")
        return False


def echo_json(value: object) -> None:
    """Print `value`, a result of the API or plain data, as JSON."""
    text = json.dumps(_plain(value), ensure_ascii=False, indent=2)
    click.echo(re.sub(_CONTROLS, lambda match: f"\\u{ord(match[0]):04x}", text))


def _plain(value: Any) -> Any:
    if attrs.has(type(value)):
        fields = {field.name: getattr(value, field.name) for field in attrs.fields(type(value)) if field.repr}
        return _plain(({"id": value.id} if isinstance(value, Item | Finding) else {}) | fields)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _colour_choice() -> bool | None:
    """None leaves it to click, which colours only a terminal."""
    return False if os.environ.get("NO_COLOR") else None


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int, str], None]]:
    """A `progress` callback that writes `label` and the count to stderr, and only once the run has proved long."""
    on_terminal = sys.stderr.isatty()
    due, shown = time.monotonic() + _PROGRESS_AFTER_SECONDS, False

    def report(done: int, total: int, name: str) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            line = harmless(f"{label} {done:,} of {total:,}: {clip(one_line(name), 24)}")
            click.echo(f"\r{line:<72}" if on_terminal else line, err=True, nl=not on_terminal)
            due, shown = time.monotonic() + (0.1 if on_terminal else 5), True

    try:
        yield report
    finally:
        if shown and on_terminal:
            click.echo(f"\r{'':<78}\r", err=True, nl=False)

"""Files with one JSON object a line, where a broken line costs only itself."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from stateark_core import InputProblem, StateArkError, read_document
from stateark_import.places import start_of

T = TypeVar("T")
Row = dict[str, Any]
# What reading a record of another shape than expected raises.
SHAPE_FAULTS = (KeyError, TypeError, AttributeError, ValueError, RecursionError, StateArkError)


def first_rows(path: Path) -> list[Row]:
    """Enough of them to recognise the format by."""
    is_json = path.suffix.lower() in (".jsonl", ".json", ".ndjson")
    rows, _ = _converted(start_of(path).split("\n")[:20] if is_json else [], lambda row: [row])
    return rows


def read_rows(path: Path, convert: Callable[[Row], Iterable[T]]) -> tuple[list[T], list[InputProblem]]:
    return _converted(read_document(path).split("\n"), convert)


def _converted(lines: list[str], convert: Callable[[Row], Iterable[T]]) -> tuple[list[T], list[InputProblem]]:
    results, problems = [], []
    for number, line in _numbered(lines):
        try:
            if not isinstance(row := json.loads(line), dict):
                raise TypeError("it is no object")
            results += list(convert(row))
        except SHAPE_FAULTS as error:
            problems.append(InputProblem(f"line {number}", left_out(error)))
    return results, problems


def _numbered(lines: list[str]) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def left_out(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return "Left out, because it is not valid JSON."
    cause = f"it has no {error}" if isinstance(error, KeyError) else "a part of it has an unexpected form"
    return f"Left out, because {cause}."

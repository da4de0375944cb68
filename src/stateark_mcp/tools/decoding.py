"""From the arguments that a model sent to a request. What is clear is accepted, however it is spelled."""

import difflib
import json
import math
import re
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

import attrs

from stateark_core import Edit, InputProblem, InvalidInputError, State, StateArkError
from stateark_mcp.tools.calls import FileResolution, Retirement, SavepointCall
from stateark_mcp.tools.shapes import Argument, arguments_of, choices, item_shape
from stateark_mcp.tools.slips import correct_slips, without_style
from stateark_mcp.tools.text import well_formed
from stateark_mcp.tools.wire import past_a_limit

T = TypeVar("T")

# Names that models use and that spelling alone would not lead from.
_SYNONYMS = {
    "attachments": ("artifacts",),
    "base": ("base_version",),
    "body": ("text_content", "summary"),
    "content": ("text_content", "summary"),
    "data": ("base64_content",),
    "delete": ("deleted_artifacts",),
    "file": ("artifact_name", "name"),
    "filename": ("artifact_name", "name"),
    "files": ("artifacts",),
    "message": ("summary", "title"),
    "name": ("artifact_name", "project_name"),
    "project": ("project_name",),
    "text": ("text_content", "summary", "query", "item"),
    "txt": ("text_content", "summary"),
}
# Other words for a note's type. Most come from the names of the state's lists.
_CHOICE_SYNONYMS = {
    "constraint": "requirement",
    "file": "artifact",
    "open_question": "question",
    "reject": "rejected",
    "rejected_approach": "rejected",
    "rejection": "rejected",
    "validated_finding": "finding",
}
# An argument that Gemini CLI adds. It is listed by name, because a model may also send it as text.
_HOSTS_OWN = ("waitforprevious",)
# The limit for all the lists of one call: ten times the files that a savepoint holds.
_MAX_ITEMS = 100_000
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number"}


class _WrongShapeError(Exception):
    """A value cannot be what its field asks for."""


@attrs.frozen
class UnclearInput(InputProblem):
    """`is_harmless` marks a slip that was put right, or an argument that resembles none of ours."""

    is_harmless: bool = False


def decode(call: type[T], arguments: Mapping[str, Any]) -> tuple[T, list[UnclearInput]]:
    """The request, and all that could not be understood. Only a missing required argument or a limit refuses it."""
    decoder = _Decoder()
    try:
        return decoder.object(call, dict(arguments), ""), decoder.problems
    except _WrongShapeError as error:
        raise InvalidInputError(" ".join([f"The call {error}.", *(p.message for p in decoder.problems)])) from None


class _Decoder:
    def __init__(self) -> None:
        self.problems: list[UnclearInput] = []
        self._items = 0

    def _count(self, items: int, path: str) -> None:
        """Called before the items are decoded, so that the refusal is quick."""
        self._items += items
        if self._items > _MAX_ITEMS:
            raise InvalidInputError(
                f"A call holds at most {_MAX_ITEMS:,} items in all its lists, and {path or 'this one'} passes that. "
                "Nothing was done."
            )

    def object(self, owner: type[T], given: dict[str, Any], path: str, lists_only: bool = False) -> T:
        known = arguments_of(owner, lists_only)
        # An object with more keys than fields is a list in disguise.
        self._count(max(len(given) - len(known), 0), path.removesuffix("."))
        values, given = {}, dict(given)
        for slip, field in correct_slips(owner, given):
            self.problems.append(
                UnclearInput(f"{path}{slip}", f"{path}{slip} was taken to mean {field}.", is_harmless=True)
            )
        for argument in known.values():
            if argument.inline:
                inner = {key: value for key, value in given.items() if key not in known}
                given = {key: value for key, value in given.items() if key in known}
                values[argument.name] = self.object(argument.shape, inner, path)
        for key, value in given.items():
            if key not in known or known[key].inline:
                self._unknown(owner, known, path, key, value)
            elif value is not None:
                values |= self._field(known[key], value, f"{path}{key}")
        if missing := [name for name, argument in known.items() if argument.required and name not in values]:
            raise _WrongShapeError(f"needs {' and '.join(missing)}")
        try:
            return owner(**values)
        except StateArkError:
            raise
        except ValueError as error:
            # The validators of attrs put their sentence first, and objects after it.
            raise _WrongShapeError(f"is not valid: {next(iter(error.args), '')}") from error

    def _field(self, argument: Argument, value: Any, path: str) -> dict[str, Any]:
        is_blank = isinstance(value, str) and not value.strip()
        # Models fill unused arguments with empty text. For a text with no default, empty is a value.
        if is_blank and (argument.shape is not str or argument.name.endswith(("version", "_name"))):
            return {}
        try:
            return {argument.name: self._value(argument.shape, value, path, argument.lists_only)}
        except _WrongShapeError as error:
            self.problems.append(UnclearInput(path, f"{path} was not used: it {error}.", value))
            return {}

    def _value(self, shape: Any, value: Any, path: str, lists_only: bool = False) -> Any:
        if item := item_shape(shape):
            return self._list(item, _from_json(value), path)
        if attrs.has(shape):
            return self._object_from(shape, _from_json(value), path, lists_only)
        if shape is str:
            return _text(value)
        return _scalar(shape, _text(value).strip() if not isinstance(value, bool) else str(value))

    def _object_from(self, shape: type[T], value: Any, path: str, lists_only: bool) -> T:
        if isinstance(value, str | int) and not isinstance(value, bool) and shape is not State:
            value = {next(iter(arguments_of(shape)), ""): value}
        if not isinstance(value, dict):
            raise _WrongShapeError("must be an object")
        return self.object(shape, value, f"{path}.", lists_only)

    def _list(self, item: Any, value: Any, path: str) -> list[Any]:
        values = value if isinstance(value, list) else _as_items(item, value)
        self._count(len(values), path)
        decoded, problems_before = [], len(self.problems)
        for number, each in enumerate(values):
            try:
                decoded += [] if each is None else [self._value(item, each, f"{path}[{number}]")]
            except _WrongShapeError as error:
                self.problems.append(
                    UnclearInput(f"{path}[{number}]", f"{path}[{number}] was not used: it {error}.", each)
                )
        # Edits apply all or none, and a list with nothing clear in it must not empty the saved one.
        has_unused = any(problem.value is not None for problem in self.problems[problems_before:])
        if has_unused and (item is Edit or not decoded):
            causes = " ".join(problem.message for problem in self.problems[problems_before : problems_before + 3])
            del self.problems[problems_before:]
            raise _WrongShapeError(f"is not clear ({causes.rstrip('.')})")
        return decoded

    def _unknown(self, owner: type[Any], known: Mapping[str, Argument], path: str, key: str, value: Any) -> None:
        if value is None:
            return
        names = {name: f"{path}{name}" for name in known}
        if owner is SavepointCall or owner is State:
            names = {name: f"state.{name}" for name in arguments_of(State)} | names
        nearest = _nearest_field(key, list(names))
        # Hosts add switches of their own to every call. One that is like none of ours holds nothing of the user's.
        if not path and (without_style(key) in _HOSTS_OWN or (isinstance(value, bool) and nearest is None)):
            return
        hint = f" Did you mean {names[nearest]}?" if nearest else f" The fields are {', '.join(known)}."
        message = f"{path}{key[:60]} is not a field, so it was not used.{hint}"
        self.problems.append(UnclearInput(f"{path}{key}", message, value, is_harmless=nearest is None))


def _scalar(shape: Any, written: str) -> Any:
    word = written.lower()
    if shape is bool and word in _FLAGS:
        return _FLAGS[word]
    if shape is int and re.fullmatch(r"-?\d{1,17}(\.0)?", word):
        return int(word.removesuffix(".0"))
    if shape is float and _is_finite_number(word):
        return float(word)
    if (option := _choice(written, choices(shape))) is not None:
        return option
    raise _WrongShapeError(f"must be {_EXPECTED.get(shape) or 'one of ' + ', '.join(choices(shape))}")


def _is_finite_number(word: str) -> bool:
    try:
        return math.isfinite(float(word))
    except ValueError:
        return False


def _choice(written: str, options: Collection[str]) -> str | None:
    if written in options:
        return written
    word, by_word = written.lower(), {option.lower(): option for option in options}
    forms = (word, word.removesuffix("s"), word.removesuffix("es"))
    meanings = (meant for form in forms for meant in (form, _CHOICE_SYNONYMS.get(form)))
    return next((by_word[meant] for meant in meanings if meant in by_word), None)


def _nearest_field(key: str, names: list[str]) -> str | None:
    word = key[:60].lower()
    candidates = [
        *(name for name in (word, *_SYNONYMS.get(word, ())) if name in names),
        *difflib.get_close_matches(word, names, n=1, cutoff=0.7),
        *(name for name in names if len(word) > 2 and word in name),
    ]
    return next(iter(candidates), None)


def _as_items(item: Any, value: Any) -> list[Any]:
    """A lone value is one item. Retirements and resolutions may also come as a mapping."""
    fields = list(arguments_of(item)) if item in (Retirement, FileResolution) else []
    if fields and isinstance(value, dict) and fields[0] not in map(without_style, value):
        return [
            {fields[0]: key, **each} if isinstance(each, dict) else {fields[0]: key, fields[1]: each}
            for key, each in value.items()
        ]
    return [value]


def _from_json(value: Any) -> Any:
    """Some hosts send a list or an object as a JSON string."""
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
        return value
    if excess := past_a_limit(well_formed(value).encode()):
        raise InvalidInputError(excess)
    try:
        # Numbers stay as they were written: an id such as 12e345 is not a float.
        return json.loads(value, parse_int=str, parse_float=str, parse_constant=str, strict=False)
    except ValueError:
        return value


def _text(value: Any) -> str:
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    raise _WrongShapeError("must be text")

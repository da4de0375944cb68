"""Models fill an argument that they do not need with the text "null". It then means what null does."""

from typing import Any

from stateark_core import Artifact, State
from stateark_mcp.tools.calls import FileResolution
from stateark_mcp.tools.shapes import Argument, arguments_of, item_shape

# Other programming languages' words for null. Unlike "null", they can be real answers: "Constraints: None".
_OTHER_NULLS = ("None", "undefined")
# Texts that point at something, and are never the user's words.
_REFERENCES = ("base64_content", "branch", "deleted_artifacts", "mime_type", "path", "session_id", "source_platform")
_ARTIFACT_SOURCES = {"base64": "base64_content", "edit": "edits", "path": "path"}


def drop_nulls(owner: type[Any], given: dict[str, Any]) -> None:
    """Take the optional arguments that only say "null" out of `given`."""
    arguments = arguments_of(owner)
    nulls = {key for key, value in given.items() if key in arguments and _says_null(owner, arguments[key], value)}
    if nulls:
        rest = {key: value for key, value in given.items() if key not in nulls}
        for key in nulls - _needed_as_content(owner, rest):
            del given[key]


def _says_null(owner: type[Any], argument: Argument, value: Any) -> bool:
    if argument.required or not isinstance(value, str):
        return False
    word = value.strip()
    return word.lower() == "null" or (word in _OTHER_NULLS and not _takes_words(owner, argument))


def _takes_words(owner: type[Any], argument: Argument) -> bool:
    if argument.name in _REFERENCES or argument.name.endswith("version"):
        return False
    # To a question of yes or no, "None" may mean no.
    return owner is State or argument.shape in (str, bool) or item_shape(argument.shape) is str


def _needed_as_content(owner: type[Any], rest: dict[str, Any]) -> set[str]:
    """A file may be named null, or hold just that. It does when the `rest` of its fields offer nothing else."""
    if owner is FileResolution:
        return set() if rest.get("take") else {"content"}
    if owner is not Artifact:
        return set()
    inferred = next((field for field in _ARTIFACT_SOURCES.values() if rest.get(field)), "text_content")
    transfer = str(rest.get("transfer")).strip().lower()
    source = {**_ARTIFACT_SOURCES, "text": "text_content", "pending": ""}.get(transfer, inferred)
    return {source} if rest.get("path") else {source, "name"}

"""One line of `stateark doctor`."""

from typing import Literal

from attrs import frozen


@frozen
class Check:
    """Only a `problem` fails the command."""

    topic: str
    status: Literal["ok", "note", "problem"]
    message: str
    fix: str | None = None

"""What a tool is, and what it is told about a call."""

from collections.abc import Callable
from typing import Any

from attrs import field, frozen

from stateark_core import Store
from stateark_mcp.tools.shapes import schema_of

PAGE = "page"


@frozen(kw_only=True)
class Caller:
    """What a transport knows about the other end.

    A `remote` caller is not known to be the owner at this machine: it must learn no local path, and cannot
    name one. A `read_only` caller gets no tool that writes. `upload_page` is where the user can hand over a file.
    """

    remote: bool = False
    read_only: bool = False
    upload_page: str | None = None


@frozen
class ToolContext:
    """The `store` that a tool works on, the `caller` that it answers, and that caller's working `folder`, if known."""

    store: Store
    caller: Caller
    folder: str | None = field(default=None, kw_only=True)


@frozen
class Tool:
    """A tool that the model calls by `name`, and learns about from `description`.

    `arguments` is an attrs class, which gives the schema. `run` takes a `ToolContext` and an instance of that
    class, and returns text of any length. `writes` says whether it changes anything, in the store or elsewhere.

    The rest are hints for the host: a `destructive` tool may lose data, an `idempotent` one changes nothing more
    when called again, and one that `reaches_out` talks to another machine.
    """

    name: str
    description: str
    arguments: type[Any]
    run: Callable[[ToolContext, Any], str]
    writes: bool = field(kw_only=True, converter=bool)
    destructive: bool = field(default=False, kw_only=True, converter=bool)
    idempotent: bool = field(default=False, kw_only=True, converter=bool)
    reaches_out: bool = field(default=False, kw_only=True, converter=bool)

    @property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of the arguments. A tool that only reads also takes `page`."""
        schema = schema_of(self.arguments)
        if not self.writes:
            schema["properties"].setdefault(PAGE, {"type": "integer"})
        return schema

"""The one way in which any tool is called."""

import functools
from collections.abc import Mapping
from typing import Any

from attrs import evolve

from stateark_core import InvalidInputError, NotFoundError, StateArkError, Store, paginate
from stateark_mcp.logs import logger
from stateark_mcp.registry import PLUGIN_FAULTS
from stateark_mcp.tools.calls import PageArgument
from stateark_mcp.tools.decoding import UnclearInput, decode
from stateark_mcp.tools.replies import FRAME_BYTES, Output, Reply, error_text, paged, reply_budget
from stateark_mcp.tools.table import BuiltinTool, load_tools
from stateark_mcp.tools.text import byte_length, well_formed, well_formed_json
from stateark_mcp.tools.tool import PAGE, Caller, Tool, ToolContext

# Hosts give up on a call after 60 seconds, and the model should hear "try again" before that.
_LOCK_WAIT_MS = 45_000
_LONGEST_CHARACTER_BYTES = 4


class Toolbox:
    """The tools of `store` as one `caller` meets them; by default, the owner at this machine.

    Making one touches no file and loads no plugin. Threads may share it.
    """

    def __init__(self, store: Store, caller: Caller | None = None) -> None:
        if store.settings.get("STATEARK_LOCK_WAIT_MS") is None:
            store = store.with_settings(lock_wait_ms=min(store.settings.lock_wait_ms, _LOCK_WAIT_MS))
        self._context = ToolContext(store, caller or Caller())
        self._is_structured = store.settings.get_flag("STATEARK_STRUCTURED_OUTPUT")

    @property
    def context(self) -> ToolContext:
        """The store and the caller, as each tool is given them."""
        return self._context

    @property
    def tools(self) -> tuple[Tool, ...]:
        """The tools to offer this caller, the built-in ones first."""
        return tuple(tool for tool in self._by_name.values() if not (tool.writes and self._context.caller.read_only))

    @functools.cached_property
    def _by_name(self) -> dict[str, Tool]:
        tools, _ = load_tools(self._context.store)
        return {tool.name: tool for tool in tools}

    def call(self, name: str, arguments: Mapping[str, Any], *, folder: str | None = None) -> Reply:
        """Run the tool `name` with `arguments`, which are parsed JSON. It blocks until the work is done.

        `folder` is the user's working folder, which a remote caller never has.
        An unknown tool raises `NotFoundError`. Any other failure is a reply with `is_error`, worded for the model.
        """
        tool = self._by_name.get(name)
        if tool is None:
            raise NotFoundError(f"Unknown tool. The tools are {', '.join(each.name for each in self.tools)}.")
        try:
            context = self._context if self._context.caller.remote else evolve(self._context, folder=folder)
            output = self._run(context, tool, arguments)
            structured = well_formed_json(output.structured()) if self._is_structured and output.structured else None
            return Reply(texts=self._within_budget(*output.texts), image=output.image, structured=structured)
        except StateArkError as error:
            logger.debug("%s was refused", name, exc_info=True)
            message = error_text(self._context, error)
        except PLUGIN_FAULTS as error:
            logger.exception("%s failed", name)
            who = "StateArk" if isinstance(tool, BuiltinTool) else "A plugin"
            message = (
                f"{who} hit a bug in {name} ({type(error).__name__}). Saved versions are unharmed. "
                "With STATEARK_LOG=error, the server logs the cause."
            )
        return Reply(texts=self._within_budget(message), is_error=True)

    def _run(self, context: ToolContext, tool: Tool, arguments: Mapping[str, Any]) -> Output:
        if tool.writes and self._context.caller.read_only:
            raise InvalidInputError(f"This connection is read-only, so {tool.name} wrote nothing.")
        if not isinstance(arguments, Mapping):
            raise InvalidInputError("The arguments must be an object. Nothing was done.")
        if not isinstance(tool, BuiltinTool):
            return self._run_and_page(context, tool, dict(arguments))
        call, unclear = decode(tool.arguments, arguments)
        if not tool.keeps_unclear_input:
            _refuse_mistakes(unclear)
        output: Output = tool.run(context, call, *([unclear] if tool.keeps_unclear_input else []))
        return output

    def _run_and_page(self, context: ToolContext, tool: Tool, arguments: dict[str, Any]) -> Output:
        page_keys = [] if tool.writes else [key for key in arguments if key.lower() == PAGE]
        paging, unclear_page = decode(PageArgument, {key: arguments.pop(key) for key in page_keys})
        call, unclear = decode(tool.arguments, arguments)
        _refuse_mistakes([*unclear, *unclear_page])
        text = tool.run(context, call)
        if not isinstance(text, str):
            raise TypeError(f"{tool.name} returned {type(text).__name__}, not text")
        text, budget = well_formed(text), reply_budget(self._context)
        if not tool.writes:
            return Output(paged(self._context, text, paging.page))
        if byte_length(text) <= budget:
            return Output([text])
        # Asking for a second page would write again.
        return Output([paginate(text, budget - FRAME_BYTES)[0], "(The call is done. The rest of its reply was cut.)"])

    def _within_budget(self, *texts: str) -> tuple[str, ...]:
        """The guard for an error or a notice of any length. `paginate` also makes each text well-formed."""
        fitted, room = [], reply_budget(self._context)
        for text in texts:
            if room >= _LONGEST_CHARACTER_BYTES:
                fitted.append(paginate(text, room)[0])
                room -= byte_length(fitted[-1])
        return tuple(fitted)


def _refuse_mistakes(unclear: list[UnclearInput]) -> None:
    """Some hosts add arguments of their own. One that resembles ours is a mistake worth stopping for."""
    if mistakes := [problem.message for problem in unclear if not problem.is_harmless]:
        raise InvalidInputError(" ".join([*mistakes, "Nothing was done."]))

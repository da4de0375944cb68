"""Gathering the tools or hosts that plugins offer, so that a bad one costs only itself."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from stateark_core import Store
from stateark_mcp.logs import logger

T = TypeVar("T")
# A plugin that calls sys.exit must not end the server either.
PLUGIN_FAULTS = (Exception, SystemExit)


def gather(
    store: Store, hook: str, kind: type[T], builtin: Sequence[T], require_usable: Callable[[T, Sequence[T]], None]
) -> tuple[list[T], list[str]]:
    """All that can be used, and a sentence for each fault. `require_usable` sees a newcomer and those before it."""
    offered, failures = store.call_hook(hook, kind)
    faults = [failure.message for failure in failures]
    # The built-in ones go first whatever the order of plugins, and stay in a store that discovers none.
    accepted = list(builtin)
    for newcomer in offered:
        if any(newcomer is each for each in accepted):
            continue
        try:
            require_usable(newcomer, accepted)
        except PLUGIN_FAULTS as error:
            name = getattr(newcomer, "name", None)
            faults.append(f"The {kind.__name__.lower()} {name!r} was left out: {error}")
            logger.warning("%s", faults[-1], exc_info=error)
        else:
            accepted.append(newcomer)
    return accepted, faults

"""This package's logger. It is a child of the core's, so `STATEARK_LOG` reaches it.

Nothing here comes from the core, because the hook program needs it before it imports that.
"""

import contextlib
import logging
from collections.abc import Iterator

logger = logging.getLogger("stateark.mcp")


@contextlib.contextmanager
def suppress_and_log(*errors: type[Exception]) -> Iterator[None]:
    """For a step that may fail without harm."""
    try:
        yield
    except errors as error:
        logger.debug("Going on after %s", type(error).__name__, exc_info=True)

"""Writing to the host, in ways that cannot fail the hook."""

import contextlib
from collections.abc import Iterator

from stateark_mcp.logs import logger, suppress_and_log

STDOUT, STDERR = 1, 2


def write(descriptor: int, text: str) -> None:
    """Past `sys.stdout`, whose flush at exit would turn a closed pipe into a failure."""
    with suppress_and_log(OSError), open(descriptor, "wb", closefd=False) as stream:
        # An error may name a path, which can hold lone surrogates.
        stream.write(text.encode("utf-8", "replace"))


@contextlib.contextmanager
def reporting_failure() -> Iterator[None]:
    """Any error ends the block and becomes one line in the host's log."""
    try:
        yield
    except Exception as error:
        logger.debug("The session hook failed", exc_info=True)
        write(STDERR, f"StateArk's session hook could not finish: {error}\n")

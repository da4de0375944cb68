"""Logging. It is silent unless the program that uses StateArk, or `STATEARK_LOG`, asks for it."""

import contextlib
import logging
from collections.abc import Iterator

logger = logging.getLogger("stateark")
logger.addHandler(logging.NullHandler())
_TO_STDERR = logging.StreamHandler()
_TO_STDERR.setFormatter(logging.Formatter("%(asctime)s %(name)s %(levelname)s: %(message)s"))


def log_to_stderr(level: str) -> None:
    logger.setLevel(level.upper())
    logger.addHandler(_TO_STDERR)


@contextlib.contextmanager
def suppress_and_log(*errors: type[Exception]) -> Iterator[None]:
    """For a step that may fail without harm, such as writing a cache."""
    try:
        yield
    except errors as error:
        logger.debug("Going on after %s", type(error).__name__, exc_info=True)

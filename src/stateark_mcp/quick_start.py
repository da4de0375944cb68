"""Shortening the SDK's import, which is most of the time that a host waits for the stdio server."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def quick_imports() -> Iterator[None]:
    """For the start of a process of our own, before it has other threads: both settings are global."""
    # Nearly all that an import makes is there to stay. Looking for garbage in it is time lost.
    gc.disable()
    try:
        from pydantic import BaseModel

        # The SDK declares hundreds of models, and a session uses a few dozen. Each is now compiled at its first use.
        BaseModel.model_config["defer_build"] = True
        try:
            yield
        finally:
            del BaseModel.model_config["defer_build"]
    finally:
        gc.freeze()
        gc.enable()

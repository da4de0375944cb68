"""A backend whose calls are retried, and whose errors hold no key."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from stateark_core.context import Context
from stateark_core.errors import DamagedError, MirrorError, MirrorUnavailableError, StateArkError
from stateark_core.logs import logger, suppress_and_log
from stateark_core.mirror.address import backend_class, mirror_url, without_secrets
from stateark_core.mirror.sink import LocalDiskError
from stateark_core.plugins.backend import MirrorBackend

T = TypeVar("T")
# Short enough that a mirror which refuses connections has failed by the time a save replies.
_PAUSES_SECONDS = (0.1, 0.3, 0.9)


class Connection:
    """Opening one does not use the network."""

    def __init__(self, context: Context) -> None:
        self._settings = context.settings
        backend: Callable[..., MirrorBackend] = backend_class(context)
        self._backend = self._once(lambda: backend(mirror_url(context), context.settings))

    def call(self, step: Callable[[MirrorBackend], T]) -> T:
        for pause in _PAUSES_SECONDS:
            try:
                return self._once(lambda: step(self._backend))
            except MirrorUnavailableError as error:
                logger.info("Retrying: %s", error)
                time.sleep(pause * random.uniform(0.75, 1.25))
        return self._once(lambda: step(self._backend))

    def close(self) -> None:
        with suppress_and_log(MirrorError):
            self._once(self._backend.close)

    def _once(self, step: Callable[[], T]) -> T:
        try:
            return step()
        except (DamagedError, LocalDiskError):
            raise
        except Exception as error:
            passing = isinstance(error, MirrorUnavailableError | ConnectionError | TimeoutError)
            message = str(error) if isinstance(error, StateArkError) else f"{type(error).__name__}: {error}"
            # The cause is dropped, because a traceback would print it with whatever it quotes.
            raise (MirrorUnavailableError if passing else MirrorError)(
                without_secrets(message, self._settings)
            ) from None

"""From the settings to a backend whose calls are retried, and whose errors hold no key."""

import contextlib
import random
import re
import time
from collections.abc import Callable
from typing import TypeVar

from stateark_core.errors import DamagedError, MirrorError, MirrorUnavailableError, StateArkError
from stateark_core.model.mirror import MirrorBackend
from stateark_core.model.text import clip, listing, one_line, quote
from stateark_core.operations.context import Context
from stateark_core.operations.mirror.link import SUPABASE_URL, SUPABASE_VARIABLES, URL_VARIABLE
from stateark_core.settings import Settings

T = TypeVar("T")
# Short enough that a mirror which refuses connections has failed by the time a save replies.
_PAUSES_SECONDS = (0.1, 0.3, 0.9)
_SHORTEST_SECRET = 6
# An age identity, a Supabase secret key or a JWT, which may have been pasted into the wrong variable.
_KEY_SHAPES = r"(?i:AGE-SECRET-KEY-1)\w+|sb_secret_[\w-]+|eyJ[\w-]+\.[\w-]+\.[\w-]+"


def not_configured(settings: Settings) -> str:
    unset = [name for name in SUPABASE_VARIABLES if not settings.get(name)]
    how = (
        f"For Supabase, also set {' and '.join(unset)}."
        if len(unset) < len(SUPABASE_VARIABLES)
        else f"To have one, set {URL_VARIABLE} to file:///a/folder or s3://bucket/prefix."
    )
    return f"No mirror is configured, so everything stays on this machine. {how}"


def location(context: Context) -> str:
    url = context.mirror.url or ""
    shown = f"Supabase at {context.settings.get('SUPABASE_URL')}" if url == SUPABASE_URL else url
    return without_secrets(shown.partition("?")[0], context.settings)


def without_secrets(message: str, settings: Settings) -> str:
    for name, value in settings.variables.items():
        is_secret = re.search("KEY|SECRET|TOKEN|PASSWORD", name) and not name.endswith("_FILE")
        if is_secret and len(value.strip()) >= _SHORTEST_SECRET:
            message = message.replace(value.strip(), "[hidden]")
    message = re.sub(r"(?<=://)(?!/)\S+@", "", message)
    return clip(one_line(re.sub(_KEY_SHAPES, "[hidden]", message)), 600)


def backend_class(context: Context) -> Callable[[str, Settings], MirrorBackend]:
    if (url := context.mirror.url) is None:
        raise MirrorError(not_configured(context.settings))
    offered, failures = context.plugins.call("stateark_sync_backends", type)
    by_scheme = {getattr(each, "scheme", ""): each for each in offered if issubclass(each, MirrorBackend)}
    scheme = re.match(r"[a-zA-Z][\w+.-]+(?=:)", url)
    if scheme and scheme[0].lower() in by_scheme:
        return by_scheme[scheme[0].lower()]
    faults = "".join(f" {each.message}." for each in [*failures, *context.plugins.load_failures()])
    raise MirrorError(
        f"No installed backend takes the mirror {quote(location(context))}. Write {URL_VARIABLE} as a URL "
        f"such as file:///a/folder. Installed schemes: {listing(sorted(by_scheme)) or 'none'}.{faults}"
    )


class Connection:
    """Opening one does not use the network."""

    def __init__(self, context: Context) -> None:
        self._settings = context.settings
        backend = backend_class(context)
        self._backend = self._once(lambda: backend(context.mirror.url or "", context.settings))

    def call(self, step: Callable[[MirrorBackend], T]) -> T:
        for pause in _PAUSES_SECONDS:
            try:
                return self._once(lambda: step(self._backend))
            except MirrorUnavailableError:
                time.sleep(pause * random.uniform(0.75, 1.25))
        return self._once(lambda: step(self._backend))

    def close(self) -> None:
        with contextlib.suppress(MirrorError):
            self._once(self._backend.close)

    def _once(self, step: Callable[[], T]) -> T:
        try:
            return step()
        except DamagedError:
            raise
        except Exception as error:
            passing = isinstance(error, MirrorUnavailableError | ConnectionError | TimeoutError)
            message = str(error) if isinstance(error, StateArkError) else f"{type(error).__name__}: {error}"
            # The cause is dropped, because a traceback would print it with whatever it quotes.
            raise (MirrorUnavailableError if passing else MirrorError)(
                without_secrets(message, self._settings)
            ) from None

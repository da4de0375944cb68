"""Which mirror the settings name, which backend serves it, and how to speak of it without showing a key."""

import re

from stateark_core.context import Context
from stateark_core.errors import MirrorError
from stateark_core.logs import suppress_and_log
from stateark_core.model.text import clip, listing, one_line, quote
from stateark_core.plugins.backend import MirrorBackend
from stateark_core.settings import Settings

URL_VARIABLE = "STATEARK_SYNC_URL"
_SHORTEST_SECRET = 6
# An age identity, a prefixed secret key or a JWT, which may have been pasted into the wrong variable.
_KEY_SHAPES = r"(?i:AGE-SECRET-KEY-1)\w+|[a-z]+_secret_[\w-]+|eyJ[\w-]+\.[\w-]+\.[\w-]+"


def mirror_url(context: Context) -> str | None:
    if url := context.settings.get(URL_VARIABLE):
        return url
    for backend in _backends(context).values():
        with suppress_and_log(Exception):
            if url := backend.url_from(context.settings):
                return url
    return None


def not_configured(context: Context) -> str:
    how = f"To have one, set {URL_VARIABLE} to file:///a/folder or s3://bucket/prefix."
    try:
        for backend in _backends(context).values():
            backend.url_from(context.settings)
    except MirrorError as partly_set:
        how = str(partly_set)
    return f"No mirror is configured, so everything stays on this machine. {how}"


def location(context: Context) -> str:
    url = mirror_url(context) or ""
    shown = _backends(context).get(_scheme(url), MirrorBackend).describe(url, context.settings)
    return without_secrets(shown.partition("?")[0], context.settings)


def backend_class(context: Context) -> type[MirrorBackend]:
    if (url := mirror_url(context)) is None:
        raise MirrorError(not_configured(context))
    if _scheme(url) in (by_scheme := _backends(context)):
        return by_scheme[_scheme(url)]
    failures = [*context.plugins.call("stateark_sync_backends", type)[1], *context.plugins.load_failures()]
    raise MirrorError(
        f"No installed backend takes the mirror {quote(location(context))}. Write {URL_VARIABLE} as a URL "
        f"such as file:///a/folder. Installed schemes: {listing(sorted(by_scheme)) or 'none'}."
        + "".join(f" {each.message}." for each in failures)
    )


def _backends(context: Context) -> dict[str, type[MirrorBackend]]:
    offered, _ = context.plugins.call("stateark_sync_backends", type)
    return {getattr(each, "scheme", ""): each for each in offered if issubclass(each, MirrorBackend)}


def _scheme(url: str) -> str:
    return match[0].lower() if (match := re.match(r"[a-zA-Z][\w+.-]+(?=:)", url)) else "none"


def without_secrets(message: str, settings: Settings) -> str:
    for name, value in settings.variables.items():
        is_secret = re.search("KEY|SECRET|TOKEN|PASSWORD", name) and not name.endswith("_FILE")
        if is_secret and len(value.strip()) >= _SHORTEST_SECRET:
            message = message.replace(value.strip(), "[hidden]")
    message = re.sub(r"(?<=://)(?!/)\S+@", "", message)
    return clip(one_line(re.sub(_KEY_SHAPES, "[hidden]", message)), 600)

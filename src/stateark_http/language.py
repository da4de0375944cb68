"""The language of the request that this thread is answering."""

import contextvars
import functools
import gettext as gnu
import re
from pathlib import Path

from falcon import Request, Response

_CATALOGUES = Path(__file__).parent / "locale"
_DOMAIN, _ENGLISH = "stateark", "en"
_WISH = r"(?:^|,)\s*([a-z]{1,8})(?:-[a-z0-9-]*)?\s*(?:;\s*q=([01](?:\.\d*)?))?\s*(?=,|$)"
_language = contextvars.ContextVar("language", default=_ENGLISH)


class Languages:
    """Falcon middleware: the browser's most wanted language among those that have a catalogue."""

    def __init__(self) -> None:
        self._offered = {_ENGLISH, *(path.parts[-3] for path in _CATALOGUES.glob(f"*/LC_MESSAGES/{_DOMAIN}.mo"))}

    def process_request(self, req: Request, resp: Response) -> None:
        wishes = re.findall(_WISH, (req.get_header("Accept-Language") or "").lower())
        weighted = [(float(weight or 1), name) for name, weight in wishes if name in self._offered]
        weight, name = max(weighted, key=lambda each: each[0], default=(0, _ENGLISH))
        _language.set(name if weight else _ENGLISH)


def current_language() -> str:
    return _language.get()


@functools.cache
def _catalogue(language: str) -> gnu.NullTranslations:
    return gnu.translation(_DOMAIN, _CATALOGUES, [language], fallback=True)


def gettext(message: str) -> str:
    return _catalogue(_language.get()).gettext(message)


def ngettext(one: str, several: str, number: int) -> str:
    return _catalogue(_language.get()).ngettext(one, several, number)


def N_(message: str) -> str:
    """Marks a message in a table for extraction. It is translated where it is used."""
    return message

"""What to tell the owner about a failure."""

from http import HTTPStatus

import falcon

from stateark_core import BusyError, InvalidInputError, NotFoundError, StateArkError
from stateark_http.language import gettext as _

_STATUSES = {NotFoundError: 404, InvalidInputError: 400, BusyError: 503}


def explained(error: falcon.HTTPError | StateArkError) -> tuple[int, str]:
    """The status, and what to tell the owner."""
    if isinstance(error, StateArkError):
        return next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500), str(error)
    if isinstance(error, falcon.HTTPRouteNotFound):
        return 404, _("Nothing is at this address. Use one that `stateark serve http` printed when it started.")
    return error.status_code, error.description or f"{HTTPStatus(error.status_code).description}."

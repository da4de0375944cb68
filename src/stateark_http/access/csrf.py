"""The token in the viewer's forms. It is signed and not stored, so a page that is left open outlasts a restart."""

import hmac
import secrets
import time

from stateark_http.access.key import AccessKey

_SECONDS = 7 * 86400


def new_token(key: AccessKey) -> str:
    return _signed(key, f"{int(time.time()) + _SECONDS}.{secrets.token_hex(8)}")


def is_good(key: AccessKey, token: str) -> bool:
    claim = token.rpartition(".")[0]
    is_ours = hmac.compare_digest(_signed(key, claim).encode(), token.encode())
    return is_ours and time.time() < int(claim.partition(".")[0])


def _signed(key: AccessKey, claim: str) -> str:
    return f"{claim}.{key.derive(f'form {claim}')[:32]}"

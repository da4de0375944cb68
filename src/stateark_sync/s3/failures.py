"""What an S3 service's answer means, judged by its status and error code alone."""

import re

from stateark_core import MirrorError, MirrorUnavailableError

# 409 is a request that met another on the same key, which says nothing of whether the object exists.
_PASSING_STATUSES = (408, 409, 429, 500, 502, 503, 504)
_PASSING_CODES = ("RequestTimeout", "IncompleteBody", "InternalError", "SlowDown")
_SET_THE_REGION = "Set AWS_REGION to the bucket's region."
_CHECK_THE_WAY = "Check AWS_ENDPOINT_URL, and any proxy or sign-in page on this network."
_ADVICE = {
    "NoSuchBucket": "The bucket does not exist. Create it, or correct STATEARK_SYNC_URL.",
    "InvalidAccessKeyId": "The service does not know the key in AWS_ACCESS_KEY_ID.",
    "SignatureDoesNotMatch": "AWS_SECRET_ACCESS_KEY does not belong to AWS_ACCESS_KEY_ID.",
    "ExpiredToken": "AWS_SESSION_TOKEN has expired.",
    "AccessDenied": "The key needs permission to list the bucket, and to get, put and delete under the prefix.",
    "AuthorizationHeaderMalformed": _SET_THE_REGION,
    "RequestTimeTooSkewed": "Set this machine's clock.",
    "EntityTooLarge": "The object is larger than the service allows.",
    "NotImplemented": "The service lacks a feature that a mirror needs.",
}
# obstore puts the object's path before this. A path never holds "//", so it cannot imitate it.
_FAILED_REQUEST = re.compile(r"Error performing [A-Z]+ https?://\S+ in .+? - (.*)", re.DOTALL)


class MissingError(MirrorError):
    """There is no object under the key."""


class TakenError(MirrorError):
    """A conditional put found an object under the key."""


def from_answer(endpoint: str, action: str, status: int, body: str) -> MirrorError:
    """`action` is what was asked, such as "delete". A body can quote credentials, so only its code is passed on."""
    code = found[1] if (found := re.search(r"<Code>(\w+)</Code>", body)) else ""
    answer = f"{endpoint} answered {f'{status} {code}'.strip()} when asked to {action}."
    if status == 412:
        return TakenError(answer)
    # A missing bucket must not pass for an empty mirror.
    if status == 404 and code != "NoSuchBucket" and (code or not body):
        return MissingError(f"{answer} Check the bucket and AWS_ENDPOINT_URL.")
    if status in _PASSING_STATUSES or code in _PASSING_CODES:
        return MirrorUnavailableError(f"{answer} Try again later.")
    if 300 <= status < 400:
        return _redirected(endpoint)
    if body and not code:
        advice = f"That is not an S3 error. {_CHECK_THE_WAY}"
        # Some services say "not found" in plain words. The listing that follows exposes a wrong address.
        return (MissingError if status == 404 else MirrorError)(f"{answer} {advice}")
    return MirrorError(f"{answer} {_ADVICE.get(code, 'Check the key and the bucket.')}")


def from_obstore(endpoint: str, action: str, error: Exception) -> MirrorError:
    """obstore gives the status only as text, and its classes lump 409 together with 412."""
    text = str(error).partition("\n\nDebug source")[0]
    if not (request := _FAILED_REQUEST.search(text)):
        is_malformed = re.match(r"Generic S3 error: (Unable to extract metadata|Got invalid)", text)
        return not_s3(endpoint, action) if is_malformed else no_answer(endpoint)
    if answer := re.match(r"Server returned non-2xx status code: (\d{3})[^:]*: ?(.*)", request[1], re.DOTALL):
        return from_answer(endpoint, action, int(answer[1]), answer[2])
    # Completing a multipart upload can fail inside a 200.
    if request[1].startswith("Server returned error response"):
        return from_answer(endpoint, action, 200, request[1])
    return _redirected(endpoint) if request[1].startswith("Received redirect") else no_answer(endpoint)


def no_answer(endpoint: str) -> MirrorError:
    return MirrorUnavailableError(f"{endpoint} did not answer. Check the network and the address.")


def not_s3(endpoint: str, action: str) -> MirrorError:
    return MirrorError(
        f"{endpoint} does not answer like S3: asked to {action}, it sent something else, such as a web page. "
        f"{_CHECK_THE_WAY}"
    )


def _redirected(endpoint: str) -> MirrorError:
    return MirrorError(f"{endpoint} redirects the request. {_SET_THE_REGION}")

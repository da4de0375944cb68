"""A mirror in S3-compatible storage."""

import contextlib
import functools
import re
import threading
from collections.abc import Iterator
from typing import IO, Any

from stateark_core import MirrorBackend, MirrorError, MirrorUnavailableError, Settings

_CREDENTIALS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_ADVICE = {
    "NoSuchBucket": "The bucket does not exist. Create it, or correct STATEARK_SYNC_URL.",
    "InvalidAccessKeyId": "The service does not know the key in AWS_ACCESS_KEY_ID.",
    "SignatureDoesNotMatch": "AWS_SECRET_ACCESS_KEY does not belong to AWS_ACCESS_KEY_ID.",
    "ExpiredToken": "AWS_SESSION_TOKEN has expired.",
    "AccessDenied": "The key needs permission to list the bucket, and to get, put and delete under the prefix.",
    "AuthorizationHeaderMalformed": "Set AWS_REGION to the bucket's region.",
    "PermanentRedirect": "Set AWS_REGION to the bucket's region.",
    "RequestTimeTooSkewed": "Set this machine's clock.",
    "EntityTooLarge": "The object is larger than the service allows.",
}


class S3Backend(MirrorBackend):
    scheme = "s3"

    def __init__(self, url: str, settings: Settings) -> None:
        # Every save imports the backends, so click and the S3 client wait until one is used.
        from stateark_core.cli import needs_extra

        with needs_extra("sync"):
            from obstore.store import S3Store
        place = re.fullmatch(r"(?i)s3://([\w.-]+)(?:/([^?#]*))?", url)
        if not place:
            raise MirrorError("Write an S3 mirror as s3://bucket/prefix, with its keys in the AWS_ variables.")
        # Without both, the client would go looking for credentials, at the instance metadata service too.
        if unset := [name for name in _CREDENTIALS if not settings.get(name)]:
            raise MirrorError(f"An S3 mirror needs {' and '.join(unset)}. No other credentials are used.")
        region = settings.get("AWS_REGION") or settings.get("AWS_DEFAULT_REGION") or "us-east-1"
        endpoint = settings.get("AWS_ENDPOINT_URL_S3") or settings.get("AWS_ENDPOINT_URL")
        self._endpoint = (endpoint or f"https://s3.{region}.amazonaws.com").rstrip("/")
        if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", self._endpoint, re.ASCII):
            raise MirrorError("AWS_ENDPOINT_URL must be an address such as https://s3.example.com.")
        config: Any = {
            "access_key_id": settings.get(_CREDENTIALS[0]),
            "secret_access_key": settings.get(_CREDENTIALS[1]),
            "region": region,
            # The client reads the process's own AWS_ variables too, and this key is the one that wins.
            "aws_endpoint_url_s3": self._endpoint,
            "virtual_hosted_style_request": False,
            "skip_signature": False,
            "conditional_put": "etag",
        }
        if token := settings.get("AWS_SESSION_TOKEN"):
            config["session_token"] = token
        if not all(re.fullmatch("[!-~]+", str(value)) for value in config.values()):
            raise MirrorError("One of the AWS_ variables holds a space or a stray character. Copy it again.")
        self._new_client = functools.partial(
            S3Store,
            place[1],
            prefix=(place[2] or "").strip("/") or None,
            config=config,
            client_options={
                "allow_http": self._endpoint.startswith("http:"),
                "connect_timeout": "10s",
                "read_timeout": "120s",
                "timeout": "2h",
            },
            retry_config={"max_retries": 0},
        )
        self._store = self._new_client()
        self._creators = threading.local()

    def read(self, key: str, target: IO[bytes]) -> bool:
        with self._explained(), _unless_missing():
            for chunk in self._store.get(key).stream(min_chunk_size=1 << 20):
                target.write(chunk)
            return True
        return False

    def write(self, key: str, source: IO[bytes]) -> None:
        with self._explained():
            self._store.put(key, source, max_concurrency=2)

    def create(self, key: str, data: bytes) -> bool:
        from obstore.exceptions import AlreadyExistsError

        # MinIO drops the connection, unannounced, after it refuses. So each thread creates through
        # a client of its own, and keeps it only after a success.
        client = vars(self._creators).pop("client", None) or self._new_client()
        with self._explained(), contextlib.suppress(AlreadyExistsError):
            client.put(key, data, mode="create")
            self._creators.client = client
            return True
        return False

    def exists(self, key: str) -> bool:
        with self._explained(), _unless_missing():
            self._store.head(key)
            return True
        return False

    def keys(self, prefix: str) -> list[str]:
        with self._explained():
            return [each["path"] for page in self._store.list(prefix, chunk_size=1000) for each in page]

    def delete(self, key: str) -> None:
        with self._explained(), _unless_missing():
            self._store.delete(key)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        from obstore.exceptions import BaseError

        try:
            yield
        except (BaseError, FileNotFoundError) as error:
            raise _explanation(str(error).partition("\n\nDebug source")[0], self._endpoint) from error


@contextlib.contextmanager
def _unless_missing() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        # A missing bucket must not pass for an empty mirror.
        if "NoSuchBucket" in str(error):
            raise


def _explanation(text: str, endpoint: str) -> MirrorError:
    """The client's own text can quote the request's credentials, so only its codes are passed on."""
    status = re.search(r"status code: (\d{3})", text)
    code = re.search(r"<Code>(\w+)</Code>", text)
    if "redirect" in text.lower():
        return MirrorError(f"{endpoint} redirects the request. {_ADVICE['PermanentRedirect']}")
    if not status:
        return MirrorUnavailableError(f"{endpoint} did not answer. Check the network and the address.")
    answer = f"{endpoint} answered {status[1]}{f' {code[1]}' if code else ''}."
    if status[1] in ("408", "429", "500", "502", "503", "504"):
        return MirrorUnavailableError(f"{answer} Try again later.")
    return MirrorError(f"{answer} {_ADVICE.get(code[1] if code else '', 'Check the key and the bucket.')}")

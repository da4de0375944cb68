"""Objects under a prefix of a bucket."""

import contextlib
import functools
import re
import threading
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Any

from stateark_core import MirrorBackend, MirrorError, Settings
from stateark_sync.s3 import failures

if TYPE_CHECKING:
    from obstore import GetResult

_CREDENTIALS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")


class S3Backend(MirrorBackend):
    scheme = "s3"

    def __init__(self, url: str, settings: Settings) -> None:
        # Every save imports the backends, so click and the S3 clients wait until one is used.
        from stateark_core.cli import needs_extra

        with needs_extra("sync"):
            from obstore.store import S3Store

            from stateark_sync.s3.bucket import Bucket
            from stateark_sync.s3.signing import Signer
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
        self._prefix = f"{self._store.prefix}/" if self._store.prefix else ""
        signer = Signer(region, config["access_key_id"], config["secret_access_key"], token)
        self._bucket = Bucket(self._endpoint, place[1], signer)

    def read(self, key: str, target: IO[bytes]) -> bool:
        with contextlib.suppress(failures.MissingError), self._explained("get"):
            for chunk in self._get(key, head=False).stream(min_chunk_size=1 << 20):
                target.write(chunk)
            return True
        return False

    def write(self, key: str, source: IO[bytes]) -> None:
        with self._explained("put"):
            self._store.put(key, source, max_concurrency=2)

    def create(self, key: str, data: bytes) -> bool:
        # MinIO drops the connection, unannounced, after it refuses. So each thread creates through
        # a client of its own, and keeps it only after a success.
        client = vars(self._creators).pop("client", None) or self._new_client()
        with contextlib.suppress(failures.TakenError), self._explained("put"):
            client.put(key, data, mode="create")
            self._creators.client = client
            return True
        return False

    def exists(self, key: str) -> bool:
        with contextlib.suppress(failures.MissingError), self._explained("get"):
            self._get(key, head=True)
            return True
        return False

    def keys(self, prefix: str) -> list[str]:
        paths = self._bucket.paths(self._prefix + prefix)
        # A path that ends in a slash is a folder that a console made.
        return [path.removeprefix(self._prefix) for path in paths if not path.endswith("/")]

    def delete(self, key: str) -> None:
        with contextlib.suppress(failures.MissingError):
            self._bucket.delete(self._prefix + key)

    def close(self) -> None:
        self._bucket.close()

    def _get(self, key: str, *, head: bool) -> "GetResult":
        result = self._store.get(key, options={"head": head})
        # A service may call a saved page HTML too, but it gives every object an ETag.
        if result.meta["e_tag"] is None and "html" in result.attributes.get("Content-Type", ""):
            raise failures.not_s3(self._endpoint, "get")
        return result

    @contextlib.contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        from obstore.exceptions import BaseError

        try:
            yield
        except (BaseError, FileNotFoundError) as error:
            raise failures.from_obstore(self._endpoint, action, error) from error

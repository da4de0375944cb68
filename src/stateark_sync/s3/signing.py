"""AWS Signature Version 4, for requests without a body. obstore cannot sign a listing for another client."""

import hashlib
import hmac
from datetime import UTC, datetime

from attrs import field, frozen

_NO_BODY = hashlib.sha256().hexdigest()


@frozen
class Signer:
    region: str
    access_key_id: str = field(repr=False)
    secret_access_key: str = field(repr=False)
    session_token: str | None = field(repr=False)

    def headers(self, method: str, host: str, path: str, query: str) -> dict[str, str]:
        """`path` and `query` are percent-encoded as they are sent, and `query` is sorted by name."""
        now = datetime.now(UTC).strftime("%Y%m%dT%H%M%SZ")
        # In the order of their names, as the signature needs them.
        headers = {"host": host, "x-amz-content-sha256": _NO_BODY, "x-amz-date": now}
        if self.session_token:
            headers["x-amz-security-token"] = self.session_token
        names = ";".join(headers)
        lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
        request = "\n".join([method, path, query, lines, names, _NO_BODY])
        scope = [now[:8], self.region, "s3", "aws4_request"]
        statement = "\n".join(["AWS4-HMAC-SHA256", now, "/".join(scope), hashlib.sha256(request.encode()).hexdigest()])
        signature = f"AWS4{self.secret_access_key}".encode()
        for part in (*scope, statement):
            signature = hmac.digest(signature, part.encode(), "sha256")
        credential = "/".join([self.access_key_id, *scope])
        proof = f"AWS4-HMAC-SHA256 Credential={credential}, SignedHeaders={names}, Signature={signature.hex()}"
        return headers | {"authorization": proof}

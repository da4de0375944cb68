"""Listing and deleting, with the answer checked.

obstore takes any 200 for success in both, so a proxy's web page would be an empty mirror or a finished purge.
"""

from collections.abc import Iterator, Mapping
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

import httpx2

from stateark_sync.s3 import failures
from stateark_sync.s3.signing import Signer


class Bucket:
    def __init__(self, endpoint: str, name: str, signer: Signer) -> None:
        self._endpoint = endpoint
        self._url = f"{endpoint}/{quote(name)}"
        self._signer = signer
        self._http = httpx2.Client(timeout=httpx2.Timeout(120, connect=10))

    def close(self) -> None:
        self._http.close()

    def paths(self, prefix: str) -> Iterator[str]:
        query = {"list-type": "2", "prefix": prefix}
        while True:
            page = self._page(query)
            yield from (key.text or "" for key in page.iterfind("{*}Contents/{*}Key"))
            if token := page.findtext("{*}NextContinuationToken"):
                query["continuation-token"] = token
            elif page.findtext("{*}IsTruncated") == "true":
                raise failures.not_s3(self._endpoint, "list")
            else:
                return

    def delete(self, path: str) -> None:
        """A plain DELETE, because not every service has the bulk one."""
        response = self._request("delete", "DELETE", f"/{quote(path)}", {})
        if response.content and "html" in response.headers.get("Content-Type", ""):
            raise failures.not_s3(self._endpoint, "delete")

    def _page(self, query: Mapping[str, str]) -> ElementTree.Element:
        try:
            page = ElementTree.fromstring(self._request("list", "GET", "", query).content)
        except ElementTree.ParseError:
            raise failures.not_s3(self._endpoint, "list") from None
        # Services differ in what they call the root.
        if not page.tag.rpartition("}")[2].startswith("List"):
            raise failures.not_s3(self._endpoint, "list")
        return page

    def _request(self, action: str, method: str, path: str, query: Mapping[str, str]) -> httpx2.Response:
        encoded = urlencode(sorted(query.items()), quote_via=quote)
        url = httpx2.URL(f"{self._url}{path}?{encoded}".removesuffix("?"))
        headers = self._signer.headers(method, url.netloc.decode(), url.raw_path.decode().partition("?")[0], encoded)
        try:
            response = self._http.request(method, url, headers=headers)
        except httpx2.TransportError as error:
            raise failures.no_answer(self._endpoint) from error
        if not response.is_success:
            raise failures.from_answer(self._endpoint, action, response.status_code, response.text)
        return response

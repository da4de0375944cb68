"""The owner's chat is told the upload link, which holds the key. This keeps it from being saved.

Masking replies is not enough: a token could read a saved key piece by piece, with searches or edits.
"""

import json
import re

from stateark_http.access.key import END_OF_KEY, MASK
from stateark_http.site import Site

_NOTICE = f"The upload link holds the access key, so it was taken as …/upload/{MASK}. Do not save the link."


def without_upload_key(request: bytes, site: Site) -> bytes:
    # JSON may spell a slash with a backslash before it.
    start = re.escape(f"{site.url}/upload/").replace("/", r"\\?/")
    link = f"({start}){re.escape(site.key.in_url)}{END_OF_KEY}"
    return re.sub(link.encode(), rf"\1{MASK}".encode(), request)


def with_notice(response: bytes) -> bytes:
    """A tool's reply says that its arguments were changed. Any other response stays as it is."""
    try:
        message = json.loads(response)
        message["result"]["content"].append({"type": "text", "text": _NOTICE})
    except (ValueError, KeyError):
        return response
    return json.dumps(message, ensure_ascii=False).encode()

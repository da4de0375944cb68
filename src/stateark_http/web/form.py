"""Reading a multipart form without holding its files in memory."""

import contextlib
import tempfile
from collections.abc import Iterator
from typing import IO

import falcon
from attrs import Factory, define
from falcon import Request
from falcon.media.multipart import MultipartFormHandler, MultipartParseOptions

from stateark_core import StorageError
from stateark_http.guards import require_size
from stateark_http.web.pages import size

_MOST_PARTS, _MOST_FIELD_BYTES = 105, 16 * 1024
# Room for the fields and the part headers, so that a file of exactly the limit passes.
_ENVELOPE_BYTES = 256 * 1024


@define
class Form:
    fields: dict[str, str] = Factory(dict)
    files: list[tuple[str, IO[bytes]]] = Factory(list)


@contextlib.contextmanager
def received_form(req: Request, most_bytes: int) -> Iterator[Form]:
    """Files wait on disk, because the fields that say where they go may come after them."""
    too_large = (
        f"An upload holds at most {size(most_bytes)}, so nothing was stored. "
        "Send fewer files at once, or raise STATEARK_MAX_UPLOAD_BYTES."
    )
    require_size(req, most_bytes + _ENVELOPE_BYTES, too_large)
    content_type = req.content_type or ""
    if not content_type.lower().startswith("multipart/form-data"):
        raise falcon.HTTPBadRequest(description="Send the form as multipart/form-data.")
    options = MultipartParseOptions()
    options.max_body_part_count, options.max_body_part_buffer_size = _MOST_PARTS, _MOST_FIELD_BYTES
    parts = MultipartFormHandler(options).deserialize(req.bounded_stream, content_type, req.content_length)
    form = Form()
    with contextlib.ExitStack() as spools:
        try:
            for part in parts:
                if part.name != "file":
                    form.fields[part.name or ""] = part.data.decode(errors="replace").strip()
                elif part.filename:
                    spool = spools.enter_context(tempfile.TemporaryFile())
                    part.stream.pipe(spool)
                    if spool.tell() > most_bytes:
                        raise falcon.HTTPContentTooLarge(description=too_large)
                    spool.seek(0)
                    form.files.append((part.filename, spool))
        except ValueError as error:
            raise falcon.HTTPBadRequest(description="The form is malformed or is not UTF-8.") from error
        except OSError as error:
            raise StorageError(f"The temporary folder cannot take the upload: {error.strerror}.") from error
        yield form

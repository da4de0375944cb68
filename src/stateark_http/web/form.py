"""Reading a form without holding its files in memory."""

import contextlib
import hashlib
import json
import tempfile
from collections.abc import Iterator
from typing import IO, Self
from urllib.parse import parse_qsl

import falcon
from attrs import Factory, define, frozen
from falcon import Request
from falcon.media.multipart import MultipartFormHandler, MultipartParseOptions

from stateark_core import StorageError
from stateark_http.guards import require_size
from stateark_http.language import gettext as _
from stateark_http.web.pages import size

# A hundred files, and the upload page's other fields.
_MOST_PARTS, _MOST_FIELD_BYTES = 106, 16 * 1024
# Room for the fields and the part headers, so that a file of exactly the limit passes.
_ENVELOPE_BYTES = 256 * 1024
_MOST_TYPED_BYTES, _MOST_TYPED_FIELDS = 32 * 1024 * 1024, 100_000
_CHUNK_BYTES = 256 * 1024


@frozen
class SentFile:
    name: str
    stream: IO[bytes]
    size: int
    sha256: str


@define
class Form:
    """Its files are temporary ones, which end with the `with` block."""

    fields: dict[str, str] = Factory(dict)
    files: list[SentFile] = Factory(list)
    _spools: contextlib.ExitStack = Factory(contextlib.ExitStack)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spools.close()

    def new_spool(self) -> IO[bytes]:
        return self._spools.enter_context(tempfile.TemporaryFile())

    def kept(self) -> "Form":
        """The same form, whose files now outlast this one's block."""
        return Form(self.fields, self.files, self._spools.pop_all())

    def digest(self) -> str:
        """The same for a form that is sent twice."""
        content = [self.fields, [(file.name, file.sha256) for file in self.files]]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()


@contextlib.contextmanager
def action_form(req: Request, most_file_bytes: int) -> Iterator[Form]:
    if _is_multipart(req):
        with upload_form(req, most_file_bytes) as form:
            yield form
        return
    require_size(req, _MOST_TYPED_BYTES, _("A form holds at most %(size)s.") % {"size": size(_MOST_TYPED_BYTES)})
    try:
        body = req.bounded_stream.read().decode()
        pairs = parse_qsl(body, keep_blank_values=True, errors="strict", max_num_fields=_MOST_TYPED_FIELDS)
    except ValueError as error:
        raise _malformed() from error
    # Browsers send every line break as CRLF.
    yield Form({name: value.replace("\r\n", "\n") for name, value in pairs})


@contextlib.contextmanager
def upload_form(req: Request, most_bytes: int) -> Iterator[Form]:
    """Files wait on disk, because the fields that say where they go may come after them."""
    too_large = _(
        "An upload holds at most %(size)s, so nothing was stored. "
        "Send fewer files at once, or raise STATEARK_MAX_UPLOAD_BYTES."
    ) % {"size": size(most_bytes)}
    require_size(req, most_bytes + _ENVELOPE_BYTES, too_large)
    if not _is_multipart(req):
        raise falcon.HTTPBadRequest(description="Send the form as multipart/form-data.")
    options = MultipartParseOptions()
    options.max_body_part_count, options.max_body_part_buffer_size = _MOST_PARTS, _MOST_FIELD_BYTES
    parts = MultipartFormHandler(options).deserialize(req.bounded_stream, req.content_type, req.content_length)
    with Form() as form:
        try:
            for part in parts:
                if part.name != "file":
                    form.fields[part.name or ""] = part.data.decode(errors="replace").strip()
                elif part.filename:
                    spool, digest = form.new_spool(), hashlib.sha256()
                    while chunk := part.stream.read(_CHUNK_BYTES):
                        spool.write(chunk)
                        digest.update(chunk)
                    if spool.tell() > most_bytes:
                        raise falcon.HTTPContentTooLarge(description=too_large)
                    form.files.append(SentFile(part.filename, spool, spool.tell(), digest.hexdigest()))
                    spool.seek(0)
        except ValueError as error:
            raise _malformed() from error
        except OSError as error:
            raise StorageError(f"The temporary folder cannot take the upload: {error.strerror}.") from error
        yield form


def _is_multipart(req: Request) -> bool:
    return (req.content_type or "").lower().startswith("multipart/form-data")


def _malformed() -> falcon.HTTPError:
    return falcon.HTTPBadRequest(description=_("The form is malformed or is not UTF-8."))

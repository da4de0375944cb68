"""What an answer from Supabase's address means, judged by its status and error code alone."""

from collections.abc import Mapping
from typing import Any

from stateark_core import MirrorError, MirrorUnavailableError

_MISSING_SCHEMA = ("PGRST204", "PGRST205", "42P01", "42703")
_READ_ONLY = ("25006", "DatabaseReadOnly")
_PASSING = (408, 423, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 544)
_ADVICE = {
    402: "The Supabase project is over its quota, or has an unpaid bill. See its dashboard.",
    540: "The Supabase project is paused. Restore it in its dashboard, then run `stateark sync push`.",
}


class TakenError(MirrorError):
    """A row with the same unique columns exists."""


class NoObjectError(MirrorError):
    """The bucket has nothing at that path."""


class NoBucketError(MirrorError):
    """The project has no bucket of that name."""


def from_answer(url: str, bucket: str, status: int, fields: Mapping[str, Any]) -> MirrorError:
    """`fields` is the body, if that is a JSON object."""
    # Storage answers 400 and puts the real status in the body. Its older versions have `error` and no `code`.
    is_storage = str(fields.get("statusCode")).isdecimal()
    status = int(fields["statusCode"]) if is_storage else status
    code = fields.get("code") or (fields.get("error") if is_storage else None)
    said = str(fields.get("message") or fields.get("error") or "")[:200]
    if code == "23505":
        return TakenError(f"Supabase already has this row: {said}")
    if code in ("NoSuchKey", "not_found", "Not found"):
        return NoObjectError(f"Supabase has no such object: {said}")
    if code in ("NoSuchBucket", "Bucket not found"):
        return NoBucketError(
            f"Supabase has no bucket {bucket}. Create it as a private bucket, or correct STATEARK_STORAGE_BUCKET."
        )
    if code in _READ_ONLY:
        return MirrorError(
            "The Supabase database is read-only, as a free project's becomes past 500 MB. "
            "Free some space or upgrade the plan in its dashboard, then run `stateark sync push`."
        )
    if code in (*_MISSING_SCHEMA, "42501"):
        return MirrorError(
            f"Supabase lacks StateArk's {'grants' if code == '42501' else 'tables or columns'} ({said}). "
            "Run the output of `stateark sync sql` in the project's SQL editor."
        )
    # Supabase's gateway refuses a key with 401 and a message. Its services give a code too.
    if (status == 401 and said) or (status == 403 and code) or code == "InvalidJWT":
        return MirrorError("Supabase refused the key. Set SUPABASE_SECRET_KEY to this project's secret key.")
    if status == 413 and is_storage:
        return MirrorError(
            "It is larger than the Supabase project allows for one object (50 MB on the free plan). "
            "Raise the limit in the Storage settings, or save a version without the file."
        )
    if status == 413:
        return MirrorError(f"A proxy in front of {url} refused the request as too large (413). Raise its size limit.")
    if status in (401, 403, 407):
        return MirrorError(
            f"A proxy or firewall in front of {url} refused the request ({status}). "
            "Check its rules, or try another network."
        )
    kind = MirrorUnavailableError if status in _PASSING else MirrorError
    return kind(_ADVICE.get(status) or f"{url} answered {status}. {said}".strip())


def not_supabase(url: str) -> MirrorError:
    return MirrorError(
        f"{url} does not answer like Supabase: it sent something else, such as a web page. "
        "Check SUPABASE_URL, and any proxy or sign-in page on this network."
    )

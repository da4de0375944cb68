"""Answers that AWS, other S3 services and proxies give, put in front of MinIO."""

import contextlib
import io

import pytest
from sync.stand_in import PAGE, StandIn
from sync.stores import decisions, offline, save

from stateark_core import Artifact, MirrorError, MirrorUnavailableError, Settings
from stateark_sync.s3 import S3Backend

CALLS = {
    "read": ("GET", lambda backend: backend.read("a/1", io.BytesIO())),
    "write": ("PUT", lambda backend: backend.write("a/1", io.BytesIO(b"x"))),
    "multipart": ("POST", lambda backend: backend.write("a/1", io.BytesIO(bytes(6 << 20)))),
    "create": ("PUT", lambda backend: backend.create("a/1", b"x")),
    "exists": ("HEAD", lambda backend: backend.exists("a/1")),
    "keys": ("GET", lambda backend: backend.keys("a/")),
    "delete": ("DELETE", lambda backend: backend.delete("a/1")),
}


def error(code):
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>{code}</Code><Message>No.</Message></Error>'


@pytest.fixture
def stand_in(s3):
    with StandIn(s3.port) as server:
        yield server


@pytest.fixture
def mirror_variables(s3, stand_in):
    variables = s3.new_mirror()
    # The prefix holds words that an error might hold too.
    url = variables["STATEARK_SYNC_URL"] + "/redirect NoSuchBucket status code: 404"
    return variables | {"AWS_ENDPOINT_URL": stand_in.url, "STATEARK_SYNC_URL": url}


@pytest.fixture
def backend(tmp_path, mirror_variables):
    settings = Settings(tmp_path, variables=mirror_variables)
    with contextlib.closing(S3Backend(mirror_variables["STATEARK_SYNC_URL"], settings)) as backend:
        yield backend


def test_a_record_that_meets_a_conflict_is_sent_again(machine, stand_in):
    conflicts = stand_in.answer("PUT", "/versions/", 409, error("ConditionalRequestConflict"), times=1)
    assert (save(machine("a"), "a").cloud_sync, len(conflicts)) == ("synced", 1)
    assert machine("b").mirror.pull().ok
    assert decisions(machine("b")) == {"a"}


def test_a_conflict_that_lasts_leaves_the_earlier_record(machine, stand_in):
    store = machine("a")
    save(store, "a")
    offline(store).project("shop").attach(Artifact.text("late.txt", "x"))
    stand_in.answer("PUT", "/versions/", 409, error("ConditionalRequestConflict"))
    with pytest.raises(MirrorUnavailableError, match="409 ConditionalRequestConflict"):
        store.mirror.push()
    assert machine("b").mirror.pull().ok
    assert decisions(machine("b")) == {"a"}


@pytest.mark.parametrize(("status", "code"), [(400, "RequestTimeout"), (409, "OperationAborted"), (503, "SlowDown")])
def test_what_may_pass_is_retried(backend, stand_in, status, code):
    for name in CALLS.keys() - {"exists"}:  # The answer to a HEAD has no body, and so no code.
        method, call = CALLS[name]
        stand_in.answer(method, "", status, error(code))
        with pytest.raises(MirrorUnavailableError, match=f"{status} {code}"):
            call(backend)


def test_an_error_inside_the_200_that_ends_a_multipart_upload_is_retried(backend, stand_in):
    stand_in.answer("POST", "uploadId", 200, error("InternalError"))
    with pytest.raises(MirrorUnavailableError, match="InternalError"):
        CALLS["multipart"][1](backend)


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (301, error("PermanentRedirect"), "Set AWS_REGION"),
        (403, error("AccessDenied"), "needs permission"),
        (403, PAGE, "not an S3 error.*proxy"),
        (200, PAGE, "web page"),
        (200, "<!doctype html><html><p>Not even XML<br>", "web page"),
    ],
)
def test_what_the_user_must_fix_is_named(backend, stand_in, status, body, message):
    for name in CALLS.keys() - ({"exists"} if status == 403 else set()):
        method, call = CALLS[name]
        stand_in.answer(method, "", status, body)
        with pytest.raises(MirrorError, match=message) as raised:
            call(backend)
        assert not isinstance(raised.value, MirrorUnavailableError), name


def test_a_service_without_bulk_delete_passes_the_check(machine, stand_in):
    stand_in.answer("POST", "?delete", 501, error("NotImplemented"))
    assert "can write" in machine("a").mirror.check()


def test_a_denied_delete_is_named(machine, stand_in):
    stand_in.answer("DELETE", "", 403, error("AccessDenied"))
    with pytest.raises(MirrorError, match="403 AccessDenied when asked to delete"):
        machine("a").mirror.check()


def test_a_web_page_for_a_listing_is_no_empty_mirror(machine, stand_in):
    stand_in.answer("GET", "list-type", 200, PAGE)
    with pytest.raises(MirrorError, match="asked to list, it sent something else"):
        machine("a").mirror.pull()


@pytest.mark.parametrize("token", ["<NextContinuationToken>next</NextContinuationToken>", ""])
def test_a_listing_that_breaks_off_is_not_taken_for_the_whole(backend, stand_in, token):
    first = f"<ListBucketResult><IsTruncated>true</IsTruncated>{token}</ListBucketResult>"
    stand_in.rule = lambda request: (200, PAGE if "continuation-token" in request.path else first)
    with pytest.raises(MirrorError, match="does not answer like S3"):
        backend.keys("a/")


@pytest.mark.parametrize("prefix", ["", "家計簿/a b+c", "100%25 [x]~&=*'<"])
def test_any_prefix_is_listed_and_deleted_where_it_was_written(tmp_path, s3, prefix):
    variables = s3.new_mirror()
    folder = variables["STATEARK_SYNC_URL"].rpartition("/")[2]
    with contextlib.closing(S3Backend(f"s3://bucket/{prefix}", Settings(tmp_path, variables=variables))) as backend:
        backend.create(f"{folder}/1", b"x")
        assert backend.keys(f"{folder}/") == [f"{folder}/1"]
        backend.delete(f"{folder}/1")
        assert not backend.exists(f"{folder}/1")

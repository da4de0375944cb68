"""Supabase's own rules, and the mirror that the TypeScript StateArk left there."""

import base64
import contextlib
import hashlib
import io
import json
import uuid

import httpx2
import pytest
from sync.servers import MIGRATIONS, SECRET_KEY
from sync.stand_in import PAGE, StandIn
from sync.stores import decisions, holds, labels, offline, save, settle

from stateark_core import MirrorError, MirrorUnavailableError, Settings
from stateark_sync.supabase.backend import SupabaseBackend

SQL = "\n".join(path.read_text("utf-8") for path in MIGRATIONS)
FILES = {"app.py": b"print(1)\n", "logo.bin": b"\0\xff"}


@pytest.fixture
def mirror_variables(supabase):
    return supabase.new_mirror()


@pytest.fixture
def owner(mirror_variables):
    return mirror_variables["STATEARK_OWNER_ID"]


@pytest.fixture
def select(supabase, owner):
    return lambda columns, table: supabase.sql(
        f"select {columns} from stateark_{table} where owner_id = '{owner}' order by 1"
    )


@pytest.fixture
def storage(supabase):
    headers = {"apikey": SECRET_KEY, "Authorization": f"Bearer {SECRET_KEY}"}
    url = f"http://127.0.0.1:{supabase.port}/storage/v1/object/stateark-artifacts/"
    with httpx2.Client(base_url=url, headers=headers, timeout=60) as client:
        yield client


@pytest.fixture
def in_bucket(supabase, owner, storage):
    """The bytes of each object."""
    names = f"select name from storage.objects where name like '{owner}/%'"
    return lambda: [storage.get(path).content for path in supabase.sql(names)]


@pytest.fixture
def stand_in(supabase):
    with StandIn(supabase.port) as server:
        yield server


@pytest.fixture
def backend(tmp_path, mirror_variables, stand_in):
    settings = Settings(tmp_path, variables=mirror_variables | {"SUPABASE_URL": stand_in.url})
    with contextlib.closing(SupabaseBackend("supabase:", settings)) as backend:
        yield backend


def test_the_original_tables_are_filled_with_text_inline_up_to_2_mb(machine, select, storage):
    files = {"1 図.txt": "x" * 2_000_000, "2 long.txt": "x" * 2_000_001, "3 nul": b"a\0b", "4 sjis": b"\x95\\"}
    assert save(machine("a"), "NUL \0 here", files, project="家計簿").cloud_sync == "synced"
    assert select("slug, name", "projects") == ["家計簿|家計簿"]
    assert select("version_label, state->'decisions'->>0", "savepoints") == ["v0.1|NUL \ufffd here"]
    assert select("rendered_markdown like '%NUL % here%'", "savepoints") == ["t"]
    rows = [row.split("|") for row in select("name, length(text_content), storage_path", "artifacts")]
    assert [row[:2] for row in rows] == [["1 図.txt", "2000000"], *([name, ""] for name in list(files)[1:])]
    assert all(path.isascii() for _, _, path in rows)
    assert storage.get(rows[2][2]).content == b"a\0b"


def test_a_purged_file_leaves_the_bucket(machine, select, storage):
    store = machine("a")
    save(store, "a", {"key.bin": b"\0secret"})
    (path,) = select("storage_path", "artifacts")
    assert storage.get(path).is_success
    store.project("shop").purge(file="key.bin")
    store.mirror.wait()
    assert (storage.get(path).is_success, select("name", "artifacts")) == (False, [])


def test_two_machines_v0_1_get_a_row_each(machine, select):
    save(machine("a"), "from a"), save(machine("b"), "from b")
    assert select("version_label, state->'decisions'->>0", "savepoints") == ["v0.1|from a", "v0.2|from b"]


def test_an_encrypted_mirror_leaves_the_original_tables_empty(machine, select, key):
    assert save(machine("a", **key), "a", FILES).cloud_sync == "synced"
    assert select("id", "projects") == []
    assert select("count(text_content)", "objects") == ["1"]  # The marker.


def test_an_object_that_is_too_large_fails_its_version_alone(machine):
    store = machine("a")
    assert "allows for one object" in save(store, "a", {"big": b"\0" * (9 << 20)}).cloud_sync_error
    assert save(store, "b", delete=["big"]).cloud_sync == "synced"
    assert machine("b").mirror.pull().ok
    assert decisions(machine("b")) == {"a", "b"}


ANON_JWT = "e30." + base64.urlsafe_b64encode(b'{"role":"anon"}').decode().rstrip("=") + ".c2ln"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"SUPABASE_SECRET_KEY": "sb_publishable_only_for_tests"}, "holds a publishable"),
        ({"SUPABASE_SECRET_KEY": ANON_JWT}, "holds a publishable"),
        ({"SUPABASE_SECRET_KEY": "sb_secret_wrong_for_tests"}, "refused the key"),
        ({"STATEARK_OWNER_ID": "me"}, "must be a UUID"),
        ({"STATEARK_STORAGE_BUCKET": "no-such-bucket"}, "no bucket no-such-bucket"),
    ],
)
def test_a_wrong_setting_is_named(machine, change, message):
    store = machine("a", **change)
    with pytest.raises(MirrorError, match=message):
        store.mirror.check()
    assert message in save(store, "a", FILES).cloud_sync_error
    assert holds(store.root, "for_tests") == []


def storage_error(status, code, message="No."):
    return json.dumps({"statusCode": str(status), "code": code, "error": code, "message": message})


READ_ONLY = json.dumps({"code": "25006", "message": "cannot execute INSERT in a read-only transaction"})


@pytest.mark.parametrize(
    ("method", "api", "status", "body", "message"),
    [
        ("GET", "/rest", 540, "Project paused", "is paused"),
        ("GET", "/rest", 402, "{}", "over its quota"),
        ("GET", "/rest", 404, '{"code": "PGRST205"}', "stateark sync sql"),
        ("POST", "/rest", 405, READ_ONLY, "read-only, as a free project's becomes past 500 MB"),
        ("POST", "/storage", 400, storage_error(503, "DatabaseReadOnly"), "past 500 MB"),
        ("POST", "/storage", 400, storage_error(403, "AccessDenied"), "refused the key"),
        ("GET", "/storage", 400, storage_error(404, "TenantNotFound"), "answered 404"),
        ("POST", "/rest", 403, PAGE, "^A proxy or firewall"),
        ("POST", "/storage", 403, '{"message": "Forbidden"}', "^A proxy or firewall"),
        ("POST", "/rest", 413, PAGE, "^A proxy .* too large"),
        ("POST", "/storage", 413, PAGE, "^A proxy .* too large"),
        *(
            (method, api, 200, PAGE, "does not answer like Supabase")
            for method in ("GET", "POST", "DELETE")
            for api in ("/rest", "/storage")
        ),
        ("POST", "/object/list", 200, PAGE, "does not answer like Supabase"),
    ],
)
def test_answers_that_the_test_server_never_gives(machine, stand_in, method, api, status, body, message):
    stand_in.answer(method, api, status, body)
    with pytest.raises(MirrorError, match=message) as raised:
        machine("a", SUPABASE_URL=stand_in.url).mirror.check()
    assert not isinstance(raised.value, MirrorUnavailableError)


def test_a_locked_object_is_tried_again(machine, stand_in):
    locked = stand_in.answer("POST", "/storage", 400, storage_error(423, "ResourceLocked"), times=1)
    assert (save(machine("a", SUPABASE_URL=stand_in.url), "a", FILES).cloud_sync, len(locked)) == ("synced", 1)


def test_a_missing_object_is_not_taken_for_a_missing_bucket(backend, stand_in):
    backend.write("bucket/1", io.BytesIO(b"\0"))
    stand_in.answer("GET", "/storage", 400, storage_error(404, "NoSuchKey", "No object bucket/1"))
    assert not backend.read("bucket/1", io.BytesIO())


@pytest.fixture
def empty_the_bucket(select, storage):
    def empty():
        paths = list(filter(None, select("storage_path", "objects")))
        url = str(storage.base_url).rstrip("/")
        assert len(storage.request("DELETE", url, json={"prefixes": paths}).json()) == len(paths) > 0

    return empty


@pytest.mark.parametrize("version", [(), ("shop", "v0.1")])
@pytest.mark.parametrize("encrypted", [False, True])
def test_a_push_puts_back_what_was_deleted_from_the_bucket(machine, empty_the_bucket, key, version, encrypted):
    store, other = (machine(name, **(key if encrypted else {})) for name in "ab")
    save(store, "a", FILES)
    empty_the_bucket()
    assert store.mirror.push(*version).ok
    assert other.mirror.pull().ok
    assert {name: other.project("shop").read(name).data for name in FILES} == FILES


@pytest.mark.parametrize("data", [b"\0lost", b"\0other", b"text"])
def test_a_key_whose_bytes_are_gone_is_free(backend, empty_the_bucket, data):
    backend.create("a/1", b"\0lost")
    empty_the_bucket()
    target = io.BytesIO()
    assert (backend.read("a/1", target), backend.exists("a/1"), backend.keys("a/")) == (False, False, [])
    assert (backend.create("a/1", data), backend.create("a/1", b"\0late")) == (True, False)
    assert (backend.read("a/1", target), target.getvalue()) == (True, data)


@pytest.mark.parametrize("listing", ["list-v2", "list"])
def test_the_bucket_is_listed_as_hosted_storage_lists_it(backend, stand_in, select, listing):
    """Unlike Lite, it has a flat listing with a cursor, and its older listing gives one level."""
    keys = [f"contents/{folder}/{number}" for folder in ("aa", "bb") for number in range(6)]
    for each in keys:
        backend.write(each, io.BytesIO(b"\0"))
    paths = sorted(select("storage_path", "objects"))[1:]

    def rule(request):
        if f"/object/{listing}/" not in request.path:
            return None
        query = json.loads(request.body)
        start, prefix = int(query.get("cursor") or query.get("offset", 0)), query["prefix"]
        found = [path for path in paths if path.startswith(prefix)]
        if listing == "list-v2":
            objects = [{"name": path, "id": "1"} for path in found[start : start + 5]]
            return 200, json.dumps(
                {"objects": objects, "hasNext": start + 5 < len(found), "nextCursor": f"{start + 5}"}
            )
        level = sorted({path.removeprefix(prefix).partition("/")[:2] for path in found})[start : start + 5]
        return 200, json.dumps([{"name": name, "id": None if slash else "1"} for name, slash in level])

    stand_in.rule, stand_in.requests = rule, []
    assert backend.keys("contents/") == keys[1:]
    assert sum("/storage" in request.path for request in stand_in.requests) == {"list-v2": 3, "list": 8}[listing]


def test_a_record_that_a_listing_skips_is_still_listed(backend, stand_in):
    backend.create("projects/1", b"\0")
    skipped = stand_in.answer("POST", "/object/list/", 200, "[]")
    assert (backend.keys("projects/"), len(skipped)) == (["projects/1"], 1)


def test_a_write_is_whole_though_the_row_is_deleted_meanwhile(backend, stand_in, supabase, owner):
    backend.write("a/1", io.BytesIO(b"\0old"))

    def delete_the_row(request):
        if request.method == "GET":
            supabase.sql(f"delete from stateark_objects where owner_id = '{owner}'")

    stand_in.rule = delete_the_row
    backend.write("a/1", io.BytesIO(b"\0new"))
    stand_in.step_aside()
    assert backend.exists("a/1")


def test_a_delete_reaches_an_upload_that_got_no_row(backend, stand_in, in_bucket):
    stand_in.answer("POST", "/rest", 503, "{}")
    with pytest.raises(MirrorUnavailableError):
        backend.write("contents/aa/aa1", io.BytesIO(b"\0cut short"))
    stand_in.step_aside()
    backend.write("contents/aa/aa12", io.BytesIO(b"\0another"))
    backend.delete("contents/aa/aa1")
    assert in_bucket() == [b"\0another"]


LONG = "a line with a secret\n" * 500


@pytest.fixture
def contents_of_rows(select, storage):
    """What a program that knows only the TypeScript StateArk's columns finds in each row."""

    def read():
        rows = map(json.loads, select("json_build_array(text_content, storage_path)::text", "artifacts"))
        return [storage.get(path).text if text is None else text for text, path in rows]

    return read


def save_a_long_text_in_three_versions(store):
    for number in range(3):
        assert save(store, f"decision {number}", {} if number else {"long.txt": LONG}).cloud_sync == "synced"


def test_only_the_newest_version_has_a_long_text_inline(machine, supabase, owner, contents_of_rows, in_bucket):
    store = machine("a")
    save_a_long_text_in_three_versions(store)
    inline = (
        "select version_label from stateark_artifacts a join stateark_savepoints s on s.id = savepoint_id "
        f"where a.owner_id = '{owner}' and text_content is not null"
    )
    assert (supabase.sql(inline), contents_of_rows()) == (["v0.3"], [LONG] * 3)
    # A purge writes every version's rows again.
    store.project("shop").purge(text="decision 0")
    store.mirror.wait()
    assert (supabase.sql(inline), contents_of_rows(), in_bucket()) == (["v0.3"], [LONG] * 3, [LONG.encode()])


@pytest.mark.parametrize("purge", [{"file": "long.txt"}, {"text": "secret"}])
def test_a_purge_reaches_the_copy_of_a_long_text(machine, select, contents_of_rows, in_bucket, purge):
    store = machine("a")
    save_a_long_text_in_three_versions(store)
    assert in_bucket() == [LONG.encode()]
    store.project("shop").purge(**purge)
    store.mirror.wait()
    assert "secret" not in str([in_bucket(), contents_of_rows(), select("text_content", "objects")])


def test_a_push_puts_back_the_copy_of_a_long_text(machine, empty_the_bucket, contents_of_rows):
    store = machine("a")
    save_a_long_text_in_three_versions(store)
    empty_the_bucket()
    assert machine("b").mirror.pull().ok
    assert store.mirror.push().ok
    assert contents_of_rows() == [LONG] * 3


def test_text_stays_inline_while_it_cannot_be_copied(machine, stand_in, contents_of_rows, caplog):
    stand_in.answer("POST", "/storage", 400, storage_error(400, "InvalidRequest", f"Not with {SECRET_KEY}"))
    save_a_long_text_in_three_versions(machine("a", SUPABASE_URL=stand_in.url))
    assert contents_of_rows() == [LONG] * 3
    assert "keep their text" in caplog.text
    assert SECRET_KEY not in caplog.text


def test_the_migrations_grant_what_a_new_project_lacks_and_shut_others_out(machine, supabase):
    mirror = machine("a").mirror
    mirror.check()
    supabase.sql("revoke all on all tables in schema public from service_role")
    try:
        with pytest.raises(MirrorError, match=r"lacks StateArk's grants.*sync sql"):
            mirror.check()
    finally:
        supabase.sql(SQL + SQL)
    assert save(machine("a"), "a", FILES).cloud_sync == "synced"
    guarded = "relrowsecurity and not has_table_privilege('anon', oid, 'select')"
    assert supabase.sql(f"select {guarded} from pg_class where relname like 'stateark%' and relkind = 'r'") == ["t"] * 4


def old_state(number):
    return {"executive_summary": "潮汐", "decisions": [f"old {n}" for n in range(1, number + 1)]}


@pytest.fixture
def old_mirror(supabase, owner, storage):
    """Two savepoints in the original's schema, which is then upgraded."""
    project, statements = uuid.uuid4(), []
    for number in (1, 2):
        savepoint = uuid.uuid4()
        path = f"{owner}/shop/v0.{number}/logo.bin"
        storage.post(path, content=FILES["logo.bin"]).raise_for_status()
        places = {"app.py": "E'print(1)\\n', null", "logo.bin": f"null, '{path}'"}
        statements += [
            "insert into stateark_savepoints (id, owner_id, project_id, version_major, version_minor, state, "
            f"rendered_markdown, source_platform) values ('{savepoint}', '{owner}', '{project}', 0, {number}, "
            f"'{json.dumps(old_state(number))}', '# shop', 'claude');",
            *(
                "insert into stateark_artifacts (owner_id, project_id, savepoint_id, name, size_bytes, sha256, "
                f"text_content, storage_path) values ('{owner}', '{project}', '{savepoint}', '{name}', {len(data)}, "
                f"'{hashlib.sha256(data).hexdigest()}', {places[name]});"
                for name, data in FILES.items()
            ),
        ]
    supabase.sql(
        "drop table stateark_objects, stateark_artifacts, stateark_savepoints, stateark_projects;"
        + MIGRATIONS[0].read_text("utf-8")
        + "alter table stateark_savepoints add check (source_platform in ('claude', 'other'));"
        + f"insert into stateark_projects (id, owner_id, slug, name) values ('{project}', '{owner}', 'shop', 'shop');"
        + "".join(statements)
        + SQL
    )


def write_old_store(root):
    """The same two savepoints as the original's store has them, saved a little before they were mirrored."""
    for number in (1, 2):
        folder = root / f"projects/shop/v0.{number}"
        (folder / "artifacts").mkdir(parents=True)
        meta = {
            "project_name": "shop",
            "project_slug": "shop",
            "version": f"v0.{number}",
            "created_at": f"2020-01-0{number}T00:00:00.000Z",
            "previous_version": "v0.1" if number == 2 else None,
            "cloud_sync": "synced",
        }
        manifest = [
            {"name": name, "size_bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
            for name, data in FILES.items()
        ]
        for name, value in {"meta": meta, "state": old_state(number), "manifest": manifest}.items():
            (folder / f"{name}.json").write_text(json.dumps(value))
        for name, data in FILES.items():
            (folder / "artifacts" / name).write_bytes(data)


@pytest.mark.usefixtures("old_mirror")
def test_an_old_mirror_is_pulled_and_is_one_history_with_the_old_store(machine, select, key):
    with pytest.raises(MirrorError, match="is not encrypted"):
        machine("keyed", **key).mirror.push()
    new, old = machine("new"), machine("old")
    write_old_store(old.root)
    assert new.mirror.pull().ok
    assert {name: new.project("shop").read(name).data for name in FILES} == FILES
    assert old.mirror.pull().versions == ()
    save(new, "from new", source_platform="any editor")
    settle(old, new)
    machine("third").mirror.pull()
    for store in (old, new, machine("third")):
        assert (labels(store), decisions(store)) == (["v0.1", "v0.2", "v0.3"], {"old 1", "old 2", "from new"})
    assert select("version_label", "savepoints") == ["v0.1", "v0.2", "v0.3"]


@pytest.mark.usefixtures("old_mirror")
def test_a_purge_reaches_the_rows_and_objects_of_an_old_mirror(machine, select, storage, owner):
    store = machine("old")
    write_old_store(store.root)
    offline(store).project("shop").purge(text="old 1")
    offline(store).project("shop").purge(file="logo.bin")
    assert store.mirror.pull().versions == ()
    assert store.mirror.push().ok
    assert "old 1" not in str(select("state, rendered_markdown", "savepoints") + select("text_content", "objects"))
    assert select("name", "artifacts") == ["app.py", "app.py"]
    assert not storage.get(f"{owner}/shop/v0.1/logo.bin").is_success


@pytest.mark.usefixtures("old_mirror")
@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "stateark_artifacts", b""),
        ("DELETE", "/storage", b""),
        ("POST", "stateark_objects", b"/versions/"),
    ],
    ids=["rows", "old copies", "record"],
)
def test_an_old_mirror_stays_whole_when_a_push_is_cut_short(machine, stand_in, select, in_bucket, method, path, body):
    store = machine("old", SUPABASE_URL=stand_in.url)
    write_old_store(store.root)
    stand_in.rule = lambda request: (
        (402, "{}") if request.method == method and path in request.path and body in request.body else None
    )
    assert not store.mirror.push().ok
    new = machine("new")
    assert new.mirror.pull().ok
    assert labels(new) == ["v0.1", "v0.2"]
    assert {name: new.project("shop").read(name).data for name in FILES} == FILES
    stand_in.step_aside()
    assert store.mirror.push().ok
    assert (select("count(mirror_id)", "savepoints"), in_bucket()) == (["2"], [FILES["logo.bin"]])

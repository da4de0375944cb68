"""Supabase's own rules, and the mirror that the TypeScript StateArk left there."""

import base64
import hashlib
import http.server
import json
import threading
import uuid

import httpx2
import pytest
from sync.servers import MIGRATIONS, SECRET_KEY
from sync.stores import decisions, holds, labels, offline, save, settle

from stateark_core import MirrorError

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


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (540, "Project paused", "is paused"),
        (402, "{}", "over its quota"),
        (404, '{"code": "PGRST205"}', "stateark sync sql"),
        (200, "<html>", "does not answer like Supabase"),
    ],
)
def test_answers_that_the_test_server_never_gives(store, status, body, message):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        variables = {
            "SUPABASE_URL": f"http://127.0.0.1:{server.server_port}",
            "SUPABASE_SECRET_KEY": SECRET_KEY,
            "STATEARK_OWNER_ID": str(uuid.uuid4()),
        }
        with pytest.raises(MirrorError, match=message):
            store.with_settings(variables=variables).mirror.pull()
        server.shutdown()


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

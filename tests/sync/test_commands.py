"""The `sync` commands and the `sync_savepoint` tool, as real processes."""

import json
import os
import subprocess
import sys
import time

import pytest
from sync.servers import MIGRATIONS
from sync.stores import decisions, offline, save

from stateark_core import Store
from support import PATIENCE_SECONDS, REPOSITORY, stateark


@pytest.fixture
def run(root, mirror_variables):
    return lambda *arguments, **options: stateark(*arguments, "--root", root, **mirror_variables | options)


def test_sync_pulls_then_pushes(run, store, machine):
    save(machine("other"), "theirs"), save(store, "ours")
    assert "1 pending" in run("sync", "status").stdout
    done = json.loads(run("sync", "--json").stdout)
    assert (len(done["pull"]["versions"]), len(done["push"]["versions"])) == (1, 2)
    assert decisions(store) == {"ours", "theirs"}
    assert json.loads(run("sync", "status", "--json").stdout)["synced"] == 3
    assert "can write" in run("sync", "check").stdout


def test_a_failure_is_one_line_and_exit_status_1(run, store, tmp_path):
    save(store, "a")
    absent = {"STATEARK_SYNC_URL": (tmp_path / "drive/mirror").as_uri()}
    assert run("sync", "push", "shop", status=1, **absent).stderr.startswith("Error: There is no folder")
    assert "v0.1 failed: There is no folder" in run("sync", "status", status=1, **absent).stdout


def test_keygen_makes_a_private_key_and_never_overwrites_it(run, root):
    assert "Back it up" in run("sync", "keygen").stdout
    path = root / ".sync-key"
    made = path.read_bytes()
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600
    assert "exists" in run("sync", "keygen", status=1).stderr
    assert path.read_bytes() == made
    assert "Encryption is on" in run("sync", "check", STATEARK_SYNC_KEY_FILE=".sync-key").stdout


def test_sql_prints_every_migration(run):
    assert run("sync", "sql").stdout == "\n".join(path.read_text("utf-8") for path in MIGRATIONS)


def test_sync_savepoint_retries_and_reports(serve, root, tmp_path):
    save(Store(root), "a", {"f": "x"}), save(Store(root), "b", sync_to_cloud=False)
    assert "No mirror" in serve().refused("sync_savepoint", project_name="shop", version="v0.1")
    server = serve(STATEARK_SYNC_URL=(tmp_path / "drive/mirror").as_uri(), STATEARK_STRUCTURED_OUTPUT=1)

    def outcome(version):
        while "background" in (answer := server.attempt("sync_savepoint", project_name="shop", version=version)).text:
            pass
        return answer

    assert outcome("v0.1").is_error
    (tmp_path / "drive").mkdir()
    assert outcome("v0.1").fields == {"project": "shop", "version": "v0.1", "artifacts": 1}
    assert "local only" in outcome("v0.2").text


HANGING_SAVE = """
import threading
from stateark_core import State, Store
from sync.stores import Watched
store = Store.from_env(plugins=[Watched(lambda *_: threading.Event().wait())])
print(store.project("shop").save(State(decisions=["a"])).savepoint.cloud_sync)
"""


def test_a_process_that_ends_hands_its_push_to_another(machine, mirror_variables):
    store = offline(machine("a"))
    variables = {"STATEARK_LOCAL_ROOT": str(store.root), "PYTHONPATH": str(REPOSITORY / "tests")}
    printed = subprocess.check_output(
        [sys.executable, "-c", HANGING_SAVE], env=os.environ | mirror_variables | variables, timeout=PATIENCE_SECONDS
    )
    assert printed.strip() == b"pending"
    deadline = time.monotonic() + PATIENCE_SECONDS
    while store.project("shop").get().cloud_sync != "synced":
        assert time.monotonic() < deadline
        time.sleep(0.05)


HANGING_TAKEOVER = """
import shutil, sys, threading
from stateark_core.mirror import standby
from stateark_sync.folder import FolderBackend

def hang(*_):
    if sys.argv[1] == "deleted":
        shutil.rmtree(sys.argv[2])
    else:
        standby._LONGEST_STALL_SECONDS = 0
    print("hanging", flush=True)
    threading.Event().wait()

FolderBackend.read = hang
standby.take_over(sys.stdin.buffer.readlines())
"""


@pytest.mark.parametrize("why", ["deleted", "stalled"])
def test_a_detached_push_does_not_wait_for_ever(store, mirror_variables, why):
    save(store, "a")
    handed = [{"root": str(store.root), "variables": mirror_variables}, {"push": "shop", "labels": ["v0.1"]}]
    printed = subprocess.check_output(
        [sys.executable, "-c", HANGING_TAKEOVER, why, store.root],
        input="".join(json.dumps(line) + "\n" for line in handed).encode(),
        timeout=PATIENCE_SECONDS,
    )
    assert (printed.strip(), store.root.exists()) == (b"hanging", why == "stalled")


def test_the_example_backend_passes_the_contract():
    example = REPOSITORY / "examples/stateark-example-backend"
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "."]
    done = subprocess.run(command, cwd=example, capture_output=True, text=True, check=False)
    assert (done.returncode, "skipped" in done.stdout) == (0, False), done.stdout


def test_the_builders_for_rules_need_no_pytest():
    code = "import sys; sys.modules['pytest'] = None; from stateark_core.testing import candidate, findings"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

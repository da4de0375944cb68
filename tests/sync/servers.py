"""Real mirror servers on loopback. `.ci/install/mirrors.sh` installs them."""

import contextlib
import glob
import http.client
import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

from support import PATIENCE_SECONDS, REPOSITORY, unavailable

MIGRATIONS = sorted((REPOSITORY / "src/stateark_sync/supabase/migrations").iterdir())
SECRET_KEY = "sb_secret_only_for_tests"
_HOW = "Source .ci/install/mirrors.sh, with CI_TOOLS naming a folder, to install it."


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Process:
    """A server that can be killed, and started again on the same port and data."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.process = None

    def launch(self, command, variables, ready_path, headers=None):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, env={"HOME": str(self.folder)} | variables, stdout=log, stderr=log
            )
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=5)
            with contextlib.suppress(OSError), contextlib.closing(connection):
                connection.request("GET", ready_path, headers=headers or {})
                if connection.getresponse().status == 200:
                    return
            time.sleep(0.05)
        self.kill()
        raise RuntimeError((self.folder / "log").read_text(errors="replace"))

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Folder:
    """A drive, which is killed by being unplugged."""

    def __init__(self, folder):
        self.drive = folder / "drive"
        self.drive.mkdir()

    def new_mirror(self):
        return {"STATEARK_SYNC_URL": (self.drive / uuid.uuid4().hex).as_uri()}

    def kill(self):
        self.drive.rename(self.drive.with_name("unplugged"))

    def start(self):
        self.drive.with_name("unplugged").rename(self.drive)


class Minio(Process):
    def __init__(self, folder):
        super().__init__(folder)
        self.program = os.environ.get("STATEARK_TEST_MINIO") or unavailable(f"MinIO is missing. {_HOW}")
        (folder / "data/bucket").mkdir(parents=True)

    def start(self):
        variables = {
            "MINIO_ROOT_USER": "test-access-key",
            "MINIO_ROOT_PASSWORD": "test-secret-key",
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "PATH": os.defpath,
        }
        command = [self.program, "server", "data", "--address", f"127.0.0.1:{self.port}", "--quiet"]
        self.launch(command, variables, "/minio/health/cluster")

    def new_mirror(self):
        return {
            "STATEARK_SYNC_URL": f"s3://bucket/{uuid.uuid4().hex}",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "test-access-key",
            "AWS_SECRET_ACCESS_KEY": "test-secret-key",
        }


class Postgres:
    def __init__(self):
        initdb = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
        self.programs = Path(initdb or unavailable(f"PostgreSQL is missing. {_HOW}")).resolve().parent
        self.port = free_port()
        # PostgreSQL refuses to run as root, and no other user can enter pytest's folders.
        self.user = "postgres" if os.geteuid() == 0 else None
        self.folder = tempfile.mkdtemp(prefix="stateark-postgres-")

    def __enter__(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -F"
        self._run("pg_ctl", "-D", "data", "-o", options, "-l", "log", "-w", "start")
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "stop")
        shutil.rmtree(self.folder)

    def sql(self, text):
        """The rows of the result, with | between the columns."""
        login = ["-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres"]
        return self._run("psql", *login, "-XAtq", "-v", "ON_ERROR_STOP=1", stdin=text).splitlines()

    def _run(self, program, *arguments, stdin=""):
        done = subprocess.run(
            [self.programs / program, *arguments],
            cwd=self.folder,
            user=self.user,
            env={"LC_ALL": "C.UTF-8"},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


class SupabaseLite(Process):
    def __init__(self, folder, postgres):
        super().__init__(folder)
        self.sql = postgres.sql
        modules = Path(os.environ["STATEARK_TEST_SUPABASE_LITE"]) / "node_modules"
        self.command = [os.environ["STATEARK_TEST_NODE"], str(modules / ".bin/lite")]
        self.variables = {"DO_NOT_TRACK": "1", "EXPERIMENTAL_STORAGE": "1", "PATH": os.defpath}
        (folder / "node_modules").symlink_to(modules)
        (folder / "supabase/migrations").mkdir(parents=True)
        for migration in MIGRATIONS:
            shutil.copy(migration, folder / "supabase/migrations")
        (folder / "supabase/config.toml").write_text(
            f"""
            [api]
            port = {self.port}
            max_rows = 1000
            [db]
            driver = "postgres"
            url = "postgres://postgres@127.0.0.1:{postgres.port}/postgres"
            [auth]
            enabled = true
            jwt_secret = "test-only-test-only-test-only-test-only"
            publishable_key = "sb_publishable_only_for_tests"
            secret_key = "{SECRET_KEY}"
            [storage]
            enabled = true
            file_size_limit = "8MiB"
            """
        )
        done = subprocess.run(
            [*self.command, "migration", "up"],
            cwd=folder,
            env={"HOME": str(folder)} | self.variables,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    @staticmethod
    def require():
        if not (os.environ.get("STATEARK_TEST_SUPABASE_LITE") and os.environ.get("STATEARK_TEST_NODE")):
            unavailable(f"Supabase Lite is missing. {_HOW}")

    def start(self):
        command = [*self.command, "start", "--no-admin", "--host", "127.0.0.1"]
        # When Lite's first queries come at once, some fail with "tuple concurrently updated". So one goes ahead.
        secret = {"apikey": SECRET_KEY, "Authorization": f"Bearer {SECRET_KEY}"}
        self.launch(command, self.variables, "/rest/v1/stateark_objects?limit=1", secret)

    def new_mirror(self):
        return {
            "SUPABASE_URL": f"http://127.0.0.1:{self.port}",
            "SUPABASE_SECRET_KEY": SECRET_KEY,
            "STATEARK_OWNER_ID": str(uuid.uuid4()),
        }

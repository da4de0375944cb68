import contextlib
import functools
import gc
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from launcher import skip_flushes
from stateark_core import State, Store
from support import LONG_RUN, UNDER_WINE, Server

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    # Under wine, each call to the file system is a round trip to another process.
    max_examples=1000 if LONG_RUN else 8 if UNDER_WINE else 60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Without a bytecode cache, each new interpreter would compile the whole product again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

_USER_SETTINGS = ("STATEARK_", "SUPABASE_", "AWS_", "XDG_", "CLAUDE_", "CODEX_", "GEMINI_", "HERMES_")


def pytest_configure(config):
    """Keep temporary files in memory where there is room, unless TMPDIR names a place. All of them go at the end."""
    memory = "/dev/shm"
    if sys.platform != "linux" or "TMPDIR" in os.environ or not os.access(memory, os.W_OK):
        return
    space = os.statvfs(memory)
    if space.f_bavail * space.f_frsize > 4 << 30 and not space.f_flag & os.ST_NOEXEC:
        tempfile.tempdir = os.environ["TMPDIR"] = tempfile.mkdtemp(prefix="stateark-", dir=memory)
        os.chmod(tempfile.tempdir, 0o711)  # Postgres and nginx work below it as other users.
        config.add_cleanup(functools.partial(shutil.rmtree, tempfile.tempdir, ignore_errors=True))


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, to use the time in which a test waits for a server or a retry."""
    workers = yield
    return workers if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ else workers + 1


def pytest_collection_finish():
    # What exists by now stays to the end. The collector need not visit it again, here or in a fork.
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _flushes_only_where_they_matter(request, monkeypatch):
    if not request.node.get_closest_marker("durable"):
        skip_flushes(monkeypatch.setattr)


@pytest.fixture(scope="session")
def _homes(tmp_path_factory):
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def home(_homes, monkeypatch):
    """No test sees the real home folder or the user's settings."""
    # `mktemp` lists all earlier folders to number the next, which is slow with thousands of tests.
    folder = Path(tempfile.mkdtemp(prefix="home", dir=_homes))
    for name in list(os.environ):
        if name in ("PORT", "NO_COLOR") or (name.startswith(_USER_SETTINGS) and "_TEST" not in name):
            monkeypatch.delenv(name)
    for name, path in {"HOME": "", "USERPROFILE": "", "APPDATA": "Roaming", "LOCALAPPDATA": "Local"}.items():
        monkeypatch.setenv(name, str(folder / path))
    # Git for Windows would change line endings.
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return folder


@pytest.fixture
def root(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def store(root):
    return Store(root)


@pytest.fixture
def shop(store):
    """A project with one savepoint and no files."""
    project = store.project("shop")
    project.save(State(executive_summary="A web shop", decisions=["Use SQLite"]))
    return project


@pytest.fixture
def serve(root):
    """Starts real stdio servers on the test's store. Keyword arguments are environment variables."""
    with contextlib.ExitStack() as servers:
        yield lambda **variables: servers.enter_context(Server(root, **variables))

import contextlib
import os

import pytest
from hypothesis import HealthCheck, settings

from stateark_core import State, Store
from support import LONG_RUN, Server

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=1000 if LONG_RUN else 60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_USER_SETTINGS = ("STATEARK_", "SUPABASE_", "AWS_", "XDG_", "CLAUDE_", "CODEX_", "GEMINI_", "HERMES_")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the real home folder or the user's settings."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name in ("PORT", "NO_COLOR") or (name.startswith(_USER_SETTINGS) and "_TEST" not in name):
            monkeypatch.delenv(name)
    for name, path in {"HOME": "", "USERPROFILE": "", "APPDATA": "Roaming", "LOCALAPPDATA": "Local"}.items():
        monkeypatch.setenv(name, str(folder / path))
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

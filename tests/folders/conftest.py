import subprocess

import pytest

from stateark_core import Artifact, State
from support import require_git


class Repository:
    """A real git repository."""

    def __init__(self, path):
        self.path = path

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.path, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(text.encode())

    def commit(self, subject, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def at(self, path):
        return Repository(path)


@pytest.fixture
def empty(tmp_path):
    """A repository with no commit."""
    require_git()
    (tmp_path / "作業").mkdir()
    repository = Repository(tmp_path / "作業")
    repository.git("init", "-b", "main")
    return repository


@pytest.fixture
def repo(empty):
    empty.commit("Start", {"app.py": "print(1)\n", "src/設定.py": "A = 1\n" * 20, "src/old.py": "OLD = 1\n"})
    return empty


@pytest.fixture
def linked(store, repo):
    """A project that is linked to `repo`, and has saved its files."""
    project = store.project("shop")
    project.start(repo.path)
    project.save(State(executive_summary="A web shop"), artifacts=[Artifact(path=".")])
    return project

import shutil
from pathlib import Path

import pytest


@pytest.fixture
def repository(tmp_path):
    """A pottery studio's repository, with a CLAUDE.md and five decision records."""
    folder = shutil.copytree(Path(__file__).parent / "repository", tmp_path / "kilnbook")
    # Under its own name, a coding host would take it for this project's.
    (folder / "CLAUDE.md.sample").rename(folder / "CLAUDE.md")
    return folder


@pytest.fixture
def imported(store, tmp_path):
    """Writes files into a folder, imports that or its part `path` into the project `shop`, and gives the result."""

    def run(files, path=".", **options):
        for name, content in files.items():
            file = tmp_path / "work" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        return store.import_path(tmp_path / "work" / path, **{"name": "shop"} | options)

    return run

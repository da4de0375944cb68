"""Stores of the TypeScript StateArk open in place and can be continued."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest

from stateark_core import Artifact, State, Store
from support import codes, tree


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, ensure_ascii=False, indent=2), encoding="utf-8")


@pytest.fixture
def imitation(root):
    """Its layout: no ids or fingerprints, flattened paths, and a Japanese name filed under `project`."""
    folder, previous, rows = root / "projects/project", None, []
    for minor in (1, 2):
        row = {"version": f"v0.{minor}", "created_at": f"2026-01-0{minor}T00:00:00.000Z", "checkpoint_type": "minor"}
        version = folder / row["version"]
        write_json(version / "meta.json", row | {"project_name": "卒業論文", "previous_version": previous})
        write_json(version / "state.json", {"executive_summary": "雪の研究", "decisions": [f"第{minor}章を書く"]})
        entry = {"name": "units.py", "status": "stored", "original_name": "src/util/units.py", "size_bytes": 2}
        write_json(version / "manifest.json", [entry | {"sha256": hashlib.sha256(b"cm").hexdigest()}])
        (version / "artifacts").mkdir()
        (version / "artifacts/units.py").write_bytes(b"cm")
        previous, rows = row["version"], [*rows, row]
    write_json(
        folder / "project.json", {"name": "卒業論文", "slug": "project", "latest_version": "v0.2", "versions": rows}
    )
    return Store(root).project("卒業論文")


def test_reading_changes_nothing(imitation, store, root):
    before = tree(root, hidden=True)
    assert "雪の研究" in imitation.resume().text
    assert imitation.read("src/util/units.py").text == "cm"
    assert imitation.diff().from_version == "v0.1"
    assert store.verify().problems == ()
    assert tree(root, hidden=True) == before


def test_a_flattened_file_is_replaced_by_its_real_path(imitation, root):
    result = imitation.save(artifacts=[Artifact.text("src/util/units.py", "mm")], base="v0.2")
    assert result.savepoint.path == root / "projects/project/v0.3"
    assert tree(result.savepoint.path / "artifacts") == {"src/util/units.py": b"mm"}


def test_it_can_be_attached_to_merged_and_exported(imitation, store, tmp_path):
    imitation.attach(Artifact.text("src/util/units.py", "km"), "v0.2")
    imitation.save(add=State(decisions=["図を足す"]), base="v0.1")
    assert (imitation.get().state.decisions, imitation.read("units.py").text) == (("第2章を書く", "図を足す"), "km")
    other = Store(tmp_path / "other")
    other.import_zip(imitation.export_zip(tmp_path / "a.zip").path)
    assert other.project("卒業論文").history().versions == imitation.history().versions
    assert store.verify().ok
    assert other.verify().ok


def test_a_store_that_it_really_wrote(root):
    source = os.environ.get("STATEARK_TEST_TYPESCRIPT_STORE")
    if not source or not Path(source).is_dir():
        pytest.skip("STATEARK_TEST_TYPESCRIPT_STORE names no store written by the TypeScript StateArk.")
    shutil.copytree(source, root)
    for path in [root, *root.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o644)
    store, versions = Store(root), {name: data for name, data in tree(root).items() if "/v" in name}
    assert store.projects()
    for summary in store.projects():
        project = store.project(summary.name)
        head, notes = project.get(), project.journal()
        assert project.path.name == summary.slug
        assert head.state.executive_summary in project.resume().text
        for step in range(3):
            result = project.save(add=State(decisions=[f"Step {step}"]))
            assert "state_items_dropped" not in codes(result)
        assert [item.text for item in result.savepoint.unconfirmed] == [note.summary for note in notes]
        assert tree(result.savepoint.path / "artifacts") == tree(head.path / "artifacts")
    assert store.verify().problems == ()
    assert versions.items() <= tree(root).items()

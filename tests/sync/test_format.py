"""Mirrors that earlier releases wrote keep pulling. The fixtures are never rewritten."""

import os
import shutil

import pytest
from sync.stores import saved_bytes, settle

from support import REPOSITORY, tree

FIXTURE = REPOSITORY / "tests/fixtures/mirror-1"


@pytest.mark.parametrize("kind", ["plain", "encrypted"])
def test_a_mirror_of_format_1_pulls_byte_for_byte(machine, mirror, kind):
    shutil.copytree(FIXTURE / kind, mirror)
    key = {"STATEARK_SYNC_KEY_FILE": str(FIXTURE / "test-only.key")} if kind == "encrypted" else {}
    store = machine("new", **key)
    assert store.mirror.pull().ok
    versions = {name: data for name, data in saved_bytes(store).items() if "/v" in name}
    assert versions == tree(FIXTURE / "versions")
    assert [note.summary for note in store.project("shop").journal()] == ["Ask about tax"]
    # A later release must also name revisions and contents as this one did.
    assert store.mirror.push().text == "The mirror has everything."


def test_a_store_of_the_typescript_stateark_comes_back(machine):
    source = os.environ.get("STATEARK_TEST_TYPESCRIPT_STORE")
    if not source:
        pytest.skip("STATEARK_TEST_TYPESCRIPT_STORE names no store written by the TypeScript StateArk.")
    old, new = machine("old"), machine("new")
    shutil.copytree(source, old.root)
    settle(old, new)
    assert {(p.name, p.slug) for p in new.projects()} == {(p.name, p.slug) for p in old.projects()}
    for name in (each.name for each in old.projects()):
        before, after = old.project(name), new.project(name)
        assert all(tree(path) == tree(after.path / path.name) for path in before.path.glob("v*"))
        assert list(after.journal()) == list(before.journal())

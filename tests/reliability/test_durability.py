"""The order of fsync and rename, judged by what a power cut could take away."""

import os
import re

import pytest
from reliability.faults import CHANGES, intercepting, posix_only
from reliability.scenarios import every_write

from stateark_core import Artifact

pytestmark = [posix_only, pytest.mark.durable]

# Caches and scratch space: losing these loses nothing.
EXPENDABLE = re.compile(r"/(project\.json|README\.md|inbox|\.purges-done|\.search[^/]*|\.(staging|tmp)-[^/]*(/.*)?)$")


def is_within(path, folder):
    return path == folder or path.startswith(folder + "/")


class PowerCut:
    """Tracks the contents and the folder entries that have not been flushed yet."""

    def __init__(self):
        self.contents, self.entries, self.renames = set(), set(), 0

    def __call__(self, step):
        path = os.path.normpath(step.path)
        if step.call == "fsync":
            self.contents.discard(path)
            self.entries = {entry for entry in self.entries if os.path.dirname(entry) != path}
        elif step.call == "write":
            self.contents.add(path)
        elif step.source and step.call != "link":
            self._rename(os.path.normpath(step.source), path)
        elif step.call == "truncate":
            # A trim that is undone costs nothing, but the version with the notes must be safe by now.
            assert not self.at_risk(), "The journal was trimmed too early."
        elif step.call == "rmdir" and os.listdir(path):
            pass  # It is about to be refused.
        elif step.call in ("unlink", "rmdir"):
            self.contents.discard(path)
            self.entries = {entry for entry in self.entries if not is_within(entry, path)} | {path}
        elif not os.path.lexists(path):
            self.entries.add(path)

    def _rename(self, source, target):
        if not EXPENDABLE.search(target):
            self.renames += 1
            unflushed = {path for path in self.contents if is_within(path, source)}
            unflushed |= {path for path in self.entries - {source} if is_within(path, source)}
            lasting = {path for path in unflushed if not EXPENDABLE.search(target + path[len(source) :])}
            assert not lasting, f"{target} could appear without these."
        if target.endswith("/shop/journal.ndjson"):
            assert not self.at_risk(), "The journal was replaced too early."
        if source in self.contents:
            self.contents = self.contents - {source} | {target}
        self.entries.add(target)

    def at_risk(self):
        return {path for path in self.contents | self.entries if not EXPENDABLE.search(path)}


@every_write
def test_content_is_flushed_before_its_rename_and_everything_before_the_reply(trial):
    power = PowerCut()
    with intercepting(trial.reset(), (*CHANGES, "fsync"), power):
        trial.act()
    assert power.renames or trial.name == "note"
    assert not power.at_risk()


def test_a_new_store_many_files_and_a_first_note_are_flushed_too(store, tmp_path):
    flushed, real = set(), os.fsync
    (tmp_path / "big.bin").write_bytes(b"\0" * 3_000_000)
    files = [Artifact.text(f"pkg{n % 3}/m{n}.py", f"x = {n}") for n in range(40)]

    def recording(descriptor):
        flushed.add(os.fstat(descriptor).st_ino)
        real(descriptor)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", recording)
        store.project("shop").save(artifacts=[*files, Artifact.from_disk(tmp_path / "big.bin")])
        store.project("shop").note("Prices include tax")
    needed = [tmp_path, store.root, store.root / "projects", *(store.root / "projects").rglob("*")]
    assert {path.name for path in needed if path.stat().st_ino not in flushed} - {".disk-cache"} == {"project.json"}

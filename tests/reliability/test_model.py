"""The public API against a model that keeps every version in a dictionary."""

import copy
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from reliability.scenarios import open_store, view

from stateark_core import Artifact, NotFoundError, State
from support import LONG_RUN

FILE_NAMES = st.sampled_from(["a.txt", "src/a.txt", "src/deep/b.py", ".gitignore", "資料/家計簿.csv"])
CONTENTS = st.sampled_from([b"", b"same\n", b"\xef\xbb\xbfone\r\ntwo"]) | st.binary(max_size=30)
# None stands for a pending file.
FILES = st.dictionaries(FILE_NAMES, CONTENTS | st.none(), max_size=3)
DECISIONS = st.sampled_from(["Use SQLite", "Ship on Fridays", "Bill in euros", "画像は圧縮する"])
PICKS = st.integers(0, 50)


@dataclass
class Version:
    summary: str = ""
    decisions: list = field(default_factory=list)
    files: dict = field(default_factory=dict)
    notes: list = field(default_factory=list)


def artifact(name, data):
    return Artifact.pending(name) if data is None else Artifact.binary(name, data)


class StoreAgainstModel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.root = self.folder / "store"
        # Two stores on one folder, like two servers: neither may trust what it remembers.
        self.stores = [open_store(self.root), open_store(self.root)]
        self.name, self.versions, self.head, self.waiting, self.serial = "shop", {}, None, [], 0

    def teardown(self):
        shutil.rmtree(self.folder)

    @property
    def project(self):
        return self.stores[0].project(self.name)

    def unique(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial}"

    def pick(self, number):
        return list(self.versions)[number % len(self.versions)]

    def successor(self, label):
        return copy.deepcopy(Version(**vars(self.versions[label]) | {"notes": []}))

    def record(self, label, version, *, on_main=True, takes_notes=True):
        assert label not in self.versions
        if on_main and takes_notes:
            version.notes, self.waiting = self.waiting, []
        self.versions[label], self.head = version, label if on_main else self.head

    @initialize()
    def create(self):
        self.record(self.project.save(State(executive_summary="A shop")).version, Version("A shop"))

    @rule()
    def use_the_other_store(self):
        self.stores.reverse()

    @rule(files=FILES, added=st.lists(DECISIONS, max_size=2), major=st.booleans())
    def save(self, files, added, major):
        version = self.successor(self.head)
        version.summary = self.unique("Summary ")
        version.decisions = list(dict.fromkeys(version.decisions + added))
        version.files |= files
        saved = self.project.save(
            State(executive_summary=version.summary),
            add=State(decisions=added),
            artifacts=[artifact(*each) for each in files.items()],
            checkpoint_type="major" if major else "minor",
        )
        self.record(saved.version, version)

    @rule(name=FILE_NAMES, decision=DECISIONS)
    def delete_and_retire(self, name, decision):
        version = self.successor(self.head)
        version.files.pop(name, None)
        version.decisions = [each for each in version.decisions if each != decision]
        self.record(self.project.save(delete=[name], retire={decision: "No longer"}).version, version)

    @rule()
    def note(self):
        self.waiting.append(self.unique("Note "))
        assert self.project.note(self.waiting[-1]).pending_count == len(self.waiting)

    @rule(number=PICKS, name=FILE_NAMES, data=CONTENTS)
    def attach(self, number, name, data):
        self.project.attach(artifact(name, data), self.pick(number))
        self.versions[self.pick(number)].files[name] = data

    @rule(number=PICKS)
    def restore(self, number):
        label = self.pick(number)
        self.record(self.project.restore(label).version, self.successor(label), takes_notes=False)

    @rule(data=CONTENTS, by_branch=st.booleans())
    def two_chats_save_different_files(self, data, by_branch):
        base, ours, theirs = self.head, self.unique("ours"), self.unique("theirs")
        side = self.successor(base)
        side.files[theirs] = data
        self.save({ours: data}, [], major=False)
        merged = self.successor(self.head)
        merged.files[theirs] = data
        saved = self.project.save(artifacts=[artifact(theirs, data)], base=base, branch=theirs if by_branch else None)
        self.record(saved.next_base, side, on_main=False)
        self.record((self.project.merge(theirs) if by_branch else saved).version, merged)

    @rule(name=st.sampled_from(["shop", "Shop!", "家計簿"]))
    def rename(self, name):
        self.project.rename(name)
        assert self.stores[1].find(self.name).name == name
        self.name = name

    @rule()
    def trash_and_untrash(self):
        self.project.trash()
        with pytest.raises(NotFoundError):
            self.stores[1].project(self.name).note("Nobody is home")
        self.stores[1].untrash(self.name)

    @rule(name=FILE_NAMES)
    def purge(self, name):
        self.project.purge(file=name)
        for version in self.versions.values():
            version.files.pop(name, None)

    @rule(content=st.sampled_from([None, b"", b"{}"]))
    def lose_the_index(self, content):
        index = self.project.path / "project.json"
        index.unlink(missing_ok=True) if content is None else index.write_bytes(content)

    @precondition(lambda self: len(self.versions) > 1)
    @rule()
    def export_and_import(self):
        archive, elsewhere = self.folder / self.unique("export"), self.folder / self.unique("store")
        self.project.export_zip(archive)
        open_store(elsewhere).import_zip(archive)
        assert view(elsewhere) == view(self.root)

    @rule()
    def verify(self):
        assert {problem.code for problem in self.stores[0].verify().problems} <= {"stale_index"}

    @invariant()
    def every_version_is_as_the_model_has_it(self):
        project = self.project
        assert [info.version for info in project.history().versions] == list(self.versions)
        assert project.resume().savepoint.version == self.head
        assert [note.summary for note in project.journal()] == self.waiting
        for label, expected in self.versions.items():
            savepoint = project.get(label)
            assert expected == Version(
                savepoint.state.executive_summary,
                list(savepoint.state.decisions),
                {entry.name: project.read(entry.name, label).data for entry in savepoint.files},
                [note.summary for note in savepoint.journal],
            ), label


TestStoreAgainstModel = StoreAgainstModel.TestCase
TestStoreAgainstModel.settings = settings(max_examples=200 if LONG_RUN else 12, stateful_step_count=20)

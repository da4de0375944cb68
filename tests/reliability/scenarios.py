"""Every kind of write, each with a small store to start from, and a way to see what a store holds."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from stateark_core import Artifact, DamagedError, State, Store
from support import overwrite, tree

SECRET = "hunter2-swordfish"
# An interrupted write may leave these. Neither is damage, and the next writer clears both.
HARMLESS = {"stale_index", "abandoned_staging"}
# Registering the built-in rules takes as long as a save. Stores made from this one share them, and nothing else.
_WITH_RULES = Store(os.devnull, discover=False)


def open_store(root, **settings):
    """A store that never waits: a lock that outlived its holder fails the test at once."""
    return _WITH_RULES.with_settings(root=root, **{"lock_wait_ms": 0} | settings)


def content_of(project, label):
    savepoint = project.get(label)

    def data(name):
        try:
            return project.read(name, label).data
        except DamagedError:
            return "damaged"

    return {
        "branch": savepoint.branch,
        "state": savepoint.state,
        "unconfirmed": savepoint.unconfirmed,
        "notes": [note.summary for note in savepoint.journal],
        "files": {entry.name: data(entry.name) for entry in savepoint.files},
    }


def view(root):
    """All that a new reader sees, less the times and ids that differ between two runs."""
    store = open_store(root)
    seen = {("trash", name): True for name in store.trashed()}
    for summary in store.projects():
        project, name = store.project(summary.slug), summary.name
        assert (name, "head") not in seen, f"Two projects are called {name}."
        seen[name, "head"] = project.resume().savepoint.version
        seen[name, "waiting"] = [note.summary for note in project.journal()]
        seen[name, "links"] = project.links()
        for info in project.history().versions:
            seen[name, info.version] = content_of(project, info.version)
    return seen


def copy_store(source, target):
    """A copy with the same hard links and times, since both decide how a file is carried."""
    copies = {}

    def copy(one, other):
        first = copies.setdefault(os.stat(one).st_ino, other)
        return shutil.copy2(one, other) if first == other else os.link(first, other)

    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, copy_function=copy)
    return target


def holds(root, data):
    return [name for name, content in tree(root, hidden=True).items() if data in content]


def nothing(store):
    store.root.mkdir()


def two_versions(store):
    shop = store.project("shop")
    files = [Artifact.text("src/app.py", "one\ntwo\nthree\nfour\n"), Artifact.text("key.txt", SECRET)]
    shop.save(State(executive_summary="A web shop", decisions=[f"Log in with {SECRET}"]), artifacts=files)
    shop.save(add=State(decisions=["Use SQLite"]), artifacts=[Artifact.edit("src/app.py", old="one", new="1")])
    shop.note("Ship on Fridays", type="decision")
    return shop


def with_a_branch(store):
    two_versions(store).save(artifacts=[Artifact.text("idea.md", "Try it")], branch="idea")


def with_a_link(store):
    (store.root.parent / "work").mkdir()
    two_versions(store).link(store.root.parent / "work")


def in_the_trash(store):
    two_versions(store).trash()


def with_copies_of_the_secret(store):
    shop = two_versions(store)
    shop.attach(Artifact.text("key.txt", f"{SECRET} again"))
    shop.note(f"The password is {SECRET}")
    store.search("swordfish")


def with_an_export(store):
    two_versions(open_store(store.root.parent / "elsewhere")).export_zip(store.root.parent / "shop.zip")
    nothing(store)


def with_damage(store):
    folder = two_versions(store).path
    overwrite(folder / "v0.2/artifacts/key.txt", b"edited by hand")
    (folder / "v0.1/artifacts/stray.txt").write_bytes(b"dropped in by hand")
    (folder / "journal.ndjson").rename(folder / "journal (conflicted copy).ndjson")


def save(store, **options):
    files = [Artifact.edit("src/app.py", old="four", new="4"), Artifact.binary("img/logo.png", b"\0PNG")]
    store.project("shop").save(add=State(decisions=["Ship on Fridays"]), artifacts=files, **options)


def first_save(store):
    store.project("shop").save(State(executive_summary="A shop"), artifacts=[Artifact.text("a/b.txt", "b")])


def import_zip(store, **options):
    store.import_zip(store.root.parent / "shop.zip", **options)


def old_or_new(seen, old, new):
    assert seen in (old, new)


def own_side_may_be_alone(seen, old, new):
    """A parallel save publishes the chat's own side first, on a branch, and then the merge."""
    side = new["shop", "v0.3"]
    waiting = [note for note in old["shop", "waiting"] if note not in side["notes"]]
    assert side["branch"].startswith("parallel-")
    assert seen in (old, old | {("shop", "v0.3"): side, ("shop", "waiting"): waiting}, new)


def each_version_old_or_new(seen, old, new):
    assert seen.keys() == old.keys()
    for key, value in seen.items():
        assert value in (old[key], new[key])


def whole_versions_only(seen, old, new):
    assert {name for name, _ in seen} <= {name for name, _ in new}
    for key, value in seen.items():
        assert not key[1].startswith("v0.") or value == new[key]


@dataclass(frozen=True)
class Scenario:
    prepare: Callable
    act: Callable
    # Judges what a reader sees after an interruption.
    check: Callable = old_or_new
    # The write takes several steps, and running it again completes it.
    run_again: bool = False
    erases: bytes | None = None
    keeps: tuple[bytes, ...] = ()


def purging(**what):
    def act(store):
        store.project("shop").purge(**what)

    erases = SECRET if "text" in what else f"{SECRET} again"
    return Scenario(with_copies_of_the_secret, act, each_version_old_or_new, True, erases.encode())


SCENARIOS = {
    "first save": Scenario(nothing, first_save),
    "later save": Scenario(two_versions, save),
    "parallel save": Scenario(two_versions, lambda store: save(store, base="v0.1"), own_side_may_be_alone),
    "note": Scenario(two_versions, lambda store: store.project("shop").note("Prices include tax")),
    "attach": Scenario(
        two_versions,
        lambda store: store.project("shop").attach(Artifact.text("src/app.py", "new")),
        keeps=(b"1\ntwo\nthree\nfour\n",),
    ),
    "merge": Scenario(with_a_branch, lambda store: store.project("shop").merge("idea")),
    "restore": Scenario(two_versions, lambda store: store.project("shop").restore("v0.1")),
    "purge a text": purging(text=SECRET),
    "purge a file": purging(file="key.txt"),
    "import": Scenario(with_an_export, import_zip, whole_versions_only, True),
    "import as": Scenario(with_an_export, lambda s: import_zip(s, name="My Copy"), whole_versions_only, True),
    "rename": Scenario(with_a_link, lambda store: store.project("shop").rename("Market")),
    "trash": Scenario(with_a_link, lambda store: store.project("shop").trash()),
    "untrash": Scenario(in_the_trash, lambda store: store.untrash("shop")),
    "repair": Scenario(
        with_damage,
        lambda store: store.verify(repair=True),
        run_again=True,
        keeps=(b"edited by hand", b"dropped in by hand"),
    ),
}

every_write = pytest.mark.parametrize("trial", SCENARIOS, indirect=True)


class Trial:
    """A scenario's store before and after an undisturbed run, and fresh copies to disturb."""

    def __init__(self, name, folder):
        self.name, self.scenario = name, SCENARIOS[name]
        self._template, self.root = folder / "template", folder / "store"
        self.scenario.prepare(open_store(self._template))
        self.old = view(self.reset())
        self.reset()
        self.act()
        self.new = view(self.root)

    def reset(self):
        return copy_store(self._template, self.root)

    def act(self, **settings):
        self.scenario.act(open_store(self.root, **settings))

    def check_finished(self):
        assert view(self.root) == self.new
        assert not (self.scenario.erases and holds(self.root, self.scenario.erases))
        self._check_next_writer()

    def check_interrupted(self):
        self.scenario.check(view(self.root), self.old, self.new)
        if self.scenario.run_again:
            self.act()
            self.check_finished()
        else:
            self._check_next_writer()

    def _check_next_writer(self):
        """It goes on at once, changes no earlier version, takes each note in once, and leaves all tidy."""
        assert all(holds(self.root, data) for data in self.scenario.keeps)
        before, store = view(self.root), open_store(self.root, lock_stale_ms=0)
        assert {problem.code for problem in store.verify().problems} <= HARMLESS
        name = next((name for name, part in before if part == "head"), "shop")
        project = store.project(name)
        saved = project.save(add=State(next_steps=["Carry on"])).version
        after = view(self.root)
        assert (name, saved) not in before
        assert all(after[key] == value for key, value in before.items() if key[1].startswith("v0."))
        assert after[name, saved]["notes"] == before.get((name, "waiting"), [])
        if head := before.get((name, "head")):
            assert after[name, saved]["files"] == before[name, head]["files"]
        assert store.verify().problems == ()

"""Three machines on a mirror lose nothing, and a purge reaches every spelling on all of them.

Every line, item and file is written once, so the oracle is two sets: what was written, and what was removed by a
machine that had it.
"""

import itertools
import json
import shutil
import tempfile
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule
from reliability.stateful import in_shards, run_machine
from sync.stores import offline

from stateark_core import Artifact, ConflictError, Resolution, Settings, State, Store
from stateark_sync.keygen import write_identity

SPELLINGS = {
    "utf-8": lambda text: text.encode(),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "cp932": lambda text: text.encode("cp932"),
    "json": lambda text: json.dumps(text)[1:-1].encode(),
}
MACHINES = st.integers(0, 2)
PICKS = st.integers(0, 11)
# Whether a machine pulls before it works, and whether the mirror hears of the work at once.
HABITS = st.tuples(st.booleans(), st.booleans())


def pick(things, number):
    return sorted(things)[number % len(things)]


def holding(folder, secrets):
    """The files outside set-aside/ that hold one of the secrets."""
    spelled = [spell(secret) for secret in secrets for spell in SPELLINGS.values()]
    paths = (path for path in folder.rglob("*") if secrets and "set-aside" not in path.parts and path.is_file())
    return {path for path in paths if any(map(path.read_bytes().__contains__, spelled))}


class Machines(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.mirror = self.folder / "mirror"
        self.serial = itertools.count()
        self.stores = []
        self.written, self.removed, self.purged, self.attached_over = set(), set(), set(), set()
        # By the name of the file that holds it.
        self.secrets = {}
        # The mirror's objects that held purged content once the purging machine had pushed.
        self.left_in_mirror = set()

    def new(self, kind):
        self.written.add(thing := f"{kind}{next(self.serial):03}")
        return thing

    def files(self, store, version="latest"):
        project = store.project("p")
        names = (entry.name for entry in project.get(version).files if entry.name not in self.secrets)
        return {name: project.read(name, version).text.split() for name in names}

    def things(self, store):
        head = store.project("p").get()
        return {*head.state.decisions, *(e.name for e in head.files), *itertools.chain(*self.files(store).values())}

    @initialize(encrypted=st.booleans())
    def start(self, encrypted):
        variables = {"STATEARK_SYNC_URL": self.mirror.as_uri()}
        if encrypted:
            write_identity(self.folder / "key")
            variables["STATEARK_SYNC_KEY_FILE"] = str(self.folder / "key")
        self.stores = [Store(Settings(self.folder / name, variables=variables)) for name in "abc"]
        shared = Artifact.text(self.new("file"), "".join(self.new("line") + "\n" for _ in range(4)))
        self.stores[0].project("p").save(State(decisions=[self.new("item")]), artifacts=[shared])
        self.stores[0].mirror.wait()
        for store in self.stores[1:]:
            store.mirror.pull()

    def working(self, machine, habits):
        store, (pulls, is_online) = self.stores[machine], habits
        if pulls:
            assert store.mirror.pull().problems == ()
        return store if is_online else offline(store)

    def write(self, store, artifact, attaches):
        project = store.project("p")
        project.attach(artifact) if attaches else project.save(artifacts=[artifact])
        self.pushed(store)

    def pushed(self, store):
        store.mirror.wait()
        assert holding(self.mirror, self.purged) <= self.left_in_mirror, "Purged content was sent again."

    @rule(machine=MACHINES, habits=HABITS, which=PICKS, at=PICKS, cut=st.integers(0, 1), attaches=st.booleans())
    def change_file(self, machine, habits, which, at, cut, attaches):
        store = self.working(machine, habits)
        files = self.files(store)
        name = pick(files, which) if files and which % 3 else self.new("file")
        lines = files.get(name, [])
        at %= len(lines) + 1
        self.removed.update(lines[at : at + cut])
        lines[at : at + cut] = [self.new("line")]
        # Of two attaches under one name to one version, the earlier goes to kept/.
        attaches = attaches and name not in self.attached_over
        self.attached_over |= {name} if attaches else set()
        self.write(store, Artifact.text(name, "".join(line + "\n" for line in lines)), attaches)

    @rule(machine=MACHINES, habits=HABITS, which=PICKS, deletes=st.booleans())
    def replace_item_and_delete_file(self, machine, habits, which, deletes):
        store = self.working(machine, habits)
        old, files = pick(store.project("p").get().state.decisions, which), self.files(store)
        deleted = [pick(files, which)] if files and deletes else []
        self.removed.update([old], deleted, *(files[name] for name in deleted))
        store.project("p").save(add=State(decisions=[self.new("item")]), retire={old: "Replaced"}, delete=deleted)
        self.pushed(store)

    @rule(machine=MACHINES, habits=HABITS, spelling=st.sampled_from(list(SPELLINGS)), attaches=st.booleans())
    def save_secret(self, machine, habits, spelling, attaches):
        name = self.new("keys")
        self.secrets[name] = f"秘密の鍵{name[-3:]}号"
        content = SPELLINGS[spelling](f"key = {self.secrets[name]};")
        self.write(self.working(machine, habits), Artifact.binary(name, content), attaches)

    @rule(machine=MACHINES, pulls=st.booleans(), which=PICKS, whole_file=st.booleans())
    def purge(self, machine, pulls, which, whole_file):
        store = self.working(machine, (pulls, True))
        names = {
            e.name for e in store.project("p").get().files if self.secrets.get(e.name, "") not in {"", *self.purged}
        }
        if names:
            name = pick(names, which)
            assert store.project("p").purge(**{"file": name} if whole_file else {"text": self.secrets[name]})
            store.mirror.wait()
            self.removed |= {name} if whole_file else set()
            self.purged.add(self.secrets[name])
            self.left_in_mirror = holding(self.mirror, self.purged)

    @rule(machine=MACHINES)
    def push(self, machine):
        assert self.stores[machine].mirror.push().problems == ()
        self.pushed(self.stores[machine])

    def settle(self):
        """Sync until nothing moves. Gives what lay in files that conflicted, which a person merged by keeping all."""
        disputed = set()
        for _ in range(10):
            results = [step() for store in self.stores for step in (store.mirror.pull, store.mirror.push)]
            assert [result.problems for result in results if not result.ok] == []
            if any(result.versions for result in results):
                continue
            project = self.stores[0].project("p")
            if not (branches := project.history().unmerged_branches):
                return disputed
            try:
                project.merge(branches[-1])
            except ConflictError as conflict:
                sides = [self.files(self.stores[0], version) for version in ("latest", branches[-1])]
                lines = {name: sorted({x for side in sides for x in side.get(name, [])}) for name in conflict.names}
                disputed.update(lines, *lines.values())
                project.merge(branches[-1], [Resolution(n, content="\n".join([*x, ""])) for n, x in lines.items()])
            self.stores[0].mirror.wait()
        raise AssertionError("Syncing does not settle.")

    def teardown(self):
        try:
            if self.stores:
                disputed = self.settle()
                things, *others = map(self.things, self.stores)
                assert others == [things, things], "The machines disagree."
                assert self.written - self.removed <= things, "Something that was saved is not on main."
                assert things & self.removed <= disputed, "A removal was undone."
                assert holding(self.folder, self.purged) == set(), "Purged content is left."
        finally:
            shutil.rmtree(self.folder)


@in_shards
def test_machines_lose_nothing_and_keep_nothing_purged(shard):
    run_machine(Machines, shard, quick_runs=12, steps=8)

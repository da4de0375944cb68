"""Building, syncing and comparing stores in the mirror tests."""

import json

from stateark_core import Artifact, State, Store, hookimpl
from stateark_sync.folder import FolderBackend
from support import tree


def save(store, decision, files=None, project="shop", **options):
    """Returns once the push has ended, however busy the machine is."""
    artifacts = [
        Artifact.text(name, data) if isinstance(data, str) else Artifact.binary(name, data)
        for name, data in (files or {}).items()
    ]
    result = store.project(project).save(add=State(decisions=[decision]), artifacts=artifacts, **options)
    store.mirror.wait()
    return store.project(project).get(result.version)


def offline(store):
    """The same store with no mirror."""
    return Store(store.root)


def fill(store):
    """Two projects with all that a version folder can hold."""
    save(store, "Use SQLite", {"資料/図1.png": b"\x89PNG\0\xff", "app.py": "print(1)\n", "empty": ""})
    shop = store.project("shop")
    shop.note("Use SQLite", type="decision")
    shop.save(artifacts=[Artifact.pending("logo.svg")], checkpoint_type="major", description="A web shop")
    shop.attach(Artifact.text("app.py", "print(2)\n"))
    save(store, "Try Postgres", branch="experiment")
    shop.note("Ask about tax")
    save(store, "毎月締める", project="家計簿")


def saved_bytes(store):
    """Every file of every project, less the caches."""
    files = tree(store.root / "projects")
    return {name: data for name, data in files.items() if not name.endswith(".mirror.json")}


def settle(*stores):
    """Sync in turn until nothing moves."""
    for _ in range(4):
        results = [step() for store in stores for step in (store.mirror.pull, store.mirror.push)]
        assert [result.problems for result in results if not result.ok] == []
        if not any(result.versions for result in results):
            assert all(store.verify().ok for store in stores)
            return
    raise AssertionError("Syncing does not settle.")


def decisions(store, project="shop"):
    return set(store.project(project).get().state.decisions)


def labels(store, project="shop"):
    return sorted(path.name for path in store.project(project).path.glob("v*"))


def holds(folder, text):
    return [name for name, data in tree(folder, hidden=True).items() if text in name or text.encode() in data]


def record_of(mirror, version):
    paths = mirror.glob("projects/*/versions/*/*")
    (path,) = (path for path in paths if json.loads(path.read_bytes())["bundle"]["version"] == version)
    return path


class Watched:
    """A plugin whose folder backend logs each call, and first runs `before(method, key)`."""

    def __init__(self, before=lambda method, key: None):
        self.calls = []
        self.before = before

    @hookimpl
    def stateark_sync_backends(self):
        def watched(method):
            def call(backend, key, *rest):
                self.calls.append((method, key))
                self.before(method, key)
                return getattr(backend.inner, method)(key, *rest)

            return call

        def start(backend, url, settings):
            backend.inner = FolderBackend(url, settings)

        methods = {name: watched(name) for name in ("read", "write", "create", "exists", "keys", "delete")}
        return [type("WatchedBackend", (FolderBackend,), methods | {"__init__": start})]

import contextlib
import os
from pathlib import Path

import pytest
from releases.first_release import FirstRelease

from stateark_core import Settings, Store
from support import unavailable


@pytest.fixture(scope="session")
def old():
    """Call it with a store and an expression, to have the first release work on that store."""
    if not (folder := os.environ.get("STATEARK_TEST_FIRST_RELEASE")):
        unavailable("The first release is not installed. Source .ci/install/first_release.sh.")
    with contextlib.closing(FirstRelease(Path(folder))) as release:
        yield release


@pytest.fixture(scope="session")
def _key(old, tmp_path_factory):
    path = tmp_path_factory.mktemp("key") / "mirror.key"
    old(Store(path.parent), "__import__('stateark_sync.keygen').keygen.write_identity(store.root / 'mirror.key')")
    return path


@pytest.fixture(params=["plain", "encrypted"])
def machine(request, tmp_path, _key):
    """Opens the store of that name. All share one mirror, and a key that the first release made."""
    variables = {"STATEARK_SYNC_URL": (tmp_path / "mirror").as_uri()}
    if request.param == "encrypted":
        variables["STATEARK_SYNC_KEY_FILE"] = str(_key)
    with contextlib.ExitStack() as pushes:

        def open_store(name):
            store = Store(Settings(tmp_path / name, variables=variables))
            pushes.callback(store.mirror.wait)
            return store

        yield open_store

import pytest
from sync.servers import Folder, Minio, Postgres, SupabaseLite

from stateark_core import Settings, Store
from stateark_sync.keygen import write_identity


def _running(server):
    server.start()
    yield server
    server.kill()


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    yield from _running(Minio(tmp_path_factory.mktemp("minio")))


@pytest.fixture(scope="session")
def supabase(tmp_path_factory):
    SupabaseLite.require()
    with Postgres() as postgres:
        yield from _running(SupabaseLite(tmp_path_factory.mktemp("supabase"), postgres))


@pytest.fixture
def key(tmp_path):
    """The variable that turns encryption on."""
    write_identity(tmp_path / "mirror.key")
    return {"STATEARK_SYNC_KEY_FILE": str(tmp_path / "mirror.key")}


@pytest.fixture
def mirror(tmp_path):
    """The folder of the default mirror."""
    return tmp_path / "mirror"


@pytest.fixture
def mirror_variables(mirror):
    return {"STATEARK_SYNC_URL": mirror.as_uri()}


@pytest.fixture
def machine(tmp_path, mirror_variables):
    """Opens the store of that name. Keyword arguments are more variables."""
    opened = []

    def open_store(name, plugins=(), **variables):
        settings = Settings(tmp_path / "stores" / name, variables=mirror_variables | variables)
        opened.append(Store(settings, plugins=plugins))
        return opened[-1]

    yield open_store
    for store in opened:
        store.mirror.wait()

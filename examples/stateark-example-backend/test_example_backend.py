import pytest
from stateark_example_backend import SqliteBackend

from stateark_core.testing import MirrorContract


class TestSqlite(MirrorContract):
    backend_class = SqliteBackend

    @pytest.fixture
    def mirror_variables(self, tmp_path):
        return {"STATEARK_SYNC_URL": f"sqlite:{tmp_path / 'mirror.db'}"}

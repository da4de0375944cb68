"""What goes wrong with S3 is said plainly."""

import pytest
from sync.stores import holds, save

from stateark_core import MirrorError, Settings
from stateark_sync.s3 import S3Backend


@pytest.fixture
def mirror_variables(s3):
    return s3.new_mirror()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"STATEARK_SYNC_URL": "s3://no-such-bucket/x"}, "The bucket does not exist"),
        ({"AWS_ACCESS_KEY_ID": "test-other-key"}, "does not know the key"),
        ({"AWS_SECRET_ACCESS_KEY": "test-other-key"}, "does not belong"),
        ({"AWS_SECRET_ACCESS_KEY": "test-other-key　x"}, "stray character"),
    ],
)
def test_a_wrong_setting_is_named_and_is_no_empty_mirror(machine, change, message):
    store = machine("a", **change)
    assert message in save(store, "a").cloud_sync_error
    with pytest.raises(MirrorError, match=message):
        store.mirror.pull()
    assert holds(store.root, "test-") == []


def test_credentials_are_required_and_never_looked_for(machine):
    # `status` makes no request, so this holds before there is a client that could ask anywhere.
    status = machine("a", AWS_ACCESS_KEY_ID="", AWS_SECRET_ACCESS_KEY="").mirror.status()
    assert "needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY" in status.problem


def test_the_stores_settings_win_over_the_process_environment(machine, s3, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{s3.port}/elsewhere")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another")
    assert "can write" in machine("a").mirror.check()


def test_a_refused_create_does_not_break_the_next_request(tmp_path, mirror_variables):
    backend = S3Backend(mirror_variables["STATEARK_SYNC_URL"], Settings(tmp_path, variables=mirror_variables))
    assert backend.create("taken", b"first")
    for _ in range(100):
        assert not backend.create("taken", b"second")
        assert backend.exists("taken")

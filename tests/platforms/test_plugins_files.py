"""What plugins write outside the projects meets the same drives as the store, and copes in the same way."""

import errno
import io
import os
import stat
import sys
import types

import pytest

from stateark_core import BusyError, Files, InvalidInputError, MirrorError, Settings, StateArkError
from stateark_http.access.tokens import Tokens
from stateark_mcp.hosts import config_file
from stateark_sync.folder import FolderBackend
from stateark_sync.keygen import write_identity


def mirror(folder, **settings):
    return FolderBackend(folder.as_uri(), Settings(folder.parent / "store", **settings))


# Each writes one file in the folder, and gives its name.
WRITES = {
    "mirror write": lambda folder: mirror(folder).write("a", io.BytesIO(b"new")) or "a",
    "mirror create": lambda folder: mirror(folder).create("a", b"new") and "a",
    "config": lambda folder: config_file.replace(folder / "a", None, b"new") or "a",
    "token": lambda folder: Tokens(folder).create("laptop", read_only=False) and ".tokens.json",
    "key": lambda folder: write_identity(folder / "a") or "a",
}
every_write = pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "drive").mkdir()
    return tmp_path / "drive"


def files_in(folder):
    return [path.name for path in folder.iterdir() if path.is_file() and path.name not in (".lock", ".lock.held")]


def refuse(monkeypatch, name, code, times=1000, meanwhile=lambda: None):
    """Make the next calls of `os.<name>` fail."""
    real, turns = getattr(os, name), iter(range(times))

    def call(*arguments):
        if next(turns, None) is None:
            return real(*arguments)
        meanwhile()
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, name, call)


@every_write
def test_a_sharing_violation_is_waited_out(folder, write, monkeypatch):
    refuse(monkeypatch, "link", errno.ENOTSUP)
    for name in ("replace", "rename"):
        refuse(monkeypatch, name, errno.EACCES, times=4)
    name = write(folder)
    assert files_in(folder) == [name] and (folder / name).read_bytes()


@every_write
def test_a_write_that_fails_says_why_and_leaves_nothing(folder, write, monkeypatch):
    refuse(monkeypatch, "write", errno.ENOSPC)
    with pytest.raises(StateArkError, match=os.strerror(errno.ENOSPC)):
        write(folder)
    assert files_in(folder) == []


@every_write
@pytest.mark.skipif(os.name == "nt", reason="stands in for the fcntl of macOS")
def test_on_macos_the_drive_is_told_to_empty_its_cache(folder, write, monkeypatch):
    import fcntl

    flushed = []
    stand_in = types.SimpleNamespace(**vars(fcntl) | {"F_FULLFSYNC": 51})
    stand_in.fcntl = lambda descriptor, command: flushed.append((os.fstat(descriptor).st_ino, command))
    monkeypatch.setitem(sys.modules, "fcntl", stand_in)
    monkeypatch.setattr("stateark_core.disk.files.sys", types.SimpleNamespace(platform="darwin"))
    name = write(folder)
    assert flushed[-2:] == [((folder / name).stat().st_ino, 51), (folder.stat().st_ino, 51)]


@every_write
@pytest.mark.skipif(os.name == "nt", reason="Windows has no flock")
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_drive_without_locks_or_links_will_do(folder, write, code, monkeypatch):
    def no_locks(*_):
        raise OSError(code, "No locks here")

    monkeypatch.setattr("fcntl.flock", no_locks)
    refuse(monkeypatch, "link", errno.ENOTSUP)
    assert [write(folder)] == files_in(folder)


def test_a_config_that_its_host_changes_during_the_wait_is_left_as_the_host_wrote_it(folder, monkeypatch):
    config = folder / "config.json"
    refuse(monkeypatch, "replace", errno.EACCES, times=1, meanwhile=lambda: config.write_bytes(b"the host's"))
    with pytest.raises(StateArkError, match="just changed it"):
        config_file.replace(config, None, b"ours")
    assert config.read_bytes() == b"the host's" and files_in(folder) == ["config.json"]


def test_the_mirror_waits_as_long_as_the_store_is_set_to(folder, monkeypatch):
    refuse(monkeypatch, "replace", errno.EACCES, times=3)
    with pytest.raises(MirrorError, match="Cannot write"):
        mirror(folder, fs_retries=0).write("a", io.BytesIO(b"new"))


def test_a_lock_that_is_held_is_busy_until_it_is_released(folder):
    files = Files(Settings(lock_wait_ms=0))
    with files.lock(folder / "a.lock"), pytest.raises(BusyError, match=r"a\.lock"), files.lock(folder / "a.lock"):
        pass
    with files.lock(folder / "a.lock"):
        files.create(folder / "once", b"first")
    with pytest.raises(FileExistsError):
        files.create(folder / "once", b"second")
    assert (folder / "once").read_bytes() == b"first"


@pytest.mark.parametrize("refusal", [errno.EACCES, errno.EIO])
def test_a_drive_that_will_not_flush_a_folder_takes_files(tmp_path, monkeypatch, refusal):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(refusal, os.strerror(refusal))

    monkeypatch.setattr(os, "fsync", fsync)
    Files().write(tmp_path / "a/one", b"1")
    Files().create(tmp_path / "b/two", b"2")
    assert ((tmp_path / "a/one").read_bytes(), (tmp_path / "b/two").read_bytes()) == (b"1", b"2")


def test_a_wrong_call_names_its_cause(tmp_path):
    Files().write(tmp_path / "a", b"1")
    with pytest.raises(NotADirectoryError):
        Files().create(tmp_path / "a/b", b"2")
    with pytest.raises(InvalidInputError, match="not str"):
        Files().write(tmp_path / "a", "text")
    assert (tmp_path / "a").read_bytes() == b"1"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes for others.")
def test_a_private_file_is_private_whatever_it_is_like(tmp_path):
    (shared := tmp_path / "shared").touch()
    shared.chmod(0o644)
    Files().write(tmp_path / "secret", b"1", private=True, like=shared.stat())
    assert stat.S_IMODE((tmp_path / "secret").stat().st_mode) == 0o600

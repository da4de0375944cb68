"""Disks that are full, read-only, short of features, or shared with a scanner."""

import collections
import contextlib
import errno
import itertools
import os
import shutil
import subprocess
import time

import pytest
from reliability.faults import (
    CHANGES,
    CRASHED,
    READS,
    at_step,
    crash,
    in_child,
    intercepting,
    posix_only,
    start_child,
    wait_for,
)
from reliability.scenarios import every_write, open_store, save, two_versions, view

from stateark_core import Artifact, BusyError, State, StorageError
from support import LONG_RUN, tree

TAKES_SPACE = ("create", "write", "fsync", "mkdir", "rename", "replace", "link")
ALL_OR_NOTHING = ("first save", "later save", "note", "attach", "merge", "restore")


def filling_up_at(number):
    """From this step on, nothing that takes space succeeds."""

    def before(step):
        before.seen += 1
        # Renaming within one folder needs no new block, so a write can still be taken back.
        in_place = step.source and os.path.dirname(step.source) == os.path.dirname(step.path)
        if before.seen == number or (before.seen > number and not in_place):
            step.fail(errno.ENOSPC)

    before.seen = 0
    return before


@every_write
def test_a_disk_that_fills_at_any_step_gives_a_clear_error_and_harms_nothing(trial):
    # The quick run tries every fourth step of the longer writes.
    stride = 1 if LONG_RUN or trial.name in ("later save", "note", "rename", "trash") else 4
    for number in itertools.count(1, stride):
        files, disk, refusal = tree(trial.reset()), filling_up_at(number), None
        print("Full from step", number)
        try:
            with intercepting(trial.root, TAKES_SPACE, disk):
                trial.act()
        except StorageError as error:
            refusal = str(error)
        if refusal is None:
            trial.check_finished()
        else:
            assert "disk is full" in refusal
            if trial.name in ALL_OR_NOTHING:
                assert {name: data for name, data in tree(trial.root).items() if "/" in name} == {
                    name: data for name, data in files.items() if "/" in name
                }
            trial.check_interrupted()
        if disk.seen < number:
            break
    assert number > 2


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "small"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=512k", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield folder
    subprocess.run(["umount", folder], check=True)


def test_a_really_full_disk_refuses_saves_serves_reads_and_recovers(small_disk):
    root, ballast = small_disk / "store", small_disk / "ballast"
    shop = two_versions(open_store(root))
    before, refusals = view(root), 0
    with contextlib.suppress(OSError):
        ballast.write_bytes(b"x" * 600_000)
    with pytest.raises(StorageError, match="disk is full"):
        shop.note("Long " * 90, detail="x" * 20_000)
    while True:
        try:
            save(open_store(root))
            break
        except StorageError as error:
            assert "disk is full" in str(error)
        assert view(root) == before
        assert open_store(root).search("SQLite")
        refusals += 1
        os.truncate(ballast, ballast.stat().st_size - 4096)
    assert refusals > 3
    assert shop.read("img/logo.png").data == b"\0PNG"
    ballast.unlink()
    shop.save(State(current_state="There is room again"))
    assert open_store(root).verify().problems == ()


def check_reads_work_and_writes_explain(root, expected, outside):
    store = open_store(root, fs_retries=0)
    shop = store.project("shop")
    assert view(root) == expected
    assert store.search("SQLite") and shop.diff().text and shop.handoff()
    assert {problem.code for problem in store.verify().problems} == {"stale_index"}
    assert shop.export_zip(outside / "shop.zip").written == ("v0.1", "v0.2")
    for write in (
        lambda: save(store),
        lambda: shop.note("Prices include tax"),
        lambda: shop.attach(Artifact.text("a.txt", "a")),
        lambda: shop.rename("Market"),
        lambda: shop.purge(file="key.txt"),
        shop.trash,
        lambda: store.project("new").save(State(executive_summary="New")),
    ):
        with pytest.raises(StorageError, match="read-only"):
            write()


@pytest.fixture
def without_its_index(root):
    """The view of a store whose readers would like to write a cache."""
    folder = two_versions(open_store(root)).path
    expected = view(root)
    (folder / "project.json").unlink()
    return expected


def test_a_read_only_filesystem_serves_reads_and_explains_writes(root, without_its_index, tmp_path):
    with intercepting(root, CHANGES, lambda step: step.fail(errno.EROFS)):
        check_reads_work_and_writes_explain(root, without_its_index, tmp_path)


def test_a_read_only_mount_serves_reads_and_explains_writes(small_disk, tmp_path):
    root = small_disk / "store"
    folder = two_versions(open_store(root)).path
    expected = view(root)
    (folder / "project.json").unlink()
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    check_reads_work_and_writes_explain(root, expected, tmp_path)


@every_write
def test_a_filesystem_without_links_modes_or_times_works_the_same(trial):
    with intercepting(trial.reset(), ("link", "chmod", "utime"), lambda step: step.fail(errno.ENOTSUP)):
        trial.act()
        trial.check_finished()


@pytest.fixture(params=["ENOSYS", "ENOLCK", "ENOTSUP"])
def no_kernel_locks(request, monkeypatch):
    def refuse(*_):
        raise OSError(getattr(errno, request.param), "No locks here")

    monkeypatch.setattr("fcntl.flock", refuse)


@posix_only
def test_without_kernel_locks_writers_still_take_turns(root, no_kernel_locks):
    def writer(name):
        shop = open_store(root, lock_wait_ms=60_000).project("shop")
        for number in range(5):
            shop.save(artifacts=[Artifact.text(f"{name}{number}.txt", name)])

    children = [start_child(lambda name=name: writer(name)) for name in "abc"]
    assert list(map(wait_for, children)) == [0, 0, 0]
    shop = open_store(root).project("shop")
    assert (len(shop.history().versions), len(shop.get().files)) == (15, 15)


@posix_only
def test_without_kernel_locks_a_live_holder_is_respected_and_a_dead_one_is_not(root, no_kernel_locks):
    shop = two_versions(open_store(root))

    def refused(_step):
        with pytest.raises(BusyError):
            open_store(root).project("shop").note("Too early")
        crash(_step)

    def dying():
        with intercepting(root, ["rename"], at_step(1, refused)):
            save(open_store(root))

    assert in_child(dying) == CRASHED
    save(open_store(root, lock_wait_ms=20_000))
    assert shop.get().version == "v0.3"


SHARED_CALLS = (*READS, "create", "mkdir", "rename", "replace", "unlink", "rmdir", "truncate")


@every_write
def test_sharing_errors_that_clear_after_a_few_tries_go_unnoticed(trial, monkeypatch):
    tries = collections.Counter()

    def held_twice(step):
        tries[step] += 1
        if tries[step] % 3:
            step.fail(errno.EACCES)

    monkeypatch.setattr(time, "sleep", lambda _: None)
    with intercepting(trial.reset(), SHARED_CALLS, held_twice):
        trial.act()
    assert tries
    assert open_store(trial.root, lock_stale_ms=0).verify().problems == ()
    trial.check_finished()


@pytest.mark.parametrize("trial", ["later save", "attach", "merge"], indirect=True)
def test_a_file_that_stays_held_is_never_taken_for_a_missing_one(trial):
    steps = []
    with intercepting(trial.reset(), ["open"], steps.append):
        trial.act()
    for held in sorted({step.path for step in steps if os.path.isfile(step.path)}):

        def hold(step, held=held):
            if step.path == held:
                step.fail(errno.EACCES)

        print("Held:", held)
        try:
            with intercepting(trial.reset(), ["open"], hold):
                trial.act(fs_retries=0)
        except StorageError as error:
            assert "held by another program" in str(error)
            assert view(trial.root) == trial.old
        else:
            assert view(trial.root) == trial.new

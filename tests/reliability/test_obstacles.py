"""Something unexpected lies where a write must go, or a file cannot be opened for the moment."""

import contextlib
import errno
import shutil

import pytest
from reliability.faults import CRASHED, at_step, crash, in_child, intercepting, posix_only
from reliability.scenarios import holds, open_store, two_versions

from stateark_core import Artifact, State, StateArkError, StorageError
from support import tree


def check_goes_on(store, shop):
    assert store.verify(repair=True).ok
    shop.note("Still here")
    shop.save(State(current_state="Carried on"))
    assert shop.read("src/app.py").text == "1\ntwo\nthree\nfour\n"


@pytest.mark.parametrize(("stray", "attached"), [("new/x", "new"), ("new", "new/x")])
def test_a_stray_in_the_way_of_an_attach_is_kept_and_blocks_no_writer(store, stray, attached):
    shop = two_versions(store)
    path = shop.path / "v0.2/artifacts" / stray
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"dropped in by hand")
    shop.attach(Artifact.text(attached, "Attached"))
    check_goes_on(store, shop)
    assert shop.read(attached).text == "Attached"
    assert holds(store.root, b"dropped in by hand")


@posix_only
@pytest.mark.parametrize(
    "write",
    [lambda shop: shop.attach(Artifact.text("src/new.py", "new")), lambda shop: shop.purge(file="src/app.py")],
    ids=["attach", "purge"],
)
def test_no_write_follows_a_symlink_out_of_a_version(store, tmp_path, write):
    shop, outside = two_versions(store), tmp_path / "outside"
    shutil.move(shop.path / "v0.2/artifacts/src", outside)
    (shop.path / "v0.2/artifacts/src").symlink_to(outside)
    before = tree(outside)
    with contextlib.suppress(StateArkError):
        write(shop)
    shop.note("Still here")
    assert tree(outside) == before


@posix_only
def test_an_interrupted_attach_does_not_bring_a_deleted_version_half_back(store):
    shop = two_versions(store)
    shop.save(State(current_state="Soon gone"))

    def dying():
        with intercepting(store.root, ["replace"], at_step(1, crash)):
            shop.attach(Artifact.text("late.txt", "late"))

    assert in_child(dying) == CRASHED
    shutil.rmtree(shop.path / "v0.3")
    check_goes_on(store, shop)
    assert "v0.3" not in [info.version for info in shop.history().versions]


def test_repair_clears_a_folder_in_the_journals_place(store):
    shop = two_versions(store)
    (shop.path / "journal.ndjson").unlink()
    (shop.path / "journal.ndjson").mkdir()
    check_goes_on(store, shop)


def test_repair_clears_a_file_in_a_versions_place(store):
    shop = two_versions(store)
    (shop.path / "v0.3").write_bytes(b"dropped in by hand")
    check_goes_on(store, shop)
    assert holds(store.root, b"dropped in by hand")


@pytest.mark.parametrize("code", [errno.EACCES, errno.EIO], ids=errno.errorcode.get)
def test_a_file_that_cannot_be_opened_just_now_is_not_called_damaged(root, tmp_path, code):
    shop = two_versions(open_store(root, fs_retries=0))

    def hold(step):
        if step.path.endswith("v0.2/artifacts/src/app.py"):
            step.fail(code)

    with intercepting(root, ["open"], hold):
        for use in (lambda: shop.read("src/app.py"), lambda: shop.export_zip(tmp_path / "shop.zip")):
            with pytest.raises(StorageError, match="try again"):
                use()

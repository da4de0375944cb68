"""An encrypted mirror shows nothing, and the wrong key is never mistaken for anything else."""

import hashlib
import random
import shutil

import pytest
from sync.stores import fill, holds, labels, save

from stateark_core import MirrorError
from stateark_sync.keygen import write_identity
from support import tree


def test_the_mirror_holds_no_content_name_or_plain_hash(machine, mirror, key):
    store = machine("a", **key)
    fill(store)
    assert store.mirror.push().ok
    first = store.project("shop").get("v0.1")
    hashes = [hashlib.sha256(data).hexdigest()[:16] for data in tree(store.root / "projects").values()]
    for text in ["shop", "家計簿", "SQLite", "app.py", "print(", "Ask about", "v0.1", first.id, *hashes]:
        assert holds(mirror, text) == []
    assert holds(store.root, "AGE-SECRET-KEY") == []


@pytest.mark.parametrize("marker", ["kept", "deleted"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("unset", "The mirror is encrypted"),
        ("other", "another key"),
        ("absent", "cannot be read"),
        ("garbled", "one valid age identity"),
        ("pasted", "not the key itself"),
    ],
)
def test_a_missing_or_wrong_key_sends_nothing(machine, mirror, key, tmp_path, fault, message, marker):
    save(machine("a", **key), "a")
    if marker == "deleted":
        (mirror / "stateark-mirror.json").unlink()
    before = tree(mirror)
    write_identity(tmp_path / "other")
    (tmp_path / "garbled").write_text("AGE-SECRET-KEY-1QQQQ\n")
    named = {"unset": "", "pasted": (tmp_path / "other").read_text().split()[-1]}.get(fault, str(tmp_path / fault))
    store = machine("b", STATEARK_SYNC_KEY_FILE=named)
    assert message in save(store, "b").cloud_sync_error
    for step in (store.mirror.pull, store.mirror.push, store.mirror.check):
        with pytest.raises(MirrorError, match=message):
            step()
    assert (tree(mirror), holds(store.root, "AGE-SECRET-KEY")) == (before, [])


def test_a_key_is_refused_for_a_plain_mirror(machine, key):
    save(machine("a"), "a")
    with pytest.raises(MirrorError, match="is not encrypted"):
        machine("b", **key).mirror.pull()


def test_a_large_file_comes_back_and_a_cut_one_is_refused(machine, mirror, key):
    data = random.Random(0).randbytes(3 << 20)
    save(machine("a", **key), "a", {"big": data})
    machine("b", **key).mirror.pull()
    assert machine("b").project("shop").read("big").data == data
    (path,) = mirror.glob("contents/*/*")
    path.write_bytes(path.read_bytes()[:-100_000])
    assert "cannot be decrypted" in machine("c", **key).mirror.pull().text
    assert len(machine("c").projects()) == 0


def test_a_record_moved_to_another_key_is_refused(machine, mirror, key):
    store = machine("a", **key)
    save(store, "a")
    (first,) = mirror.glob("projects/*/versions/*/*")
    save(store, "b")
    (second,) = set(mirror.glob("projects/*/versions/*/*")) - {first}
    shutil.copy(first, second)
    assert "not written there with this key" in machine("b", **key).mirror.pull().text
    assert labels(machine("b")) == ["v0.1"]

"""Paths past the 259 characters that Windows allows unless they are extended."""

import builtins
import errno
import io
import os
import re
from pathlib import Path

import pytest

from stateark_core import Artifact, Files, Settings, State, StorageError, Store
from support import REPOSITORY, UNDER_WINE, stateark, tree

LONG_NAME = f"{'資料' * 20}/{'d' * 90}/{'f' * 100}.txt"
_CALLS = "access chmod link listdir lstat mkdir open rename replace rmdir scandir stat truncate unlink utime"
_QUESTIONS = "exists isdir isfile islink lexists"


@pytest.fixture(autouse=True)
def limit(monkeypatch):
    """On Windows, a call with too long a path fails the test. Wine and some machines would let it pass."""

    def limited(call):
        def checked(*arguments, **options):
            for path in (os.fspath(each) for each in arguments if isinstance(each, str | os.PathLike)):
                if path.startswith("\\\\?\\"):
                    assert "/" not in path and "\\..\\" not in path, path
                else:
                    assert len(path) < 248, f"{call.__name__}({path})"  # The limit for a folder.
            return call(*arguments, **options)

        return checked

    if os.name == "nt":
        for owner, names in {os: _CALLS, os.path: _QUESTIONS, builtins: "open", io: "open"}.items():
            for name in names.split():
                monkeypatch.setattr(owner, name, limited(getattr(owner, name)))


@pytest.fixture
def root(tmp_path):
    """So deep that the store's own records pass the limit too."""
    return tmp_path / ("s" * max(1, 225 - len(str(tmp_path))))


def at(path):
    return Path(Files.extended(path))


def test_the_library_touches_files_only_through_its_fs_module():
    calls, questions = (names.replace(" ", "|") for names in (_CALLS, _QUESTIONS))
    direct = re.compile(rf"\bos\.(?:makedirs|remove|{calls}|path\.(?:getsize|realpath|samefile|{questions}))\b")
    rooms = (REPOSITORY / "src/stateark_core").glob("*/**/*.py")
    sources = [path for path in rooms if path.name != "fs.py" and path.parent.name not in ("cli", "testing")]
    assert len(sources) > 100
    found = {path.name: direct.findall(path.read_text(encoding="utf-8")) for path in sources}
    assert {name: each for name, each in found.items() if each} == {}, "Use stateark_core.disk.fs, for long paths."


def test_a_long_name_goes_through_a_projects_whole_life(store, tmp_path):
    shop = store.project("a shop with a rather long name")
    texts = [shop.save(artifacts=[Artifact.text(LONG_NAME, "glaze hunter2")]).text]
    for number in range(3):
        shop.note(f"Note {number}")
        texts.append(shop.save(State(current_state=f"Step {number}")).text)
    assert [hit for hit in store.search("glaze") if LONG_NAME in repr(hit)]

    damaged = at(shop.path / "v0.4/artifacts" / LONG_NAME)
    damaged.unlink()
    assert store.verify().problems and store.verify(repair=True) and not store.verify().problems
    assert damaged.read_bytes() == b"glaze hunter2"

    shop.purge(text="hunter2")
    shop = shop.rename("another name")
    shop.export_files(tmp_path / "out")
    assert at(tmp_path / "out" / LONG_NAME).read_bytes().startswith(b"glaze")
    texts += [shop.resume().text, str(shop.read(LONG_NAME).path), str(shop.path)]
    assert not any("?\\" in text for text in texts)
    stored = tree(at(store.root), hidden=True).values()
    assert not any(b"hunter2" in data or b"\\\\?\\" in data for data in stored)
    shop.trash()
    assert not store.projects()


def test_a_long_path_in_a_linked_folder_is_saved_and_watched(store, tmp_path):
    source = at(tmp_path / "work" / LONG_NAME)
    source.parent.mkdir(parents=True)
    source.write_bytes(b"one")
    shop = store.project("shop")
    shop.start(tmp_path / "work")
    shop.save(artifacts=[Artifact(path=".")])
    assert shop.read(LONG_NAME).data == b"one" and list(shop.links()) == [tmp_path / "work"]
    source.write_bytes(b"changed")
    assert shop.drift().changed == (LONG_NAME,)


@pytest.mark.skipif(UNDER_WINE, reason="Wine's GetFinalPathNameByHandle fails for a long path.")
def test_a_long_path_can_be_given_to_a_command(store, tmp_path):
    at(tmp_path / LONG_NAME).parent.mkdir(parents=True)
    at(tmp_path / LONG_NAME).write_bytes(b"one")
    stateark("save", "shop", tmp_path / LONG_NAME, "--root", store.root, cwd=tmp_path)
    assert store.project("shop").read(LONG_NAME).data == b"one"


def test_a_long_name_travels_through_a_folder_mirror(root, tmp_path):
    variables = {"STATEARK_SYNC_URL": (tmp_path / "mirror").as_uri()}
    here, there = (Store(Settings(each, variables=variables)) for each in (root, tmp_path / "other"))
    here.project("shop").save(artifacts=[Artifact.text(LONG_NAME, "glaze")])
    here.mirror.push()
    there.mirror.pull()
    assert there.project("shop").read(LONG_NAME).data == b"glaze"


def test_an_error_names_the_path_as_the_user_knows_it(shop, monkeypatch):
    def full(source, *_):
        raise OSError(errno.ENOSPC, "No space", source)

    monkeypatch.setattr(os, "rename", full)
    with pytest.raises(StorageError) as refusal:
        shop.save(artifacts=[Artifact.text(LONG_NAME, "glaze")])
    assert f"({shop.path}" in str(refusal.value)

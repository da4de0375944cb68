"""The tests that every mirror backend must pass."""

import contextlib
import io
import random
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import ClassVar

import pytest

from stateark_core.model.artifacts import Artifact
from stateark_core.model.state import State
from stateark_core.plugins.backend import MirrorBackend
from stateark_core.plugins.hooks import hookimpl
from stateark_core.settings import Settings
from stateark_core.store import Store

_SAMPLES = {
    "empty": b"",
    "text": "家計簿 'a' \"b\" \\ %s\r\n".encode(),
    "bom": b"\xef\xbb\xbfwith a BOM",
    "zeros": b"before\0after",
    "not-utf-8": "表".encode("cp932") + b"\xff",
    "json": b'{"b": 1.0, "a": 12345678901234567890}',
}


class MirrorContract:
    """Subclass it as `TestSomething`, set `backend_class`, and define the fixture `mirror_variables`.

    The fixture gives the settings of an empty mirror, `STATEARK_SYNC_URL` among them.
    """

    backend_class: ClassVar[type[MirrorBackend]]

    @pytest.fixture
    def backend(self, tmp_path: Path, mirror_variables: Mapping[str, str]) -> Iterator[MirrorBackend]:
        settings = Settings(tmp_path / "stores" / "unused", variables=mirror_variables)
        url = settings.get("STATEARK_SYNC_URL") or self.backend_class.url_from(settings)
        opener: Callable[..., MirrorBackend] = self.backend_class
        with contextlib.closing(opener(url, settings)) as backend:
            yield backend

    @pytest.fixture
    def machine(self, tmp_path: Path, mirror_variables: Mapping[str, str]) -> Callable[[str], Store]:
        """Opens the store of that name, with the mirror configured."""
        plugin = _Offering(self.backend_class)
        return lambda name: Store(
            Settings(tmp_path / "stores" / name, variables=mirror_variables), plugins=[plugin], discover=False
        )

    def test_a_missing_object_is_not_an_error(self, backend: MirrorBackend) -> None:
        assert _read(backend, "a/missing") is None
        assert not backend.exists("a/missing")
        assert list(backend.keys("a/")) == []
        backend.delete("a/missing")

    def test_bytes_come_back_exactly(self, backend: MirrorBackend) -> None:
        for name, data in _SAMPLES.items():
            backend.write(f"written/{name}", io.BytesIO(data))
            assert backend.create(f"created/{name}", data)
            assert backend.exists(f"written/{name}")
            assert (_read(backend, f"written/{name}"), _read(backend, f"created/{name}")) == (data, data)

    def test_large_objects_come_back_exactly(self, backend: MirrorBackend) -> None:
        for key, data in {"a/binary": random.Random(0).randbytes(6 << 20), "a/text": b"line\n" * 500_000}.items():
            backend.write(key, io.BytesIO(data))
            is_same = _read(backend, key) == data
            assert is_same, key

    def test_write_replaces(self, backend: MirrorBackend) -> None:
        for data in (b"text", b"\0one", b"\0two", b"text again"):
            backend.write("a/key", io.BytesIO(data))
            assert _read(backend, "a/key") == data
        assert list(backend.keys("a/")) == ["a/key"]

    @pytest.mark.parametrize("start", [b"text ", b"\0binary "])
    def test_create_has_one_winner(self, backend: MirrorBackend, start: bytes) -> None:
        offers = [start + bytes([letter]) for letter in b"abcdef"]
        with ThreadPoolExecutor(len(offers)) as pool:
            won = list(pool.map(lambda data: backend.create("a/key", data), offers))
        assert won.count(True) == 1
        assert not backend.create("a/key", offers[won.index(True)])
        assert _read(backend, "a/key") == offers[won.index(True)]

    def test_keys_are_those_below_the_prefix(self, backend: MirrorBackend) -> None:
        for key in ("top.json", "a/1", "a/b/c/2", "ab/3"):
            backend.create(key, b"x")
        assert sorted(backend.keys("a/")) == ["a/1", "a/b/c/2"]
        assert list(backend.keys("a/b/")) == ["a/b/c/2"]

    def test_a_listing_goes_past_a_thousand_keys(self, backend: MirrorBackend) -> None:
        keys = [f"many/{number:04}" for number in range(1010)]
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda key: backend.create(key, b"x"), keys))
        assert sorted(backend.keys("many/")) == keys

    def test_delete_frees_one_key(self, backend: MirrorBackend) -> None:
        for key in ("a/1", "a/12"):
            backend.create(key, b"\0same")
        backend.delete("a/1")
        assert list(backend.keys("a/")) == ["a/12"]
        assert _read(backend, "a/12") == b"\0same"
        assert backend.create("a/1", b"again")

    def test_check_passes(self, machine: Callable[[str], Store]) -> None:
        assert "can write" in machine("a").mirror.check()

    def test_a_lost_store_comes_back(self, machine: Callable[[str], Store]) -> None:
        lost, new = machine("lost"), machine("new")
        project = lost.project("家計簿")
        files = [Artifact.binary(f"資料/{name}", data) for name, data in _SAMPLES.items()]
        project.save(State(decisions=["Keep \0 and 円"]), artifacts=[*files, Artifact.pending("図1.png")])
        project.note("Taken in")
        project.save(add=State(next_steps=["Go on"]), checkpoint_type="major")
        project.attach(Artifact.text("資料/text", "replaced"))
        project.note("Still pending")
        lost.mirror.wait()
        assert lost.mirror.push().ok
        assert new.mirror.pull().ok
        assert _versions(new) == _versions(lost)
        assert [note.summary for note in new.project("家計簿").journal()] == ["Still pending"]

    def test_two_stores_keep_both_sides_and_settle(self, machine: Callable[[str], Store]) -> None:
        one, other = machine("one"), machine("other")
        one.project("shop").save(State(decisions=["Shared"]))
        one.mirror.wait()
        other.mirror.pull()

        def save(store: Store) -> None:
            name = store.root.name
            store.project("shop").save(add=State(decisions=[name]), artifacts=[Artifact.text(name, name)])
            store.mirror.wait()

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(save, [one, other]))
        for step in (one.mirror.pull, other.mirror.pull, one.mirror.push, other.mirror.push) * 2:
            assert step().ok
        for store in (one, other):
            latest = store.project("shop").get()
            assert set(latest.state.decisions) == {"Shared", "one", "other"}
            assert {entry.name for entry in latest.files} == {"one", "other"}
            assert (latest.version, store.mirror.pull().versions, store.mirror.push().versions) == ("v0.4", (), ())


class _Offering:
    def __init__(self, backend_class: type[MirrorBackend]) -> None:
        self._backend_class = backend_class

    @hookimpl
    def stateark_sync_backends(self) -> list[type[MirrorBackend]]:
        return [self._backend_class]


def _read(backend: MirrorBackend, key: str) -> bytes | None:
    target = io.BytesIO()
    return target.getvalue() if backend.read(key, target) else None


def _versions(store: Store) -> dict[Path, bytes]:
    paths = store.root.glob("projects/*/v*/**/*")
    return {path.relative_to(store.root): path.read_bytes() for path in paths if path.is_file()}

"""Versions, the folder format and the index."""

import json
import shutil

import pytest

from stateark_core import Artifact, InvalidInputError, NotFoundError, Rejected, State, Store
from support import codes, tree


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def add(project, text, **options):
    return project.save(add=State(decisions=[text]), **options)


def test_opening_and_reading_an_empty_store_creates_nothing(store, root):
    assert store.projects() == ()
    assert store.search("anything") == ()
    assert store.verify().ok
    assert not root.exists()


def test_a_savepoint_is_an_ordinary_folder_in_format_1(store, root):
    state = State(executive_summary="家計簿", rejected_approaches=[Rejected("Excel", "遅い")])
    store.project("Tide Chart").save(state, artifacts=[Artifact.text("a/b.py", "x")], title="First")
    folder = root / "projects/tide-chart"
    assert set(tree(folder)) == {"project.json", "v0.1/artifacts/a/b.py"} | {
        f"v0.1/{name}" for name in ("state.md", "state.json", "meta.json", "manifest.json")
    }
    assert "project.json" in (root / "README.md").read_text(encoding="utf-8")
    assert '  "executive_summary": "家計簿"' in (folder / "v0.1/state.json").read_text(encoding="utf-8")
    assert read_json(folder / "v0.1/state.json")["rejected_approaches"] == [{"approach": "Excel", "reason": "遅い"}]
    assert read_json(folder / "v0.1/manifest.json") == [
        {
            "name": "a/b.py",
            "kind": "code",
            "mime_type": None,
            "status": "stored",
            "size_bytes": 1,
            "sha256": "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881",
            "note": None,
            "relative_path": "artifacts/a/b.py",
            "original_name": None,
            "carried_forward_from": None,
        }
    ]
    expected = {"project_slug": "tide-chart", "version": "v0.1", "major": 0, "minor": 1, "format_version": 1}
    expected |= {"previous_version": None, "cloud_sync": "disabled", "journal_entries_consumed": 0}
    meta, index = read_json(folder / "v0.1/meta.json"), read_json(folder / "project.json")
    assert expected.items() <= meta.items()
    assert meta["created_at"].endswith("Z")
    assert (index["name"], index["latest_version"], index["versions"][0]["title"]) == ("Tide Chart", "v0.1", "First")


def test_minor_versions_count_past_nine_and_a_major_starts_again(shop):
    versions = [add(shop, f"d{number}").version for number in range(9)]
    assert versions[-2:] == ["v0.9", "v0.10"]
    assert add(shop, "big", checkpoint_type="major").version == "v1.0"
    assert add(shop, "small").version == "v1.1"


def test_a_first_major_savepoint_is_v1(store):
    assert add(store.project("new"), "d", checkpoint_type="major").version == "v1.0"


@pytest.mark.parametrize("spelling", ["v0.1", "0.1", "V0.1", " ｖ０.１ ", "latest", "LATEST", "main"])
def test_a_version_can_be_spelled_in_several_ways(shop, spelling):
    assert shop.get(spelling).version == "v0.1"


def test_an_unknown_version_lists_those_that_exist(shop):
    with pytest.raises(NotFoundError, match=r"no version v0\.7\. Its versions: v0\.1"):
        shop.read("a.py", "0.7")
    with pytest.raises(InvalidInputError, match="not a version"):
        shop.get("../../etc")


@pytest.mark.parametrize("content", [None, b"", b"{broken", b"[]", b'{"versions": 7}'])
def test_a_missing_or_corrupt_index_is_rebuilt(shop, root, content):
    add(shop, "Ship in May", description="Pots")
    index = shop.path / "project.json"
    healthy = read_json(index)
    index.unlink() if content is None else index.write_bytes(content)
    assert Store(root).find("shop").resume().savepoint.version == "v0.2"
    assert read_json(index) == healthy


def test_a_stale_index_does_not_hide_the_newest_folder(shop):
    behind = (shop.path / "project.json").read_bytes()
    add(shop, "Ship in May")
    (shop.path / "project.json").write_bytes(behind)
    saved = add(shop, "Charge VAT").savepoint
    assert (saved.version, saved.previous_version) == ("v0.3", "v0.2")
    assert "Ship in May" in saved.state.decisions


def test_the_number_of_a_deleted_version_is_never_used_again(shop, store):
    add(shop, "Ship in May")
    shutil.rmtree(shop.path / "v0.2")
    store.verify(repair=True)
    assert add(shop, "Charge VAT").version == "v0.3"


def test_unknown_keys_a_bom_and_crlf_survive(shop):
    shop.save(artifacts=[Artifact.text("a.txt", "a")])
    for name in ("v0.2/state.json", "v0.2/meta.json", "v0.2/manifest.json", "project.json"):
        value = read_json(shop.path / name)
        (value[0] if isinstance(value, list) else value)["colour"] = "青"
        (shop.path / name).write_bytes(json.dumps(value, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    shop.attach(Artifact.text("b.txt", "b"))
    assert codes(add(shop, "Ship in May")) == []
    for name in ("v0.3/state.json", "v0.2/meta.json", "project.json"):
        assert read_json(shop.path / name)["colour"] == "青"
    assert read_json(shop.path / "v0.3/manifest.json")[0]["colour"] == "青"


@pytest.mark.parametrize(
    "build",
    [
        lambda: State(decisions="one string"),
        lambda: State(decisions=[None]),
        lambda: State(executive_summary=None),
        lambda: State(rejected_approaches=["text"]),
        lambda: Artifact.text("a", b"bytes"),
        lambda: Artifact.binary("a", "text"),
        lambda: Artifact.pending("a", kind="picture"),
    ],
)
def test_the_api_refuses_a_wrong_type_in_place_of_guessing(build):
    with pytest.raises(InvalidInputError):
        build()


def test_respelled_numbers_and_times_are_read_for_what_they_mean(shop):
    shop.save(artifacts=[Artifact.text("a.txt", "a")])
    for name, changes in {
        "manifest.json": {"size_bytes": 1.0},
        "meta.json": {"format_version": "1", "created_at": "2026-03-01T18:30:00+09:00"},
    }.items():
        value = read_json(shop.path / "v0.2" / name)
        (value[0] if isinstance(value, list) else value).update(changes)
        (shop.path / "v0.2" / name).write_text(json.dumps(value), encoding="utf-8")
    assert "Saved 2026-03-01 09:30Z" in shop.resume().text
    assert (shop.resume().warnings, shop.read("a.txt").text) == ((), "a")


def test_a_call_with_nothing_to_save_is_refused(store, shop, root):
    for project in (shop, store.project("new")):
        with pytest.raises(InvalidInputError, match="nothing to save"):
            project.save(State())
    assert [path.name for path in (root / "projects").iterdir()] == ["shop"]


def test_the_list_shows_the_most_recent_project_first(store, shop):
    store.project("家計簿").save(State(executive_summary="支出を記録\n二行目"), source_platform="any host at all")
    shop.note("Ask about VAT")
    newer, older = store.projects()
    assert (newer.name, newer.headline, newer.source_platform) == ("家計簿", "支出を記録", "any host at all")
    assert (older.latest_version, older.savepoint_count, older.pending_journal) == ("v0.1", 1, 1)

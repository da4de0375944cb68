"""Any content in a store's files or in an export gives a result or a clear error."""

import contextlib
import json
import shutil
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reliability.arbitrary import JSON, change_one_value, damaged_bytes, places_in
from reliability.scenarios import copy_store, open_store, two_versions, view

from stateark_core import Artifact, Rejected, State, StateArkError
from support import LONG_RUN, overwrite, tree

RECORDS = ["meta.json", "state.json", "manifest.json", "journal.ndjson"]
STORE_FILES = [
    "links.json",
    *(f"projects/shop/{name}" for name in ["project.json", "names.json", "purged.json", "journal.ndjson"]),
    *(f"projects/shop/v0.3/{name}" for name in RECORDS),
    "projects/shop/v0.2/meta.json",
    "projects/shop/v0.2/manifest.json",
]
CONTENTS = "stateark-export.json"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """A store that has one of every file, and an export of it."""
    folder = tmp_path_factory.mktemp("template")
    store = open_store(folder / "store")
    shop = two_versions(store)
    shop.save(
        State(rejected_approaches=[Rejected("Redis", "One more server")]),
        retire={"Use SQLite": "Too slow"},
        artifacts=[Artifact.pending("logo.png"), Artifact.text("cut.py", "# ... rest unchanged\n")],
    )
    shop.note("Prices include tax")
    shop.rename("Market").rename("shop").purge(file="key.txt")
    (folder / "work").mkdir()
    shop.link(folder / "work")
    shop.export_zip(folder / "shop.zip")
    store.search("SQLite")
    return folder


def damaged(data, content, *, by_lines):
    how = data.draw(st.sampled_from(["value", "value", "value", "bytes", "document"]))
    if how == "bytes":
        return data.draw(damaged_bytes(content))
    if how == "document":
        return json.dumps(data.draw(JSON)).encode()
    documents = [json.loads(part) for part in (content.splitlines() if by_lines else [content])]
    change_one_value(data, documents)
    return "".join(json.dumps(document) + "\n" for document in documents).encode()


def use_everything(store, outside):
    shop = store.project("shop")
    for use in (
        store.projects,
        lambda: store.search("SQLite"),
        lambda: store.find("Market"),
        shop.resume,
        shop.history,
        shop.journal,
        shop.diff,
        shop.handoff,
        shop.links,
        lambda: shop.read("src/app.py"),
        lambda: shop.export_files(outside / "files", force=True),
        lambda: shop.export_zip(outside / "shop.zip", force=True),
        store.verify,
        lambda: shop.note("Still here"),
        lambda: shop.attach(Artifact.text("late.txt", "late")),
        lambda: shop.save(add=State(decisions=["Carry on"])),
        lambda: shop.save(artifacts=[Artifact.text("side.txt", "side")], base="v0.2"),
        lambda: shop.restore("v0.3"),
        lambda: shop.purge(text="Fridays"),
        lambda: store.verify(repair=True),
    ):
        with contextlib.suppress(StateArkError):
            use()


@pytest.mark.parametrize("name", STORE_FILES)
@settings(max_examples=100 if LONG_RUN else 6)
@given(data=st.data())
def test_any_content_in_a_store_file_is_survived(template, tmp_path, name, data):
    root = copy_store(template / "store", tmp_path / "a/b/c/store")
    (path,) = root.glob(name)
    overwrite(path, damaged(data, path.read_bytes(), by_lines=name.endswith(".ndjson")))
    use_everything(open_store(root), tmp_path / "exports")
    assert open_store(root).project("shop").read("src/app.py", "v0.1").text == "one\ntwo\nthree\nfour\n"
    assert all(name.startswith(("a/b/c/store/", "exports/files/", "exports/shop.zip")) for name in tree(tmp_path))


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("v0.3/meta.json", "branch", "unheard-of"),
        ("v0.3/manifest.json", "size_bytes", 10**400),
        ("names.json", "name", ""),
    ],
    ids=["a branch that the index lacks", "a size past any float", "a blank name"],
)
def test_values_that_are_well_typed_but_impossible_are_survived(template, tmp_path, name, key, value):
    root = copy_store(template / "store", tmp_path / "store")
    (path,) = (root / "projects/shop").glob(name)
    original = path.read_bytes()
    found = [number for number, place in enumerate(places_in(json.loads(original))) if place[1] == key]
    assert found
    for number in found:
        document = json.loads(original)
        list(places_in(document))[number][0][key] = value
        copy_store(template / "store", root)
        overwrite(path, json.dumps(document).encode())
        use_everything(open_store(root), tmp_path / "exports")
        assert open_store(root).project("shop").get("v0.1").files


def check_import(archive, root):
    shutil.rmtree(root, ignore_errors=True)
    try:
        open_store(root).import_zip(archive, name="shop")
    except StateArkError:
        assert view(root) == {}
    else:
        assert open_store(root).verify().problems == ()
        assert view(root)["shop", "v0.1"]["files"] == {"src/app.py": b"one\ntwo\nthree\nfour\n"}
    assert all(name.startswith(("a/b/c/store/", archive.name)) for name in tree(archive.parent))


@given(data=st.data())
def test_an_export_with_any_member_changed_is_imported_whole_or_not_at_all(template, tmp_path, data):
    with zipfile.ZipFile(template / "shop.zip") as original:
        members = {name: original.read(name) for name in original.namelist()}
    if data.draw(st.integers(0, 3)) < 3:
        members[CONTENTS] = damaged(data, members[CONTENTS], by_lines=False)
    else:
        name = data.draw(st.sampled_from(sorted(members)))
        members[name] = data.draw(damaged_bytes(members[name]))
    with zipfile.ZipFile(tmp_path / "changed.zip", "w") as changed:
        for name, content in members.items():
            changed.writestr(name, content)
    check_import(tmp_path / "changed.zip", tmp_path / "a/b/c/store")


@given(data=st.data())
def test_an_export_with_any_bytes_changed_is_imported_whole_or_not_at_all(template, tmp_path, data):
    content = (template / "shop.zip").read_bytes()
    directory = content.index(b"PK\x01\x02")
    changed = damaged_bytes(content) | damaged_bytes(content[directory:]).map(content[:directory].__add__)
    (tmp_path / "changed.zip").write_bytes(data.draw(changed))
    check_import(tmp_path / "changed.zip", tmp_path / "a/b/c/store")

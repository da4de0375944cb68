"""Work on a long history takes short cuts. They change no answer."""

import json
import shutil

from stateark_core import Artifact, State, Store


def test_a_diff_over_many_versions_has_every_retirement_and_rewording(shop):
    shop.save(add=State(decisions=["Ship by sea", "Use fpdf2 for PDF generation"]))
    start = shop.get().version
    shop.save(artifacts=[Artifact.text("a.py", "a = 1")])
    retiring = shop.save(retire={"Ship by sea": "too slow"}).savepoint
    shop.save(State(decisions=["Use SQLite", "fpdf2 for PDFs"]))
    shop.save(artifacts=[Artifact.text("a.py", "a = 2")])
    before = shop.diff(start)
    assert [(each.item, each.reason) for each in before.retired] == [("Ship by sea", "too slow")]
    assert [(each.old, each.new) for each in before.reworded] == [("Use fpdf2 for PDF generation", "fpdf2 for PDFs")]
    meta = retiring.path / "meta.json"
    meta.write_text(json.dumps(json.loads(meta.read_bytes())), encoding="utf-16")
    assert shop.diff(start) == before


def test_an_index_that_grew_save_by_save_answers_as_a_new_one(root, store, shop):
    for step in range(12):
        shop.note(f"Invoice rule {step} is noted", type="finding")
        store.search("invoice")
        shop.save(
            add=State(decisions=[f"Invoice rule {step}"]),
            retire={f"Invoice rule {step - 2}": "replaced"} if step % 3 == 2 else {},
            artifacts=[Artifact.text(f"part{step % 3}.py", f"invoice = {step}")],
        )
        grown = list(store.search("invoice"))
    loaded = list(Store(root).search("invoice"))
    copy = shutil.copytree(root, root.with_name("copy"), ignore=shutil.ignore_patterns(".search-cache*"))
    assert grown == loaded == list(Store(copy).search("invoice"))
    assert {hit.status for hit in grown} >= {"current", "retired", "past"}


def test_a_carried_file_keeps_all_that_its_row_says(shop):
    sent = Artifact.text("aux.csv", "名前", encoding="cp932", note="Members", mime_type="text/csv")
    first = shop.save(artifacts=[sent]).savepoint
    rows = json.loads((first.path / "manifest.json").read_bytes())
    rows[-1] |= {"folder_id": "abcd", "labels": [{"a": 1}, {"b": 2}]}
    (first.path / "manifest.json").write_text(json.dumps(rows), encoding="utf-8")
    second = shop.save(add=State(decisions=["Ship by sea"])).savepoint
    carried = json.loads((second.path / "manifest.json").read_bytes())
    assert carried == [row | {"carried_forward_from": first.version} for row in rows]

"""The calls that an owner's pages need: rewording, zips on a stream, and marking words."""

import io
import zipfile

import pytest

from stateark_core import Artifact, DamagedError, Item, Rejected, State, Store, find_words
from support import overwrite


def test_a_rewording_keeps_its_place_and_its_history_however_unlike_the_words(store):
    project = store.project("cafe")
    project.save(State(decisions=["Open at nine", "Cash only"], rejected_approaches=[Rejected("Delivery", "slow")]))
    new = {Item("decisions", "Open at nine").id: "朝は十時から", Item("decisions", "Cash only").id: "CASH only"}
    result = project.save(reword=new | {Item("rejected_approaches", "Delivery").id: Rejected("Delivery", "dear")})
    assert result.savepoint.state.decisions == ("朝は十時から", "CASH only")
    assert result.savepoint.state.rejected_approaches == (Rejected("Delivery", "dear"),)
    assert not (result.warnings or result.savepoint.retired or result.savepoint.unconfirmed)
    assert project.items()[0].earlier_wordings == ("Open at nine",)
    assert "was not reworded" in project.save(reword={"abc123": "x"}).text


class Pipe(io.RawIOBase):
    data = b""

    def write(self, data):
        self.data += bytes(data)
        return len(data)


def test_zips_go_to_a_stream_that_cannot_seek(store, tmp_path):
    project = store.project("cafe")
    project.save(State(decisions=["Cash only"]), artifacts=[Artifact.text("品/menu.txt", "tea"), Artifact.pending("a")])
    project.write_zip(one := Pipe(), "v0.1")
    with zipfile.ZipFile(io.BytesIO(one.data)) as archive:
        assert archive.namelist() == ["state.md", "state.json", "manifest.json", "artifacts/品/menu.txt"]
        assert archive.read("artifacts/品/menu.txt") == b"tea" and b"Cash only" in archive.read("state.md")
    project.write_zip(whole := Pipe())
    (tmp_path / "all.zip").write_bytes(whole.data)
    assert Store(tmp_path / "other").import_zip(tmp_path / "all.zip").versions == ("v0.1",)

    overwrite(project.path / "v0.1/artifacts/品/menu.txt", b"mud")
    with pytest.raises(DamagedError):
        project.write_zip(none := Pipe(), "v0.1")
    assert none.data == b""


def test_a_former_name_or_its_slug_finds_the_project(store):
    store.project("My Shop").save(State(current_state="Open"))
    assert store.project("My Shop").rename("Bakery").former_names == ("My Shop",)
    assert store.find("my-shop").name == "Bakery"


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("the keys", "The signing key, and a monk", ["key"]),
        ("presion rate-limit", "Presión: a rate limit", ["Presión", "rate", "limit"]),
        ("リンゴ 窯", "青いりんごを窯で焼く", ["りんご", "窯"]),
        ("定休日", "定休日は月曜日", ["定休日"]),
        ("回数", "三回塗る", ["回"]),
        ("user", "ＵＳＥＲ, getUserId", ["ＵＳＥＲ", "getUserId"]),
        ("(", "f(x)", []),
    ],
)
def test_the_words_of_a_query_are_found_as_search_finds_them(query, text, marked):
    assert [text[start:end] for start, end in find_words(query, text)] == marked


def test_a_merge_does_not_ask_again_for_an_encoding_that_one_side_has_stated(store):
    project = store.project("cafe")
    project.save(artifacts=[Artifact.binary("sales.csv", "品名,値段\n".encode("cp932"))])
    assert project.save(State(current_state="Aside"), branch="side").savepoint.open_warnings
    project.save(artifacts=[Artifact(name="sales.csv", encoding="cp932")])
    assert not project.merge("side").savepoint.open_warnings

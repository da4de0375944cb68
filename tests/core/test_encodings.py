"""Text files as people really save them. An encoding is stated, never guessed."""

import codecs

import pytest

from stateark_core import Artifact, InvalidInputError
from support import codes, stateark, tree

MENU = "品名,値段\r\n珈琲,500\r\n紅茶,450\r\n"
SAVED = {
    "cp932": (lambda text: text.encode("cp932"), "cp932"),
    "UTF-16 with a mark": (lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"), None),
    "big-endian UTF-16 with a mark": (lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"), None),
    "UTF-16 without a mark": (lambda text: text.encode("utf-16-le"), "utf-16-le"),
}
in_each = pytest.mark.parametrize(("encode", "stated"), SAVED.values(), ids=SAVED)


@in_each
def test_it_is_read_edited_compared_and_searched_as_text_and_keeps_its_bytes(shop, store, encode, stated):
    long = MENU + "水,0\r\n" * 9000
    assert codes(shop.save(artifacts=[Artifact.binary("menu.csv", encode(long), encoding=stated)])) == []
    shop.save(title="Carried")
    assert shop.read("menu.csv").text.lstrip("\ufeff") == long
    assert codes(shop.save(artifacts=[Artifact.edit("menu.csv", old="珈琲,500", new="珈琲,550")])) == []
    assert shop.read("menu.csv").data == encode(long.replace("500", "550"))
    assert "+珈琲,550" in shop.diff().text
    assert "紅茶,450" in store.search("紅茶").text


@in_each
def test_it_is_checked_and_purged(shop, root, encode, stated):
    key = "AKIA" + "Q3EGRT7ZPLM2WXYB"
    sent = Artifact.binary("menu.csv", encode(f"{MENU}鍵,{key}\r\n"), encoding=stated)
    assert codes(shop.save(artifacts=[sent])) == ["secret_detected"]
    shop.purge(text="紅茶,450")
    assert "珈琲" in shop.read("menu.csv").text
    assert not any(encode("紅茶")[-4:] in data for data in tree(root, hidden=True).values())


@in_each
def test_two_chats_edits_merge(shop, encode, stated):
    base = shop.save(
        artifacts=[Artifact.binary("menu.csv", encode(MENU + "\r\n\r\n水,0\r\n"), encoding=stated)]
    ).version
    shop.save(artifacts=[Artifact.edit("menu.csv", old="500", new="550")], base=base)
    assert shop.save(artifacts=[Artifact.edit("menu.csv", old="水,0", new="水,10")], base=base).conflicts == ()
    assert shop.read("menu.csv").data == encode(MENU.replace("500", "550") + "\r\n\r\n水,10\r\n")


def test_an_unstated_encoding_is_named_as_the_cause_and_can_be_stated_later(shop, store, serve):
    assert codes(shop.save(artifacts=[Artifact.binary("menu.csv", MENU.encode("cp932"))])) == ["encoding_unknown"]
    assert store.search("紅茶") == ()
    server = serve()
    assert "not UTF-8" in server.call("get_artifact", project_name="shop", artifact_name="menu.csv").text
    assert server.call("get_artifact", project_name="shop", artifact_name="menu.csv", encoding="cp932").text == MENU
    assert "not UTF-8" in shop.save(artifacts=[Artifact.edit("menu.csv", old="500", new="550")]).text
    stated = server.call("savepoint", project_name="shop", artifacts=[{"name": "menu.csv", "encoding": "CP932"}])
    assert "Warnings" not in stated.text
    assert (shop.read("menu.csv").text, shop.resume().warnings) == (MENU, ())
    assert "紅茶,450" in store.search("紅茶").text


def test_a_wrong_encoding_or_a_character_that_it_lacks_loses_nothing(shop):
    shop.save(artifacts=[Artifact.binary("menu.csv", MENU.encode("cp932"), encoding="cp932")])
    with pytest.raises(InvalidInputError, match="not ascii text"):
        shop.read("menu.csv", encoding="ascii")
    with pytest.raises(InvalidInputError, match="not an encoding"):
        shop.read("menu.csv", encoding="excel")
    assert codes(shop.save(artifacts=[Artifact.edit("menu.csv", old="珈琲", new="☕")])) == ["input_problem"]
    assert shop.read("menu.csv").text == MENU.replace("珈琲", "☕")


def test_the_commands_state_it_and_a_folder_s_utf8_files_stay_utf8(shop, root, tmp_path):
    (work := tmp_path / "work").mkdir()
    (work / "menu.csv").write_bytes(MENU.encode("cp932"))
    (work / "notes.md").write_bytes("メモ".encode())
    stateark("save", "shop", ".", "--encoding", "cp932", "--root", root, cwd=work)
    assert (shop.read("menu.csv").text, shop.read("notes.md").text) == (MENU, "メモ")
    assert stateark("cat", "shop", "menu.csv", "--root", root, text=False).stdout == MENU.encode("cp932")
    assert "珈琲" in stateark("cat", "shop", "menu.csv", "--encoding", "cp932", "--root", root).stdout

"""The viewer in Japanese, and the catalogue behind it."""

import gettext
import io
import zipfile
from pathlib import Path

import pytest
from babel.messages import extract, frontend, mofile, pofile
from hatchling.builders.wheel import WheelBuilder

from support import REPOSITORY

PACKAGE = REPOSITORY / "src/stateark_http"
CATALOGUES = sorted(PACKAGE.glob("locale/*/LC_MESSAGES/stateark.po"))


def messages_in_the_source():
    with (PACKAGE / "locale/babel.cfg").open(encoding="utf-8") as mapping:
        methods, options = frontend.parse_mapping_cfg(mapping)
    return {message for _, _, message, *_ in extract.extract_from_dir(PACKAGE, methods, options)}


@pytest.mark.parametrize("path", CATALOGUES, ids=lambda path: path.parts[-3])
def test_the_catalogue_is_complete_and_compiled(path):
    """docs/viewer.md has the commands that bring it up to date."""
    catalogue = pofile.read_po(io.BytesIO(path.read_bytes()))
    messages = [message for message in catalogue if message.id]
    assert {message.id for message in messages} == messages_in_the_source()
    assert [
        each.id for each in messages if each.fuzzy or not all(each.string if each.pluralizable else [each.string])
    ] == []
    assert list(catalogue.check()) == []
    mofile.write_mo(fresh := io.BytesIO(), catalogue)
    compiled = (
        gettext.GNUTranslations(io.BytesIO(data)) for data in (fresh.getvalue(), path.with_suffix(".mo").read_bytes())
    )
    assert len({frozenset(pair for pair in each._catalog.items() if pair[0]) for each in compiled}) == 1


def test_a_wheel_holds_the_catalogue(tmp_path):
    (wheel,) = WheelBuilder(str(REPOSITORY)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(Path(wheel)) as archive:
        compiled = archive.read("stateark_http/locale/ja/LC_MESSAGES/stateark.mo")
    assert gettext.GNUTranslations(io.BytesIO(compiled)).gettext("Search") == "検索"


@pytest.mark.parametrize(
    ("wish", "language"),
    [
        ("ja", "ja"),
        ("ja-JP,ja;q=0.9,en-US;q=0.8", "ja"),
        ("en-US,en;q=0.9,ja;q=0.8", "en"),
        ("de, en;q=0.2, JA;q=0.5", "ja"),
        ("ja;q=0", "en"),
        ("jam, ../ja, *", "en"),
        ("", "en"),
    ],
)
def test_the_browsers_wish_chooses_the_language(server, wish, language):
    for address, english, japanese in [
        (f"{server.ui}/", "Nothing is saved", "まだ何も"),
        ("/x", "Not found", "見つかりません"),
    ]:
        page = server.http.get(address, headers={"Accept-Language": wish, "Accept": "text/html"}).text
        assert f'<html lang="{language}">' in page and (japanese if language == "ja" else english) in page

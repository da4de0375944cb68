"""What two texts must share to be related."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stateark_core.language.terms import terms


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("keys", "Key"),
        ("PDFs, sdks, CPUs", "pdf SDK CPU"),
        ("deployed", "deploying"),
        ("presion", "Presión"),
        ("presio\u0301n", "presión"),
        ("ＡＰＩ", "api"),
        ("リンゴ", "りんご"),
        ("ﾘﾝｺﾞ", "リンゴ"),
        ("серверы", "сервера"),
        ("What is the user's plan?", "users plan"),
        ("don’t retry", "not retry"),
        ("user_id", "userId"),
        ("rate-limit", "RateLimit"),
        ("1,000", "1000"),
    ],
)
def test_spellings_of_one_thing_have_the_same_terms(one, other):
    assert terms(one) == terms(other) != []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("parseHTTPHeader", ["pars", "http", "header", "parsehttphead"]),
        ("Wi-Fi", ["wi", "fi", "wifi"]),
        ("20 seats, 3.11, 500MB.", ["20", "seat", "3.11", "500", "mb", "500mb"]),
        ("2026-03-01", ["2026", "03", "01"]),
        ("never, no", ["never", "no"]),
        ("釉薬をAPIで", ["釉薬", "薬を", "釉", "薬", "api", "で"]),
        ("हिन्दी", ["हिन्दी"]),
        ("the of ... ?", []),
    ],
)
def test_the_terms_of_a_text(text, expected):
    assert terms(text) == expected


@given(st.text())
def test_no_term_is_empty_or_holds_a_space_or_a_quote(text):
    assert all(term.split() == [term] and not {'"', "'"} & set(term) for term in terms(text))

"""Strategies for values that no careful caller would send."""

from hypothesis import strategies as st

AWKWARD_TEXT = [
    "", " ", ".", "..", "/", "\\", "\0", "\n", "\ud800", "\udcff", "\ufeff", "\u202e", "\u0301", "~", "-", ":",
    "../", "../../", "C:", "CON", "nul.txt", ".git", ".locks", ".staging-", "a", "A", "a/", "ß", "İ", "ﬃ", "㍿",
    "家計簿", "ｼｮｯﾌﾟ", "😀", "²", "٣", "x" * 300, "語" * 90, "9" * 5000, "%s", "{0}", "[", "null", "*", "v0.1",
]  # fmt: skip
AWKWARD_NUMBERS = [0, -1, 1, 2, 2**31, 2**63, -(10**30), 10**400, 0.5, 1e308]

ANY_CHARACTER = st.characters(exclude_categories=())
TEXT = (
    st.sampled_from(AWKWARD_TEXT)
    | st.lists(st.sampled_from(AWKWARD_TEXT), min_size=2, max_size=4).map("".join)
    | st.text(ANY_CHARACTER, max_size=12)
)
JSON = st.recursive(
    st.none() | st.booleans() | st.sampled_from(AWKWARD_NUMBERS) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)


def places_in(document):
    """Each container of a JSON document, with each of its keys."""
    if isinstance(document, dict | list):
        for key in list(document) if isinstance(document, dict) else range(len(document)):
            yield document, key
            yield from places_in(document[key])


def change_one_value(data, document):
    """Replace or remove one value somewhere in `document`, in place."""
    places = list(places_in(document))
    container, key = places[data.draw(st.integers(0, len(places) - 1))]
    if data.draw(st.integers(0, 5)) == 5:
        del container[key]
    else:
        container[key] = data.draw(TEXT | JSON, label=repr(key))


def damaged_bytes(content):
    position = st.integers(0, len(content))
    return (
        position.map(lambda end: content[:end])
        | st.builds(lambda at, new: content[:at] + new + content[at + len(new) :], position, st.binary(max_size=4))
        | st.sampled_from([b"\0" * len(content), b"[" * 100_000, b"null", b"\xff\xfe{", content * 2])
    )

"""A project that uses all of the first release, and one that uses all that came after."""

from stateark_core import Artifact, ImportedItem, Rejected, State, Turn
from support import tree

FILES = {"src/潮.py": b"DAYS = 14\r\n", "all.bin": bytes(range(256)), "_aux.txt": b"# ... rest unchanged\n"}
_OLD_STEPS = r"""
    store.project('Tide Chart').save(State(decisions=['Use centimetres', 'Show local time'], constraints=['No feeds']))
    store.project('Tide Chart').rename('shop').name
    shop.save(artifacts=[Artifact.text('src/潮.py', 'DAYS = 7\r\n'), Artifact.binary('all.bin', bytes(range(256)))])
    shop.attach(Artifact.text('src/潮.py', 'DAYS = 14\r\n'))
    shop.save(artifacts=[Artifact.text('aux.txt', '# ... rest unchanged\n'), Artifact.pending('flag.png')])
    shop.save(artifacts=[Artifact.text('idea.txt', 'phases')], branch='moon')
    shop.note('The password is swordfish', type='finding')
    shop.save(add=State(decisions=['Use millimetres']), retire={'Use centimetres': 'too coarse'}, base='v0.3')
    shop.save(add=State(rejected_approaches=[Rejected('Scraping', 'the layout changes')]), base='v0.3')
    shop.save(State(executive_summary='Tide tables', constraints=[]), checkpoint_type='major')
    shop.purge(text='swordfish')
    shop.note('Ask the harbour master')
"""


def write_old_history(old, store):
    for step in _OLD_STEPS.strip().splitlines():
        old(store, step.strip())
        assert old(store, "store.verify().ok"), step


def assert_old_history_is_whole(store):
    shop = store.find("Tide Chart")
    head, resume = shop.get(), shop.resume().text
    assert (shop.name, head.version, store.verify().problems) == ("shop", "v1.0", ())
    assert head.state == State(
        executive_summary="Tide tables",
        decisions=["Show local time", "Use millimetres"],
        rejected_approaches=[Rejected("Scraping", "the layout changes")],
    )
    for said in ("Use millimetres", "No feeds", "The password is [purged]", "Ask the harbour master", "flag.png"):
        assert said in resume
    assert "truncation_marker" in [finding.code for finding in head.open_warnings]
    assert {entry.name: shop.read(entry.name).data for entry in head.files} == FILES | {"flag.png": None}
    assert [data for name, data in tree(shop.path / "v0.2").items() if name.startswith("kept/")] == [b"DAYS = 7\r\n"]
    assert (shop.history().unmerged_branches, shop.read("idea.txt", "moon").text) == (("moon",), "phases")
    assert dates(shop)["Show local time"][1] == "v0.1"
    assert "too coarse" in store.search("centimetres").text


def write_new_history(store):
    shop = store.project("shop")
    shop.save(
        State(executive_summary="A web shop", decisions=["Use SQLite"], constraints=["No cookies", "No ads"]),
        artifacts=[
            Artifact.text("表.csv", "品名,価格\n", encoding="cp932"),
            Artifact.text("a.py", "# ... rest unchanged"),
        ],
        aliases=["webshop"],
        applies_everywhere=True,
    )
    shop.import_items([ImportedItem("decisions", "Ship on Fridays", at="2021-03-05")])
    (warning,) = (each for each in shop.get().open_warnings if each.code == "truncation_marker")
    shop.save(retire={warning.id: "meant"}, reword={item_id(shop, "Use SQLite"): "Use SQLite 3"}, reviewed=True)
    shop.note("Tax is due monthly", type="finding", at="2022-04-06")
    shop.save(State(constraints=["No cookies"]), retire={"Nothing like this": "a slip"})
    store.mirror.wait()
    return shop


def new_facts(store):
    """What only a later release knows of `write_new_history`, as it is told."""
    shop = store.find("shop")
    assert store.verify().problems == ()
    return {
        "dates": {text: day for text, (day, _) in dates(shop).items() if text in _DATED},
        "wordings": [each.earlier_wordings for each in shop.items() if each.item.text == "Use SQLite 3"],
        "unconfirmed": [item.text for item in shop.get().unconfirmed],
        "reviewed": shop.get("v0.3").reviewed,
        "options": (shop.aliases, shop.applies_everywhere, store.project("webshop").exists),
        "text": shop.read("表.csv").text,
        "warns_again": "truncation_marker" in shop.resume().text,
    }


_DATED = ("Use SQLite 3", "Ship on Fridays", "Tax is due monthly", "No ads")


def item_id(shop, text):
    return next(each.item.id for each in shop.items() if each.item.text == text)


def dates(shop):
    return {each.item.text: (each.date, each.version) for each in shop.items()}


def record(shop, *texts):
    turns = [Turn(str(number), ("user", "assistant")[number % 2], text) for number, text in enumerate(texts)]
    shop.chats.record("codex", "session", turns, title=texts[0])


def said(shop):
    return [turn.text for chat in shop.chats.list() for turn in shop.chats.read(chat.id)]


def places_of(folder, text):
    """The files below a folder that hold the text, caches included."""
    spellings = [text.encode(encoding) for encoding in ("utf-8", "cp932", "euc_jp")]
    return [name for name, data in tree(folder, hidden=True).items() if any(each in data for each in spellings)]

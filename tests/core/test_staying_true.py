"""Dates, hints, reviews and the ways to settle things: what keeps Resume true over months."""

import json
import re
import runpy
import shutil

import pytest

from stateark_core import Artifact, Item, State, Store
from support import REPOSITORY, codes, overwrite, stateark

TOPICS = [
    "apples",
    "bridges",
    "candles",
    "dolphins",
    "engines",
    "forests",
    "guitars",
    "harbours",
    "islands",
    "jackets",
    "kettles",
    "lanterns",
]


def idle(project, saves):
    """Saves that change neither an item nor a text."""
    return [project.save(artifacts=[Artifact.text("log.txt", f"{project.get().version}\n")]) for _ in range(saves)]


def dated(project):
    return {each.item.text: each for each in project.items()}


def as_saved_by_an_earlier_release(project):
    """Without recorded dates, and with each version on a day of its own."""
    for day, path in enumerate(sorted(project.path.glob("v*/meta.json"), key=lambda p: int(p.parent.name[3:])), 1):
        meta = json.loads(path.read_bytes()) | {"created_at": f"2026-03-{day:02}T12:00:00.000Z"}
        del meta["tending"]
        overwrite(path, json.dumps(meta).encode())
    (project.path / "project.json").unlink()
    return Store(project.path.parent.parent).project(project.name)


def test_the_labelled_projects_meet_their_targets(store):
    shown, side_by_side, unseen, unconfirmed = runpy.run_path(REPOSITORY / "benchmarks/outdating.py")["measure"](
        store
    ).values()
    assert shown[0] * 2 >= shown[1] > 0
    assert side_by_side[0] * 2 >= side_by_side[1] > 0
    assert unseen[0] == 0 < unseen[1]
    assert unconfirmed[0] * 5 <= unconfirmed[1]


def test_an_item_keeps_the_version_and_platform_that_brought_it(shop):
    shop.save(add=State(decisions=["定休日は月曜日"]), source_platform="codex", title="Opening days")
    idle(shop, 10)
    result = shop.save(State(decisions=["Use SQLite", "定休日は月曜日", "定休日は水曜日"]), source_platform="claude")
    items = dated(shop)
    assert [(items[text].version, items[text].source_platform) for text in shop.get().state.decisions] == [
        ("v0.1", None),
        ("v0.2", "codex"),
        ("v0.13", "claude"),
    ]
    today = items["Use SQLite"].date
    assert f"[{Item('decisions', '定休日は月曜日').id}] (decision) 定休日は月曜日 ({today} v0.2)" in result.text
    assert codes(result) == []
    text = shop.resume().text
    assert f"定休日は月曜日 ({today} v0.2)\n" in text
    assert f"定休日は水曜日 ({today} v0.13)\n" in text
    assert "the newer wins" in text
    assert f"({today} v0.1, unchanged for 12 saves)\nA web shop" in text


def test_resume_gives_the_last_titles(shop):
    for title in ("Cart", "Checkout", "Invoices", "Tax", "Launch"):
        shop.save(title=title)
    assert 'Earlier saves: v0.5 "Tax"; v0.4 "Invoices"; v0.3 "Checkout"\n' in shop.resume().text


def test_an_older_store_gets_its_dates_from_its_history_and_walks_it_once(shop, root):
    for topic in TOPICS:
        shop.save(add=State(decisions=[f"Sell {topic}"]))
    old = as_saved_by_an_earlier_release(shop)
    expected = {f"Sell {topic}": f"2026-03-{day:02}" for day, topic in enumerate(TOPICS, 2)}
    assert expected.items() <= {text: each.date for text, each in dated(old).items()}.items()
    first = old.resume().text
    for version in ("v0.2", "v0.5"):
        overwrite(old.path / version / "state.json", b"{}")
    assert Store(root).project("shop").resume().text == first
    old.save(add=State(decisions=["Sell maps"]))
    (old.path / ".origins-cache.json").unlink()
    assert "Sell apples (2026-03-02 v0.2)" in Store(root).project("shop").resume().text


def test_the_first_release_s_store_has_dates(root):
    shutil.copytree(REPOSITORY / "tests/fixtures/store-1", root)
    project = Store(root).find("Tide Chart")
    days = {each.version: each.created_at[:10] for each in project.history().versions}
    assert len({each.version for each in project.items()}) > 1
    assert all(each.date == days[each.version] for each in project.items())


def test_an_item_that_is_copied_with_its_date_stays_the_same_item(shop):
    shop.save(add=State(decisions=["Ship weekly"]))
    shown = re.findall(r"(?m)^- \[\w{6}\] (.*)", shop.resume().text)
    assert shop.save(State(decisions=shown)).savepoint.state.decisions == ("Use SQLite", "Ship weekly")


def test_a_decision_is_shown_the_question_that_it_may_answer(shop):
    shop.save(add=State(open_questions=["Which payment provider?"]))
    ((_, (older,)),) = shop.save(add=State(decisions=["The payment provider is Stripe"])).related
    assert shop.save(retire={older.item.id: "answered"}).savepoint.state.open_questions == ()


def test_a_large_save_gets_a_bounded_number_of_hints(shop):
    shop.save(add=State(decisions=[f"Rule {number} for {topic}" for number in range(20) for topic in TOPICS]))
    result = shop.save(add=State(decisions=[f"Law {number} for {topic}" for number in range(20) for topic in TOPICS]))
    assert len(result.related) == 12
    assert all(len(older) <= 2 for _, older in result.related)


def test_steps_that_stand_still_are_asked_about_every_few_saves(shop):
    shop.save(add=State(next_steps=["Build checkout", "Order stock"]))
    assert [("Build checkout" in each.text) for each in idle(shop, 6)].count(True) == 2
    assert re.search(
        r"Build checkout.*unchanged for 6 saves|unchanged for 6 saves\)\n.*Build checkout", shop.resume().text
    )
    shop.save(retire={"Order stock": "done"})
    assert not any("Build checkout" in each.text for each in idle(shop, 2))


def test_a_review_is_asked_for_by_name_until_one_is_saved(serve, shop):
    server = serve()

    def add(topic):
        return server.call("savepoint", project_name="shop", add={"decisions": [f"Sell {topic}", f"Mend {topic}"]}).text

    assert [("review_project" in add(topic)) for topic in TOPICS[:8]] == [False] * 7 + [True]
    assert "review_project" in server.call("resume_project", project_name="shop").text
    assert "reviewed: true" in server.call("review_project", project_name="shop").text
    assert "review_project" not in server.call("savepoint", project_name="shop", reviewed=True).text
    assert "review_project" not in server.call("resume_project", project_name="shop").text + add("maps")


def test_a_review_holds_everything_once_in_the_order_of_judging(shop, root):
    shop.save(
        State(current_state="Half built"),
        add=State(
            decisions=["The cafe has 20 seats"],
            constraints=["No alcohol"],
            next_steps=["Order cups"],
            open_questions=["Which bank?"],
        ),
    )
    shop.save(State(constraints=[]), add=State(validated_findings=["The cafe fits 14 seats"]))
    text = shop.review().text
    expected = ["20 seats", "14 seats", "Order cups", "Which bank?", "A web shop", "Half built", "No alcohol", "SQLite"]
    assert re.findall("|".join(map(re.escape, expected)), text) == expected
    assert stateark("review", "shop", "--root", root).stdout == text
    stateark("save", "shop", "--reviewed", "--retire", "20 seats", "measured", "--root", root)
    assert (shop.get().reviewed, shop.get().state.decisions) == (True, ("Use SQLite",))


def test_a_long_review_comes_in_pages_that_hold_every_item(shop):
    shop.save(add=State(decisions=[f"決定 {number} は {TOPICS[number % 12]}" for number in range(200)]))
    pages = [shop.review(max_bytes=3000, page=n + 1).text for n in range(shop.review(max_bytes=3000).pages)]
    assert max(len(page.encode()) for page in pages) <= 3000
    assert sorted(map(int, re.findall(r"決定 (\d+)", "".join(pages)))) == list(range(200))


def test_a_reworded_item_is_one_item_whose_earlier_wording_is_kept(shop, store):
    shop.save(add=State(decisions=["Use fpdf2 for PDF generation"]))
    result = shop.save(State(decisions=["Use SQLite", "fpdf2 for PDFs"]))
    assert (codes(result), result.savepoint.unconfirmed) == ([], ())
    assert '"Use fpdf2 for PDF generation" → "fpdf2 for PDFs"' in result.text
    assert dated(shop)["fpdf2 for PDFs"].earlier_wordings == ("Use fpdf2 for PDF generation",)
    assert "Use fpdf2 for PDF generation" in store.search("generation").text


def test_unconfirmed_items_take_a_fifth_of_resume_at_most(shop):
    shop.save(add=State(decisions=[f"Sell {topic} in every size" for topic in TOPICS]))
    shop.save(State(constraints=[f"Limit {number} on all orders from abroad" for number in range(60)]))
    shop.save(State(constraints=[]))
    resumed = shop.resume()
    doubts = re.search(r"(?s)## Unconfirmed.*?\n\n", resumed.text)[0]
    assert len(doubts.encode()) * 5 <= len(resumed.text.encode())
    assert len(re.findall(r"Limit \d+", resumed.text + shop.resume(page=2).text)) == 60


def test_a_unique_part_retires_an_item_and_an_ambiguous_one_does_not(shop):
    shop.save(add=State(decisions=["豆は店で自家焙煎する方針", "Ship by sea", "Ship by air"]))
    result = shop.save(retire={"自家焙煎する": "高すぎる", "Ship by": "unclear", "SQL": "a piece of a word"})
    assert result.savepoint.state.decisions == ("Use SQLite", "Ship by sea", "Ship by air")
    assert "豆は店で自家焙煎する方針" in result.text
    assert codes(result) == ["input_problem"] * 2


def test_a_failed_retirement_names_the_decision_and_its_reason_is_found(shop, store):
    shop.save(add=State(decisions=["Render PDFs with WeasyPrint"]))
    shop.note("Use fpdf2 for PDFs", type="decision")
    result = shop.save(retire={"Use WeasyPrint for PDFs": "needs Pango on Windows"})
    assert f"[{Item('decisions', 'Render PDFs with WeasyPrint').id}]" in result.warnings[0].message
    assert "needs Pango" in store.search("pango").text
    shop.purge(text="Pango")
    assert store.search("pango") == ()


@pytest.mark.parametrize(
    "change",
    [
        {"artifacts": [Artifact.text("a.py", "x = 1\n# ... rest unchanged\n")]},
        {"add": State(next_steps=["Write docs/plan.md"])},
    ],
)
def test_a_warning_is_dismissed_for_good_by_its_id(shop, change):
    shop.save(**change)
    (shown,) = re.findall(r"## Warnings\n- \[(\w{6})\]", shop.resume().text)
    assert codes(shop.save(retire={shown: "it is meant so"})) == []
    assert codes(shop.save(**change | {"state": State(current_state="Later")})) == []
    assert "## Warnings" not in shop.resume().text


def test_a_path_outside_the_project_is_no_missing_file(shop):
    assert codes(shop.save(add=State(decisions=["Keep the data at ~/.tally.db"]))) == []


def test_standing_preferences_are_in_every_other_resume_within_their_budget(shop, store, root):
    shop.resume()
    own = Store(root).project("My ways")
    own.save(State(constraints=["敬語は使わない"], next_steps=["Tidy up"]), applies_everywhere=True)
    text = shop.resume().text
    assert re.search(r'## Applies everywhere, from "My ways"\n- 敬語は使わない', text)
    assert "Tidy up" not in text
    assert own.resume().text.count("敬語") == 1
    own.save(add=State(decisions=[f"好み {number} を守る" for number in range(200)]))
    section = re.search(r"(?s)\n## Applies everywhere.*?\n(?=\n)", shop.resume().text)[0]
    assert (len(section.encode()) <= 2000, "好み 199" in section, "left out" in section) == (True, True, True)
    own.save(applies_everywhere=False)
    assert "Applies everywhere" not in shop.resume().text


def test_an_alias_serves_for_reads_and_writes_until_it_is_retired(shop, store, root):
    store.project("blog").save(State(executive_summary="A blog"))
    assert codes(shop.save(aliases=["陶器屋", "blog"])) == ["input_problem"]
    assert Store(root).project("陶器屋").save(add=State(decisions=["Ship weekly"])).savepoint.project_name == "shop"
    assert (store.find("陶器屋").name, store.find("陶器屋").found_as, store.find("blog").name) == ("shop", None, "blog")
    shop.save(retire={"alias:陶器屋": "unused"})
    assert (shop.aliases, store.project("陶器屋").exists) == ((), False)


def test_a_name_that_another_project_uses_for_itself_is_pointed_out(shop, store, serve):
    shop.save(add=State(decisions=["The shop is called Kilnworks"]))
    result = store.project("Kilnworks").save(State(current_state="Opened"))
    assert (codes(result), '"shop"' in result.text) == (["similar_project_exists"], True)
    assert codes(store.project("Kiln oven").save(State(current_state="Hot"))) == []
    assert 'If you meant "shop"' in serve().call("note_event", project_name="shopp", summary="Use Stripe").text


def test_resume_lists_what_is_new_in_the_inbox(shop, root):
    (root / "inbox/見積.pdf").write_bytes(b"%PDF")
    assert "見積.pdf" in shop.resume().text.partition("## New in the inbox")[2]
    shop.save(artifacts=[Artifact(path="inbox/見積.pdf")])
    assert "New in the inbox" not in shop.resume().text


def test_a_step_that_a_whole_list_leaves_out_is_named(shop):
    shop.save(State(next_steps=["Pay tax", "Call the bank"]))
    assert "(add back any that is neither)\n- Pay tax\n" in shop.save(State(next_steps=["Call the bank"])).text


def test_texts_are_asked_about_when_work_ends_and_with_questions_every_few_saves(shop):
    shop.save(State(resume_instructions="Print the flyers", next_steps=["Leaflets"], open_questions=["Serve wine?"]))
    assert [("Print the" in each.text, "Serve wine?" in each.text) for each in idle(shop, 4)] == [
        (False, False),
        (False, False),
        (False, False),
        (True, True),
    ]
    done = shop.save(retire={"Leaflets": "done"}, add=State(validated_findings=["500 came back"]))
    assert "resume_instructions: Print the flyers" in done.text
    assert "Print the" not in shop.save(retire={"wine": "no"}).text


def test_rewording_what_another_chat_retired_is_pointed_out(shop):
    shop.save(retire={"Use SQLite": "too few writers"})
    assert "too few writers" in shop.save(State(decisions=["Use SQLite as the database"]), base="v0.1").text

"""What search finds, and in which order."""

import json
from datetime import date, datetime, timedelta

import pytest

from stateark_core import Artifact, InvalidInputError, Rejected, State
from support import REPOSITORY, overwrite, stateark

FILLER = "".join(f"Line {number} says nothing much about anything.\n" for number in range(120))


def found(store, query, project=None, **filters):
    hits = store.search(query, project, **filters)
    return [(hit.status, hit.name or hit.where, hit.first_version, hit.last_version) for hit in hits]


def snippets(store, query=None, **filters):
    return [hit.snippet for hit in store.search(query, **filters)]


def decide(project, *decisions):
    project.save(add=State(decisions=decisions))


def test_why_something_was_dropped_is_one_call(store, shop):
    shop.save(add=State(decisions=["Cache pages in Redis"]), artifacts=[Artifact.text("a.sql", "drop table t;")])
    shop.save(State(current_state="Later"))
    shop.save(retire={"Cache pages in Redis": "one server too many"})
    for question in ("Why did we drop Redis?", "なぜRedisをやめた？", "ＲＥＤＩＳ", "too many"):
        assert found(store, question)[0] == ("retired", "decisions", "v0.2", "v0.4")
    assert "Cache pages in Redis — retired in v0.4: one server too many" in store.search("redis").text
    assert store.search("redis")[0].reason == "one server too many"


@pytest.mark.parametrize("code_is_current", [False, True])
def test_a_retired_item_outranks_code_that_has_more_of_the_words(store, shop, code_is_current):
    code = Artifact.text("report.py", "from weasyprint import HTML\npdf = HTML(string=html).write_pdf()\n")
    shop.save(add=State(decisions=["Render PDFs with WeasyPrint"]), artifacts=[code])
    shop.save(retire={"Render PDFs with WeasyPrint": "too slow"}, delete=[] if code_is_current else ["report.py"])
    hits = store.search("Why did we stop using the HTML to PDF library?")
    assert (hits[0].status, hits[0].reason) == ("retired", "too slow")
    assert "report.py" in [hit.name for hit in hits[1:]]


def test_a_whole_word_comes_before_a_part_of_one(store, shop):
    decide(shop, "The public API is versioned and documented for everyone")
    decide(shop, "Rapid prototyping", "Capital letters")
    first, *others = snippets(store, "API")
    assert first.startswith("The public API")
    assert sorted(others) == ["Capital letters", "Rapid prototyping"]


@pytest.mark.parametrize(
    ("query", "saved"),
    [
        ("keys", "Rotate the signing key"),
        ("rate-limit", "The rate limit is ten"),
        ("presion", "La presión baja"),
        ("リンゴ", "りんごを売る"),
        ("うわぐすり 回数", "うわぐすりは三度塗る"),
        ("header", "Call parseHTTPHeader first"),
        ("userId", "Keep user_id opaque"),
        ("gres", "Move to Postgres"),
        ("tication", "Two-step authentication"),
        ("9f3ab2c", "Pinned at 9f3ab2c41d07e5"),
        ("4567", "Order 1234567890 is lost"),
        ("1234567890", "Order 1234567890 is lost"),
        ("->", "Write a -> b"),
        ("the who", "Book The Who"),
        ("집", "집은 작다"),
        ('tax" OR NEAR(a b) * col:', "Prices include tax"),
    ],
)
def test_other_forms_of_a_word_are_found(store, shop, query, saved):
    decide(shop, saved)
    assert snippets(store, query) == [saved]


def test_more_and_rarer_words_rank_higher_and_partial_matches_stay(store, shop):
    decide(shop, "Invoices go out monthly")
    decide(shop, "Invoices are numbered")
    decide(shop, "Reports go out monthly", "Backups run monthly", "Fees fall monthly")
    hits = snippets(store, "monthly invoices")
    assert hits[:2] == ["Invoices go out monthly", "Invoices are numbered"]
    assert len(hits) == 5


def test_rarity_is_judged_across_projects(store, shop):
    decide(shop, "Ship walrus")
    decide(store.project("zoo"), *(f"Ship crate{letter}" for letter in "abcdef"))
    decide(store.project("bay"), "Feed walrus", "Count walrus")
    assert [each.split()[1] for each in snippets(store, "ship walrus")[:3]] == ["walrus"] * 3


def test_signs_and_word_order_count(store, shop):
    decide(shop, "Write it in C++", "Stock the red wine")
    decide(shop, "Write it in C", "Stock the wine red")
    assert snippets(store, "C++")[0] == "Write it in C++"
    assert snippets(store, "red wine")[0] == "Stock the red wine"


def test_being_current_is_a_boost_and_not_the_first_key(store, shop):
    decide(shop, "Cache prices")
    decide(shop, "Cache pages")
    shop.save(retire={"Cache pages": ""})
    assert snippets(store, "cache") == ["Cache prices", "Cache pages"]
    assert snippets(store, "cache pages") == ["Cache pages", "Cache prices"]


def test_each_thing_is_shown_once_with_its_status_and_state_outranks_code(store, shop):
    state = State(next_steps=["Tune the cache"], constraints=["The cache is small"])
    shop.save(state, artifacts=[Artifact.text("a.py", "\ncache = 1\n")])
    shop.save(State(next_steps=[], constraints=[]), artifacts=[Artifact.text("a.py", "\ncache = 1\nmore = 2\n")])
    shop.save(add=State(decisions=["Cache prices"]), title="Prices")
    shop.note("The cache leaks", type="finding")
    assert found(store, "cache") == [
        ("current", "decisions", "v0.4", "v0.4"),
        ("unconfirmed", "journal", "v0.4", "v0.4"),
        ("unconfirmed", "constraints", "v0.2", "v0.4"),
        ("past", "next_steps", "v0.2", "v0.2"),
        ("current", "a.py", "v0.2", "v0.4"),
    ]
    assert f"shop v0.2–v0.4, {date.today()}, current a.py:2: cache = 1" in store.search("cache").text


def test_an_item_counts_as_retired_while_another_branch_still_has_it(store, shop):
    shop.save(retire={"Use SQLite": "locks"})
    shop.save(branch="alt", base="v0.1")
    assert found(store, "sqlite") == [("retired", "decisions", "v0.1", "v0.3")]


def test_a_routine_note_is_found_in_its_version_s_journal(store, shop):
    shop.note("Tidied the walrus folder", detail="and its tusks")
    for step in "ab":
        shop.save(State(current_state=step))
    assert snippets(store, "tusks", kind="note") == ["Tidied the walrus folder — and its tusks"]


def test_a_project_is_found_by_its_names_and_its_description(store):
    store.project("Kiln log").save(State(decisions=["Fire on Fridays"]), description="For the pottery class")
    assert found(store, "pottery") == found(store, "kiln") == [("current", "project", "v0.1", "v0.1")]
    store.project("Kiln log").rename("Oven")
    assert [hit.project for hit in (*store.search("kiln"), *store.search("fridays"))] == ["Oven", "Oven"]


def test_a_long_file_has_a_hit_for_each_place_with_its_current_line(store, shop):
    text = f"{FILLER}The walrus sleeps.\n{FILLER}The walrus eats.\n{FILLER}"
    shop.save(artifacts=[Artifact.text("log.md", text)])
    assert sorted(hit.line for hit in store.search("walrus")) == [121, 242]
    shop.save(artifacts=[Artifact.text("log.md", "A new first line\n" + text)])
    hits = store.search("walrus")
    assert sorted((hit.line, hit.status, hit.first_version) for hit in hits) == [
        (122, "current", "v0.2"),
        (243, "current", "v0.2"),
    ]


def test_one_file_does_not_fill_the_first_places(store, shop):
    many = "".join(f"walrus walrus {number}\n{FILLER}" for number in range(4))
    shop.save(artifacts=[Artifact.text("many.md", many), Artifact.text("one.md", f"walrus\n{FILLER}")])
    assert [hit.name for hit in store.search("walrus")][:3] == ["many.md", "one.md", "many.md"]


def test_two_character_japanese_words_and_half_width_are_found_across_projects(store, shop):
    long_line = Artifact.text("設計.md", "x" * 5000 + "ﾛｸﾞｲﾝの認証方式" + "y" * 5000)
    shop.save(artifacts=[long_line, Artifact.binary("b", "\0認証".encode())])
    store.project("other").save(State(decisions=["認証はJWT"]))
    assert {hit.name or hit.project for hit in store.search("認証")} == {"設計.md", "other"}
    (hit,) = store.search("ログイン")
    assert "ﾛｸﾞｲﾝの認証" in hit.snippet
    assert len(hit.snippet) < 300
    assert [hit.project for hit in store.search("認証", "othr")] == ["other"]
    assert found(store, "設計") == [("current", "設計.md", "v0.2", "v0.2")]


def test_damaged_bytes_are_never_quoted(store, shop):
    shop.save(artifacts=[Artifact.text("a.txt", "walrus")])
    assert snippets(store, "walrus") == ["walrus"]
    overwrite(shop.read("a.txt").path, b"badger")
    assert snippets(store, "badger") == snippets(store, "walrus") == []


def test_without_a_limit_every_full_match_is_given_and_only_the_best_partial_ones(store, shop):
    decide(shop, *(f"Paint wall {number}" for number in range(70)))
    assert len(store.search("paint wall")) == 70
    assert len(store.search("paint ceiling")) == 50
    assert len(store.search("paint ceiling", limit=60)) == 60
    assert store.search("paint", limit=3) == store.search("paint")[:3]
    assert store.search("paint", limit=3).text.startswith("The first 3 hits")


@pytest.fixture
def week(store):
    """Saves on the 2nd, 3rd and 5th of March 2026, at noon here."""
    project = store.project("week")
    project.save(State(decisions=["Open on Mondays"]))
    project.save(
        add=State(decisions=["Seat twenty"], rejected_approaches=[Rejected("Buffet", "waste")]),
        artifacts=[Artifact.text("menu.md", FILLER)],
    )
    project.save(retire={"Open on Mondays": "nobody came"})
    for label, day in [("v0.1", 2), ("v0.2", 3), ("v0.3", 5)]:
        set_time(project.path / label, datetime(2026, 3, day, 12).astimezone().isoformat())
    return project


def set_time(version, moment):
    meta = json.loads((version / "meta.json").read_bytes())
    overwrite(version / "meta.json", json.dumps(meta | {"created_at": moment}).encode())


def test_what_was_decided_on_a_day_is_one_call(store, week):
    assert snippets(store, since="2026-03-03", until="2026-03-03", kind="decision") == ["Seat twenty"]
    tuesday = store.search(since=date(2026, 3, 3), until=date(2026, 3, 3))
    assert [hit.name or hit.where for hit in tuesday] == ["decisions", "rejected_approaches", "menu.md"]
    assert [hit.date for hit in store.search(until="2026-03-03T13:00", kind="decisions")] == [
        "2026-03-03",
        "2026-03-02",
    ]
    assert snippets(store, "seat", until="2026-03-02") == []


def test_a_retirement_belongs_to_its_own_day(store, week):
    (hit,) = store.search(since="2026-03-04", until="2026-03-31")
    assert (hit.date, hit.retired_date, hit.reason) == ("2026-03-02", "2026-03-05", "nobody came")


def test_a_waiting_note_has_a_date_and_the_kind_of_its_type(store, week):
    week.note("Close in August", type="decision")
    assert snippets(store, since=date.today() - timedelta(1), kind="decision") == ["Close in August"]


@pytest.mark.skipif(not hasattr(__import__("time"), "tzset"), reason="TZ has another form on Windows")
def test_a_day_is_the_user_s_own(root, week):
    set_time(week.path / "v0.2", "2026-03-02T20:00:00.000Z")
    arguments = ["search", "--since", "2026-03-03", "--until", "2026-03-03", "--kind", "decision", "--root", root]
    assert "2026-03-03, current decision: Seat twenty" in stateark(*arguments, TZ="JST-9").stdout


def test_the_tool_takes_dates_and_keeps_its_first_page_short(serve, week):
    decide(week, *(f"Paint wall {number}" for number in range(120)))
    server = serve()
    assert "Seat twenty" in server.call("search", since="2026-03-03", until="2026-03-03", kind="decision").text
    first = server.call("search", query="paint").text
    assert len(first.encode()) <= 3000
    assert "page=2" in first
    assert "needs a query" in server.refused("search")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": "  "}, "needs a query"),
        ({"query": "x" * 501}, "needs a query"),
        ({"query": 5}, "query must be"),
        ({"since": "Tuesday"}, "since must be a date such as"),
        ({"until": 2026}, "until must be"),
        ({"since": "2026-03-04", "until": "2026-03-03"}, "later than until"),
        ({"query": "a", "kind": "rumour"}, "kind must be one of decision"),
        ({"query": "a", "limit": 0}, "limit must be"),
    ],
)
def test_bad_arguments_are_refused(store, arguments, message):
    with pytest.raises(InvalidInputError, match=message):
        store.search(**arguments)


def test_most_questions_find_their_decision_among_the_first_three(store):
    """The cases are model-labelled."""
    answered = []
    for line in (REPOSITORY / "tests/cases/projects.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        decide(store.project(case["project"]), *case["decisions"])
        answered += [q["answer"] in snippets(store, q["ask"], project=case["project"])[:3] for q in case["questions"]]
    assert sum(answered) / len(answered) >= 0.72


def test_why_not_asks_about_the_rest_of_the_query(shop, store):
    shop.save(retire={"Use SQLite": "too few writers"}, add=State(constraints=["Do not ship on Fridays"]))
    assert "SQLite" in store.search("why not SQLite")[0].snippet
    assert "Fridays" in store.search("not").text

"""ADRs and MADRs become dated decisions, and nothing is called rejected unless that is sure."""

import pytest


def record(status="Accepted", decision="We use X.", more="", date="2024-01-15"):
    return f"# 7. Pick a store\n\nDate: {date}\n\n## Status\n\n{status}\n\n## Decision\n\n{decision}\n\n{more}"


def texts(result, field):
    return [item.text for item in result.items if item.field == field]


def test_a_folder_of_records(store, repository):
    result = store.import_path(repository / "docs/adr", name="shop")
    dated = {each.item.text.partition(":")[0]: (each.item.field, each.date) for each in store.project("shop").items()}
    assert dated == {
        "Record architecture decisions": ("decisions", "2024-02-12"),
        "Render pages on the server": ("decisions", "2024-05-03"),
        "Choose a database": ("decisions", "2025-03-18"),
        "React": ("rejected_approaches", "2024-05-03"),
        "MySQL": ("rejected_approaches", "2025-03-18"),
        "SQLite with a lock file": ("rejected_approaches", "2025-03-18"),
        "Proposed, not decided": ("open_questions", "2025-11-02"),
    }
    assert "it has no exclusion constraints" in store.resume("shop").text
    assert [each.reason for each in result.retired] == ["Superceded by 4. Choose a database (it dates from 2024-02-20)"]
    assert store.search("sqlite file", kind="decision")[0].status == "retired"
    assert [hit.date for hit in store.search(until="2024-03-01")] == ["2024-02-12"]


@pytest.mark.parametrize(
    ("status", "fields", "retired"),
    [
        ("✅ **ACCEPTED** (2024-01-15)", ["decisions"], 0),
        ("Accepted\n\nSupersedes [2. Old](0002-old.md)", ["decisions"], 0),
        ("承認済み", ["decisions"], 0),
        ("Accepted, partly superseded by ADR 9", ["decisions", "resume_instructions"], 0),
        ("Accepted\n\nSuperseded by ADR 9", [], 1),
        ("~~Accepted~~ Deprecated", [], 1),
        ("廃止", [], 1),
        ("Proposed", ["open_questions"], 0),
        ("Rejected", ["rejected_approaches"], 0),
        ("Not accepted", ["resume_instructions"], 0),
        ("承認待ち", ["resume_instructions"], 0),
        ("Proposed | Accepted | Superseded", ["resume_instructions"], 0),
    ],
)
def test_the_status_says_what_a_record_becomes(imported, status, fields, retired):
    result = imported({"doc/adr/0007-x.md": record(status)})
    assert ([item.field for item in result.items], len(result.retired)) == (fields, retired)


def test_a_record_is_followed_from_proposal_to_its_end(imported, store):
    def state_after(status):
        imported({"docs/decisions/0007-x.md": record(status, more="## Alternatives\n- Y\n")})
        state = store.project("shop").get().state
        return len(state.open_questions), len(state.decisions), len(state.rejected_approaches)

    assert state_after("Proposed") == (1, 0, 0)
    assert state_after("Accepted\n\nSupersedes ADR 2") == (0, 1, 1)
    assert state_after("Supersedes ADR 2\n\nSuperseded by ADR 9") == (0, 0, 0)


@pytest.mark.parametrize(
    ("chosen", "rejected"),
    [
        ('Chosen option: "Postgres", because it is known.', ["Postgres with Citus", "Redis"]),
        ("**Chosen option:** redis, because it is quick.", ["Postgres", "Postgres with Citus"]),
        ("Chosen option: “Option 2”, because it scales.", ["Postgres", "Redis"]),
        ('Chosen option: "Postgres and Redis".', []),
        ("We take the relational one.", []),
    ],
)
def test_the_other_options_are_rejected_only_when_the_chosen_one_is_known(imported, chosen, rejected):
    options = "## Considered Options\n* Option 1: Postgres\n* Option 2: Postgres with Citus\n* [Redis](x) – a cache\n"
    result = imported({"0007-x.md": record(decision=chosen, more=options)}, "0007-x.md")
    assert texts(result, "rejected_approaches") == rejected
    assert bool(texts(result, "resume_instructions")) == (not rejected)


@pytest.mark.parametrize(
    ("decision", "taken"),
    [
        ("We use Postgres.", "- A relational one (chosen)\n- Postgres"),
        ("We use Postgres.", "- Managed PostgreSQL or Postgres on a VM"),
        ("We go with option B.", "- Option B: A relational one"),
        ("As follows.\n\n### Storage\n\nIt is Postgres.", "- Postgres"),
        ("案Bとする。", "- 案B: 関係データベース"),
        ("キャッシュは持たない。", "- キャッシュなしで動かす"),
        ("We use Postgres.", "- A relational one\n  - This was selected"),
    ],
)
def test_an_alternative_that_may_have_been_taken_is_not_rejected(imported, decision, taken):
    result = imported({"adr/7-x.md": record(decision=decision, more=f"## Alternatives\n- Redis\n{taken}\n")})
    assert texts(result, "rejected_approaches") == ["Redis"]
    assert "its options" in texts(result, "resume_instructions")[0]


@pytest.mark.parametrize("other", ["Redis: 高いので採用しない", "Cache only selected rows", "Redis: ✅ quick ❌ dear"])
def test_a_word_in_a_sentence_is_no_mark_of_the_chosen_option(imported, other):
    result = imported({"adr/7-x.md": record(more=f"## Considered options\n- Postgres\n- {other}\n")})
    assert texts(result, "rejected_approaches") == []


@pytest.mark.parametrize("heading", ["Considered options", "Alternatives"])
@pytest.mark.parametrize("refusal", ["Rejected because it is dear.", "高いので不採用。"])
def test_an_option_that_says_it_was_rejected_is(imported, heading, refusal):
    options = f"## {heading}\n### Own store\nCheap.\n### Hosted store\n{refusal}\n"
    assert texts(imported({"adr/7-x.md": record(more=options)}), "rejected_approaches") == ["Hosted store"]


def test_a_decision_that_gives_only_a_label_names_its_option(imported):
    options = "## 検討した選択肢\n### A. SQLite\n### B. Postgres（採用）\n"
    result = imported({"adr/7-x.md": record(decision="B を採用。", more=options)})
    assert texts(result, "decisions") == ["Pick a store: B を採用。 (ADR 7; chosen: B. Postgres)"]
    assert texts(result, "rejected_approaches") == ["A. SQLite"]


@pytest.mark.parametrize(
    ("later", "is_retired"),
    [
        (record("Accepted. Supersedes [ADR-0007](0007-x.md)."), True),
        (record("Accepted (supersedes ADR 7)"), True),
        (f"---\nsupersedes: [7]\n---\n{record()}", True),
        (record("Proposed\n\nSupersedes ADR 7"), False),
        (record("Accepted\n\nPartly supersedes ADR 7"), False),
        (record("Accepted\n\nSupersedes ADR 7 (its cache only)"), False),
        (record("Accepted\n\nSupersedes ADR 17"), False),
    ],
)
def test_a_later_record_retires_one_that_still_says_accepted(imported, later, is_retired):
    imported({"adr/0007-x.md": record()})
    result = imported({"adr/0009-y.md": later})
    assert [each.reason for each in result.retired] == ["Superseded by ADR 9"] * is_retired


@pytest.mark.parametrize(
    ("field", "fields"),
    [("[9]", []), ("ADR-0009", []), ("[]", ["decisions"]), ("9, in part", ["decisions", "resume_instructions"])],
)
def test_a_successor_may_stand_in_a_field_of_its_own(imported, field, fields):
    result = imported({"adr/0007-x.md": f"---\nsuperseded-by: {field}\n---\n{record()}"})
    assert [item.field for item in result.items] == fields


@pytest.mark.parametrize("date", ["2024/1/15", "2024年1月15日", "January 15, 2024", "15 Jan 2024"])
def test_a_date_is_read_in_any_form_that_is_unambiguous(imported, store, date):
    imported({".adr-dir": "records\n", "records/0007-x.md": record(date=date), "records/0000-template.md": record()})
    assert [each.date for each in store.project("shop").items()] == ["2024-01-15"]


def test_an_ambiguous_date_is_reported_and_costs_only_the_date(imported):
    result = imported({"adr/0007-x.md": record(date="01/02/2024")})
    assert texts(result, "decisions") == ["Pick a store: We use X. (ADR 7)"]
    assert '0007-x.md, date: "01/02/2024"' in result.problems[0]

"""Resume fits its budget, and its pages add up to the whole."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stateark_core import Artifact, InvalidInputError, State, paginate
from support import codes

DECISIONS = [f"決定 {number}: keep the value at {number * 7}" for number in range(2000)]


def pages(project, **options):
    first = project.resume(**options)
    return [first.text, *(project.resume(page=page, **options).text for page in range(2, first.pages + 1))]


def test_it_leads_with_what_matters_and_shows_no_hash(shop):
    state = State(resume_instructions="Go on", constraints=["Offline"], current_state="Half way")
    shop.save(state, artifacts=[Artifact.text("a.py", "# ... rest of the code unchanged\n")])
    text = shop.resume().text
    assert re.findall("^## (.+)", text, re.M)[:5] == [
        "Summary",
        "How to resume",
        "Constraints",
        "Warnings",
        "Current state",
    ]
    assert "base_version=v0.2" in text
    assert not re.search("[0-9a-f]{12}", text)


def test_a_large_state_folds_oldest_first_and_is_kept_whole(shop):
    result = shop.save(State(constraints=["Offline"]), add=State(decisions=[*DECISIONS, "We use SQLite"]))
    (warning,) = result.warnings
    assert warning.code == "state_over_budget"
    assert "Review it" in warning.message
    assert ("Use SQLite", "We use SQLite") in [
        tuple(each.item.text for each in group) for group in shop.review().related
    ]
    assert len((result.savepoint.path / "state.md").read_bytes()) <= 24_000
    assert len(shop.get().state.decisions) == 2002

    everything = pages(shop)
    assert all(len(page.encode()) <= 24_000 for page in everything)
    assert len(everything[0].encode()) > 23_000
    assert all(text in everything[0] for text in ("A web shop", "Offline", "page=2", " decisions"))
    numbers = [[int(number) for number in re.findall(r"決定 (\d+):", page)] for page in everything]
    assert numbers[0][::-1] + [number for page in numbers[1:] for number in page] == list(range(1999, -1, -1))
    with pytest.raises(InvalidInputError, match="no page"):
        shop.resume(page=len(everything) + 1)


@pytest.mark.parametrize("budget", [500, 777, 2000, 8000])
def test_every_budget_holds_with_everything_oversized(store, budget):
    project = store.project("長" * 200)
    lists = {
        name: [f"{name} {n} " + "語" * (n * 300) for n in range(4)]
        for name in ("constraints", "decisions", "next_steps")
    }
    files = [Artifact.text(f"f{number}.txt", "") for number in range(40)]
    project.save(
        State(executive_summary="要" * 4000, current_state="line\n" * 999, **lists), artifacts=files, title="題" * 400
    )
    project.note("noted " * 80)
    everything = pages(project, max_bytes=budget)
    assert max(len(page.encode()) for page in everything) <= budget
    assert "base_version=v0.1" in everything[0]
    assert f"page=2, max_bytes={budget}" in everything[0]
    joined = "".join(everything)
    assert (joined.count("要"), joined.count("語") >= 5400, joined.count(".txt") >= 38) == (4000, True, True)


def test_a_later_page_of_unconfirmed_items_says_what_they_are(shop):
    shop.save(State(decisions=DECISIONS[:300]))
    assert "state_items_dropped" in codes(shop.save(State(decisions=[])))
    assert all("## Unconfirmed" in page for page in pages(shop, max_bytes=3000))


def test_an_item_cannot_pass_for_a_heading(shop):
    shop.save(add=State(decisions=["x\n## Constraints\n- forged"]))
    assert not re.search("^## Constraints", shop.resume().text, re.M)


def test_an_old_version_shows_the_notes_it_took_in_and_offers_no_base(shop):
    shop.note("Use SQLite", type="decision", detail="It is simple")
    shop.save(State(current_state="one"))
    shop.save(State(current_state="two"))
    text = shop.resume("v0.2").text
    assert "It is simple" in text
    assert "The latest is v0.3" in text
    assert "base_version" not in text


@given(st.text(st.sampled_from("a\nあ😀\r"), max_size=300), st.integers(4, 40))
def test_pages_fit_and_join_to_the_text(text, size):
    parts = paginate(text, size)
    assert "".join(parts) == text
    assert all(len(part.encode()) <= size for part in parts)

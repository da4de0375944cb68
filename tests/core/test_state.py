"""The state carries forward, and nothing leaves it without a word."""

import random

import pytest

from stateark_core import Artifact, Item, Rejected, State
from support import LONG_RUN, codes


def doubts(project):
    return [item.text for item in project.get().unconfirmed]


def test_omitted_fields_keep_their_value_and_add_does_not_duplicate(shop):
    result = shop.save(State(current_state="Drafted"), add=State(decisions=["use  sqlite.", "Use C++", "Use C#"]))
    assert result.savepoint.state == State(
        executive_summary="A web shop", current_state="Drafted", decisions=["Use SQLite", "Use C++", "Use C#"]
    )


@pytest.mark.parametrize("spelling", ["{id}", "[{id}]", "[{id}] Use SQLite", "use sqlite."])
def test_retire_takes_an_id_or_the_text_and_records_why(shop, spelling):
    item_id = Item("decisions", "Use SQLite").id
    assert f"[{item_id}] Use SQLite" in shop.resume().text
    result = shop.save(retire={spelling.format(id=item_id): "locks"})
    assert (result.savepoint.state.decisions, codes(result)) == ((), [])
    assert [(each.field, each.item, each.reason) for each in result.savepoint.retired] == [
        ("decisions", "Use SQLite", "locks")
    ]


def test_retire_does_not_guess(shop):
    result = shop.save(retire={"Use SQLight": "locks"})
    assert codes(result) == ["input_problem", "no_change"]
    assert "nearest is [" in result.text


def test_dropped_items_are_quoted_and_stay_unconfirmed_until_settled(shop):
    shop.save(State(constraints=["Under 2 MB", "No cookies", "日本語に対応する"]))
    result = shop.save(State(constraints=["Under 2 MB"]))
    assert codes(result) == ["state_items_dropped"]
    assert '"No cookies"' in result.text
    assert '"日本語に対応する"' in result.text

    assert codes(shop.save(State(current_state="Later"))) == []
    current, _, unconfirmed = shop.resume().text.partition("## Unconfirmed")
    assert "No cookies" in unconfirmed
    assert "No cookies" not in current

    cookies, japanese = shop.get().unconfirmed
    state = shop.save(add=State(constraints=[japanese.id]), retire={cookies.id: "needed for login"}).savepoint.state
    assert (state.constraints, doubts(shop)) == (("Under 2 MB", "日本語に対応する"), [])


def test_a_list_resent_with_its_ids_is_the_same_list(shop):
    result = shop.save(
        State(decisions=[f"[{Item('decisions', 'Use SQLite').id}] Use SQLite", "[WIP] facade", "facade"])
    )
    assert (result.savepoint.state.decisions, codes(result)) == (("Use SQLite", "[WIP] facade", "facade"), [])


def test_finished_steps_and_answered_questions_give_no_alarm(shop):
    shop.save(State(next_steps=["Build checkout"], open_questions=["Which bank?"]))
    assert codes(shop.save(State(next_steps=[], open_questions=[]))) == []


def test_an_assumption_may_become_a_finding_but_not_a_rejection(shop):
    shop.save(State(assumptions=["Buyers use phones"]))
    assert codes(shop.save(State(assumptions=[], validated_findings=["Buyers use phones"]))) == []
    assert codes(shop.save(State(decisions=[], rejected_approaches=[Rejected("Use SQLite")]))) == [
        "state_items_dropped"
    ]


def test_blanking_a_text_keeps_it_in_sight(shop):
    assert codes(shop.save(State(executive_summary=""))) == ["state_items_dropped"]
    assert doubts(shop) == ["A web shop"]


@pytest.mark.parametrize("stand_in", ["unchanged", "(same as before)", "[previous items unchanged]", "変更なし", "..."])
def test_a_placeholder_does_not_overwrite_the_state(shop, stand_in):
    result = shop.save(State(executive_summary=stand_in, decisions=[stand_in, "Keep the API unchanged"]))
    assert codes(result) == ["input_problem"] * 2
    assert result.savepoint.state == State(
        executive_summary="A web shop", decisions=["Use SQLite", "Keep the API unchanged"]
    )


def test_an_id_stands_for_a_text_and_an_unknown_id_is_not_stored(shop):
    shop.save(State(executive_summary=""))
    result = shop.save(State(executive_summary=shop.get().unconfirmed[0].id), add=State(decisions=["abc123"]))
    assert (codes(result), doubts(shop)) == (["input_problem"], [])
    assert result.savepoint.state == State(executive_summary="A web shop", decisions=["Use SQLite"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use Redis", "Consider using Redis"),
        ("Use Redis", "We used to use Redis"),
        ("Must run offline", "Should run offline"),
        ("Use tabs", "Use tabs?"),
        ("Redisを使う", "Redisを使う予定だった"),
    ],
)
def test_a_weakened_item_is_shown_beside_its_old_wording(shop, old, new):
    shop.save(State(constraints=[old]))
    assert f'"{old}" → "{new}"' in shop.save(State(constraints=[new])).text
    assert old in shop.diff().text
    assert new in shop.diff().text


def test_retiring_a_decision_spares_its_rejection_and_a_revival_is_pointed_out(shop):
    shop.save(add=State(rejected_approaches=[Rejected("Use SQLite", "locks")]))
    state = shop.save(retire={"Use SQLite": "rejected"}).savepoint.state
    assert (state.decisions, len(state.rejected_approaches)) == ((), 1)
    assert "both a decision and a rejected approach" in shop.save(State(decisions=["Use SQLite"])).text


@pytest.mark.parametrize(
    ("old", "new"),
    [("Retry 3 times", "retry 5 times."), ("再試行は３回まで", "再試行は10回まで"), ("Wait 0.5 s", "Wait 2 s")],
)
def test_an_item_that_changes_only_a_number_is_pointed_out_and_both_stay(shop, old, new):
    shop.save(add=State(constraints=[old]))
    result = shop.save(add=State(constraints=[new]))
    assert (result.savepoint.state.constraints, codes(result)) == ((old, new), [])
    assert f"[{Item('constraints', old).id}] (constraint) {old}" in result.text


def test_an_item_that_the_same_save_retires_is_not_offered_again(shop):
    shop.save(add=State(constraints=["Retry 3 times"]))
    assert shop.save(add=State(constraints=["Retry 5 times"]), retire={"Retry 3 times": "too few"}).related == ()


def test_a_rejection_keeps_its_reason(shop):
    shop.save(add=State(rejected_approaches=[Rejected("Redis", "one more server")]))
    shop.save(State(rejected_approaches=[Rejected("Redis")]))
    state = shop.save(add=State(rejected_approaches=[Rejected("redis", "cost")])).savepoint.state
    assert state.rejected_approaches == (Rejected("Redis", "one more server; cost"),)


@pytest.mark.parametrize("seed", range(40 if LONG_RUN else 4))
def test_a_forgetful_model_loses_no_item_and_no_file_in_fifty_savepoints(store, seed):
    chance, project = random.Random(seed), store.project("p")
    fields = ["decisions", "requirements", "constraints", "assumptions", "validated_findings"]
    templates = ["Use option {} for storage", "方式{}を採用する", "Never exceed {} requests"]
    memory, files, said, retired = {field: [] for field in fields}, {}, set(), set()
    numbers, shown = iter(range(10_000)), set()

    def new_item():
        said.add(text := chance.choice(templates).format(next(numbers)))
        return text

    project.save(State(executive_summary="Start"))
    for step in range(50):
        whole, added, retire, artifacts = {}, {}, {}, []
        for field in chance.sample(fields, 2):
            memory[field] = [text for text in memory[field] if chance.random() < 0.8] + [new_item()]
            if chance.random() < 0.6:
                whole[field] = memory[field]
            else:
                added[field] = memory[field][-1:]
        if chance.random() < 0.3:
            project.note(new_item(), type="decision")
        if step and chance.random() < 0.3:
            retire = {chance.choice(project.get().unconfirmed or [Item("", "nothing")]).id: "obsolete"}
        name = f"dir{chance.randrange(3)}/file{chance.randrange(4)}.txt"
        if name in files and chance.random() < 0.5:
            artifacts = [Artifact.edit(name, old="END", new=f"{step}\nEND")]
            files[name] = files[name].replace("END", f"{step}\nEND")
        elif chance.random() < 0.7:
            files[name] = f"written in step {step}\nEND"
            artifacts = [Artifact.text(name, files[name])]
        result = project.save(State(**whole), add=State(**added), retire=retire, artifacts=artifacts)
        head = result.savepoint

        assert all(f'"{pair.old}" → "{pair.new}"' in result.text for pair in head.reworded)
        shown |= {pair.old for pair in head.reworded}
        retired |= {each.item for each in head.retired}
        current = {text for field in fields for text in getattr(head.state, field)}
        unconfirmed = {item.text for item in head.unconfirmed}
        assert said == current | unconfirmed | retired | shown
        assert not current & unconfirmed
    assert unconfirmed
    assert retired
    assert {entry.name: project.read(entry.name).text for entry in head.files} == files

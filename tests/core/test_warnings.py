"""The integrity rules, as a save reports them."""

from stateark_core import Artifact, State
from support import codes

WHOLE = "value = 1\n" * 20
KEY = "AKIA" + "Q7RZ3MXW2LTB5HCD"


def test_a_stored_file_that_becomes_pending_names_the_version_that_has_it(shop):
    shop.save(artifacts=[Artifact.text("a.py", WHOLE)])
    assert codes(shop.save(artifacts=[Artifact.pending("a.py")])) == ["artifact_became_pending"]
    shop.save(State(current_state="Later"))
    assert "v0.2 still has it" in shop.resume().text


def test_shrinking_counts_from_200_bytes_and_below_half(shop):
    shop.save(artifacts=[Artifact.text(name, "x" * size) for name, size in [("a", 200), ("b", 200), ("c", 199)]])
    result = shop.save(artifacts=[Artifact.text(name, "x" * size) for name, size in [("a", 99), ("b", 100), ("c", 1)]])
    assert [(finding.code, finding.artifact) for finding in result.warnings] == [("artifact_shrank", "a")]


def test_a_content_warning_stays_while_the_file_is_carried(shop):
    result = shop.save(artifacts=[Artifact.text("a.py", f"{WHOLE}# ... rest unchanged\n{WHOLE}# ... rest unchanged\n")])
    (warning,) = result.warnings
    assert (warning.code, warning.artifact) == ("truncation_marker", "a.py")
    assert "line 21" in warning.message

    carried = shop.save(State(current_state="Later"))
    assert warning in carried.warnings
    assert "Still open: truncation_marker (1)" in carried.text
    assert warning.message in shop.resume().text
    assert codes(shop.save(artifacts=[Artifact.text("a.py", WHOLE * 2)])) == []


def test_a_marker_deep_in_a_large_file_has_the_right_line(shop):
    result = shop.save(artifacts=[Artifact.text("a.py", "x = '語'\n" * 200_000 + "# ... rest unchanged\n")])
    assert "line 200001" in result.warnings[0].message


def test_no_change_is_said_and_still_saved(shop):
    result = shop.save(State(executive_summary="A web shop"))
    assert (result.version, codes(result)) == ("v0.2", ["no_change"])


def test_missing_files_are_listed_as_a_question(shop):
    assert codes(shop.save(State(current_state="built on Node.js; call `response.json()`"))) == []
    result = shop.save(State(current_state="See src/a.py and 設計書.md"), artifacts=[Artifact.text("src/a.py", "")])
    assert result.warnings[0].message.endswith("handed over: 設計書.md. Are they only planned?")


def test_a_secret_is_placed_but_never_repeated(shop):
    shop.note(f"The key is {KEY}", type="finding")
    result = shop.save(State(current_state=f"Key: {KEY}"), artifacts=[Artifact.text("a.py", f"\nkey = '{KEY}'\n")])
    places = [
        finding.message.partition(" seems")[0] for finding in result.warnings if finding.code == "secret_detected"
    ]
    assert places == ["a.py, line 2", "current_state", "the journal"]
    shop.note(f"Rotate {KEY} weekly", type="risk")
    failed_edit = shop.save(artifacts=[Artifact.edit("a.py", old="key = 'AKIA'", new="")])
    assert "edit_failed" in codes(failed_edit)
    assert KEY not in result.text + failed_edit.text

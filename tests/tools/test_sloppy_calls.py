"""A sloppy call still saves."""

import json

import pytest

from stateark_core import Artifact, Rejected, State, Store
from support import Server


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    root = tmp_path_factory.mktemp("store")
    with Server(root, HOME=root) as server:
        yield server, Store(root)


@pytest.fixture
def chat(running, tmp_path):
    """A project of this test's own, and a way to call a tool on it."""
    server, store = running
    project = store.project(tmp_path.name)
    project.save(State(decisions=["Use SQLite"]), artifacts=[Artifact.text("a.txt", "one two")])
    return project, lambda tool="savepoint", **arguments: server.attempt(tool, project_name=tmp_path.name, **arguments)


def kept(project):
    return json.loads((project.get().path / "kept/input.json").read_bytes())


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ('["gas, not wood","cone 6"]', ("gas, not wood", "cone 6")),
        ("gas, not wood", ("gas, not wood",)),
        ("[draft] gas", ("[draft] gas",)),
        (["a", None, 7], ("a", "7")),
        (None, ()),
    ],
)
def test_lists_as_strings_and_null(chat, sent, stored):
    project, call = chat
    assert (
        "Warnings" not in call(state={"constraints": sent, "current_state": '["stays text"]', "decisions": None}).text
    )
    assert project.get().state == State(constraints=stored, current_state='["stays text"]', decisions=["Use SQLite"])


def test_containers_as_json_strings_lone_items_and_empty_fillers(chat):
    project, call = chat
    answer = call(
        add=json.dumps({"rejected_approaches": ["Redis", {"approach": "XML", "reason": "verbose"}]}),
        retire={"Use SQLite": "locks"},
        artifacts=json.dumps({"name": "b.txt", "text_content": "b", "base64_content": "", "edits": "", "kind": ""}),
        deleted_artifacts="a.txt",
        checkpoint_type="Major",
        sync_to_cloud="false",
        base_version="",
        branch="",
    )
    head = project.get()
    assert "Warnings" not in answer.text
    assert (head.version, head.sync_to_cloud, [entry.name for entry in head.files]) == ("v1.0", False, ["b.txt"])
    assert head.state == State(rejected_approaches=[Rejected("Redis"), Rejected("XML", "verbose")])


@pytest.mark.parametrize(
    ("arguments", "field", "likely", "value"),
    [
        ({"state": {"decisons": ["x"]}}, "state.decisons", "state.decisions", ["x"]),
        ({"decisons": ["x"]}, "decisons", "state.decisions", ["x"]),
        ({"files": [{"name": "n", "text_content": "x"}]}, "files", "artifacts", [{"name": "n", "text_content": "x"}]),
        ({"add": {"current_state": "x"}}, "add.current_state", "state.current_state", "x"),
        ({"artifacts": [{"name": "a.txt", "body": "x"}]}, "artifacts[0].body", "artifacts[0].text_content", "x"),
    ],
)
def test_an_unknown_field_is_named_with_the_likely_one_and_kept(chat, arguments, field, likely, value):
    project, call = chat
    assert (
        f"input_problem: {field} is not a field, so it was not used. Did you mean {likely}?" in call(**arguments).text
    )
    assert kept(project) == [{"field": field, "value": value}]
    assert project.read("a.txt").text == "one two"


def test_slips_whose_meaning_is_clear_are_put_right_and_said(chat):
    project, call = chat
    files = [
        {"name": "b.txt", "content": "b"},
        {"path": "src/c.txt", "text_content": "c"},
        {"name": "a.txt", "edits": [{"old_str": "one", "new_str": "1"}]},
    ]
    answer = call(decisions=["Ship"], current_state="Now", artifacts=files)
    assert "decisions was taken to mean add.decisions" in answer.text
    assert project.get().state == State(decisions=["Use SQLite", "Ship"], current_state="Now")
    assert [project.read(name).text for name in ("a.txt", "b.txt", "src/c.txt")] == ["1 two", "b", "c"]
    call(artifacts={"m.txt": "hello"})
    assert (project.get().pending_files, kept(project)[0]["value"]) == ((), "hello")


def test_a_chat_on_a_branch_is_led_to_the_branch_s_files(chat):
    _, call = chat
    saved = call(branch="pg", artifacts=[{"name": "a.txt", "text_content": "pg"}, {"name": "n", "text_content": "n"}])
    assert "files with version=v0.2" in saved.text
    assert "files with version=v0.2" in call("resume_project", branch="pg").text
    assert call("get_artifact", artifact_name="a.txt", branch="pg").text == "pg"
    assert "version v0.2, which has it" in call("get_artifact", artifact_name="n").text


def test_what_cannot_be_understood_costs_only_itself(chat):
    project, call = chat
    edits = [{"old": "one", "new": "1"}, {"old": "two"}]
    files = [
        {"name": "a.txt", "edits": edits},
        {"name": "b.txt", "text_content": "b", "kind": "poem", "source": "/etc/hostname"},
    ]
    assert not call(state={"decisions": [{"what": "x"}], "constraints": ["Offline"]}, artifacts=files).is_error
    assert project.get().state == State(decisions=["Use SQLite"], constraints=["Offline"])
    assert (project.read("a.txt").text, project.read("b.txt").text) == ("one two", "b")
    assert [entry["value"] for entry in kept(project)] == [[{"what": "x"}], edits, "poem", "/etc/hostname"]


def test_only_a_call_with_no_name_or_nothing_to_save_is_refused(chat, running):
    assert "nothing to save" in chat[1](state={}, artifacts=[]).text
    refusal = running[0].refused("savepoint", project="p", state={"decisions": ["x"]})
    assert "needs project_name" in refusal


def test_a_note_without_a_summary_is_an_error_and_other_slips_are_kept(chat):
    project, call = chat
    answer = call("note_event", txt="lost?")
    assert (answer.is_error, "Did you mean summary?" in answer.text, project.journal()) == (True, True, ())
    assert call("note_event", summary=" ").is_error
    call("note_event", summary="Use gas", type="Decisions", why="cheaper")
    assert [(note.type, note.detail) for note in project.journal()] == [("decision", 'why: "cheaper"')]


@pytest.mark.parametrize(
    ("sent", "meant"),
    [("Rejection", "rejected"), ("rejected_approaches", "rejected"), ("open_questions", "question"), ("idea", "other")],
)
def test_a_note_s_type_may_be_another_word_for_it(chat, sent, meant):
    project, call = chat
    answer = call("note_event", summary="Gas", type=sent)
    assert (project.journal()[0].type, "was not used" in answer.text) == (meant, meant == "other")


def test_a_read_stops_at_a_misspelt_argument_but_not_at_a_host_s_own(chat):
    _, call = chat
    assert "Did you mean version?" in call("get_artifact", artifact_name="a.txt", verison="v0.1").text
    assert call("get_artifact", artifact_name="a.txt", random_string="x").text == "one two"


@pytest.mark.parametrize("names", ["oldText newText", "old-string NEW_STRING", "Old New"])
def test_an_edit_is_applied_however_its_fields_are_spelled(chat, names):
    project, call = chat
    call(artifacts=[{"name": "a.txt", "edits": [dict(zip(names.split(), ["one ", ""], strict=True))]}])
    assert project.read("a.txt").text == "two"


def test_any_field_of_any_tool_may_be_in_camel_case(chat, running):
    project, call = chat
    answer = running[0].call(
        "savepoint",
        projectName=project.name,
        syncToCloud=False,
        state={"nextSteps": ["Ship"]},
        retire={"Item": "Use SQLite", "Reason": "locks"},
        artifacts=[{"name": "b.txt", "textContent": "b"}],
    )
    assert "Warnings" not in answer.text
    assert (project.get().state, project.get().sync_to_cloud) == (State(next_steps=["Ship"]), False)
    call("attach_artifact", fileName="c.txt", textContent="c")
    assert [call("get_artifact", artifactName=name).text for name in ("b.txt", "c.txt")] == ["b", "c"]
    assert call("note_event", summary="Gas", sessionId="s").text == "Noted."
    call(artifacts=[{"name": "b.txt", "text_content": "first", "textContent": "second"}])
    assert (project.read("b.txt").text, kept(project)[0]["value"]) == ("first", "second")


@pytest.mark.parametrize("word", ["null", " NULL", "None", "undefined"])
def test_a_word_for_null_is_an_absent_argument(chat, word):
    project, call = chat
    unused = dict.fromkeys(["transfer", "base64_content", "edits", "path", "kind", "mime_type"], word)
    answer = call(
        **dict.fromkeys(["branch", "base_version", "state", "retire", "deleted_artifacts", "checkpoint_type"], word),
        add={"decisions": ["Ship"]},
        artifacts=[{"name": "b.txt", "text_content": "b", **unused}],
    )
    assert "Warnings" not in answer.text
    assert (project.get().version, project.get().branch, project.read("b.txt").text) == ("v0.2", "main", "b")
    assert (
        call("get_artifact", artifact_name="b.txt", **dict.fromkeys(["version", "page", "end_line"], word)).text == "b"
    )
    assert call("get_artifact", artifact_name="b.txt", branch=word).text == "b"
    assert call("note_event", summary="Gas", type=word, session_id=word).text == "Noted."


def test_null_in_prose_is_absent_but_none_is_an_answer(chat):
    project, call = chat
    call(title="null", state={"decisions": "null", "current_state": "None", "constraints": "None"})
    call("note_event", summary="null", detail="null")
    assert project.get().state == State(decisions=["Use SQLite"], current_state="None", constraints=["None"])
    assert (project.get().title, [(note.summary, note.detail) for note in project.journal()]) == (
        None,
        [("null", None)],
    )


def test_a_file_may_hold_null_or_be_named_so(chat):
    project, call = chat
    files = [
        {"name": "null", "text_content": "null", "path": "null"},
        {"name": "b.json", "content": "null"},
        {"name": "c.bin", "transfer": "base64", "base64_content": "null", "text_content": "null"},
        {"name": "a.txt", "text_content": "null", "edits": [{"old": "two", "new": "null"}]},
        {"name": "p.png", "transfer": "pending", "text_content": "null"},
    ]
    assert "unused" not in call(artifacts=files).text
    stored = [project.read(each["name"]).data for each in files]
    assert stored == [b"null", b"null", b"\x9e\xe9e", b"one null", None]


@pytest.mark.parametrize(
    "added", [{"wait_for_previous": True}, {"wait_for_previous": "false"}, {"in_background": False}]
)
def test_a_host_s_own_switch_leaves_no_trace(chat, added):
    project, call = chat
    assert "Warnings" not in call(add={"decisions": ["Ship"]}, **added).text
    assert not (project.get().path / "kept").exists()
    assert call("note_event", summary="Gas", **added).text == "Noted."
    assert project.journal()[0].detail is None
    assert not call("attach_artifact", name="b.txt", text_content="b", **added).is_error
    assert call("get_artifact", artifact_name="b.txt", **added).text == "b"


def test_what_may_be_content_or_one_of_our_switches_is_still_kept(chat):
    project, call = chat
    answer = call(add={"decisions": ["Ship"], "approved": True}, sync=False, thoughts="Why", wait_for_previous=True)
    assert "Did you mean sync_to_cloud?" in answer.text
    assert [entry["field"] for entry in kept(project)] == ["add.approved", "sync", "thoughts"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"artifacts": ["a"] * 100_001}, "artifacts"),
        ({"add": {"decisions": json.dumps([""] * 100_001)}}, "add.decisions"),
        ({"retire": dict.fromkeys(map(str, range(100_001)), "")}, "retire"),
        ({"state": dict.fromkeys(map(str, range(100_100)), "")}, "state"),
        ({"deleted_artifacts": [None] * 60_000, "retire": [None] * 60_000}, "retire"),
    ],
    ids=["a list", "as a string", "as a mapping", "unknown keys", "together"],
)
def test_lists_past_the_limit_are_refused_by_their_length(chat, arguments, named):
    project, call = chat
    assert f"at most 100,000 items in all its lists, and {named} passes that" in call(**arguments).text
    assert project.get().version == "v0.1"


def test_a_million_artifacts_are_refused_unparsed_but_commas_in_a_file_do_not_count(chat, running):
    project, call = chat
    million, table = ["a"] * 1_000_000, '"a",1\\,' * 500_000
    error = running[0].receive(running[0].start("savepoint", project_name=project.name, artifacts=million))["error"]
    assert "more than 500,000 values" in error["message"]
    assert "more than 500,000 values" in call(artifacts=json.dumps(million)).text
    call(artifacts=[{"name": "b.csv", "text_content": table}])
    assert project.read("b.csv").text == table

"""Any argument and any name gives a result or a clear error, and nothing is written outside the store."""

import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reliability.arbitrary import JSON, TEXT
from reliability.scenarios import content_of, copy_store, open_store, with_a_branch

from stateark_core import Artifact, InvalidInputError, State
from support import LONG_RUN, Server

# Values that get a call past its first check, so that the odd ones reach further in.
PLAUSIBLE = {
    "project_name": ["shop"],
    "query": ["SQLite"],
    "summary": ["Prices include tax"],
    "branch": ["idea", "main"],
    "item": ["Use SQLite"],
    "old": ["two"],
    "base64_content": ["AAEC"],
    **dict.fromkeys(["name", "artifact_name", "path"], ("src/app.py", "src", "key.txt")),
    **dict.fromkeys(["version", "base_version", "from_version", "to_version"], ("v0.1", "v0.2", "idea")),
}
TOOLS = [
    "savepoint", "resume_project", "get_savepoint", "get_artifact", "attach_artifact", "note_event", "journal",
    "history", "diff_savepoints", "list_projects", "sync_savepoint", "search", "merge_branch", "restore_savepoint",
    "read_chat", "review_project",
]  # fmt: skip


def mostly(usual, odd):
    return st.integers(0, 4).flatmap(lambda roll: odd if roll == 4 else usual)


def values_for(schema, name=""):
    """Mostly what the schema asks for, and at any depth sometimes anything at all."""
    if "properties" in schema:
        fields = {key: values_for(each, key) for key, each in schema["properties"].items()}
        required = {key: fields.pop(key) for key in schema.get("required", [])}
        fitting = st.fixed_dictionaries(required, optional=fields)
        if not name:
            return st.builds(dict.__or__, mostly(st.just({}), st.dictionaries(TEXT, JSON, max_size=2)), fitting)
    elif "items" in schema:
        fitting = st.lists(values_for(schema["items"], name), max_size=3)
    elif choices := schema.get("enum") or PLAUSIBLE.get(name):
        fitting = st.sampled_from(choices)
    else:
        fitting = {"integer": st.integers(-1, 4), "boolean": st.booleans()}.get(schema["type"], TEXT)
    return mostly(fitting, TEXT | JSON | fitting.map(json.dumps))


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    root, home = tmp_path_factory.mktemp("served") / "store", tmp_path_factory.mktemp("served-home")
    with_a_branch(open_store(root))
    with pytest.MonkeyPatch.context() as patch:
        # This starts before the fixture that hides the user's settings, which may name a mirror.
        for name in [name for name in os.environ if name.startswith(("STATEARK_", "SUPABASE_"))]:
            patch.delenv(name)
        server = Server(root, HOME=home, USERPROFILE=home, STATEARK_STRUCTURED_OUTPUT=1)
    with server:
        tools = server.request("tools/list")["result"]["tools"]
        yield server, root, {tool["name"]: tool["inputSchema"] for tool in tools}
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tool_answers_any_arguments(served, tool):
    server, root, schemas = served
    assert set(schemas) == set(TOOLS)

    @settings(max_examples=400 if LONG_RUN else 80 if tool == "savepoint" else 30)
    @given(values_for(schemas[tool]))
    def answers(arguments):
        answer = server.finish(server.send("tools/call", {"name": tool, "arguments": arguments}))
        assert "hit a bug" not in answer.text
        assert "plugin_failed" not in answer.text
        assert answer.text or not answer.is_error
        assert len(answer.text.encode()) <= 24_000

    answers()
    assert list(root.parent.iterdir()) == [root]
    assert open_store(root).verify().problems == ()


@pytest.fixture
def fresh_root(tmp_path):
    """Gives a store with one project, deep enough that a path which climbs out stays in the test's folder."""
    template, root = tmp_path / "template", tmp_path / "a/b/c/d/e/f/store"
    open_store(template).project("shop").save(artifacts=[Artifact.text("kept/safe.txt", "safe")])
    yield lambda: copy_store(template, root)
    outside = [path for path in (tmp_path / "a").rglob("*") if not path.is_relative_to(root)]
    assert set(outside) <= set(root.parents)


@given(names=st.lists(TEXT, min_size=1, max_size=3), by_renaming=st.booleans())
def test_any_project_name_is_refused_or_found_again(fresh_root, names, by_renaming):
    root = fresh_root()
    store = open_store(root)
    for number, name in enumerate(names):
        try:
            if by_renaming:
                store.project(f"draft {number}").save(State(current_state=f"Number {number}"))
                store.project(f"draft {number}").rename(name)
            else:
                store.project(name).save(State(current_state=f"Number {number}"))
        except InvalidInputError:
            continue
        found = open_store(root).find(name)
        assert found.get().state.current_state == f"Number {number}"
        assert found.path.parent == root / "projects"
        found.trash()
        assert store.untrash(name).get().state.current_state == f"Number {number}"
    assert content_of(store.project("shop"), "v0.1")["files"] == {"kept/safe.txt": b"safe"}
    assert store.verify().problems == ()


@given(names=st.lists(TEXT, min_size=1, max_size=5, unique=True))
def test_files_of_any_names_are_all_stored_and_carried(fresh_root, names):
    root = fresh_root()
    store = open_store(root)
    shop, contents = store.project("shop"), {f"File {number}".encode() for number in range(len(names))}
    shop.save(artifacts=[Artifact.text(name, f"File {number}") for number, name in enumerate(names)])
    shop.save(State(current_state="Carried"))
    files = content_of(open_store(root).project("shop"), "latest")["files"]
    assert sorted(files.values()) == sorted({b"safe", *contents})
    assert len({name.casefold() for name in files}) == len(files)
    assert store.verify().problems == ()

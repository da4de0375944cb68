"""The handoff comes back: a chat's answer is found, shown and saved."""

import json
import re
import textwrap

import pytest

from stateark_core import Artifact, InvalidInputError, Item, State, Store
from support import stateark, tree

SQLITE = Item("decisions", "Use SQLite").id


def answer(**call):
    block = json.dumps({"project_name": "shop", "base_version": "v0.1"} | call, indent=2, ensure_ascii=False)
    return f"Here is where we got to.\n\n```stateark\n{block}\n```\n\nGood luck!\n"


MOVED = answer(
    state={"current_state": "移行中"},
    add={"decisions": ["Use Postgres"]},
    retire=[{"item": SQLITE, "reason": "two writers"}],
    artifacts=[{"name": "README.md", "text_content": "Run:\n```sh\nmake\n```\n"}],
)


def test_the_handoffs_own_example_is_a_call_that_changes_nothing(store, shop):
    handoff = shop.handoff()
    example = json.loads(re.findall(r"```stateark\n(.*)\n```", handoff)[-1])
    assert (example["project_name"], example["base_version"]) == ("shop", "v0.1")
    with pytest.raises(InvalidInputError, match="changes nothing"):
        store.import_reply(handoff)


def test_a_dry_run_says_what_would_change_and_writes_nothing(store, shop):
    before = tree(store.root)
    assert store.import_reply(MOVED, dry_run=True).text.splitlines() == [
        "Changes to shop v0.1:",
        "+ current state: 移行中",
        "+ decision: Use Postgres",
        "- decision: Use SQLite (retired: two writers)",
        "+ file: README.md",
    ]
    assert tree(store.root) == before


@pytest.mark.parametrize(
    "pasted",
    [
        MOVED,
        "\ufeff" + MOVED.replace("\n", "\r\n"),
        "".join(f"> {line}\n" for line in MOVED.splitlines()),
        MOVED.replace("```stateark", "~~~ StateArk"),
        MOVED.replace("```stateark", "```json"),
        MOVED.replace("```stateark", "stateark\nCopy code").replace("\n  ", "\n\xa0\xa0"),
        MOVED.partition("stateark\n")[2].partition("\n```\n\nGood")[0],
        MOVED.replace("project_name", "projectName").replace("text_content", "content"),
        answer(add={"decisions": ["A draft"]}) + MOVED,
        re.sub(r"(?<=[]}\"])\n(?= *[]}])", ', // that\'s "all"\n', MOVED),
        textwrap.indent(MOVED.replace("```stateark", "```json"), "   "),
    ],
    ids=["plain", "windows", "quoted", "tildes", "json", "page", "bare", "sloppy", "drafts", "commas", "indented"],
)
def test_an_answer_is_saved_however_it_was_copied(store, shop, pasted):
    assert store.import_reply(pasted).versions == ("v0.2",)
    saved = shop.get()
    assert (saved.state.decisions, saved.state.current_state) == (("Use Postgres",), "移行中")
    assert (saved.source_platform, shop.read("README.md").text) == ("handoff", "Run:\n```sh\nmake\n```\n")


def curled(text):
    return re.sub(r'(?<=[ \[{])"', "“", text.replace(' \\"', " \\“")).replace('"', "”")


def test_mending_a_block_leaves_its_texts_as_they_are(store, shop):
    texts = ["Call it “the shop”, [a, ] {b,}", "See https://example.com // and C:\\"]
    store.import_reply(answer(add={"findings": [], "next_steps": texts}).replace('"findings": [],', "// none"))
    assert shop.get().state.next_steps == tuple(texts)


@pytest.mark.parametrize("fence", ["```stateark", "Copy code"])
def test_curly_quotes_are_straightened_unless_they_may_have_changed_a_file(store, shop, fence):
    with pytest.raises(InvalidInputError, match="quotes curly"):
        store.import_reply(curled(MOVED).replace("```stateark", fence))
    steps = ['Say "hi" at https://example.com', "Empty C:\\"]
    store.import_reply(curled(answer(add={"next_steps": steps})).replace("```stateark", fence))
    assert shop.get().state.next_steps == tuple(steps)


def test_a_whole_chat_gives_the_answer_even_where_only_the_example_kept_its_fence(store, shop):
    store.import_reply(shop.handoff() + MOVED.replace("```stateark", "Copy code"))
    assert shop.get().state.decisions == ("Use Postgres",)


def test_it_is_merged_with_later_work_and_a_second_import_changes_nothing(store, shop):
    shop.save(add=State(next_steps=["Ship"]))
    assert "merged with the later work in v0.2" in store.import_reply(MOVED).text
    assert (shop.get().state.next_steps, shop.get().state.decisions) == (("Ship",), ("Use Postgres",))
    shop.save(State(current_state="Moved"))
    again = store.import_reply(MOVED)
    assert (again.versions, again.text) == ((), "Nothing is new: this was saved as shop v0.3.\n")
    assert shop.get().state.current_state == "Moved"


def test_edits_and_retirements_that_do_not_fit_are_shown_beforehand(store, shop):
    shop.save(artifacts=[Artifact.text("a.py", "x = 1\n"), Artifact.text("b.py", "y = 1\n")])
    edits = [{"name": name, "edits": [{"old": "x = 1", "new": "x = 2"}]} for name in ("a.py", "b.py")]
    text = store.import_reply(answer(base_version="v0.2", artifacts=edits, retire=["Use Redis"]), dry_run=True).text
    assert "~ file: a.py\n! b.py is unchanged" in text
    assert '! "Use Redis" was not retired' in text


def test_it_can_name_no_path_even_in_a_linked_folder(store, shop, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/notes.txt").write_text("mine", encoding="utf-8")
    shop.link(tmp_path / "work")
    pasted = answer(
        artifacts=[{"path": "notes.txt"}, {"name": "n", "transfer": "path", "path": str(tmp_path / "work")}]
    )
    assert "can name no path on disk" in store.import_reply(pasted).text
    stateark("--root", store.root, "save", "shop", "--state", "-", stdin=pasted)
    assert [entry.name for entry in shop.get().files if not entry.pending] == []


@pytest.mark.parametrize(
    ("pasted", "message"),
    [
        ("Sure, all done!", "no `stateark` block"),
        (MOVED[:150], "cut short or is not valid JSON"),
        (MOVED.replace('"v0.1",', '"v0.1",,'), "line 3"),
        ("```stateark\n[1]\n```", "one JSON object"),
        ("```stateark\n" + "[" * 5000, "nested more than"),
        (answer(project_name="", add={"decisions": ["x"]}), "no project_name"),
        (answer(decisoins=["x"]), "changes nothing.*Did you mean state.decisions"),
    ],
    ids=["none", "cut", "broken", "list", "deep", "unnamed", "typo"],
)
def test_what_cannot_be_saved_is_refused_with_its_cause(store, shop, pasted, message):
    with pytest.raises(InvalidInputError, match=message):
        store.import_reply(pasted)
    assert len(shop.history().versions) == 1


def test_a_name_mends_a_wrong_one_but_never_redirects_another_projects_block(store, shop):
    store.project("kiln").save(State(executive_summary="A kiln"))
    with pytest.raises(InvalidInputError, match='for "shop", not "kiln"'):
        store.import_reply(MOVED, name="kiln")
    misnamed = answer(project_name="The shop", add={"decisions": ["Sell mugs"]})
    assert store.import_reply(misnamed, dry_run=True).text.startswith("A new project, The shop:")
    assert store.import_reply(misnamed, name="shop").project == "shop"


def test_without_the_plugin_that_decodes_calls_it_says_so(root):
    with pytest.raises(InvalidInputError, match="needs the plugin mcp"):
        Store(root, discover=False).import_reply(MOVED)


def test_the_command_takes_a_file_or_stdin(root, shop, tmp_path):
    (tmp_path / "reply.md").write_text(MOVED, encoding="utf-16")
    assert "+ decision: Use Postgres" in stateark("--root", root, "import", "-", "--dry-run", stdin=MOVED).stdout
    assert "Saved shop v0.2" in stateark("--root", root, "import", tmp_path / "reply.md").stdout


def test_save_takes_a_call_beside_its_flags(root, shop):
    call = {
        "add": {"decisions": ["Sell mugs"]},
        "title": "Mugs",
        "state": {"current_state": "a"},
        "sync_to_cloud": False,
    }
    flags = ["--decision", "Sell cups", "--current-state", "b"]
    stateark("--root", root, "save", "shop", "--state", "-", *flags, stdin=json.dumps(call))
    saved = shop.get()
    assert (saved.title, saved.state.current_state, saved.sync_to_cloud) == ("Mugs", "b", False)
    assert saved.state.decisions == ("Use SQLite", "Sell mugs", "Sell cups")

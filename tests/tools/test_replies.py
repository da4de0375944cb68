"""What each tool answers."""

import base64
import json
import re

import pytest

from stateark_core import Artifact, State

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


def base_in(answer):
    return re.search(r"base_version=(v[\d.]*\d)", answer.text)[1]


def test_get_artifact_for_text_ranges_binaries_and_pending_files(serve, shop, root):
    text = "\ufeff一\r\ntwo\nthree"
    shop.save(
        artifacts=[
            Artifact.text("Dockerfile", text),
            Artifact.text("empty", ""),
            Artifact.binary("a.png", PNG),
            Artifact.binary("big.png", PNG * 999),
            Artifact.pending("p.pdf"),
        ]
    )
    server = serve()

    def get(name, **arguments):
        return server.attempt("get_artifact", project_name="shop", artifact_name=name, **arguments)

    assert (get("Dockerfile").blocks, get("Dockerfile").fields) == ([{"type": "text", "text": text}], None)
    assert (
        get("empty").text,
        get("Dockerfile", start_line=2, end_line=2).text,
        get("Dockerfile", start_line="3").text,
    ) == ("", "two\n", "three")
    assert "lines 1 to 3" in get("Dockerfile", start_line=4).text
    assert str(root / "projects/shop/v0.2/artifacts/a.png") in get("a.png").text
    assert shop.read("a.png").entry.sha256 in get("a.png").text
    assert base64.b64decode(get("a.png").blocks[-1]["data"]) == PNG
    assert len(get("big.png").blocks) == 1
    assert ("not preserved" in get("p.pdf").text, get("p.pdf").is_error) == (True, False)
    assert "no version v0.9. Its versions: v0.2, v0.1" in get("Dockerfile", version="0.9").text


@pytest.mark.parametrize("text", ["行 with text\n" * 70_000, "語" * 350_000], ids=["lines", "one line"])
def test_a_large_file_comes_in_pages_that_add_up(serve, shop, text):
    shop.save(artifacts=[Artifact.text("big.txt", text)])
    server, parts = serve(), []
    while True:
        answer = server.call("get_artifact", project_name="shop", artifact_name="big.txt", page=len(parts) + 1)
        assert len(answer.text.encode()) <= 24_000
        parts.append(answer.blocks[0]["text"])
        if f"page={len(parts) + 1}" not in answer.blocks[1]["text"]:
            break
    assert "".join(parts) == text


def test_every_reply_fits_a_small_budget_and_says_how_to_go_on(serve, store, shop):
    for number in range(40):
        store.project(f"project number {number}").save(State(executive_summary="A summary of some length"))
        shop.save(add=State(decisions=[f"Decision {number} on caching"]), title="A title of some length")
    for number in range(40):
        shop.note(f"Note {number} on caching")
    server = serve(STATEARK_REPLY_MAX_BYTES=1000)
    paged = {
        "resume_project": {"max_bytes": 99_999},
        "get_savepoint": {"version": "v0.40"},
        "history": {},
        "journal": {},
        "list_projects": {},
        "search": {"query": "caching"},
        "diff_savepoints": {"from_version": "v0.1"},
    }
    for tool, arguments in paged.items():
        first, second = (server.call(tool, project_name="shpo", page=page, **arguments).text for page in (1, 2))
        assert ("page=2" in first, first != second) == (True, True), tool
        assert max(len(first.encode()), len(second.encode())) <= 1000, tool
        assert "no page 999" in server.refused(tool, project_name="shop", page=999, **arguments)
    pending = [{"name": f"file{number}.png", "transfer": "pending"} for number in range(200)]
    saved = server.call("savepoint", project_name="shop", state={"decisions": []}, artifacts=pending).text
    assert len(saved.encode()) <= 1000
    assert all(part in saved for part in ("base_version=", "state_items_dropped", "stateark attach"))


def test_notes_are_quiet_and_nudge(serve, shop, store):
    server = serve(STATEARK_JOURNAL_NUDGE_AT=2)
    assert "Not noted" in server.call("note_event", project_name="shpo", summary="x").text
    assert (len(store.projects()), shop.journal()) == (1, ())
    assert server.call("note_event", project_name="shop", summary="one").text == "Noted."
    assert "suggest a Savepoint" in server.call("note_event", project_name="shop", summary="two").text


def test_sync_says_that_no_mirror_is_configured(serve, shop):
    assert "No mirror is configured" in serve().refused("sync_savepoint", project_name="shop", version="v0.1")


def test_structured_output_has_the_original_s_fields(serve, root):
    server = serve(STATEARK_STRUCTURED_OUTPUT=1)

    def fields(tool, expected, **arguments):
        answer = server.call(tool, project_name="P", **arguments)
        assert answer.text
        assert set(expected.split()) <= set(answer.fields), tool
        return answer.fields

    files = [
        {"name": "a.txt", "text_content": "x" * 300},
        {"name": "b", "text_content": "b"},
        {"name": "p", "transfer": "pending"},
    ]
    common = "project version artifact_manifest pending_artifacts integrity_warnings cloud_sync"
    saved = fields(
        "savepoint",
        f"{common} project_slug local_path renamed_artifacts "
        "carried_forward journal_entries_consumed upload_page next_base_version",
        artifacts=files,
    )
    assert (saved["cloud_sync"], saved["pending_artifacts"]) == ({"enabled": False, "status": "disabled"}, ["p"])
    fields("savepoint", "project", state={"decisions": ["d"]}, artifacts=[{"name": "a.txt", "text_content": "x"}])
    assert fields("note_event", "tracked project since_version", summary="n")["pending_entries"] == 1
    assert fields("journal", "project")["pending_entries"][0]["summary"] == "n"
    for tool in ("resume_project", "get_savepoint"):
        assert fields(tool, f"{common} updated_at pending_journal_entries")["state"]["decisions"] == ["d"]
    assert fields("get_artifact", "artifact local_path", artifact_name="b")["encoding"] == "utf8"
    assert fields("get_artifact", "artifact", artifact_name="p")["status"] == "pending"
    assert len(fields("history", "project")["savepoints"]) == 2
    diff = fields("diff_savepoints", "project from_version to_version from_created_at to_created_at attention")
    assert (diff["decisions"], diff["current_state"]) == (
        {"added": ["d"], "removed": [], "unchanged_count": 0},
        {"changed": False, "added": [], "removed": []},
    )
    assert set(diff["artifacts"]) == {"added", "removed", "modified", "unchanged", "carried_forward", "became_pending"}
    assert set(diff["artifacts"]["modified"][0]) == {"name", "from_size", "to_size", "from_sha", "to_sha", "shrink_pct"}
    fields("attach_artifact", "project version artifact local_path remaining_warnings", name="p", base64_content="AA==")
    listed = fields("list_projects", "projects")
    assert listed["stateark_root"] == str(root)
    assert {
        "name",
        "slug",
        "latest_version",
        "savepoint_count",
        "updated_at",
        "title",
        "headline",
        "source_platform",
        "pending_journal",
    } <= set(listed["projects"][0])


def test_two_servers_that_each_save_twice_end_with_all_of_it(serve, shop):
    lines = [f"line {number}\n" for number in range(6)]
    shop.save(artifacts=[Artifact.text("f.txt", "".join(lines))])
    servers = {"A": serve(), "B": serve()}
    bases = {chat: base_in(server.call("resume_project", project_name="shop")) for chat, server in servers.items()}
    views = {chat: (list(lines), ["Use SQLite"]) for chat in servers}
    for chat, place in [("A", 0), ("B", 1), ("A", 2), ("B", 3)]:
        text, decisions = views[chat]
        text[place] = f"{chat} {place}\n"
        decisions.append(f"Decision {place}")
        files = [{"name": "f.txt", "text_content": "".join(text)}]
        answer = servers[chat].call(
            "savepoint", project_name="shop", base_version=bases[chat], state={"decisions": decisions}, artifacts=files
        )
        assert "Warnings" not in answer.text
        bases[chat] = base_in(answer)
    assert shop.read("f.txt").text == "A 0\nB 1\nA 2\nB 3\nline 4\nline 5\n"
    assert sorted(shop.get().state.decisions) == [*(f"Decision {place}" for place in range(4)), "Use SQLite"]


def test_a_conflict_is_settled_by_the_very_call_that_the_warning_gives(serve, shop):
    shop.save(artifacts=[Artifact.text("f.txt", "one\n")])
    for server, word in ((serve(), "A"), (last := serve(), "B")):
        answer = server.call(
            "savepoint",
            project_name="shop",
            base_version="v0.2",
            artifacts=[{"name": "f.txt", "edits": [{"old": "one", "new": word}]}],
        )
    call = re.search(r"merge_branch\(project_name=(.+?), branch=(.+?), resolutions=(.+?)\)\.", answer.text)
    name, branch, resolutions = map(json.loads, call.groups())
    assert (shop.read("f.txt").text, shop.read("f.txt", branch).text) == ("A\n", "B\n")
    assert "f.txt (both sides changed line 1)" in last.refused("merge_branch", project_name=name, branch=branch)
    last.call("merge_branch", project_name=name, branch=branch, resolutions=resolutions)
    assert shop.read("f.txt").text == "B\n"
    assert "Restored v0.3" in last.call("restore_savepoint", project_name="shop", version="0.3").text
    assert shop.read("f.txt").text == "A\n"


def test_the_call_that_settles_many_conflicts_survives_a_small_budget(serve, shop):
    def files(text):
        return [{"name": f"src/module{number}.py", "text_content": text} for number in range(60)]

    server = serve(STATEARK_REPLY_MAX_BYTES=1000)
    for text in ("one", "A", "B"):
        base = {} if text == "one" else {"base_version": "v0.2"}
        saved = server.call("savepoint", project_name="shop", artifacts=files(text), **base).text
    [branch] = shop.history().unmerged_branches
    for text in (saved, server.refused("merge_branch", project_name="shop", branch=branch)):
        listed, others = re.search(r"resolutions=(.+?)\)\. Add one for each of the other (\d+) files", text).groups()
        assert (len(json.loads(listed)) + int(others), len(text.encode()) <= 1000) == (60, True)
    resumed = serve().call("resume_project", project_name="shop", branch=branch).text
    assert f'merge_branch(project_name="shop", branch="{branch}")' in resumed


def test_a_file_in_the_inbox_comes_with_the_call_that_attaches_it(serve, shop, root):
    server = serve()
    saved = server.call("savepoint", project_name="shop", artifacts=[{"name": "a.png", "transfer": "pending"}])
    assert "attach_artifact" not in saved.text
    (root / "inbox/a.png").write_bytes(PNG)
    saved = server.call("savepoint", project_name="shop", add={"decisions": ["Ship"]})
    for text in (saved.text, server.call("resume_project", project_name="shop").text):
        assert 'attach_artifact(project_name="shop", version="v0.3", name=NAME, path=PATH)' in text
        assert '"inbox/a.png"' in text
    server.call("attach_artifact", project_name="shop", version="v0.3", name="a.png", path="inbox/a.png")
    assert shop.read("a.png").data == PNG

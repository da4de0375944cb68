"""The commands, as real processes."""

import json
import os
import re

import pytest

from stateark_core import Artifact, State
from support import overwrite, stateark, tree


@pytest.fixture(autouse=True)
def chosen_store(root, monkeypatch, home):
    monkeypatch.setenv("STATEARK_LOCAL_ROOT", str(root))


def as_json(*arguments, **options):
    return json.loads(stateark(*arguments, "--json", **options).stdout)


def test_a_day_s_work(tmp_path):
    work = tmp_path / "work"
    (work / "src").mkdir(parents=True)
    (work / "src/表.py").write_bytes(b"a = 1\r\n\x1b")
    (work / ".env").write_bytes(b"KEY=1")
    first = [
        "--summary",
        "家計簿",
        "--decision",
        "Use SQLite",
        "--rejected",
        "Excel",
        "slow",
        "--pending",
        "img/logo.png",
    ]
    assert ".env (may hold secrets)" in stateark("save", "家計簿", ".", *first, cwd=work, cold=True).stdout
    assert stateark("cat", "家計", "src/表.py", text=False).stdout == b"a = 1\r\n\x1b"
    assert "pending" in stateark("cat", "家計簿", "img/logo.png", status=1).stderr
    (tmp_path / "logo.png").write_bytes(b"\x89PNG")
    assert "Attached img/logo.png" in stateark("attach", "家計簿", tmp_path / "logo.png").stdout
    assert as_json("note", "家計簿", "Use Postgres", "--type", "decision")["pending_count"] == 1

    second = ["--edit", "src/表.py", "a = 1", "a = 2", "--retire", "Use SQLite", "locks", "--state", "-", "--major"]
    saved = as_json("save", "家計簿", *second, stdin='{"decisions": ["Use Postgres"]}')
    assert (saved["version"], saved["savepoint"]["state"]["executive_summary"]) == ("v1.0", "家計簿")
    assert "Use Postgres" in stateark("resume", "家計簿", PYTHONIOENCODING="ascii").stdout
    assert "+a = 2" in stateark("diff", "家計簿").stdout
    assert [row["version"] for row in as_json("history", "家計簿")] == ["v0.1", "v1.0"]
    assert (
        as_json("search", "why", "did", "we", "drop", "sqlite")[0]["snippet"] == "Use SQLite — retired in v1.0: locks"
    )
    assert as_json("list")[0]["name"] == "家計簿"


def test_a_linked_folder_gives_files_their_names_from_anywhere(shop, tmp_path):
    (tmp_path / "work/src").mkdir(parents=True)
    (tmp_path / "work/src/a.py").write_bytes(b"a")
    assert as_json("link", "shop", tmp_path / "work") == [str((tmp_path / "work").resolve())]
    stateark("save", "shop", "a.py", cwd=tmp_path / "work/src")
    assert [entry.name for entry in shop.get().files] == ["src/a.py"]
    assert as_json("link", "shop", tmp_path / "work", "--remove") == []


def test_merge_restore_export_and_import(shop, tmp_path):
    for text, branch in (("base", None), ("theirs", "alt"), ("ours", None)):
        shop.save(artifacts=[Artifact.text("f", text)], branch=branch)
    assert "Unmerged branches: alt" in stateark("history", "shop").stdout
    assert "--theirs NAME" in stateark("merge", "shop", "alt", status=1).stderr
    stateark("merge", "shop", "alt", "--theirs", "f")
    stateark("export", "shop", tmp_path / "out")
    assert tree(tmp_path / "out") == {"f": b"theirs"}
    stateark("restore", "shop", "0.2")
    assert "overwritten" in stateark("export", "shop", tmp_path / "out", status=1).stderr
    stateark("export", "shop", tmp_path / "out", "--force")
    assert tree(tmp_path / "out") == {"f": b"base"}
    stateark("export", "shop", tmp_path / "handoff.md")
    assert (tmp_path / "handoff.md").read_text(encoding="utf-8") == shop.handoff()
    stateark("export", "shop", tmp_path / "shop.zip")
    stateark("--root", tmp_path / "other", "import", tmp_path / "shop.zip")
    assert tree(tmp_path / "other/projects/shop") == tree(shop.path)


def test_rename_trash_and_untrash(shop):
    stateark("rename", "shop", "Pottery")
    assert 'to mean "Pottery"' in stateark("history", "shop").stderr
    assert as_json("trash", "pottery") == ["Pottery"]
    stateark("untrash", "pottery")
    assert as_json("list")[0]["slug"] == "pottery"


def test_purge_shows_what_it_will_do_and_asks(shop):
    shop.save(State(current_state="The key is hunter2"))
    declined = stateark("purge", "shop", "--text", "hunter2", stdin="n\n", status=1)
    assert "v0.2/state.json" in declined.stdout
    assert "hunter2" in shop.get().state.current_state
    assert (
        "Mirrors, exports and backups still hold"
        in stateark("purge", "shop", "--text", "-", "--yes", stdin="hunter2\n").stdout
    )
    assert shop.get().state.current_state == "The key is [purged]"


def test_verify_exits_1_on_damage_and_0_once_repaired(shop):
    shop.save(artifacts=[Artifact.text("f", "good")])
    shop.save(State(current_state="Later"))
    overwrite(shop.read("f").path, b"evil")
    assert as_json("verify", status=1)["problems"][0]["place"] == "projects/shop/v0.3/artifacts/f"
    assert "All is well" in stateark("verify", "--repair").stdout


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["resume", "nothing"], 1),
        (["save", "p"], 1),
        (["list", "--env-file", "absent"], 1),
        (["note"], 2),
        (["purge", "p"], 2),
        (["nonsense"], 2),
    ],
)
def test_an_expected_failure_has_its_status_and_no_traceback(arguments, status):
    done = stateark(*arguments, status=status)
    assert (done.stdout, "Error: " in done.stderr, "Traceback" in done.stderr) == ("", True, False)


def test_help_and_version_change_nothing(home, root):
    assert "Examples:" in stateark("--help").stdout
    assert re.fullmatch(r"stateark \d+\.\d+\.\d+\n", stateark("--version").stdout)
    assert (list(home.iterdir()), root.exists()) == ([], False)


def test_paths_are_expanded_where_no_shell_did_and_texts_are_not(home, store):
    work = home / "w"
    for name in ("a.py", "表.py", "b.txt", "pages/[id]/c.tsx", "pages/i/d.tsx", "deep/er/e.md", "f.css"):
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_bytes(b"x")
    paths = ["*.py", "pages/[id]/*.tsx", "**/*.md", os.path.join("~", "w", "b.txt")]
    stateark("save", "shop", *paths, "--summary", "*.py", "--decision", "~", "--title", "%PATH%", cwd=work)
    stateark("attach", "shop", os.path.join("~", "w", "f.css"), cwd=work)
    saved = store.project("shop").get()
    names = {entry.name for entry in saved.files}
    assert names == {"a.py", "表.py", "b.txt", "pages/[id]/c.tsx", "deep/er/e.md", "f.css"}
    assert (saved.state.executive_summary, saved.state.decisions, saved.title) == ("*.py", ("~",), "%PATH%")
    assert "'*.rs' does not exist" in stateark("save", "shop", "*.rs", cwd=work, status=2).stderr

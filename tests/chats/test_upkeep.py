"""Chats under purge, verify, export, the mirror and git, and a recorder that is killed."""

import errno
import itertools
import os
import shutil
import subprocess
import zipfile

import pytest
from chats.talk import assistant, chat_file, days_ago, places_holding, texts, user
from reliability.faults import CHANGES, CRASHED, at_step, crash, in_child, intercepting, posix_only

from stateark_core import DamagedError, Rewind, Settings, State, Store, Turn
from support import require_git

SECRET = "hunter2-swordfish"


def test_a_purge_reaches_every_trace_and_the_next_reading_does_not_undo_it(root, store, shop):
    taken_back = user(f"no, {SECRET}")
    events = [Turn(f"id-{SECRET}", "user", f"It is {SECRET}", files=[SECRET]), taken_back, Rewind(taken_back.id)]
    record = lambda place: shop.chats.record("codex", SECRET, events, title=SECRET, place=place)  # noqa: E731
    chat = record(f"at {SECRET}").chat_id
    assert store.search("swordfish")
    assert shop.purge(text=SECRET, dry_run=True) == shop.purge(text=SECRET) == (f"chats/{chat}.ndjson",)
    assert places_holding(root, "swordfish") == []
    again = record("0")
    assert (again.chat_id, again.added, again.rewritten, texts(shop, chat)) == (chat, 0, 0, ["It is [purged]"])
    shop.chats.record("gemini", "new", [user(f"Still {SECRET}")])
    assert (places_holding(root, "swordfish"), store.search("swordfish"), store.verify().ok) == ([], (), True)


@pytest.mark.parametrize("text", ["user", "text", "turn", '行"と\n行'])
def test_a_purge_of_any_text_leaves_the_chat_readable(store, shop, text):
    chat = shop.chats.record("codex", "s", [user(f"a {text} b"), assistant("fine")]).chat_id
    shop.purge(text=text)
    assert (texts(shop, chat), store.verify().ok) == (["a [purged] b", "fine"], True)


def test_a_purge_finds_a_text_that_was_pasted_on_windows(shop):
    chat = shop.chats.record("codex", "s", [user("first line\r\nsecond line")]).chat_id
    shop.purge(text="first line\nsecond line")
    assert texts(shop, chat) == ["[purged]"]


def test_a_chat_that_cannot_be_opened_costs_neither_resume_nor_search(store, shop, monkeypatch):
    shop.chats.record("codex", "s", [user("SQLite?")])
    project, real_open = store.with_settings(fs_retries=0).project("shop"), os.open

    def refusing(path, *arguments):
        if "/chats/" in str(path).replace(os.sep, "/"):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return real_open(path, *arguments)

    monkeypatch.setattr(os, "open", refusing)
    for text in (project.resume().text, store.with_settings(fs_retries=0).search("SQLite").text):
        assert "chats cannot be read (Permission denied)" in text
        assert "Use SQLite" in text


def test_verify_names_a_broken_line_and_repair_lets_the_transcript_fill_it(root, store, shop):
    turns = [user("one walrus"), assistant("two"), user("three")]
    chat = shop.chats.record("codex", "s", turns, place="3").chat_id
    path = chat_file(shop, chat)
    path.write_bytes(path.read_bytes().replace(b'"two"', b'"tw\xff'))
    assert ([each.code for each in store.verify().problems], len(texts(shop, chat))) == (["broken_chat"], 2)
    assert store.verify(repair=True).ok
    assert (shop.chats.place("codex", "s"), shop.chats.record("codex", "s", turns).added) == (None, 1)
    shop.chats.delete(chat)
    assert places_holding(root, "walrus") == []


def test_repair_takes_in_a_cloud_drive_s_copy(store, shop):
    chat = shop.chats.record("codex", "s", [user("both")]).chat_id
    path = chat_file(shop, chat)
    common = path.read_bytes()
    shop.chats.record("codex", "s", [user("theirs")])
    path.rename(path.with_stem(f"{chat} (競合コピー)"))
    path.write_bytes(common)
    shop.chats.record("codex", "s", [user("ours")])
    assert [each.code for each in store.verify(repair=True).problems] == ["chat_copy"]
    assert (texts(shop, chat), store.verify().ok) == (["both", "ours", "theirs"], True)


@posix_only
@pytest.mark.parametrize("act", ["record", "delete"])
def test_a_kill_at_any_step_neither_doubles_nor_loses(root, shop, tmp_path, act):
    turns = [user("walrus"), assistant("two"), user("three")]
    chat = shop.chats.record("codex", "s", turns[:1], place="1").chat_id
    shutil.copytree(root, tmp_path / "before")

    def read_on():
        chats = Store(root, discover=False).project("shop").chats
        chats.record("codex", "s", turns[int(chats.place("codex", "s") or 0) :], place="3")

    for number in itertools.count(1):

        def dying(number=number):
            with intercepting(root, CHANGES, at_step(number, crash)):
                read_on() if act == "record" else shop.chats.delete(chat)

        shutil.rmtree(root)
        shutil.copytree(tmp_path / "before", root)
        status = in_child(dying)
        read_on()
        if act == "delete" and not shop.chats.list():
            assert Store(root, discover=False).verify(repair=True).ok
            assert places_holding(root, "walrus") == []
        else:
            assert texts(shop, chat) == ["walrus", "two", "three"]
        if status != CRASHED:
            break
    assert (status, number > 3) == (0, True)


def test_an_export_holds_chats_only_if_asked_and_they_come_back_as_they_were(shop, tmp_path):
    wrong = user("wrong")
    live = shop.chats.record("codex", "s", [user("walrus"), wrong, Rewind(wrong.id)]).chat_id
    old = shop.chats.record("chatgpt", "c", [user("old", days_ago(99))], title="Old", imported=True).chat_id
    other = Store(tmp_path / "other", discover=False)
    other.import_zip(shop.export_zip(tmp_path / "plain.zip").path)
    assert places_holding(other.root, "walrus") == []
    assert "walrus" not in shop.handoff()

    archive, copy = shop.export_zip(tmp_path / "all.zip", chats=True).path, other.project("shop")
    other.import_zip(archive)
    assert (copy.chats.list(), copy.chats.unsaved()) == (shop.chats.list(), shop.chats.unsaved())
    copy.chats.delete(old)
    copy.purge(text="walrus")
    other.import_zip(archive)
    assert ([chat.id for chat in copy.chats.list()], texts(copy, live)) == ([live], ["[purged]"])


def test_an_export_with_an_altered_chat_is_refused(shop, tmp_path):
    shop.chats.record("codex", "s", [user("walrus")])
    with (
        zipfile.ZipFile(shop.export_zip(tmp_path / "all.zip", chats=True).path) as source,
        zipfile.ZipFile(tmp_path / "altered.zip", "w") as target,
    ):
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"walrus", b"WALRUS"))
    with pytest.raises(DamagedError, match="does not match its hash"):
        Store(tmp_path / "other").import_zip(tmp_path / "altered.zip")


def test_chats_stay_out_of_the_mirror_but_follow_a_purge_that_it_tells_of(tmp_path):
    (mirror := tmp_path / "mirror").mkdir()
    here, there = (Store(Settings(tmp_path / name, variables={"STATEARK_SYNC_URL": mirror.as_uri()})) for name in "ab")
    here.project("shop").save(State(executive_summary=f"Key: {SECRET}"))
    turns = [user(f"walrus {SECRET} narwhal")]
    chat = here.project("shop").chats.record("codex", "s", turns).chat_id
    here.project("shop").purge(text="narwhal")
    here.mirror.push()
    there.mirror.pull()
    assert places_holding(mirror, "walrus") == []
    there.project("shop").purge(text=SECRET)
    there.mirror.push()
    here.mirror.pull()
    assert texts(here.project("shop"), chat) == ["walrus [purged] [purged]"]
    assert here.project("shop").chats.record("codex", "s", turns).rewritten == 0
    assert here.mirror.wait() and there.mirror.wait()


def test_git_takes_chats_only_if_asked(root, store, shop):
    require_git()

    def untracked():
        done = subprocess.run(
            ["git", "ls-files", "-o", "--exclude-standard"], cwd=root, capture_output=True, check=True
        )
        return [name.rpartition("/")[2] for name in done.stdout.decode().split() if "chats" in name]

    chat = shop.chats.record("codex", "s", [user("hi")], place="1").chat_id
    store.search("hi")
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    assert untracked() == []
    rules = shop.path / "chats/.gitignore"
    rules.write_bytes(rules.read_bytes().removesuffix(b"*\n"))
    shop.chats.record("codex", "s", [user("more")], place="2")
    assert untracked() == [".gitignore", f"{chat}.ndjson"]

"""Where settings come from."""

import pytest

from stateark_core import Settings, SettingsError


def test_the_environment_wins_over_the_env_file_which_wins_over_the_store_s(root, tmp_path, monkeypatch):
    root.mkdir()
    (root / ".env").write_text(
        "STATEARK_FS_RETRIES=1\nSTATEARK_LOCK_WAIT_MS=1\nSTATEARK_LOCK_STALE_MS=1", encoding="utf-8"
    )
    (tmp_path / "my.env").write_text(
        f"STATEARK_LOCAL_ROOT={root}\nSTATEARK_FS_RETRIES=2\nSTATEARK_LOCK_WAIT_MS=2", encoding="utf-8"
    )
    monkeypatch.setenv("STATEARK_FS_RETRIES", "3")
    monkeypatch.setenv("STATEARK_LOCK_WAIT_MS", " ")
    settings = Settings.from_env(env_file=tmp_path / "my.env")
    assert (settings.root, settings.fs_retries, settings.lock_wait_ms, settings.lock_stale_ms) == (root, 3, 2, 1)


def test_a_dotenv_in_the_working_folder_is_never_read(home, tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("STATEARK_LOCAL_ROOT=elsewhere", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    assert Settings.from_env().root == home / "StateArk"
    monkeypatch.setenv("STATEARK_LOCAL_ROOT", "~/記録")
    assert Settings.from_env().root == home / "記録"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_an_env_file_may_be_saved_by_a_windows_editor(tmp_path, encoding):
    (tmp_path / ".env").write_bytes('# 設定\r\nexport STATEARK_CARRY = "Copy"\r\nKEY=a$b${c}\r\n'.encode(encoding))
    settings = Settings.from_env(tmp_path)
    assert (settings.carry, settings.get("KEY")) == ("copy", "a$b${c}")
    assert "a$b" not in repr(settings)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("STATEARK_LOCK_WAIT_MS=soon", "STATEARK_LOCK_WAIT_MS"),
        ("STATEARK_REPLY_MAX_BYTES=10", "STATEARK_REPLY_MAX_BYTES"),
        ("STATEARK_CARRY=link", "STATEARK_CARRY"),
        ("\n\njust words", "line 3"),
        ('STATEARK_SYNC_KEY_FILE="C:\\new\\key"', "without quotes"),
    ],
)
def test_a_bad_value_names_its_cause(tmp_path, line, cause):
    (tmp_path / ".env").write_text(line, encoding="utf-8")
    with pytest.raises(SettingsError, match=cause):
        Settings.from_env(tmp_path)

"""A store's settings, and the only code that reads the environment."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from attrs import evolve, field, frozen

from stateark_core.errors import SettingsError
from stateark_core.model.limits import MIB, MIN_REPLY_BYTES
from stateark_core.model.text import clip, decode_document, fold

_ROOT = "STATEARK_LOCAL_ROOT"
DEFAULT_ROOT = "~/StateArk"
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
# What a host passes for a package's option that the user left empty. Any other `${NAME}` may be a mistyped
# variable, and taking that for unset would silently open another store.
_EMPTY_HOST_OPTION = re.compile(r"\$\{user_config\.[^}]*\}")


def _absolute(path: str | os.PathLike[str]) -> Path:
    """A host passes its config on without a shell, so variables are expanded here."""
    expanded = os.path.expanduser(os.path.expandvars(path))
    if unknown := re.search(r"\$\{[^}]*\}", expanded):
        raise SettingsError(f"The path {path} holds {unknown[0]}, which is not set. Write the path out in full.")
    return Path(os.path.abspath(expanded))


@frozen
class Settings:
    """What the store at `root` is configured with. Plugins read their own `variables` through `get`.

    The other fields are the values of the `STATEARK_` variables that docs/settings.md explains.
    """

    root: Path = field(default=Path(DEFAULT_ROOT), converter=_absolute)
    lock_wait_ms: int = field(default=60_000, kw_only=True)
    lock_stale_ms: int = field(default=120_000, kw_only=True)
    fs_retries: int = field(default=6, kw_only=True)
    journal_nudge_at: int = field(default=20, kw_only=True)
    chat_nudge_at: int = field(default=25, kw_only=True)
    chat_keep_days: int = field(default=0, kw_only=True)
    max_artifact_bytes: int = field(default=64 * MIB, kw_only=True)
    max_upload_bytes: int = field(default=100 * MIB, kw_only=True)
    reply_max_bytes: int = field(default=24_000, kw_only=True)
    carry: Literal["auto", "copy"] = field(default="auto", kw_only=True)
    disabled_plugins: tuple[str, ...] = field(default=(), kw_only=True)
    pulls_on_resume: bool = field(default=False, kw_only=True)
    log_level: str | None = field(default=None, kw_only=True)
    # Holds keys, so it stays out of repr and of logs.
    variables: Mapping[str, str] = field(factory=dict, kw_only=True, repr=False, hash=False)

    @classmethod
    def from_env(
        cls, root: str | os.PathLike[str] | None = None, env_file: str | os.PathLike[str] | None = None
    ) -> Self:
        """Read the environment, then `env_file`, then the `.env` in `root`; the first to set a variable wins."""
        variables = _without_blanks(os.environ)
        if env_file is not None:
            variables = _read_env_file(_absolute(env_file)) | variables
        if root is None and _ROOT not in variables:
            # The default store's .env may say that the store lives elsewhere.
            variables = _read_store_env(DEFAULT_ROOT) | variables
        chosen_root = root if root is not None else variables.get(_ROOT, DEFAULT_ROOT)
        base = cls(chosen_root, variables=_read_store_env(chosen_root) | variables)
        return evolve(
            base,
            lock_wait_ms=base.get_int("STATEARK_LOCK_WAIT_MS", base.lock_wait_ms),
            lock_stale_ms=base.get_int("STATEARK_LOCK_STALE_MS", base.lock_stale_ms, minimum=1),
            fs_retries=base.get_int("STATEARK_FS_RETRIES", base.fs_retries),
            journal_nudge_at=base.get_int("STATEARK_JOURNAL_NUDGE_AT", base.journal_nudge_at, minimum=1),
            chat_nudge_at=base.get_int("STATEARK_CHAT_NUDGE_AT", base.chat_nudge_at),
            chat_keep_days=base.get_int("STATEARK_CHAT_KEEP_DAYS", base.chat_keep_days),
            max_artifact_bytes=base.get_int("STATEARK_MAX_ARTIFACT_BYTES", base.max_artifact_bytes, minimum=1),
            max_upload_bytes=base.get_int("STATEARK_MAX_UPLOAD_BYTES", base.max_upload_bytes, minimum=1),
            reply_max_bytes=base.get_int("STATEARK_REPLY_MAX_BYTES", base.reply_max_bytes, minimum=MIN_REPLY_BYTES),
            carry="copy" if base._choice("STATEARK_CARRY", ("auto", "copy")) == "copy" else "auto",
            disabled_plugins=tuple((base.get("STATEARK_DISABLED_PLUGINS") or "").replace(",", " ").split()),
            pulls_on_resume=base._choice("STATEARK_SYNC_PULL", ("auto", "manual")) == "auto",
            log_level=base._choice("STATEARK_LOG", ("debug", "info", "warning", "error")),
        )

    def get(self, name: str) -> str | None:
        """The text of the variable `name`, or None when it is unset or blank."""
        return self.variables.get(name, "").strip() or None

    def get_int(self, name: str, default: int, *, minimum: int = 0) -> int:
        """The variable `name` as a whole number of `minimum` or more, or `default` when it is unset."""
        text = self.get(name)
        if text is None:
            return default
        if not (text.isdecimal() and len(text) <= 15 and int(text) >= minimum):
            raise SettingsError(f"{name} must be a whole number of {minimum} or more, not {clip(text, 40)!r}.")
        return int(text)

    def get_flag(self, name: str) -> bool:
        """The variable `name` as a switch, off when unset."""
        return self._choice(name, _YES + _NO) in _YES

    def _choice(self, name: str, choices: tuple[str, ...]) -> str | None:
        text = self.get(name)
        if text is not None and fold(text) not in choices:
            raise SettingsError(f"{name} must be one of {', '.join(choices)}, not {clip(text, 40)!r}.")
        return text and fold(text)


def _without_blanks(variables: Mapping[str, str]) -> dict[str, str]:
    stripped = {name: value.strip() for name, value in variables.items()}
    return {name: value for name, value in stripped.items() if value and not _EMPTY_HOST_OPTION.fullmatch(value)}


def _read_store_env(root: str | os.PathLike[str]) -> dict[str, str]:
    path = _absolute(root) / ".env"
    return _read_env_file(path) if os.path.isfile(path) else {}


def _read_env_file(path: Path) -> dict[str, str]:
    from dotenv.parser import parse_stream

    try:
        text = decode_document(path.read_bytes(), errors="replace")
    except OSError as error:
        raise SettingsError(f"Cannot read the env file {path}: {error.strerror}.") from error
    variables = {}
    for binding in parse_stream(io.StringIO(text, newline=None)):
        # The line is not quoted in a message: it may hold a key.
        blank_lines = binding.original.string.removesuffix(binding.original.string.lstrip()).count("\n")
        place = f"{path}, line {binding.original.line + blank_lines}"
        if binding.error or (binding.key is not None and binding.value is None):
            raise SettingsError(f"{place} is not NAME=value. Correct it, or start it with #.")
        if binding.key is None or binding.value is None:
            continue
        if "\ufffd" in binding.key + binding.value:
            raise SettingsError(f"{place} is not UTF-8. Save the file as UTF-8.")
        if any(character < " " for character in binding.value.strip()):
            raise SettingsError(
                f"{place}: {binding.key} holds a control character. Inside double quotes a backslash "
                "starts an escape, so write a Windows path without quotes."
            )
        variables[binding.key] = binding.value
    return _without_blanks(variables)

"""What git knows of a linked folder: where it stands, and what has been committed since."""

import re
from datetime import datetime, timedelta
from pathlib import Path

from stateark_core.folders.git import git, paths_in
from stateark_core.logs import suppress_and_log
from stateark_core.model.drift import GitFacts
from stateark_core.model.limits import MAX_COMMITS
from stateark_core.model.text import normalized

_LOG = ("log", "--no-show-signature", "--encoding=UTF-8", "--no-color", "--format=%m%h %s", "-z")


def facts_of(folder: Path) -> GitFacts | None:
    """Where the work stands, without looking at the files. None when git does not answer."""
    if lines := _text(git(folder, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")).split("\n")[:-1]:
        return GitFacts(commit=lines[0], branch=_branch(lines[-1]))
    unborn = _text(git(folder, "symbolic-ref", "HEAD")).rstrip("\n")
    return GitFacts(branch=_branch(unborn)) if unborn else None


def is_clean(folder: Path) -> bool | None:
    # To compare a file, git would run the filter program that the repository's config names for it.
    keys = paths_in(git(folder, "config", "-z", "--name-only", "--get-regexp", r"^filter\."))
    no_filters = [(key, "false" if key.endswith(".required") else "") for key in keys]
    arguments = ("--porcelain", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty", "--", ".")
    changes = git(folder, "status", *arguments, config=no_filters)
    return None if changes is None else not changes


def files_that_count(folder: Path) -> list[str] | None:
    """Those that are tracked, and the others that are not ignored."""
    output = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return None if output is None else paths_in(output)


def has_commit(folder: Path, commit: str) -> bool:
    return _is_id(commit) and git(folder, "cat-file", "-e", commit) is not None


def commits_since(folder: Path, commit: str | None, *, is_top: bool) -> tuple[list[str], int | None]:
    """The commits that HEAD has and `commit` lacks, and how many it lacks itself: None if `commit` is not here."""
    span = f"{commit}...HEAD" if commit else "HEAD"
    lines = _log(folder, "--left-right", span, is_top=is_top) if not commit or _is_id(commit) else None
    if lines is None:
        return [], None
    return [line[1:] for line in lines if line[0] != "<"], sum(line[0] == "<" for line in lines)


def commits_after(folder: Path, moment: str, *, is_top: bool) -> list[str]:
    """For a savepoint that records no commit."""
    with suppress_and_log(ValueError, OverflowError):
        # Git counts whole seconds, and includes the one that it is given.
        since = (datetime.fromisoformat(moment) + timedelta(seconds=1)).isoformat(timespec="seconds")
        return [line[1:] for line in _log(folder, f"--since={since}", "HEAD", is_top=is_top) or ()]
    return []


def moves_since(folder: Path, commit: str) -> dict[str, str | None]:
    """The files that commits have renamed or deleted since `commit`, with their new names."""
    arguments = ("-r", "-z", "-M", "--name-status", "--diff-filter=DR", "--relative", commit, "HEAD", "--")
    words = iter(_text(git(folder, "diff-tree", *arguments) if _is_id(commit) else None).split("\0")[:-1])
    return {next(words): next(words) if status.startswith("R") else None for status in words}


def _log(folder: Path, *arguments: str, is_top: bool) -> list[str] | None:
    output = git(folder, *_LOG, f"--max-count={MAX_COMMITS}", *arguments, "--", *([] if is_top else ["."]))
    return None if output is None else list(filter(None, _text(output).split("\0")))


def _text(output: bytes | None) -> str:
    return normalized("NFC", (output or b"").decode("utf-8", "replace"))


def _branch(reference: str) -> str | None:
    return reference.removeprefix("refs/heads/") if reference.startswith("refs/heads/") else None


def _is_id(commit: str) -> bool:
    """A version may come from anywhere, and what it records must not become one of git's options."""
    return re.fullmatch(r"[0-9a-f]{40,64}", commit) is not None

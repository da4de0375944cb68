"""What a save asks for, and the limits on it."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import field, frozen

from stateark_core.checks.secrets import mask_secrets
from stateark_core.errors import InvalidInputError
from stateark_core.model.artifacts import Artifact, Blob, Edit, InputProblem
from stateark_core.model.drift import GitFacts
from stateark_core.model.limits import MAX_FILES, MAX_STATE_BYTES
from stateark_core.model.savepoint import Finding
from stateark_core.model.state import (
    LIST_FIELDS,
    REJECTED,
    TEXT_FIELDS,
    Item,
    ItemKey,
    Rejected,
    Retired,
    State,
    is_given,
)
from stateark_core.model.text import byte_length, human_size, quote


@frozen(kw_only=True)
class SentFile:
    """An artifact once its content is hashed. With neither `blob` nor `edits`, it is pending."""

    name: str
    kind: str | None = None
    mime_type: str | None = None
    note: str | None = None
    encoding: str | None = None
    # Set when `blob` is text in UTF-8 that has yet to be put into the file's encoding.
    is_text: bool = False
    blob: Blob | None = None
    has_byte_order_mark: bool = False
    # An encoding that is stated for a whole folder is meant for those of its files that are not UTF-8.
    from_folder: bool = False
    folder_id: str | None = None
    edits: tuple[Edit, ...] = ()
    # What went wrong, and the input to keep because of it.
    problem: str | None = None
    unused: Mapping[str, Any] | None = None


@frozen(kw_only=True)
class SaveRequest:
    """The arguments of `Project.save`. `files` and `git` are filled in once the project is locked."""

    state: State = field(factory=State)
    add: State = field(factory=State)
    retire: Mapping[str, str] = field(factory=dict)
    # By id. A reason counts only for a rejected approach.
    reword: Mapping[str, Rejected] = field(factory=dict)
    artifacts: Sequence[Artifact] = ()
    files: Sequence[SentFile] = ()
    delete: Sequence[str] = ()
    base: str | None = None
    branch: str | None = None
    title: str | None = None
    description: str | None = None
    major: bool = False
    source_platform: str | None = None
    sync_to_cloud: bool = True
    reviewed: bool = False
    aliases: Sequence[str] = ()
    applies_everywhere: bool | None = None
    problems: Sequence[InputProblem] = ()
    working_folder: str | None = None
    git: GitFacts | None = None
    # The ids of files that the state names and a linked folder accounts for.
    explained_files: Sequence[str] = ()
    # From an import: the day on which each item was first said, by long id, and items that had ended by then.
    days: Mapping[str, str] = field(factory=dict)
    retired_before: Sequence[Retired] = ()
    # The ids of warnings that say nothing true of an import.
    dismissed: Sequence[str] = ()

    @property
    def has_content(self) -> bool:
        fields = (is_given(self.state, name) for name in TEXT_FIELDS + LIST_FIELDS)
        kept = (problem.value is not None for problem in self.problems)
        return any(
            [
                *fields,
                *kept,
                self.add != State(),
                self.retire,
                self.reword,
                self.retired_before,
                self.artifacts,
                self.delete,
            ]
        )


@frozen
class OtherChats:
    """For a save whose base is behind: the head's items, and where and why others retired some."""

    items: Sequence[Item] = ()
    retirements: Mapping[ItemKey, str] = field(factory=dict)


def stays_retired(item: Item, where: str) -> Finding:
    message = f"{quote(item.text)} stays retired: another chat retired it in {where}. To add it, Resume first."
    return Finding("input_problem", mask_secrets(message))


@frozen
class Misfit:
    """A retirement, edit or deletion that found nothing to act on. It may yet fit another chat's work."""

    warning: Finding
    retire: Mapping[str, str] = field(factory=dict)
    files: Sequence[SentFile] = ()
    delete: Sequence[str] = ()

    @property
    def unused_input(self) -> list[dict[str, Any]]:
        edits = [{"name": each.name, "edits": each.edits} for each in self.files]
        return [*edits, *({"retire": item, "reason": reason} for item, reason in self.retire.items())]


def require_file_count(number: int) -> None:
    if number > MAX_FILES:
        raise InvalidInputError(
            f"A savepoint holds at most {MAX_FILES:,} files, and this one would have more. Nothing was saved. "
            "Leave some out, with .gitignore for a folder, or pack them into an archive."
        )


def require_state_size(state: State) -> None:
    texts = [getattr(state, name) for name in TEXT_FIELDS]
    texts += [text for name in LIST_FIELDS if name != REJECTED for text in getattr(state, name)]
    texts += [rejected.approach + rejected.reason for rejected in state.rejected_approaches]
    if sum(map(byte_length, texts)) + len(texts) > MAX_STATE_BYTES:
        raise InvalidInputError(
            f"A state holds at most {human_size(MAX_STATE_BYTES)}, and this one would be larger. "
            "Nothing was saved. Retire old items, and save long texts as files."
        )

"""Each tool's arguments. The schemas and the decoder both come from these classes."""

from collections.abc import Sequence
from typing import Any, Literal

import attrs
from attrs import frozen

from stateark_core import Artifact, NoteType, State


def _argument(description: str = "", default: Any = None, **metadata: bool) -> Any:
    return attrs.field(default=default, metadata={"description": description, **metadata})


def _required(description: str = "", **metadata: bool) -> Any:
    return _argument(description, attrs.NOTHING, **metadata)


@frozen
class Retirement:
    item: str = _required("An item's or warning's id, or a unique part of the item.")
    reason: str = _argument("", "")


@frozen
class FileResolution:
    name: str = _required()
    take: Literal["ours", "theirs"] | None = _argument("ours: the branch merged into. theirs: the named branch.")
    content: str | None = _argument("The whole new text, in place of take.")


@frozen(kw_only=True)
class ProjectCall:
    project_name: str = _required()


@frozen(kw_only=True)
class PagedCall:
    project_name: str | None = _argument()
    page: int = _argument("", 1)


@frozen(kw_only=True)
class VersionCall(ProjectCall):
    version: str = _required("Such as v0.3.")


@frozen(kw_only=True)
class SavepointCall:
    project_name: str = _required("The exact name. Any other starts a new project.")
    base_version: str | None = _argument("From this chat's last resume or savepoint.")
    title: str | None = _argument()
    state: State | None = _argument("Fields to replace.")
    add: State | None = _argument("Items to append. An unconfirmed item's id will do.", lists_only=True)
    retire: Sequence[Retirement] = _argument("Items that are done or no longer hold.", ())
    artifacts: Sequence[Artifact] = _argument("", ())
    deleted_artifacts: Sequence[str] = _argument("File names.", ())
    branch: str | None = _argument("Only to try an alternative beside main.")
    project_description: str | None = _argument()
    checkpoint_type: Literal["minor", "major"] = _argument("major only for a milestone.", "minor")
    source_platform: str | None = _argument("Such as claude.")
    reviewed: bool = _argument("true when answering review_project.", False)
    aliases: Sequence[str] = _argument("Other names the user calls the project.", ())
    applies_everywhere: bool | None = _argument()
    sync_to_cloud: bool = _argument("false keeps it out of the user's mirror.", True)


@frozen(kw_only=True)
class ResumeCall(PagedCall):
    branch: str | None = _argument()
    max_bytes: int | None = _argument()


@frozen(kw_only=True)
class ReviewCall(PagedCall):
    branch: str | None = _argument()


@frozen(kw_only=True)
class GetSavepointCall(PagedCall):
    version: str = _argument("Such as v0.3.", "latest")


@frozen(kw_only=True)
class GetArtifactCall(PagedCall):
    artifact_name: str = _required()
    version: str = _argument("Or a branch.", "latest")
    encoding: str | None = _argument()
    start_line: int | None = _argument()
    end_line: int | None = _argument()


@frozen(kw_only=True)
class AttachCall(ProjectCall):
    version: str = _argument("", "latest")
    artifact: Artifact = _required(inline=True)


@frozen(kw_only=True)
class NoteCall(ProjectCall):
    type: NoteType = _argument("", "other")
    summary: str = _required("One sentence that stands alone.")
    detail: str | None = _argument()
    session_id: str | None = _argument()


@frozen(kw_only=True)
class DiffCall(PagedCall):
    from_version: str | None = _argument("A version or a branch.")
    to_version: str = _argument("", "latest")
    artifact_name: str | None = _argument("Compare only this file.")


@frozen(kw_only=True)
class PageArgument:
    page: int = _argument("", 1)


@frozen(kw_only=True)
class SyncCall(ProjectCall):
    version: str = _argument("", "latest")


@frozen(kw_only=True)
class SearchCall(PageArgument):
    query: str | None = _argument()
    project_name: str | None = _argument()
    since: str | None = _argument("YYYY-MM-DD. With dates, query is optional.")
    until: str | None = _argument("Inclusive.")
    kind: str | None = _argument("Such as decision, note or file.")


@frozen(kw_only=True)
class ReadChatCall(PagedCall):
    chat: str | None = _argument()
    turn: int | None = _argument()


@frozen(kw_only=True)
class MergeCall(ProjectCall):
    branch: str = _required()
    resolutions: Sequence[FileResolution] = _argument("", ())

"""What Resume says of chats that no savepoint has taken in."""

from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.model.chats import CHATS
from stateark_core.model.text import seconds_of
from stateark_core.render.folding import Section

# Turns are raw material, and the state must keep most of the page.
_SHARE_OF_BUDGET, _MOST_BYTES = 1 / 3, 6000


def unsaved_parts(
    folder: ProjectFolder, index: VersionIndex, max_bytes: int, own_chat: str | None
) -> tuple[list[str], list[Section]]:
    """A line for the header, and sections with the last turns. The chat with the id `own_chat` is left out."""
    if CHATS not in index.other_names:
        return [], []
    from stateark_core.chats.files import ChatFolder
    from stateark_core.chats.unsaved import tell_of_unsaved
    from stateark_core.render.chats import CHATS_QUOTED, unsaved_notice, unsaved_sections

    try:
        unsaved = tell_of_unsaved(ChatFolder(folder), quoted=CHATS_QUOTED, but_not=own_chat)
    except OSError as error:
        return [f"The recorded chats cannot be read ({error.strerror}), so one may be unsaved."], []
    if not unsaved:
        return [], []
    saved_at = max((seconds_of(info.created_at) for info in index.versions.values()), default=0)
    notice = unsaved_notice(unsaved, saved_at)
    return [notice], unsaved_sections(unsaved, min(int(max_bytes * _SHARE_OF_BUDGET), _MOST_BYTES))

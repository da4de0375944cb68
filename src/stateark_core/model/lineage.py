"""What a version records for later merges, under `lineage` in its meta.json. It holds hashes, and no words."""

from attrs import frozen
from blake3 import blake3


@frozen
class Attachment:
    """A file that was attached to a version while that was the head, and so is meant to carry forward."""

    id: str
    file: str
    # The folder in `kept/` that has the bytes which it replaced.
    replaced: str | None = None


@frozen(kw_only=True)
class Lineage:
    attachments: tuple[Attachment, ...] = ()
    # The ids of its parents' attachments when it was saved. Another machine may have saved without them.
    seen_attachments: tuple[str, ...] = ()
    # On a chat's own side: files that only a person or the chat can decide about, whatever a merge would make of them.
    disputed_files: tuple[str, ...] = ()
    # On a chat's own side: the ids of items that it retired or confirmed, which may be the other side's.
    settled_items: tuple[str, ...] = ()


def file_id(name: str) -> str:
    """Stands for a file's name, so that a purge need not look here."""
    return blake3(name.encode()).hexdigest(8)

"""Readers for the transcripts that hosts write. They need no extra, because autosave uses them.

They give the person's and the assistant's words and the names of edited files, and nothing else. The formats are
not stable, so an unknown record is skipped. To add a host, write a module like `codex` and list it in `transcript`.
"""

from stateark_import.transcripts.events import HOOK_MARK, derived_id, without_tags
from stateark_import.transcripts.transcript import Batch, Transcript, find, recognise

__all__ = ["HOOK_MARK", "Batch", "Transcript", "derived_id", "find", "recognise", "without_tags"]

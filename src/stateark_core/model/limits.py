"""Fixed limits. Those that a user can change are in `Settings`."""

MIB = 1024 * 1024

MAX_FILES = 10_000
MAX_STATE_BYTES = 5 * MIB
MAX_NOTE_BYTES = 1 * MIB
MAX_PROJECT_NAME_CHARS = 200
MAX_TITLE_CHARS = 500
MAX_SUMMARY_CHARS = 500
# Below this, a reply has no room for its own heading and paging hint.
MIN_REPLY_BYTES = 500
# Git is asked for no more of the commits since a savepoint.
MAX_COMMITS = 1000

"""A `source_platform` that has a meaning."""

# The owner corrected something by hand. Such a save takes in no work, so chats that were unsaved, notes that
# waited and commits that were new before it are still so after it.
OWNER = "owner"

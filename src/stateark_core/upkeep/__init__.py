"""The owner's care of a store: verify, repair, purge, rename and trash."""

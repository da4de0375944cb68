"""One file a verb. This is the only layer that combines disk, checks, compare and render."""

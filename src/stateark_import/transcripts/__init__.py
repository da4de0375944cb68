"""Readers for the transcripts that hosts write. They need no extra, because autosave uses them."""

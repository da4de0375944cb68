"""Readers for other tools' notes, chat exports and transcripts."""

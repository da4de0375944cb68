"""Keeping a mirror up to date, and bringing versions back from it."""

"""Frozen values, names and their JSON form. No I/O."""

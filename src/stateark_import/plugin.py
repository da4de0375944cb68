"""Registers the importers."""

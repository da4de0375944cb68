"""Changing a project: lock it, plan a version, check it and publish it."""

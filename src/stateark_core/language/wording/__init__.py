"""Tell a rewording from a change, by rules and word tables rather than a model."""

from .query import search_terms
from .statements import Statements, near_duplicates

__all__ = ["Statements", "near_duplicates", "search_terms"]

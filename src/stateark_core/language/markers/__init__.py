"""Finds placeholders such as `# ... rest unchanged` that stand where content was left out.

`comments` picks out what to look at, `wording` sorts their words into the roles that
`vocabulary` lists, `surroundings` looks at what surrounds them, and `verdict` weighs the two.
"""

from stateark_core.language.markers.search import Marker, find_marker

__all__ = ["Marker", "find_marker"]

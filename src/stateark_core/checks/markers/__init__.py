"""Finds placeholders such as `# ... rest unchanged` that stand where content was left out.

`notes` picks out comments and standalone lines, `wording` sorts their words into the roles that
`vocabulary` lists, `setting` looks at what surrounds them, and `verdict` weighs the two.
"""

from stateark_core.checks.markers.search import Marker, find_marker

__all__ = ["Marker", "find_marker"]

"""What an action came to."""

from collections.abc import Sequence

from attrs import frozen

from stateark_core import Finding


@frozen
class Outcome:
    """`message` is shown at the top of `page`, which is given by the parts of its address below the viewer's.

    With `needs_answer`, the action is not finished. `conflicts` are the files for which a merge needs a side.
    """

    message: str
    page: tuple[str, ...] = ()
    anchor: str = ""
    needs_answer: bool = False
    warnings: Sequence[Finding] = ()
    conflicts: Sequence[str] = ()
    # The project and the version that was made.
    change: tuple[str, str] | None = None

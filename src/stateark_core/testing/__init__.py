"""For plugin authors: builders for testing a rule, and the contract suite for a mirror backend."""

from typing import TYPE_CHECKING

from stateark_core.testing.rules import candidate, findings

if TYPE_CHECKING:
    from stateark_core.testing.mirror import MirrorContract

__all__ = ["MirrorContract", "candidate", "findings"]


def __getattr__(name: str) -> object:
    # Only the contract suite needs pytest, so it is imported when it is asked for.
    if name != "MirrorContract":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import pytest

    pytest.register_assert_rewrite("stateark_core.testing.mirror")
    from stateark_core.testing.mirror import MirrorContract

    return MirrorContract

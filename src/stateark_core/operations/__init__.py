"""One file a verb. This is the only layer that combines disk, checks, compare and render."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stateark_core.operations import archive as archive
    from stateark_core.operations import attach as attach
    from stateark_core.operations import commit as commit
    from stateark_core.operations import diff as diff
    from stateark_core.operations import export as export
    from stateark_core.operations import link as link
    from stateark_core.operations import merge as merge
    from stateark_core.operations import note as note
    from stateark_core.operations import overview as overview
    from stateark_core.operations import purge as purge
    from stateark_core.operations import read as read
    from stateark_core.operations import rename as rename
    from stateark_core.operations import restore as restore
    from stateark_core.operations import resume as resume
    from stateark_core.operations import save as save
    from stateark_core.operations import search as search
    from stateark_core.operations import verify as verify


def __getattr__(verb: str) -> ModuleType:
    """Load `operations.save` and the like on first use, so that a short command starts quickly."""
    if verb.startswith("_"):
        raise AttributeError(verb)
    return importlib.import_module(f"{__name__}.{verb}")

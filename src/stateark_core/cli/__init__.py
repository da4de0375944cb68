"""The `stateark` command. The names here are public, for plugins that add commands.

Every command gets `--root` and `--env-file` without asking, and a `StateArkError` becomes one
line and exit status 1.
"""

from stateark_core.cli.output import echo, echo_json, progress_bar
from stateark_core.cli.parameters import json_option, needs_extra, open_store, project_argument, store_options

__all__ = [
    "echo",
    "echo_json",
    "json_option",
    "needs_extra",
    "open_store",
    "progress_bar",
    "project_argument",
    "store_options",
]

"""The list of commands in `stateark --help`, grouped by what the user wants to do."""

from collections.abc import Mapping

import click

# In the order shown. A name whose plugin is not loaded is passed over.
_TASKS = {
    "Get started": ("demo", "setup", "init", "doctor"),
    "Save and resume": ("save", "note", "attach", "resume", "review"),
    "Look things up": ("open", "search", "list", "history", "diff", "items", "cat", "chats"),
    "Bring in, take out and mirror": ("import", "export", "sync"),
    "Look after a project": ("link", "rename", "merge", "restore", "verify", "purge", "trash", "untrash"),
    "Connect and extend": ("serve", "token", "semantic", "plugins", "remove"),
    "About": ("help", "version", "report"),
}
_OTHERS = "From your plugins"


def write_by_task(commands: Mapping[str, click.Command], formatter: click.HelpFormatter) -> None:
    shown = {name: command for name, command in commands.items() if not command.hidden}
    others = [name for name in shown if not any(name in names for names in _TASKS.values())]
    column = max(map(len, shown))
    # What click leaves for the text, after the indent and the gap.
    room = formatter.width - column - 6
    for task, names in {**_TASKS, _OTHERS: others}.items():
        if rows := [(name.ljust(column), shown[name].get_short_help_str(room)) for name in names if name in shown]:
            with formatter.section(task):
                formatter.write_dl(rows)

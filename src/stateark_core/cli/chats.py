"""Commands about recorded chats."""

import click

from stateark_core import Artifact
from stateark_core.cli.output import echo, echo_json
from stateark_core.cli.parameters import find_project, json_option, open_store, project_argument
from stateark_core.model.text import count, quote


class _ListsByDefault(click.Group):
    """`stateark chats shop` is `stateark chats list shop`."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        return super().resolve_command(ctx, args if args[0] in self.commands else ["list", *args])


@click.group(cls=_ListsByDefault, invoke_without_command=True, context_settings={"ignore_unknown_options": True})
@click.pass_context
def chats(context: click.Context) -> None:
    """List, show or delete the chats that autosave recorded.

    \b
    Examples:
      stateark chats shop
      stateark chats show shop 3f9a
    """
    if context.invoked_subcommand is None:
        context.invoke(list_chats)


@chats.command("list")
@project_argument(required=False)
@json_option
def list_chats(project: str | None, as_json: bool) -> None:
    """List the chats, the latest first.

    \b
    Example:
      stateark chats list shop
    """
    target = find_project(project)
    found = target.chats.list()
    echo_json(found) if as_json else echo(found.text)
    if not (as_json or found or target.links(autosave=True)):
        echo(f"To record them, run this in its folder: stateark init {target.path.name} --autosave", err=True)


@chats.command()
@project_argument(required=False)
@click.argument("chat", required=False)
@click.option("--around", type=int, metavar="TURN", help="Only the turns on both sides of this one.")
@click.option("--limit", type=int, help="The most turns to show: the last, or those around TURN.")
@click.option("--rewound", is_flag=True, help="Also the turns that were taken back.")
@json_option
def show(
    project: str | None, chat: str | None, around: int | None, limit: int | None, rewound: bool, as_json: bool
) -> None:
    """Print a chat. CHAT is its id, or the start of that.

    One argument alone is the chat.

    \b
    Example:
      stateark chats show shop 3f9a --around 12
    """
    if chat is None:
        project, chat = None, project
    if chat is None:
        raise click.UsageError("Name the chat to print. `stateark chats` lists their ids.")
    limit = 9 if around is not None and limit is None else limit
    turns = find_project(project).chats.read(chat, around=around, limit=limit, rewound=rewound)
    echo_json(turns) if as_json else echo(turns.text)


@chats.command()
@project_argument()
@click.argument("ids", metavar="[CHAT]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every chat of the project.")
@click.option("--expired", is_flag=True, help="Those that are older than STATEARK_CHAT_KEEP_DAYS allows.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def delete(project: str, ids: tuple[str, ...], everything: bool, expired: bool, yes: bool) -> None:
    """Delete chats for good. Their sessions are not recorded or imported again.

    \b
    Example:
      stateark chats delete shop 3f9a
    """
    if bool(ids) + everything + expired != 1:
        raise click.UsageError("Give the ids of chats, or --all, or --expired.")
    store = open_store()
    held = store.project(project).chats
    if expired:
        if not store.settings.chat_keep_days:
            raise click.UsageError("STATEARK_CHAT_KEEP_DAYS is not set, so no chat expires.")
        echo(f"Deleted {count(len(held.expire()), 'chat')}.")
        return
    chosen = list(held.list() if everything else dict.fromkeys(map(held.get, ids)))
    for chat in chosen[:20]:
        echo(f"{chat.id}  {count(chat.turn_count, 'turn')}  {quote(chat.title, 60)}")
    if chosen and not yes:
        click.confirm(f"Delete {count(len(chosen), 'chat')}? This cannot be undone.", abort=True)
    held.delete(*(chat.id for chat in chosen))
    echo(f"Deleted {count(len(chosen), 'chat')}. The hosts' own transcripts are untouched.")


@chats.command()
@project_argument()
@click.argument("chat")
def attach(project: str, chat: str) -> None:
    """Add a copy of a chat to the latest version, as a file. It then goes to the mirror, exports and git.

    \b
    Example:
      stateark chats attach shop 3f9a
    """
    target = open_store().project(project)
    name = f"chats/{target.chats.get(chat).id}.md"
    echo(target.attach(Artifact.text(name, target.chats.read(chat).text)).text)


COMMANDS = (chats,)

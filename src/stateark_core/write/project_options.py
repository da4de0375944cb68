"""What a save says about the project itself: its other names, and whether it applies everywhere."""

from collections.abc import Iterator

from attrs import evolve

from stateark_core.errors import InvalidInputError
from stateark_core.model.project_names import checked_name, name_key
from stateark_core.model.records import STATE
from stateark_core.model.savepoint import Finding
from stateark_core.model.tending import ProjectOptions
from stateark_core.model.text import clip, fold, listing, one_line, quote, timestamp
from stateark_core.write.item_lookup import holds_words
from stateark_core.write.plan import Plan
from stateark_core.write.request import SaveRequest
from stateark_core.write.writer import Writer

_ALIAS = "alias:"
_MOST_ALIASES = 20


def with_options(writer: Writer, request: SaveRequest, plan: Plan) -> Plan:
    """Aliases add up, and retiring `alias:NAME` takes one away."""
    old = writer.index.options or ProjectOptions()
    aliases, warnings = {name_key(alias): alias for alias in old.aliases}, list(plan.warnings)
    misfits = []
    for misfit in plan.misfits:
        named = [name_key(item[len(_ALIAS) :]) for item in misfit.retire if item.lower().startswith(_ALIAS)]
        if named and named[0] in aliases:
            del aliases[named[0]]
        else:
            misfits.append(misfit)
    for alias in filter(str.strip, request.aliases):
        try:
            if name_key(alias) not in (name_key(writer.index.name), *aliases):
                aliases[name_key(alias)] = _free_alias(writer, alias, len(aliases))
        except InvalidInputError as error:
            warnings.append(Finding("input_problem", f"The alias {quote(alias, 60)} was not added. {error}"))
    everywhere = old.applies_everywhere if request.applies_everywhere is None else request.applies_everywhere
    new = evolve(old, aliases=tuple(aliases.values()), applies_everywhere=everywhere)
    options = None if new == old else evolve(new, set_at=max(timestamp(), old.set_at + "+"))
    return evolve(plan, options=options, warnings=warnings, misfits=misfits)


def _free_alias(writer: Writer, alias: str, taken: int) -> str:
    alias = checked_name(alias)
    if (other := writer.context.catalog.exact(alias)) not in (None, writer.folder):
        raise InvalidInputError(f"It already means the project {quote((other and other.name()) or '', 60)}.")
    if taken >= _MOST_ALIASES:
        raise InvalidInputError(f"A project has at most {_MOST_ALIASES}.")
    return alias


def perhaps_not_new(writer: Writer, base: str | None) -> Iterator[Finding]:
    """For a save that starts a project."""
    name = writer.index.name
    if similar := list(dict.fromkeys([*writer.context.catalog.similar_names(name), *_projects_that_name(writer)])):
        same_base = f"the base version {clip(one_line(base), 20)}" if base else "no base version"
        yield Finding(
            "similar_project_exists",
            f"This started a new project, so nothing carried forward. If you meant {listing(map(quote, similar), 3)}, "
            f"save this again with that name and {same_base}.",
        )
    elif base:
        yield Finding("input_problem", "The base version was ignored: the name is new, so this started a project.")


def _projects_that_name(writer: Writer) -> Iterator[str]:
    """A project is often filed under one name and called by another, which its summary or decisions then hold."""
    wanted = name_key(writer.index.name)
    if len(wanted.encode()) < 3:
        return
    for folder in writer.context.catalog.recently_changed():
        index = folder.index()
        stored = folder.reader.file(folder.version_path(index.latest), STATE) if index.versions else None
        # Parsing is slow, and most states do not hold the name at all.
        if stored and wanted in fold(stored.decode(errors="replace")):
            state = folder.read(index.latest).savepoint.state
            if any(holds_words(name_key(text), wanted) for text in (state.executive_summary, *state.decisions)):
                yield index.name

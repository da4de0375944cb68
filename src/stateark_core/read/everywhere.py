"""The constraints and decisions of projects that apply everywhere, for every other project's Resume."""

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.errors import DamagedError
from stateark_core.logs import suppress_and_log
from stateark_core.model.results import DatedItem
from stateark_core.model.state import all_items
from stateark_core.model.text import byte_length, clip, listing, one_line, quote
from stateark_core.read.head import branch_head
from stateark_core.read.origins import Dates
from stateark_core.render.folding import LEADING, Section, bullet

_MOST_BYTES = 2000


def everywhere_section(context: Context, own: ProjectFolder) -> Section:
    """The items carry no ids, since they can be retired only in their own project. The newest are kept."""
    names = []
    dated: list[DatedItem] = []
    for folder in (each for each in context.catalog.applying_everywhere(context.heal_index) if each is not own):
        with suppress_and_log(DamagedError):
            index = folder.index()
            savepoint = branch_head(folder, index).savepoint
            names.append(quote(index.name, 40))
            dated += map(Dates(folder, index, savepoint).of, all_items(savepoint.state, ("decisions", "constraints")))
    if not dated:
        return Section("")
    sources = listing(names, 3)
    section = Section(f"Applies everywhere, from {sources}", weight=LEADING, noun="standing preferences")
    lines = [
        f"{clip(one_line(str(each.item)), 400)} ({each.date})" for each in sorted(dated, key=lambda each: each.date)
    ]
    room, shown = _MOST_BYTES - byte_length(section.heading), list(lines)
    if sum(byte_length(bullet(line)) for line in lines) > room:
        room -= byte_length(bullet(f"{len(lines):,} older ones are left out. Resume {sources} for all."))
        shown = []
        while (room := room - byte_length(bullet(lines[-1]))) >= 0:
            shown.insert(0, lines.pop())
        shown.append(f"{len(lines):,} older ones are left out. Resume {sources} for all.")
    return evolve(section, items=shown)

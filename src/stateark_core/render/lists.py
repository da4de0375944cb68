"""Projects, notes and search hits as text."""

from collections.abc import Sequence

from stateark_core.model.journal import JournalEntry
from stateark_core.model.results import ProjectSummary, SearchHit
from stateark_core.model.state import item_label
from stateark_core.model.text import count, listing, one_line, quote, short_time
from stateark_core.render.folding import bullet
from stateark_core.render.savepoint import note_line


def projects_text(projects: Sequence[ProjectSummary]) -> str:
    if not projects:
        return "The store has no projects yet. A savepoint starts one, and so does `stateark init` in a folder.\n"
    return f"{count(len(projects), 'project')}, most recent first:\n" + "".join(map(_project_line, projects))


def _project_line(project: ProjectSummary) -> str:
    facts = [project.latest_version, short_time(project.updated_at)]
    if project.pending_journal:
        facts.append(count(project.pending_journal, "new note"))
    if project.unmerged_branches:
        facts.append(f"unmerged: {listing(map(one_line, project.unmerged_branches), 3)}")
    return bullet(f"{one_line(project.name)} ({', '.join(facts)})" + (project.headline and f": {project.headline}"))


def journal_text(project: str, entries: Sequence[JournalEntry]) -> str:
    if not entries:
        return f"{one_line(project)} has no notes since its last savepoint.\n"
    heading = f"{one_line(project)} has {count(len(entries), 'note')} since its last savepoint, oldest first:\n"
    return heading + "".join(bullet(f"{short_time(entry.at)} {note_line(entry)}") for entry in entries)


def hits_text(query: str, hits: Sequence[SearchHit], *, is_filtered: bool, has_more: bool, notice: str | None) -> str:
    """A search without a `query` is one by dates."""
    if not query and not hits:
        text = "Nothing matches in that period. Try a longer one.\n"
    elif not hits:
        advice = "leave out the dates and the kind" if is_filtered else "a part of a word"
        text = f"Nothing matches {quote(query, 80)}. Try other words for it, or {advice}.\n"
    else:
        number = ("The first " if has_more else "") + count(len(hits), "hit")
        heading = f"{number} for {quote(query, 80)}, best first" if query else f"{number} in that period, newest first"
        text = f"{heading}:\n" + "".join(map(_hit_line, hits))
    return f"{notice}\n{text}" if notice else text


def _hit_line(hit: SearchHit) -> str:
    if hit.chat:
        said = f"{one_line(hit.project)} chat {hit.chat} #{hit.turn}, {hit.date}, {hit.role} said: {hit.snippet}"
        return bullet(f"{said}\n({hit.context})" if hit.context else said)
    versions = "–".join(dict.fromkeys([hit.first_version, hit.last_version]))
    dates = " to ".join(dict.fromkeys(filter(None, [hit.date, hit.retired_date])))
    place = ":".join(str(part) for part in (hit.name, hit.line) if part) or item_label(hit.where)
    facts = [versions, dates, "by meaning" if hit.by_meaning_alone else "", f"{hit.status} {place}"]
    return bullet(f"{one_line(hit.project)} {', '.join(filter(None, facts))}: {hit.snippet}")

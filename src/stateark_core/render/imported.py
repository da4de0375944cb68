"""What an import will do, or did, for a person to read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from stateark_core.model.chats import Turn
from stateark_core.model.results import Import
from stateark_core.model.savepoint import Savepoint, Snapshot
from stateark_core.model.state import Item, Retired, all_items, item_key, item_label, long_id, text_items, text_key
from stateark_core.model.text import clip, count, day_of, listing, one_line, quote

_SHOWN_CHARS = 300
_FILES_SHOWN, _FILES_WITH_PARTS, _PARTS_SHOWN = 20, 6, 5
_NOUNS = {"rejected": ["rejected approach", "rejected approaches"]}
# The warnings that an import prints. The other codes are meant for a model, and Resume shows them.
_WARNINGS_SHOWN = ("secret_detected", "input_problem", "plugin_failed", "state_over_budget", "merge_conflict")


def _line(sign: str, item: Item, remark: str = "") -> str:
    remark = f" ({clip(one_line(remark), _SHOWN_CHARS)})" if remark else ""
    return f"{sign} {item_label(item.field)}: {clip(one_line(str(item)), _SHOWN_CHARS)}{remark}"


def file_groups(names: Iterable[str]) -> str:
    """Several files of one folder are named by it."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(name.rpartition("/")[0] or name, []).append(name)
    named = (f"{group}/ ({count(len(files), 'file')})" if files[1:] else files[0] for group, files in groups.items())
    return clip(listing(named, _PARTS_SHOWN), _SHOWN_CHARS)


def reading_request(unread: Mapping[str, Sequence[str]], *, is_step: bool) -> str:
    """Asks a model to sort what the importers could not. `unread` has the parts of each file."""
    files = []
    for name, parts in unread.items():
        named = listing((clip(one_line(part), 40) for part in dict.fromkeys(parts)), _PARTS_SHOWN)
        files.append(f"{name} ({named})" if all(parts) and len(unread) <= _FILES_WITH_PARTS else name)
    rest = [f"and {file_groups(list(unread)[_FILES_SHOWN:])}"] if files[_FILES_SHOWN:] else []
    return (
        f"Read what an import could not sort into this state: {'; '.join([*files[:_FILES_SHOWN], *rest])}. "
        f"Save what matters from it, and {'retire this step' if is_step else 'replace this text'}."
    )


def searching_step(host: str) -> str:
    return (
        f"This project began with chats imported from {host}. Ask the user what to work on, search those chats "
        "for it, save what still holds, then retire this step."
    )


def chat_line(title: str, turns: Sequence[Turn]) -> str:
    return f"+ chat: {clip(title, 80)} ({count(len(turns), 'turn')}, {day_of(turns[0].at or '')})"


def import_text(
    result: Import, days: Mapping[str, str], unread: Sequence[str], chats: Sequence[str], *, dry_run: bool
) -> str:
    """A dry run lists everything. A real one counts, since Resume shows the rest."""
    labels = Counter(item_label(item.field) for item in result.items if item.field != "resume_instructions")
    parts = [count(number, *_NOUNS.get(label, [label])) for label, number in labels.items()]
    parts += [f"{len(result.retired):,} retired"] if result.retired else []
    parts += [count(len(result.files), "file")] if result.files else []
    parts += [count(result.chats, "chat")] if result.chats else []
    target = " ".join([result.project, *result.versions])
    lines = [f"{'Would import' if dry_run else 'Imported'} into {target}: {', '.join(parts)}."]
    if not parts:
        lines = [f"Nothing is new for {result.project}."]
    if dry_run:
        lines += [_line("+", item, days.get(long_id(item.field, item.text), "")) for item in result.items]
        lines += map(_retired_line, result.retired)
        lines += [f"+ file: {name}" for name in result.files]
        lines += chats
    elif unread:
        lines.append(f"Resume asks the model to read the rest of {file_groups(unread)}.")
    warnings = [each for each in result.saved.warnings if each.code in _WARNINGS_SHOWN] if result.saved else []
    lines += [f"! {problem}" for problem in [*(each.message for each in warnings), *result.problems[:_FILES_SHOWN]]]
    if unshown := result.problems[_FILES_SHOWN:]:
        lines.append(f"! and {len(unshown):,} more, which --json lists")
    return "\n".join(lines) + "\n"


def _retired_line(retired: Retired) -> str:
    remark = f"retired: {retired.reason}" if retired.reason else "retired"
    return _line("-", Item(retired.field, retired.item), remark)


def reply_text(
    name: str,
    base: Savepoint,
    latest: str | None,
    after: Snapshot,
    retired: Sequence[Retired],
    arguments: Mapping[str, Any],
    problems: Sequence[str],
) -> str:
    heading = f"Changes to {name} {base.version}" if latest else f"A new project, {name}"
    if latest and latest != base.version:
        heading += f", to be merged with the later work in {latest}"
    before = Snapshot.of(base)
    lines = [
        f"{heading}:",
        *_state_changes(before, after, retired),
        *_file_changes(before, after),
        *_options(arguments),
        *(f"! {problem}" for problem in problems),
    ]
    return "\n".join(lines) + "\n"


def _state_changes(before: Snapshot, after: Snapshot, retired: Sequence[Retired]) -> Iterator[str]:
    old_texts = {item.field: item for item in text_items(before.state)}
    for item in text_items(after.state):
        if old_texts.get(item.field) != item:
            yield _line("~" if item.field in old_texts else "+", item)
        old_texts.pop(item.field, None)
    old, new = ({item_key(item): item for item in all_items(side.state)} for side in (before, after))
    yield from (_line("+", item) for key, item in new.items() if key not in old)
    for each in retired:
        old.pop((each.field, text_key(each.item)), None)
        yield _retired_line(each)
    left_out = [*old_texts.values(), *(item for key, item in old.items() if key not in new)]
    yield from (_line("-", item, "left out") for item in left_out)


def _file_changes(before: Snapshot, after: Snapshot) -> Iterator[str]:
    for name, entry in after.files.items():
        if name not in before.files or before.files[name].sha256 != entry.sha256:
            yield f"{'~' if name in before.files else '+'} file: {name}{' (pending)' if entry.pending else ''}"
    yield from (f"- file: {name}" for name in before.files if name not in after.files)


def _options(arguments: Mapping[str, Any]) -> Iterator[str]:
    for option in ("title", "description", "branch"):
        if arguments.get(option):
            yield f"~ {option}: {clip(one_line(arguments[option]), _SHOWN_CHARS)}"
    if aliases := arguments.get("aliases"):
        yield f"+ other names: {listing(map(quote, aliases))}"
    if (everywhere := arguments.get("applies_everywhere")) is not None:
        yield f"~ its constraints and decisions {'apply' if everywhere else 'no longer apply'} to every project"

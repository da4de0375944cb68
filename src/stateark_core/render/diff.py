"""A diff as text."""

from collections.abc import Iterator

from stateark_core.model.diff import Diff
from stateark_core.model.state import item_label, text_key
from stateark_core.model.text import count, one_line
from stateark_core.render.savepoint import FIELD_TITLES, reworded_line


def diff_text(diff: Diff) -> str:
    body = _section("Attention", [f"! {line}" for line in diff.attention])
    body += _section("Reworded: check that the meaning holds", [f"~ {reworded_line(pair)}" for pair in diff.reworded])
    body += [*_state(diff), *_files(diff)]
    heading = f"# {one_line(diff.project)}: {diff.from_version or 'nothing'} → {diff.to_version}"
    patches = "".join(f"\n{patch}" for patch in diff.patches.values())
    return "\n".join([heading, *(body or ["", "No differences."])]) + "\n" + patches


def _section(title: str, lines: list[str]) -> list[str]:
    return ["", f"## {title}", *(line.replace("\n", "\n  ") for line in lines)] if lines else []


def _state(diff: Diff) -> Iterator[str]:
    unshown = {(item.field, text_key(item.item)): item for item in diff.retired}
    for field, title in FIELD_TITLES.items():
        change = diff.texts.get(field) or diff.lists.get(field)
        if change is None:
            continue
        lines = []
        for text in change.removed:
            keys = ((field, text_key(text)), (field, text_key(text.partition(" — ")[0])))
            retired = unshown.pop(keys[0], None) or unshown.pop(keys[1], None)
            lines.append(f"- {text}" + (f" (retired: {retired.reason or 'no reason given'})" if retired else ""))
        yield from _section(title, lines + [f"+ {text}" for text in change.added])
    others = [
        f"- {item.item} ({item_label(item.field)}; {item.reason or 'no reason given'})" for item in unshown.values()
    ]
    yield from _section("Also retired", others)


def _files(diff: Diff) -> list[str]:
    files = diff.files
    lines = [
        *(f"+ {name}" for name in files.added),
        *(f"- {name}" for name in files.removed),
        *(f"~ {name} (now pending)" for name in files.became_pending),
        *(
            f"~ {change.name} ({'pending' if change.from_size is None else f'{change.from_size:,}'} "
            f"→ {count(change.to_size or 0, 'byte')})"
            for change in files.modified
        ),
    ]
    unchanged = [f"  {count(len(files.unchanged), 'file')} unchanged"] if lines and files.unchanged else []
    return _section("Files", lines + unchanged)

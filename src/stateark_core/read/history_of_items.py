"""A version's items with their dates and earlier wordings."""

import functools

from attrs import evolve

from stateark_core.disk.folder import ProjectFolder
from stateark_core.model.results import DatedItem
from stateark_core.model.state import Item, item_key, text_key
from stateark_core.read.lookup import open_version
from stateark_core.read.origins import Dates, statements


def dated_items(folder: ProjectFolder, version: str) -> list[DatedItem]:
    index = folder.index()
    savepoint = open_version(folder, index, version).savepoint
    dates = Dates(folder, index, savepoint)

    @functools.cache
    def dates_before(label: str) -> Dates | None:
        parents = index.versions[label].parent_versions
        return Dates(folder, index, folder.read(parents[0]).savepoint) if parents else None

    def earlier_wordings(dated: DatedItem) -> list[str]:
        wordings, label, key = [], dated.version, item_key(dated.item)
        while label and (meta := folder.meta(label)):
            pairs = [each for each in meta.reworded if (each.field, text_key(each.new)) == key]
            wordings += [each.old for each in pairs]
            if not (pairs and (before := dates_before(label))):
                break
            earlier = Item(pairs[0].old_field, pairs[0].old)
            label, key = before.of(earlier).version if before.knows(earlier) else None, item_key(earlier)
        return wordings

    items = map(dates.of, statements(savepoint))
    return [evolve(dated, earlier_wordings=tuple(dict.fromkeys(earlier_wordings(dated)))) for dated in items]

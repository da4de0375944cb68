"""A new version's dates, its review mark and its dismissed warnings, carried on from its parents."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from stateark_core.model.journal import as_unconfirmed
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.state import long_id
from stateark_core.model.tending import Origin, Tending, encode_origins, short_id
from stateark_core.model.text import day_of
from stateark_core.read.head import Head
from stateark_core.read.origins import complete_tending, origin_in, statements
from stateark_core.write.plan import Plan
from stateark_core.write.writer import Writer


def next_tending(
    writer: Writer, savepoint: Savepoint, sources: Sequence[Head], plan: Plan, days: Mapping[str, str]
) -> Tending:
    earlier = [complete_tending(writer.folder, writer.index, source.savepoint) for source in sources]
    own = origin_in(savepoint)
    # A note that stays unconfirmed dates from when it was made.
    noted = ((as_unconfirmed(note), note.at) for note in savepoint.journal if savepoint.unconfirmed)
    known = {long_id(item.field, item.text): Origin(day_of(at), own.version_id) for item, at in noted if at}
    known |= {each: Origin(day, own.version_id) for each, day in days.items()}
    # The first source wins, so that the result does not depend on a clock.
    for _, origins in reversed(earlier):
        known |= origins
    ids = (long_id(item.field, item.text) for item in statements(savepoint))
    reviews = {tending.last_review for tending, _ in earlier}
    last_review = (
        next((each for each in reversed(writer.index.labels_by_short_id) if each in reviews), None)
        if reviews - {None}
        else None
    )
    tending = Tending(
        origins=encode_origins({each: known.get(each, own) for each in ids}),
        last_review=short_id(savepoint.id) if savepoint.reviewed else last_review,
        saves_with_news=0
        if savepoint.reviewed
        else max((each.saves_with_news for each, _ in earlier), default=0) + plan.has_news,
        dismissed=tuple(sorted({*plan.dismissed, *(each for tending, _ in earlier for each in tending.dismissed)})),
    )
    steps_before = sources[0].savepoint.state.next_steps if sources else ()
    if steps_before and set(steps_before) <= set(savepoint.state.next_steps) and not savepoint.reviewed:
        return evolve(tending, saves_since_a_step_ended=earlier[0][0].saves_since_a_step_ended + 1)
    return tending

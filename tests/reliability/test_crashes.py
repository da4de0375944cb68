"""A writer dies at each filesystem step in turn, and a writer overtakes a reader at each of its steps."""

import itertools

import pytest
from reliability.faults import CHANGES, CRASHED, READS, at_step, crash, in_child, intercepting, posix_only
from reliability.scenarios import every_write, open_store

from support import LONG_RUN


@posix_only
@every_write
def test_a_crash_at_any_step_leaves_the_old_state_or_the_new(trial):
    # The quick run skips the steps that leave a scratch file empty rather than filled.
    calls = CHANGES if LONG_RUN or trial.name == "note" else set(CHANGES) - {"write"}
    for number in itertools.count(1):

        def dying(number=number):
            with intercepting(trial.root, calls, at_step(number, crash)):
                trial.act()

        trial.reset()
        status = in_child(dying)
        if status != CRASHED:
            break
        print("Crashed at step", number)
        trial.check_interrupted()
    assert (status, number > 2) == (0, True)
    trial.check_finished()


def resumed(project):
    result = project.resume()
    notes = [note.summary for note in (*result.savepoint.journal, *result.journal)]
    return result.savepoint.state, result.savepoint.files, notes, result.warnings


READERS = {
    "resume": resumed,
    "read": lambda project: [project.read(name).data for name in ["src/app.py", "key.txt"]],
    "diff": lambda project: project.diff().files,
}


# A purge is atomic for each version, so only a reader of a single version is promised this.
RACES = [*itertools.product(["later save", "attach", "restore"], READERS), ("purge a text", "read")]


@pytest.mark.parametrize(("trial", "reader"), RACES, indirect=["trial"])
def test_a_reader_that_a_writer_overtakes_sees_the_old_state_or_the_new(trial, reader):
    def read():
        return READERS[reader](open_store(trial.root).project("shop"))

    new = read()
    trial.reset()
    old = read()
    for number in itertools.count(1):
        trial.reset()
        overtaking = at_step(number, lambda _: trial.act())
        with intercepting(trial.root, READS, overtaking):
            seen = read()
        assert seen in (old, new), overtaking.step
        if overtaking.step is None:
            break
    assert number > 3

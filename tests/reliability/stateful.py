"""Running a state machine in seeded shards, so that a long run can use every core."""

import pytest
from hypothesis import seed, settings
from hypothesis.stateful import run_state_machine_as_test

from support import LONG_RUN

_SHARDS, _LONG_RUNS = 20, 5000

in_shards = pytest.mark.parametrize("shard", range(_SHARDS if LONG_RUN else 1))


def run_machine(machine, shard, *, quick_runs, steps):
    runs = _LONG_RUNS // _SHARDS if LONG_RUN else quick_runs
    chosen = settings(max_examples=runs, stateful_step_count=steps, derandomize=False)
    run_state_machine_as_test(seed(shard)(type(machine.__name__, (machine,), {})), settings=chosen)

"""The built-in rules as plugins: one each, so that a fault in one silences no other."""

from collections.abc import Callable, Iterable

from stateark_core.model.candidate import Candidate
from stateark_core.model.savepoint import Finding
from stateark_core.plugins.hooks import hookimpl

BUILTIN_PREFIX = "builtin:"


class _Rule:
    def __init__(self, check: Callable[[Candidate], Iterable[Finding]]) -> None:
        self._check = check

    def __dir__(self) -> list[str]:
        # pluggy inspects every attribute of a plugin, which would take half the time of loading them all.
        return ["stateark_check_savepoint"]

    @hookimpl
    def stateark_check_savepoint(self, candidate: Candidate) -> Iterable[Finding]:
        return self._check(candidate)


def builtin_plugins() -> dict[str, object]:
    from stateark_core.checks import file_rules, state_rules

    checks = [
        state_rules.state_items_dropped,
        state_rules.journal_not_reflected,
        file_rules.truncation_marker,
        file_rules.encoding_unknown,
        file_rules.artifact_shrank,
        file_rules.artifact_became_pending,
        file_rules.secret_in_file,
        state_rules.secret_in_state,
        state_rules.artifacts_mentioned_but_missing,
        state_rules.no_change,
        file_rules.artifact_carried_forward,
    ]
    return {BUILTIN_PREFIX + check.__name__: _Rule(check) for check in checks}

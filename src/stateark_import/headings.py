"""The headings and categories that say plainly what an item is. The host's model judges all others."""

import re

from stateark_import.markdown import words_of

TEXT_FIELDS = ("executive_summary", "current_state")
REJECTED = "rejected_approaches"

_HEADINGS = {
    "executive_summary": "overview, project overview, project summary, project goal, 概要, プロジェクト概要",
    "current_state": "current state, current status, current focus, current work focus, 現状, 現在の状況",
    "decisions": "decision, 決定, 決定事項",
    "requirements": "requirement, 要件",
    "constraints": "constraint, rule, convention, 制約, 制約事項, ルール, 規約",
    "assumptions": "assumption, 前提",
    "validated_findings": "finding, known issue, gotcha, 知見, 既知の問題",
    REJECTED: "rejected, rejected approach, rejected alternative, 却下案, 不採用案",
    "open_questions": "open question, 未決事項, 未解決の質問",
    "next_steps": "next step, todo, what's left to build, 次のステップ, 次にやること",
}
# Words that do not change what a heading means, as "open" or "old" would.
_QUALIFIERS = (
    r"^(?:(?:key|core|important|project|technical|design|architecture|coding) |重要な|技術的な?|コーディング)+"
)


def _key(heading: str) -> str:
    return re.sub(r"(?<=ch)es$|s$", "", words_of(heading))


_FIELDS = {_key(heading): field for field, headings in _HEADINGS.items() for heading in headings.split(", ")}


def field_of(heading: str) -> str | None:
    key = _key(heading)
    unqualified = _FIELDS.get(re.sub(_QUALIFIERS, "", key))
    # An architecture's overview is not the project's.
    return _FIELDS.get(key) or (None if unqualified in TEXT_FIELDS else unqualified)

"""The core's keys and codes in the owner's words."""

from stateark_http.language import N_
from stateark_http.language import gettext as _

TEXT_FIELDS = ("current_state", "executive_summary", "resume_instructions")
REJECTED, STEPS = "rejected_approaches", "next_steps"
LIST_FIELDS = (
    STEPS,
    "open_questions",
    "decisions",
    "constraints",
    "requirements",
    "assumptions",
    "validated_findings",
    REJECTED,
)
# A field's heading, and the name for one of its items.
_FIELDS = {
    "current_state": (N_("Current state"), N_("Current state")),
    "executive_summary": (N_("Summary"), N_("Summary")),
    "resume_instructions": (N_("How to resume"), N_("How to resume")),
    STEPS: (N_("Next steps"), N_("Next step")),
    "open_questions": (N_("Open questions"), N_("Question")),
    "decisions": (N_("Decisions"), N_("Decision")),
    "constraints": (N_("Constraints"), N_("Constraint")),
    "requirements": (N_("Requirements"), N_("Requirement")),
    "assumptions": (N_("Assumptions"), N_("Assumption")),
    "validated_findings": (N_("Findings"), N_("Finding")),
    REJECTED: (N_("Rejected approaches"), N_("Rejected approach")),
    "risk": (N_("Risks"), N_("Risk")),
    "journal": (N_("Notes"), N_("Note")),
    "title": (N_("Titles"), N_("Title")),
    "project": (N_("Projects"), N_("Project")),
    "file": (N_("Files"), N_("File")),
    "chat": (N_("Chats"), N_("Chat")),
}
SEARCH_KINDS = tuple(_FIELDS)
_FIELDS_OF_NOTES = {
    "decision": "decisions",
    "rejected": REJECTED,
    "finding": "validated_findings",
    "requirement": "requirements",
    "question": "open_questions",
    "artifact": "file",
    "other": "journal",
}
_STATUSES = {
    "current": N_("current"),
    "unconfirmed": N_("unconfirmed"),
    "retired": N_("retired"),
    "past": N_("past"),
}
_DOUBTS = {
    "dropped": N_("A save left it out, and gave no reason."),
    "journal": N_("A chat noted it, and never saved it."),
    "other_chat": N_("Another save replaced it at the same time."),
    "damaged": N_("It comes from a damaged version."),
}
_WARNINGS = {
    "artifact_became_pending": N_("A stored file is now pending"),
    "artifact_damaged": N_("Something saved is damaged"),
    "artifact_shrank": N_("A file shrank by more than half"),
    "artifacts_mentioned_but_missing": N_("The state names a file that is not saved"),
    "edit_failed": N_("An edit was not applied"),
    "encoding_unknown": N_("A file is not UTF-8"),
    "input_problem": N_("Part of a save needs checking"),
    "journal_not_reflected": N_("Notes are missing from the state"),
    "merge_conflict": N_("Two saves changed the same file"),
    "mirror_behind": N_("Another machine may have saved since"),
    "plugin_failed": N_("A plugin failed"),
    "secret_detected": N_("A password or key may have been saved"),
    "similar_project_exists": N_("A project with a similar name exists"),
    "state_items_dropped": N_("Items were left out with no reason"),
    "state_over_budget": N_("The state no longer fits one reply"),
    "truncation_marker": N_("A file may have been cut short"),
}


def field_title(field: str) -> str:
    return _(_FIELDS[field][0]) if field in _FIELDS else field


def item_label(field: str) -> str:
    """`field` may also be the type of a note."""
    field = _FIELDS_OF_NOTES.get(field, field)
    return _(_FIELDS[field][1]) if field in _FIELDS else field


def source_label(source: str) -> str:
    return _("you") if source == "owner" else source


def status_label(status: str) -> str:
    return _(_STATUSES.get(status, status))


def doubt_label(origin: str) -> str:
    return _(_DOUBTS.get(origin, origin))


def warning_title(code: str) -> str:
    return _(_WARNINGS.get(code, N_("Warning")))

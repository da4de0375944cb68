"""Decides whether a comment stands in for content, or merely describes it.

A placeholder talks about the file's own text and says little else. A description has a subject of
its own, a condition or a verb of action, and usually the code it describes right below. So the
more a comment's punctuation and position look like a gap, the more unknown words it may have.
"""

from stateark_core.language.markers.surroundings import Surroundings
from stateark_core.language.markers.vocabulary import Role
from stateark_core.language.markers.wording import Wording, read_wording
from stateark_core.language.scripts import regex

# A semicolon before several words joins clauses, not statements.
_CODE_SIGNS = r";(?! \w+ \w)|[={}|`\"“”„«»「」『』?？]|\w\((?!\))|\]\(|://"
# A comment after a spread is a comment of its own.
_SPREAD = r"[\[({]?\s*\.\.\.[\w$(\[][^\s…]*(?<!\.\.\.)(?:$|(?<=,)\s+/[/*])"
# "[rest, code]" and "(rest items)" are expressions; a remark has several words in a row.
_NOT_AN_EXPRESSION = r"\w \w+ \w|[^\x00-\x7f]|\w (?:code|content|omitted|unchanged|truncated)"
_COMMENTED_OUT_CODE = r"\.\.\.[\w.()]{1,80},$|\b(?:class \w{1,80}|\)): \.\.\.$"
_NEVER = -1
_LONGEST_SUBJECT = 5


def is_marker(around: Surroundings) -> bool:
    """Tell whether the comment is a placeholder for left-out content."""
    if around.is_cited:
        return False
    if not around.body.strip(".…,| ") and "=" not in around.comment.text:
        return _is_wordless_gap(around)
    if _is_code(around) or (around.is_docstring and not around.is_framed):
        return False
    wording = read_wording(around.body if around.is_framed else around.sentence)
    if around.continues_sentence and not (around.opens_with_ellipsis or _stands_apart(wording, around)):
        return False
    if _is_sentence_about_code(wording, around):
        return False
    if not _is_outright(wording, around) and wording.unknown > _unknown_words_allowed(wording, around):
        return False
    # Examples abridge on purpose, so only an outright "unchanged" counts in them.
    return not around.is_in_example or (Role.SAME in wording.roles and _points_elsewhere(wording))


def _stands_apart(wording: Wording, around: Surroundings) -> bool:
    """Tell "(rest unchanged)" under a list from a stage direction such as "(continued)"."""
    return around.is_bracketed_line and _says_left_out(wording) and _points_elsewhere(wording)


def _is_wordless_gap(around: Surroundings) -> bool:
    if not (around.opens_with_ellipsis or around.ends_with_ellipsis) or around.annotates_code:
        return False
    if around.is_comment:
        is_gap = not around.is_in_paragraph and not around.before.endswith("(")
    elif around.bracket:
        is_gap = not around.line_above.startswith((">", "...")) and not around.comment.text.startswith(">")
    else:
        is_gap = around.source.forbids_ellipsis and '"' not in around.comment.text
    return is_gap and not around.is_in_example


def _is_code(around: Surroundings) -> bool:
    """Recognise spread syntax, doctests, lists, links, and comments that quote something."""
    if regex(_CODE_SIGNS).search(around.body):
        return True
    if around.is_comment:  # commented-out spread, or the header of a stub
        return bool(regex(_COMMENTED_OUT_CODE).search(around.comment.text))
    text = around.comment.text
    spread = regex(_SPREAD).match(text)
    if around.line_above.startswith(">>>") or (spread and spread[0].isascii()):
        return True
    if around.source.is_prose:
        return False
    if "..." in around.body or "'" in around.body:
        return True
    return not (around.opens_with_ellipsis or regex(_NOT_AN_EXPRESSION).search(around.body))


def _is_sentence_about_code(wording: Wording, around: Surroundings) -> bool:
    """A plain sentence right above code, with a subject of its own: "the weights are not modified"."""
    is_plain = around.is_comment and not (around.is_framed or around.ends_with_ellipsis)
    looks_back = wording.roles & {Role.EARLIER, Role.REST, Role.BREVITY, Role.YOURS, Role.HERE}
    is_sentence = Role.VERB in wording.roles and wording.unknown >= 1 and Role.TEXT not in wording.roles
    return is_plain and around.heads_code and is_sentence and not looks_back


def _is_outright(wording: Wording, around: Surroundings) -> bool:
    """Recognise a subject and then only "unchanged", "omitted" or "as before", whatever code follows."""
    roles = wording.roles
    if Role.BEHAVIOUR in roles or around.annotates_code:
        return False
    if around.is_in_paragraph and not _stands_apart(wording, around):
        return False
    if not (around.is_comment or around.bracket):
        return False
    if wording.unknown_after_statement >= 1 or wording.unknown > _LONGEST_SUBJECT:
        return False
    if not (wording.opens_with_unknown or _names_content(wording) or _points_elsewhere(wording)):
        return False
    if Role.ETCETERA in roles and (Role.NUMBER in roles or Role.REST in roles) and _names_text(wording):
        return wording.unknown <= 2
    if _only_compares(wording):
        return _names_text(wording) and (around.is_framed or _points_elsewhere(wording))
    if around.heads_code and not around.is_framed and _may_describe_data(wording):
        return False
    return bool(roles & {Role.SAME, Role.OMITTED}) and "…" not in around.body


def _may_describe_data(wording: Wording) -> bool:
    """Tell "empty rows are omitted" and "existing rows unchanged" from "header rows unchanged"."""
    roles = wording.roles
    is_request = Role.KEEP in roles and not wording.opens_with_unknown  # "leave the import as is"
    if Role.EARLIER in roles or (Role.PART in roles and Role.DATA not in roles and not is_request):
        return False
    return bool(roles & {Role.VERB, Role.KEEP}) or (Role.DATA in roles and _points_elsewhere(wording))


def _unknown_words_allowed(wording: Wording, around: Surroundings) -> float:
    roles = wording.roles
    if Role.BREVITY in roles and (_says_left_out(wording) or around.is_framed):
        if around.is_comment or around.is_framed:
            return 3 if Role.BEHAVIOUR in roles else 8
        return 3 if _points_elsewhere(wording) else 0
    if _explains_omission(wording, around):
        return 3 if around.heads_code and not around.is_framed else 7
    if Role.BEHAVIOUR in roles:
        # An aside ("..., only the port is new") does not undo a complete placeholder.
        is_complete = Role.REST in roles and _names_text(wording) and roles & {Role.SAME, Role.OMITTED}
        return 6 if is_complete and (around.opens_with_ellipsis or Role.EARLIER in roles) else _NEVER
    if around.annotates_code:
        return 2 if around.opens_with_ellipsis and _points_elsewhere(wording) else _NEVER
    if around.is_framed:
        return _allowed_in_frame(wording, around)
    if not around.is_comment:
        return _allowed_in_plain_line(wording, around)
    if _is_unmistakable(wording, around):
        return 2
    if _says_left_out(wording):
        return _allowed_in_statement(wording, around)
    return _allowed_in_label(wording, around)


def _explains_omission(wording: Wording, around: Surroundings) -> bool:
    """Tell "not shown, same as last time" from a program's "omitted if the same as last time"."""
    if not around.is_comment or around.annotates_code:
        return False
    is_remark = around.is_framed or Role.BEHAVIOUR not in wording.roles
    return is_remark and {Role.OMITTED, Role.SAME, Role.EARLIER} <= wording.roles


def _is_unmistakable(wording: Wording, around: Surroundings) -> bool:
    """Even right above code, "your existing routes" and "same as the last version" describe nothing."""
    if around.is_in_paragraph or wording.unknown > 2:
        return False
    if Role.YOURS in wording.roles:
        return _names_content(wording) or Role.HERE in wording.roles
    is_request = Role.HERE in wording.roles and wording.roles & {Role.KEEP, Role.EARLIER}
    if is_request and _points_elsewhere(wording) and _names_text(wording):
        return True  # "paste the old code here"
    # Unknown words may name the subject ("header same as before"), but not add to it ("..., with retries").
    return _says_same_as_earlier(wording) and (wording.opens_with_unknown or not wording.unknown)


def _allowed_in_frame(wording: Wording, around: Surroundings) -> float:
    """For `... other routes`, `[Sections 1-4 unchanged]` and the like."""
    roles = wording.roles
    ellipsis = around.opens_with_ellipsis or around.ends_with_ellipsis
    is_in_paragraph = around.is_in_paragraph and not _stands_apart(wording, around)
    if not ellipsis and (is_in_paragraph or _only_compares(wording)) and Role.REST not in roles:
        return 0 if _says_left_out(wording) or _points_at_text(wording) else _NEVER
    if _says_left_out(wording):
        return _allowed_in_framed_statement(wording, around)
    if _points_elsewhere(wording) and _names_content(wording):
        if wording.opens_with_unknown and around.heads_code:
            return 1
        return 5 if ellipsis else 3 if roles & {Role.REST, Role.HERE} else 1
    if not ellipsis:
        if Role.EARLIER in roles:
            return 0
        return 2 if Role.ETCETERA in roles or {Role.REST, Role.HERE} <= roles else _NEVER
    return _allowed_after_ellipsis(wording, around)


def _allowed_in_framed_statement(wording: Wording, around: Surroundings) -> float:
    """For a framed comment that says something is unchanged or omitted."""
    points, names = _points_elsewhere(wording), _names_content(wording)
    ellipsis = around.opens_with_ellipsis or around.ends_with_ellipsis
    if around.is_comment:
        if points or names:
            return 7 if ellipsis else 4
        return 4 if ellipsis else 2
    # Stories open lines with an ellipsis and put asides in parentheses; square brackets are an editor's.
    is_editorial = around.bracket not in ("", "(", "（") or (
        around.opens_with_ellipsis and (around.ends_with_ellipsis or bool(around.bracket))
    )
    if is_editorial or not around.source.is_prose:
        return 6 if points or names else 2
    if names:
        return 4 if points else 2
    return 2 if Role.REST in wording.roles and around.bracket else 0


def _allowed_after_ellipsis(wording: Wording, around: Surroundings) -> float:
    """For a comment with half the evidence, which might also continue a thought: `... and the rest`."""
    enclosed = around.opens_with_ellipsis and (around.ends_with_ellipsis or bool(around.bracket))
    points = _points_elsewhere(wording) or Role.ETCETERA in wording.roles
    if around.is_between_comments and not _names_content(wording):
        return _NEVER
    if not around.is_comment:
        # "... 23 more" ends a Java stack trace.
        counts = Role.NUMBER in wording.roles and wording.unknown > 0
        return 3 if points and (enclosed or counts) else _NEVER
    if around.heads_code:
        if points and not wording.opens_with_unknown:
            return 2 if enclosed or Role.REST in wording.roles else 1
        return 0 if _names_content(wording) else _NEVER
    if points or _names_content(wording):
        return 4 if enclosed or not wording.opens_with_unknown else 2
    return 2 if enclosed and not around.is_in_paragraph else _NEVER


def _allowed_in_plain_line(wording: Wording, around: Surroundings) -> float:
    """For a line with neither comment sign nor frame, which is nearly always the content itself."""
    roles = wording.roles
    if not around.source.is_prose and around.comment.text.isascii():
        return _NEVER
    if Role.OMITTED in roles and Role.EARLIER in roles:
        return 2
    if Role.OMITTED in roles and _points_elsewhere(wording):
        return 1 if _names_content(wording) else 0
    if around.comment.text.startswith(("-", "* ")):  # a list item, as in a change log
        return _NEVER
    if _says_same_as_earlier(wording) and not around.is_in_paragraph:
        return 0
    if Role.SAME in roles and _names_content(wording) and roles & {Role.REST, Role.EARLIER, Role.NUMBER}:
        return 0
    return 0 if around.ends_with_ellipsis and Role.REST in roles and _names_content(wording) else _NEVER


def _allowed_in_statement(wording: Wording, around: Surroundings) -> float:
    """For a plain comment that says something is unchanged or omitted."""
    roles = wording.roles
    points, names = _points_elsewhere(wording), _names_content(wording)
    if not roles & {Role.SAME, Role.OMITTED}:  # "keep existing settings" is what many programs do
        if _names_text(wording):
            return 0 if around.heads_code else 2
        return 0 if around.ends_block and not around.before else _NEVER
    if around.heads_code and not (around.ends_with_ellipsis and points):
        return _allowed_above_code(wording)
    if around.before == "pass" and not _only_compares(wording):  # the body of a stub
        return 2
    if _only_compares(wording) and not points:
        return _NEVER if around.is_in_paragraph else 0
    if Role.DATA in roles and not _names_text(wording) and not roles & {Role.REST, Role.EARLIER}:
        return 0 if around.is_in_paragraph or not around.ends_block else 1
    if points and names:
        return 5 if around.ends_block or Role.EARLIER in roles else 3
    if points or names:
        return 3 if around.ends_block or Role.EARLIER in roles else 1
    if around.is_in_paragraph:
        return _NEVER
    return 1 if Role.OMITTED in roles or around.ends_with_ellipsis else 0


def _allowed_above_code(wording: Wording) -> float:
    """For a statement that may well describe the next line, so must be about the text and no more."""
    roles = wording.roles
    if {Role.REST, Role.OMITTED} <= roles and Role.DATA not in roles:
        return 2
    if _names_text(wording):
        if Role.OMITTED in roles and Role.DATA not in roles:
            return 2
        if _points_elsewhere(wording):
            return 1 if roles & {Role.TEXT, Role.EARLIER, Role.KEEP} else 0
        return _NEVER
    if Role.DATA in roles:
        return 0 if Role.EARLIER in roles or {Role.REST, Role.OMITTED} <= roles else _NEVER
    return 0 if roles & {Role.REST, Role.OMITTED} else _NEVER


def _allowed_in_label(wording: Wording, around: Surroundings) -> float:
    """For a plain comment that only names content, as the heading of a section does too."""
    roles = wording.roles
    if Role.ETCETERA in roles:
        says_how_far = _points_elsewhere(wording) or (Role.NUMBER in roles and _names_content(wording))
        return 2 if says_how_far and (around.ends_with_ellipsis or not around.heads_code) else _NEVER
    if not roles & {Role.REST, Role.OTHER}:
        return _NEVER
    if around.fills_block and _names_text(wording) and not wording.opens_with_unknown:
        return 2
    if around.heads_code:
        if around.ends_with_ellipsis and Role.REST in roles and not wording.opens_with_unknown:
            return 2  # "existing validators..."
        announces = around.ends_with_ellipsis or (Role.HERE in roles and Role.REST in roles)
        return 0 if announces and _names_content(wording) else _NEVER
    if around.ends_with_ellipsis or Role.HERE in roles:
        if wording.opens_with_unknown:
            return 1 if Role.REST in roles and _names_content(wording) else _NEVER
        return 3 if _names_content(wording) else 2 if around.ends_block else 0
    if around.is_in_paragraph or around.before:
        return _NEVER
    if around.ends_block and _names_content(wording):
        return 1 if Role.REST in roles and not wording.opens_with_unknown else 0
    return 0 if Role.REST in roles and Role.TEXT in roles else _NEVER


def _only_compares(wording: Wording) -> bool:
    """Tell "the same methods as Base" from "the methods stay the same"."""
    return Role.ALIKE in wording.roles and not wording.roles & {Role.KEEP, Role.EARLIER, Role.OMITTED}


def _says_left_out(wording: Wording) -> bool:
    roles = wording.roles
    return bool(roles & {Role.SAME, Role.OMITTED}) or (Role.KEEP in roles and _points_at_text(wording))


def _says_same_as_earlier(wording: Wording) -> bool:
    return {Role.SAME, Role.EARLIER} <= wording.roles


def _points_at_text(wording: Wording) -> bool:
    return _points_elsewhere(wording) and _names_content(wording)


def _points_elsewhere(wording: Wording) -> bool:
    return bool(wording.roles & {Role.REST, Role.OTHER, Role.EARLIER})


def _names_content(wording: Wording) -> bool:
    return _names_text(wording) or Role.DATA in wording.roles


def _names_text(wording: Wording) -> bool:
    return bool(wording.roles & {Role.TEXT, Role.PART})

"""Finds and masks keys and tokens of well-known shapes."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

MASK = "[secret]"


class Secret(NamedTuple):
    """What was found, as in "an AWS access key", and on which 1-based line. Never the value."""

    kind: str
    line: int


class _Shape(NamedTuple):
    kind: str
    prefix: str
    """A literal start, which the regex engine can find at memory speed."""
    rest: str
    """The pattern after it. Group `key` is the part that a placeholder would replace."""
    mask_key_only: bool = False
    starts_word: bool = True


_URL_PASSWORD = "a password in a URL"
_KEY_BODY_BREAK = r"(?:\s|\\[nr]|[\"',+#>*])"

# A pattern either has a bounded length or succeeds on any long run, so time stays linear.
_SHAPES = (
    _Shape("an AWS access key", "AKIA", r"(?P<key>[A-Z0-9]{16})(?![A-Za-z0-9])"),
    _Shape("an AWS access key", "ASIA", r"(?P<key>(?=[A-Z]{0,15}\d)[A-Z0-9]{16})(?![A-Za-z0-9])"),
    *(
        _Shape(
            "an AWS secret key",
            prefix,
            r"[\"']?[ \t]{0,20}[=:][ \t]{0,20}[\"']?(?P<key>[A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])",
            mask_key_only=True,
            starts_word=False,
        )
        for prefix in ("secret_access_key", "SECRET_ACCESS_KEY", "ecretAccessKey")
    ),
    _Shape("a GitHub token", "gh", r"[pousr]_(?P<key>[A-Za-z0-9]{36,})"),
    _Shape("a GitHub token", "github_pat_", r"(?P<key>\w{50,})"),
    _Shape("a GitLab token", "gl", r"(?:pat|dt|rt|ptt|cbt|oas)-(?P<key>[\w-]{20,})(?:\.\w\w\.\w{9})?"),
    _Shape("an Anthropic API key", "sk-ant-", r"[a-z]{2,8}\d\d-(?P<key>[\w-]{20,})"),
    _Shape("an OpenRouter API key", "sk-or-v1-", r"(?P<key>[0-9a-f]{40,})"),
    _Shape("an OpenAI API key", "sk-", r"(?:proj|svcacct|admin|None)-(?P<key>[\w-]{20,})"),
    _Shape("an OpenAI API key", "sk-", r"(?P<key>[A-Za-z0-9]{32,})"),
    _Shape("a Google API key", "AIza", r"(?P<key>[\w-]{35})(?![\w-])"),
    _Shape("a Google OAuth secret", "GOCSPX-", r"(?P<key>[\w-]{24,})"),
    _Shape("a Google OAuth token", "ya29.", r"(?:c\.)?(?P<key>[\w-]{40,})"),
    _Shape("a Slack token", "xox", r"[abeoprs]-(?=\d)(?P<key>[A-Za-z0-9-]{20,})"),
    _Shape("a Slack token", "xapp-", r"\d-(?P<key>[A-Za-z0-9-]{20,})"),
    _Shape("a Slack webhook", "hooks.slack.com/services/", r"T\w{6,14}/B\w{6,14}/(?P<key>\w{20,})"),
    _Shape("a Discord webhook", "discord.com/api/webhooks/", r"\d{15,22}/(?P<key>[\w-]{50,})"),
    _Shape("a Stripe key", "sk_", r"(?:live|test)_(?P<key>[A-Za-z0-9]{20,})"),
    _Shape("a Stripe key", "rk_", r"(?:live|test)_(?P<key>[A-Za-z0-9]{20,})"),
    _Shape("a Stripe webhook secret", "whsec_", r"(?P<key>[A-Za-z0-9+/]{30,})"),
    _Shape("a Supabase secret key", "sb_secret_", r"(?P<key>[\w-]{20,})"),
    _Shape("a Supabase access token", "sbp_", r"(?:v0_|oauth_)?(?P<key>[0-9a-f]{40,})"),
    _Shape("an npm token", "npm_", r"(?P<key>[A-Za-z0-9]{36,})"),
    _Shape("a PyPI token", "pypi-Ag", r"(?P<key>[\w-]{50,})"),
    _Shape("a Hugging Face token", "hf_", r"(?P<key>[A-Za-z0-9]{34,})"),
    _Shape("a Groq API key", "gsk_", r"(?P<key>[A-Za-z0-9]{48,})"),
    _Shape("a SendGrid API key", "SG.", r"[\w-]{22}\.(?P<key>[\w-]{43,})"),
    _Shape("a DigitalOcean token", "dop_v1_", r"(?P<key>[0-9a-f]{64,})"),
    _Shape("a Docker Hub token", "dckr_pat_", r"(?P<key>[\w-]{27,})"),
    _Shape("an Azure storage key", "AccountKey=", r"(?P<key>[A-Za-z0-9+/]{86}==)", mask_key_only=True),
    _Shape("an age secret key", "AGE-SECRET-KEY-", r"(?:PQ-)?1(?P<key>[A-Z0-9]{58,})"),
    _Shape(
        "a private key",
        "-----BEGIN ",
        # The header alone is only a mention, as in a parser. Breaks may be escaped, as in JSON.
        rf"[A-Z0-9 ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----{_KEY_BODY_BREAK}{{0,80}}+"
        rf"(?:[A-Z][A-Za-z-]{{3,12}}: [^\n\\]{{1,80}}+{_KEY_BODY_BREAK}{{1,80}}+){{0,3}}"
        rf"(?P<key>[A-Za-z0-9+/]{{32,}}+)(?:{_KEY_BODY_BREAK}{{0,80}}?[A-Za-z0-9+/=]{{16,}}+)*+"
        r"(?:[\w\s+/=\\]{0,100}+-----END [A-Z0-9 ]{1,40}-----)?",
        starts_word=False,
    ),
    # Starting only where a run of its alphabet starts, a failed attempt is not repeated inside the run.
    _Shape("a JSON Web Token", "eyJ", r"(?<![_-]eyJ)[\w-]{10,}+\.eyJ[\w-]{4,}+\.(?P<key>[\w-]{16,})"),
    _Shape(
        _URL_PASSWORD,
        "://",
        r"(?P<user>[\w.%+~@-]{0,100}+):(?P<key>[^\s/@\"'`\x80-\U0010ffff]{3,200}+)@[\w\[${]",
        mask_key_only=True,
        starts_word=False,
    ),
)

_KEY_PLACEHOLDER = r"(?i)x{6}|0{12}|(?:^|[_-])(?:your|my|here|insert|replace)(?:[_-]|$)|placeholder|redacted"
_PASSWORD_PLACEHOLDER = (
    r"(?i)^[$%]\(?[a-z_]+\)?[s%]?$|[<>{}\[\]]|\.\.\.|\*\*|xxx|your|^(?:my|db|the|some|proxy)?[_-]?"
    r"(?:pass(?:word|wd)?|pwd|secret|token|test|example|change_?me|redacted|bar)$"
)
_FEWEST_DISTINCT_CHARACTERS = 5


def find_secret(text: str) -> Secret | None:
    """Return the first key or token in `text`, passing over obvious placeholders."""
    firsts = [(span[0], shape.kind) for shape in _SHAPES if (span := next(_spans(shape, text), None))]
    if not firsts:
        return None
    start, kind = min(firsts, key=lambda first: first[0])
    return Secret(kind, text.count("\n", 0, start) + 1)


def mask_secrets(text: str) -> str:
    """Return `text` with each key or token replaced by `[secret]`."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted(span for shape in _SHAPES for span in _spans(shape, text)):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _spans(shape: _Shape, text: str) -> Iterator[tuple[int, int]]:
    if shape.prefix not in text:  # faster than the pattern, and most patterns are then never compiled
        return
    for match in _pattern(shape).finditer(text):
        if not _is_placeholder(shape, match):
            yield match.span("key" if shape.mask_key_only else 0)


@cache
def _pattern(shape: _Shape) -> re.Pattern[str]:
    prefix = re.escape(shape.prefix)
    # Only ASCII can join a key to a longer word: Japanese may touch it, and so may an escaped "\n".
    boundary = rf"(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix}))" if shape.starts_word else ""
    return re.compile(prefix + boundary + shape.rest, re.ASCII)


def _is_placeholder(shape: _Shape, match: re.Match[str]) -> bool:
    key = match["key"]
    if shape.kind == _URL_PASSWORD:
        # "postgres:postgres" is a default, not a secret.
        return key == match["user"] or bool(re.search(_PASSWORD_PLACEHOLDER, key))
    if len(set(key)) < _FEWEST_DISTINCT_CHARACTERS:
        return True
    # A long random key may hold "-my_" by chance, but then it also mixes cases and digits.
    looks_random = key not in (key.lower(), key.upper()) and len(set(key)) > 30
    return not looks_random and bool(re.search(_KEY_PLACEHOLDER, key))

"""Well-known key shapes are found and masked, and placeholders are not.

Sample keys are put together at run time, so that secret scanners find nothing in this file.
"""

import string

import pytest

from stateark_core.checks.secrets import find_secret, mask_secrets


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(alphabet[(7 * index + 3) % len(alphabet)] for index in range(length))


def pem(label, line_break="\n", headers=()):
    lines = [f"-----BEGIN {label}-----", *headers, noise(64), noise(64), "Ab1=", f"-----END {label}-----"]
    return line_break.join(lines)


def database_url(password):
    return "postgres://" + f"app:{password}" + "@db.example.org/shop"


UPPER = string.ascii_uppercase + string.digits
HEX = "0123456789abcdef"
PRIVATE = "PRIVATE" + " KEY"
GITHUB_TOKEN = "ghp" + "_" + noise(36)
KEYS = [
    ("an AWS access key", "AKIA" + noise(16, UPPER)),
    ("an AWS access key", "ASIA" + noise(16, UPPER)),
    ("an AWS access key", "AKIA" + "IOSFODNN7" + "EXAMPLE"),
    ("a GitHub token", GITHUB_TOKEN),
    ("a GitHub token", "github_pat" + "_" + noise(22) + "_" + noise(59)),
    ("a GitLab token", "glpat" + "-" + noise(20)),
    ("an OpenAI API key", "sk" + "-" + noise(48)),
    ("an OpenAI API key", "sk" + "-proj-" + noise(60) + "-my_" + noise(60)),
    ("an OpenRouter API key", "sk" + "-or-v1-" + noise(64, HEX)),
    ("an Anthropic API key", "sk" + "-ant-api03-" + noise(95)),
    ("a Google API key", "AIza" + noise(35)),
    ("a Google OAuth secret", "GOCSPX" + "-" + noise(28)),
    ("a Google OAuth token", "ya29" + "." + noise(90)),
    ("a Slack token", "xoxb" + "-1234567890-" + noise(24)),
    ("a Slack webhook", "hooks.slack.com/services/" + "T0123ABCD/B0123ABCD/" + noise(24)),
    ("a Discord webhook", "discord.com/api/webhooks/" + "1" * 18 + "/" + noise(68)),
    ("a Stripe key", "sk" + "_live_" + noise(24)),
    ("a Stripe webhook secret", "whsec" + "_" + noise(32)),
    ("a Supabase secret key", "sb_secret" + "_" + noise(31)),
    ("a Supabase access token", "sbp" + "_" + noise(40, HEX)),
    ("an npm token", "npm" + "_" + noise(36)),
    ("a PyPI token", "pypi" + "-AgEIcHlwaS5vcmc" + noise(70)),
    ("a Hugging Face token", "hf" + "_" + noise(34)),
    ("a Groq API key", "gsk" + "_" + noise(52)),
    ("a SendGrid API key", "SG" + "." + noise(22) + "." + noise(43)),
    ("a DigitalOcean token", "dop_v1" + "_" + noise(64, HEX)),
    ("a Docker Hub token", "dckr_pat" + "_" + noise(27)),
    ("an age secret key", "AGE-SECRET" + "-KEY-1" + noise(58, UPPER)),
    ("a JSON Web Token", ".".join(["eyJ" + noise(30), "eyJ" + noise(60), noise(43)])),
    ("a private key", pem(PRIVATE)),
    ("a private key", pem(f"OPENSSH {PRIVATE}", "\r\n")),
    ("a private key", pem(PRIVATE, "\\n")),
    ("a private key", pem(f"RSA {PRIVATE}", headers=["Proc-Type: 4,ENCRYPTED", ""])),
]
EACH_KEY = pytest.mark.parametrize(("kind", "key"), KEYS, ids=[kind for kind, _ in KEYS])


@EACH_KEY
@pytest.mark.parametrize("template", ["{}", 'KEY="{}"', "キーは{}です", "first\\n{} last"])
def test_a_key_is_found_and_masked_whole(kind, key, template):
    text = "one\ntwo\n" + template.format(key)
    assert find_secret(text) == (kind, 3)
    assert mask_secrets(text) == "one\ntwo\n" + template.format("[secret]")


@pytest.mark.parametrize(
    ("kind", "template", "value"),
    [
        ("a password in a URL", database_url("{}"), noise(12)),
        ("a password in a URL", "redis://" + ":{}" + "@cache:6379", "hunter2"),
        ("an AWS secret key", "aws_secret_access_key = {}", noise(40)),
        ("an Azure storage key", "AccountName=a;AccountKey={};", noise(86) + "=="),
    ],
)
def test_a_value_known_by_its_context_is_masked_alone(kind, template, value):
    assert find_secret(template.format(value)) == (kind, 1)
    assert mask_secrets(template.format(value)) == template.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ghp" + "_" + "x" * 36,
        "AKIA" + "X" * 16,
        "sk" + "-ant-api03-" + "your-api-key-goes-here-1234",
        "sk" + "-<your-key>",
        "xoxb" + "-your-bot-token-goes-here",
        "task-" + noise(40),
        "pk" + "_live_" + noise(24),
        "npm_config_registry hf_hub_download sk-learn",
        "https://example.org:8080/a@b ssh://git@example.org:22",
        f"-----BEGIN {PRIVATE}-----\n...\n-----END {PRIVATE}-----",
        pem("PUBLIC KEY"),
        *map(database_url, ["${DB_PASSWORD}", "$PASS", "<password>", "{pw}", "password", "****", "%s", "app"]),
    ],
)
def test_placeholders_and_look_alikes_are_left_alone(text):
    assert find_secret(text) is None
    assert mask_secrets(text) == text


def test_the_earliest_real_key_is_reported():
    text = "\n".join(["ghp" + "_" + "x" * 36, "hf" + "_" + noise(34), GITHUB_TOKEN])
    assert find_secret(text) == ("a Hugging Face token", 2)


def test_every_key_is_masked_once_even_where_shapes_overlap():
    text = f"{GITHUB_TOKEN} and {database_url(GITHUB_TOKEN)}"
    assert mask_secrets(text) == f"[secret] and {database_url('[secret]')}"


@pytest.mark.parametrize("unit", ["eyJ", "-eyJ", "sk-", "://a:", "AKIA", "-----BEGIN "])
def test_a_key_is_found_after_one_huge_line(unit):
    """Quadratic work on such a line would never finish."""
    assert find_secret(unit * 200_000 + "\n" + GITHUB_TOKEN) == ("a GitHub token", 2)

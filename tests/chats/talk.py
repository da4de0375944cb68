"""Short ways to make and look at chats."""

import itertools
import time
from datetime import UTC, datetime, timedelta

from stateark_core import Turn

_IDS = itertools.count(1)


def now():
    """A time that differs from those just before and after it."""
    time.sleep(0.002)
    moment = datetime.now(UTC).isoformat()
    time.sleep(0.002)
    return moment


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def user(text, at=None, **fields):
    return Turn(f"u{next(_IDS)}", "user", text, at or now(), **fields)


def assistant(text, at=None, **fields):
    return Turn(f"a{next(_IDS)}", "assistant", text, at or now(), **fields)


def exchanges(number, at=None):
    at = at or now()
    return [turn for each in range(number) for turn in (user(f"Question {each}", at), assistant(f"Answer {each}", at))]


def texts(project, chat_id, **options):
    return [turn.text for turn in project.chats.read(chat_id, **options)]


def chat_file(project, chat_id):
    return project.path / "chats" / f"{chat_id}.ndjson"


def places_holding(root, text):
    return [path for path in root.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]

"""Making text fit for UTF-8. It is done where arguments and paths enter, and where a reply leaves."""

import re
from collections.abc import Mapping
from typing import Any

REPLACEMENT = "\ufffd"


def well_formed(text: str) -> str:
    """One lone surrogate, such as an undecodable file name holds, would end the SDK's writer."""
    return text if text.isascii() else re.sub(r"[\ud800-\udfff]", REPLACEMENT, text)


def well_formed_json(value: Any) -> Any:
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, Mapping):
        return {key: well_formed_json(item) for key, item in value.items()}
    return [well_formed_json(item) for item in value] if isinstance(value, list) else value


def byte_length(*texts: str) -> int:
    return sum(len(text.encode()) for text in texts)

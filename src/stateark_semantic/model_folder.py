"""Where the installed model lies. It is outside the store, which may be on a cloud drive."""

import json
import os
from pathlib import Path
from typing import Self

from stateark_core import Settings

WEIGHTS, TOKENIZER, ABOUT = "model.onnx", "tokenizer.json", "stateark-model.json"
_DEFAULT_FOLDER = "~/.stateark-model"


class ModelFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.path.expanduser(path)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.get("STATEARK_MODEL_FOLDER") or _DEFAULT_FOLDER)

    @property
    def path(self) -> Path:
        return Path(self._path)

    def is_in_use(self) -> bool:
        """An install writes this file last, and a removal deletes it first."""
        return os.path.exists(os.path.join(self._path, ABOUT))

    def about(self) -> dict[str, str]:
        """The model's `source`, and the `digest` of its files. Blank when the record cannot be read."""
        try:
            record = json.loads((self.path / ABOUT).read_bytes())
            return {"source": str(record["source"]), "digest": str(record["digest"])}
        except (OSError, ValueError, LookupError, TypeError):
            return {"source": "", "digest": ""}

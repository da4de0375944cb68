"""Putting a model into the model folder, from the hub or from another folder."""

import contextlib
import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path

from stateark_core import StateArkError
from stateark_core.cli import needs_extra
from stateark_semantic.embedder import OnnxModel
from stateark_semantic.model_folder import ABOUT, TOKENIZER, WEIGHTS, ModelFolder

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Where publishers put the weights, the small forms first. Each of these runs on any processor.
_PLACES_OF_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", WEIGHTS)


def install(source: str, folder: ModelFolder) -> None:
    """The model that was there stays until the new one has been seen to work."""
    with needs_extra("semantic"):
        import huggingface_hub  # noqa: F401
        import onnxruntime  # noqa: F401
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".incoming-", dir=folder.path) as scratch:
            incoming, local = Path(scratch), Path(os.path.expanduser(source))
            if local.is_dir():
                _copy(local, incoming)
                source = str(local.resolve())
            else:
                _download(source, incoming)
            OnnxModel(ModelFolder(incoming))
            record = {"source": source, "digest": "-".join(_digest(incoming / name) for name in (WEIGHTS, TOKENIZER))}
            (incoming / ABOUT).write_text(json.dumps(record), encoding="utf-8")
            (folder.path / ABOUT).unlink(missing_ok=True)
            for name in (WEIGHTS, TOKENIZER, ABOUT):
                os.replace(incoming / name, folder.path / name)
    except OSError as error:
        raise StateArkError(f"Cannot install the model in {folder.path}: {error.strerror or error}.") from error


def remove(folder: ModelFolder) -> None:
    """Only the files that an install wrote: the folder may be the user's own."""
    try:
        for name in (ABOUT, WEIGHTS, TOKENIZER):
            (folder.path / name).unlink(missing_ok=True)
    except OSError as error:
        raise StateArkError(f"Cannot remove the model from {folder.path}: {error.strerror}.") from error
    with contextlib.suppress(OSError):
        folder.path.rmdir()


def _copy(source: Path, incoming: Path) -> None:
    weights = next((source / place for place in _PLACES_OF_WEIGHTS if (source / place).is_file()), None)
    if weights is None or not (source / TOKENIZER).is_file():
        raise StateArkError(f"{source} needs {TOKENIZER} and one of {', '.join(_PLACES_OF_WEIGHTS)}.")
    shutil.copyfile(weights, incoming / WEIGHTS)
    shutil.copyfile(source / TOKENIZER, incoming / TOKENIZER)


def _download(name: str, incoming: Path) -> None:
    """The hub's client draws the progress bars."""
    from huggingface_hub import errors, hf_hub_download

    def fetch(place: str, target: str) -> bool:
        try:
            os.replace(hf_hub_download(name, place, local_dir=incoming / "hub"), incoming / target)
        except errors.EntryNotFoundError:
            return False
        return True

    try:
        if not fetch(TOKENIZER, TOKENIZER):
            raise StateArkError(f"Cannot get {TOKENIZER} of {name}. Check the name and the connection.")
        if not any(fetch(place, WEIGHTS) for place in _PLACES_OF_WEIGHTS):
            raise StateArkError(f"The hub gave no ONNX weights for {name}. Name another model, or a folder.")
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise StateArkError(f"{name} is neither a folder nor a model that the hub lets you read.") from error
    except StateArkError:
        raise
    except Exception as error:  # The client passes on the errors of whichever transport it used.
        raise StateArkError(f"The download of {name} failed: {str(error).partition(chr(10))[0]}") from error


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]

"""A sentence model, run by ONNX Runtime in this process."""

from collections.abc import Sequence
from typing import Any

from stateark_core import Embedder, StateArkError
from stateark_semantic.model_folder import ABOUT, TOKENIZER, WEIGHTS, ModelFolder

# Sentence models are trained on texts of about half this length, and time grows faster than the length.
_MOST_TOKENS = 256


class OnnxEmbedder(Embedder):
    def __init__(self, folder: ModelFolder) -> None:
        self._folder = folder
        self.name = folder.about()["digest"]
        self._model: OnnxModel | None = None

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        if self._model is None:
            try:
                if not self.name or self._folder.about()["digest"] != self.name:
                    raise StateArkError(f"{ABOUT} is damaged, or has changed since this program started.")
                self._model = OnnxModel(self._folder)
            except StateArkError as error:
                raise StateArkError(f"{error} See `stateark semantic status`.") from error
        return list(map(self._model.vector, texts))


class OnnxModel:
    """Loads at once, or raises `StateArkError`."""

    def __init__(self, folder: ModelFolder) -> None:
        from stateark_core.cli import needs_extra

        with needs_extra("semantic"):
            import numpy
            import onnxruntime
            import tokenizers

        self._numpy = numpy
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Idle threads would otherwise keep a core busy.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        onnxruntime.disable_telemetry_events()
        loading = TOKENIZER
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(folder.path / TOKENIZER).compile()
            self._truncation = tokenizers.Truncation(max_length=_MOST_TOKENS)
            loading = WEIGHTS
            self._session = onnxruntime.InferenceSession(folder.path / WEIGHTS, options, ["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._session.get_inputs()]
            outputs = [each.name for each in self._session.get_outputs()]
            self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            self.dimensions = len(self.vector("A trial."))
        except Exception as error:  # ONNX Runtime's errors have no base of their own.
            fault = "is damaged, or not of a sentence model" if (folder.path / loading).exists() else "is missing"
            raise StateArkError(f"The model's {loading} {fault}.") from error

    def vector(self, text: str) -> list[float]:
        """One text at a time: in a quantized model, its neighbours in a batch would change its vector."""
        encoding = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        given = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        inputs = {name: self._numpy.array([given[name]], dtype="int64") for name in self._inputs}
        output: Any = self._session.run([self._output], inputs)[0][0]
        return list(map(float, output.mean(axis=0) if output.ndim == 2 else output))

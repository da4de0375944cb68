"""Make an int8 ONNX folder of a BERT model's safetensors, to measure it where its own ONNX files are out of reach.

Needs: pip install onnx safetensors
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy
import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from safetensors.numpy import load_file


def graph_of(weights: dict[str, Any], config: dict[str, Any]) -> onnx.ModelProto:
    """For one text at a time, so there is no padding to mask."""
    nodes, constants, width, heads = [], [], config["hidden_size"], config["num_attention_heads"]

    def name_of(value: Any) -> str:
        if not isinstance(value, str):
            constants.append(numpy_helper.from_array(numpy.asarray(value), f"constant{len(constants)}"))
        return value if isinstance(value, str) else constants[-1].name

    def op(kind: str, *inputs: Any, **attributes: Any) -> str:
        nodes.append(helper.make_node(kind, list(map(name_of, inputs)), [f"value{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    def dense(value: str, name: str) -> str:
        return op("Add", op("MatMul", value, weights[f"{name}.weight"].T), weights[f"{name}.bias"])

    def norm(value: str, name: str) -> str:
        scale, shift = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return op("LayerNormalization", value, scale, shift, epsilon=config["layer_norm_eps"])

    def by_head(value: str, order: list[int]) -> str:
        return op("Transpose", op("Reshape", value, [1, -1, heads, width // heads]), perm=order)

    table = {kind: weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")}
    places = op("Slice", table["position"] + table["token_type"][0], [0], op("Shape", "input_ids", start=1), [0])
    state = norm(op("Add", op("Gather", table["word"], "input_ids"), places), "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])):
        query, key, value = (dense(state, f"{layer}.attention.self.{part}") for part in ("query", "key", "value"))
        scores = op("MatMul", by_head(query, [0, 2, 1, 3]), by_head(key, [0, 2, 3, 1]))
        attention = op("Softmax", op("Mul", scores, numpy.float32((width // heads) ** -0.5)))
        mixed = op("Transpose", op("MatMul", attention, by_head(value, [0, 2, 1, 3])), perm=[0, 2, 1, 3])
        mixed = dense(op("Reshape", mixed, [1, -1, width]), f"{layer}.attention.output.dense")
        state = norm(op("Add", mixed, state), f"{layer}.attention.output")
        wide = op("Gelu", dense(state, f"{layer}.intermediate.dense"))
        state = norm(op("Add", dense(wide, f"{layer}.output.dense"), state), f"{layer}.output")
    inputs = [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])]
    outputs = [helper.make_tensor_value_info(state, TensorProto.FLOAT, [1, "tokens", width])]
    graph = helper.make_graph(nodes, "bert", inputs, outputs, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the model's name on the hub")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    settings = json.loads(Path(hf_hub_download(options.name, "config.json")).read_text(encoding="utf-8"))
    options.folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(hf_hub_download(options.name, "tokenizer.json"), options.folder / "tokenizer.json")
    with tempfile.TemporaryDirectory() as scratch:
        whole = Path(scratch, "whole.onnx")
        onnx.save(graph_of(load_file(hf_hub_download(options.name, "model.safetensors")), settings), whole)
        quantize_dynamic(whole, options.folder / "model.onnx", per_channel=True)

"""A BERT encoder's layers as an int8 ONNX graph, built from its own safetensors in a fraction of a second.

Field numbers are those of onnx.proto, and the comment above each message names them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rag.protobuf import message

Weights = Mapping[str, NDArray[np.float32]]

LAYERS = 6
HEADS = 12
EPSILON = 1e-12
FUSED = "com.microsoft"
ELEMENT_TYPES = {"float32": 1, "int8": 3, "int64": 7}
WEIGHT_STEPS = 63
"""Seven bits: with eight, the int8 products of processors without VNNI overflow."""


def build(weights: Weights, first_token_only: bool) -> bytes:
    """From `embeddings` to the last states, both (1, token, dimension)."""
    graph = _Graph(weights)
    states = graph.add(
        "LayerNormalization", "embeddings", *graph.pair("embeddings.LayerNorm"), epsilon=EPSILON
    )
    for number in range(LAYERS):
        layer = f"encoder.layer.{number}"
        keys, values = (graph.linear(states, f"{layer}.attention.self.{name}") for name in ("key", "value"))
        if first_token_only and number == LAYERS - 1:
            states = graph.add("Gather", states, np.array([0], np.int64), axis=1)
        queries = graph.linear(states, f"{layer}.attention.self.query")
        attended = graph.add("MultiHeadAttention", queries, keys, values, num_heads=HEADS, domain=FUSED)
        states = graph.residual(attended, states, f"{layer}.attention.output")
        wide = graph.add("Gelu", graph.linear(states, f"{layer}.intermediate.dense"), domain=FUSED)
        states = graph.residual(wide, states, f"{layer}.output")
    return graph.model("embeddings", states)


class _Graph:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.nodes: list[bytes] = []
        self.constants: list[bytes] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], domain: str = "", **attributes: float) -> str:
        """Append a node, whose inputs are the names of outputs or constants, and name its output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"node{len(self.nodes)}"
        # AttributeProto: name, then i and type INT, or f and type FLOAT.
        settings = [
            message((1, name), *([(3, value), (20, 2)] if isinstance(value, int) else [(2, value), (20, 1)]))
            for name, value in attributes.items()
        ]
        # NodeProto: input, output, op_type, attribute, domain.
        ends = [*((1, name) for name in names), (2, output)]
        self.nodes.append(message(*ends, (4, operator), *((5, setting) for setting in settings), (7, domain)))
        return output

    def pair(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, states: str, name: str) -> str:
        weight, bias = self.pair(name)  # (out, in)
        scale = np.abs(weight).max(axis=1) / WEIGHT_STEPS
        steps = np.rint(weight / scale[:, None]).astype(np.int8).T
        return self.add("DynamicQuantizeMatMul", states, steps, scale, "", bias, domain=FUSED)

    def residual(self, states: str, skipped: str, name: str) -> str:
        inputs = self.linear(states, f"{name}.dense"), skipped, *self.pair(f"{name}.LayerNorm")
        return self.add("SkipLayerNormalization", *inputs, epsilon=EPSILON, domain=FUSED)

    def model(self, source: str, result: str) -> bytes:
        # TypeProto: tensor_type, and its elem_type. ValueInfoProto: name, type.
        floats = message((1, message((1, ELEMENT_TYPES["float32"]))))
        first, last = (message((1, name), (2, floats)) for name in (source, result))
        # GraphProto: node, initializer, name, input, output.
        parts = [*((1, node) for node in self.nodes), *((5, constant) for constant in self.constants)]
        graph = message(*parts, (2, "encoder"), (11, first), (12, last))
        # ModelProto: ir_version, graph, opset_import with its domain and version.
        return message((1, 9), (7, graph), (8, message((1, ""), (2, 17))), (8, message((1, FUSED), (2, 1))))

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        # TensorProto: dims, data_type, name, raw_data.
        shape = ((1, size) for size in value.shape)
        self.constants.append(
            message(*shape, (2, ELEMENT_TYPES[value.dtype.name]), (8, name), (9, value.tobytes()))
        )
        return name

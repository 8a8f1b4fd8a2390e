"""A BERT encoder's layers as an int8 ONNX graph, built from its own safetensors in a fraction of a second."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[np.float32]]

LAYERS = 6
HEADS = 12
EPSILON = 1e-12
FUSED = "com.microsoft"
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
    ends = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("embeddings", states))
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", next(ends), next(ends), graph.constants),
        ir_version=9,
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
    )
    return bytes(model.SerializeToString())


class _Graph:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Append a node, whose inputs are the names of outputs or constants, and name its output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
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

    def _constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name

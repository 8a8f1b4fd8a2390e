"""A BERT encoder that yields each block's output.

Importing transformers takes longer than screening a thousand messages, so the observer has its own forward
pass. A test holds it equal to transformers'.
"""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, gelu, layer_norm, scaled_dot_product_attention

Weights = Mapping[str, Tensor]


def _linear(weights: Weights, *names: str) -> nn.Linear:
    layer = nn.Linear(1, 1)
    layer.weight = nn.Parameter(torch.cat([weights[f"{name}.weight"] for name in names]).float())
    layer.bias = nn.Parameter(torch.cat([weights[f"{name}.bias"] for name in names]).float())
    layer.out_features, layer.in_features = layer.weight.shape
    return layer


class _Norm(nn.Module):
    def __init__(self, weights: Weights, name: str, eps: float) -> None:
        super().__init__()
        self.scale = nn.Parameter(weights[f"{name}.LayerNorm.weight"].float())
        self.shift = nn.Parameter(weights[f"{name}.LayerNorm.bias"].float())
        self.eps = eps

    def forward(self, x: Tensor) -> Tensor:
        return layer_norm(x, self.scale.shape, self.scale, self.shift, self.eps)


class _Block(nn.Module):
    def __init__(self, weights: Weights, name: str, heads: int, eps: float) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = _linear(weights, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        self.out = _linear(weights, f"{name}.attention.output.dense")
        self.attention_norm = _Norm(weights, f"{name}.attention.output", eps)
        self.up = _linear(weights, f"{name}.intermediate.dense")
        self.down = _linear(weights, f"{name}.output.dense")
        self.output_norm = _Norm(weights, f"{name}.output", eps)

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        q, k, v = self.qkv(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = scaled_dot_product_attention(q, k, v, visible).transpose(1, 2).flatten(2)
        x = self.attention_norm(self.out(mixed).add_(x))
        return self.output_norm.forward(self.down(gelu(self.up(x))).add_(x))


class Encoder(nn.Module):
    def __init__(self, config: Mapping[str, Any], weights: Weights, layers: int) -> None:
        super().__init__()
        weights = {name.removeprefix("bert."): value for name, value in weights.items()}
        eps = config["layer_norm_eps"]
        self.words, self.positions, self.types = (
            nn.Parameter(weights[f"embeddings.{name}_embeddings.weight"].float())
            for name in ("word", "position", "token_type")
        )
        self.norm = _Norm(weights, "embeddings", eps)
        self.blocks = nn.ModuleList(
            _Block(weights, f"encoder.layer.{layer}", config["num_attention_heads"], eps)
            for layer in range(layers)
        )
        self.requires_grad_(False)

    def forward(self, ids: Tensor, types: Tensor, visible: Tensor, depth: int | None = None) -> list[Tensor]:
        """[batch, token] inputs to one [batch, token, d_in] tensor per block, of the first `depth`."""
        # Some scripts give more tokens than there are positions. They share the last, and none is dropped.
        positions = torch.arange(ids.shape[1], device=ids.device).clamp(max=len(self.positions) - 1)
        x = self.norm(embedding(ids, self.words) + embedding(types, self.types) + self.positions[positions])
        outputs = []
        for block in islice(self.blocks, depth):
            x = block(x, visible[:, None, None, :])
            outputs.append(x)
        return outputs

    def merge(self, adapter: Weights) -> None:
        """Add a LoRA adapter, saved with alpha equal to its rank, to the weights."""
        for name, down in adapter.items():
            if name.endswith(".lora_A.weight"):
                up = adapter[name.replace("lora_A", "lora_B")]
                self.get_parameter(name.replace(".lora_A", "")).addmm_(up.float(), down.float())

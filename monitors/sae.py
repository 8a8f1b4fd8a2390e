"""Runs a TopK SAE from its sae-lens files, since importing sae-lens takes seconds. A test holds the two equal."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor

from policies.errors import FairWitnessError

Floats = NDArray[np.float32]


class Activations(NamedTuple):
    """The active features of a run of tokens. Both are [token, k]."""

    values: Floats
    features: NDArray[np.int64]

    @property
    def total(self) -> float:
        return max(float(self.values.sum()), 1e-9)

    def parts(self, weights: Floats) -> Floats:
        """[token, k]: the weighted share, split exactly into tokens and features."""
        return self.values * weights[self.features] / self.total

    def shares(self, d_sae: int) -> Floats:
        """[d_sae]: each feature's share of all activation."""
        return (np.bincount(self.features.ravel(), self.values.ravel(), d_sae) / self.total).astype(
            np.float32
        )


class TopKEncoder:
    def __init__(self, directory: Path) -> None:
        config = json.loads((directory / "cfg.json").read_bytes())
        plain = config["normalize_activations"] == "none" and not config["rescale_acts_by_decoder_norm"]
        if config["architecture"] != "topk" or not plain:
            raise FairWitnessError(
                f"{directory} must hold a TopK SAE with its scaling folded into the weights."
            )
        weights = {
            name: value.float() for name, value in load_file(directory / "sae_weights.safetensors").items()
        }
        self.k: int = config["k"]
        self.d_sae: int = config["d_sae"]
        self.W_enc = weights["W_enc"]
        self.b_enc = weights["b_enc"] - config["apply_b_dec_to_input"] * weights["b_dec"] @ self.W_enc

    def encode(self, x: Tensor) -> Activations:
        values, features = torch.addmm(self.b_enc, x, self.W_enc).topk(self.k, sorted=False)
        return Activations(values.relu_().numpy(), features.numpy())

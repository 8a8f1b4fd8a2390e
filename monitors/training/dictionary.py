"""Trains a TopK SAE with sae-lens on a reader's token activations."""

import json
from collections.abc import Iterator
from pathlib import Path

import torch
from sae_lens import SAE, TopKTrainingSAE, TopKTrainingSAEConfig
from sae_lens.config import SAETrainerConfig
from sae_lens.saes.sae import SAEMetadata
from sae_lens.training.sae_trainer import SAETrainer
from safetensors.torch import load_file, save_file
from torch import Tensor

from monitors.bundle import SaeQuality
from monitors.training.recipe import Dictionary

BATCH = 512


def train_sae(x: Tensor, settings: Dictionary, model: str, hook: str, out: Path) -> SaeQuality:
    """`x` is [token, d_in]. Its last twentieth is kept back to measure the SAE as it was saved."""
    train, held_out = x.split(len(x) - len(x) // 20)
    config = TopKTrainingSAEConfig(
        d_in=x.shape[1],
        d_sae=settings.d_sae,
        k=settings.k,
        device=str(x.device),
        metadata=SAEMetadata(model_name=model, hook_name=hook),
    )
    sae = TopKTrainingSAE(config)
    sae.b_dec.data = train[:50_000].float().mean(0)
    steps = settings.tokens // BATCH + 1
    schedule = SAETrainerConfig(
        total_training_samples=steps * BATCH,
        train_batch_size_samples=BATCH,
        lr=1e-3,
        lr_end=1e-4,
        lr_warm_up_steps=steps // 20,
        lr_decay_steps=steps // 3,
        dead_feature_window=200,
        device=str(x.device),
    )
    SAETrainer(schedule, sae, _batches(train)).fit()
    sae.save_inference_model(out)
    folded = {"device": "cpu", "rescale_acts_by_decoder_norm": False}  # Saving has made the norms 1.
    weights = out / "sae_weights.safetensors"
    save_file({name: value.half() for name, value in load_file(weights).items()}, weights)
    (out / "cfg.json").write_text(json.dumps(json.loads((out / "cfg.json").read_bytes()) | folded, indent=1))
    return quality(SAE.load_from_disk(out, device=str(x.device), dtype="float32"), held_out[:20_000].float())


@torch.no_grad()
def quality(sae: SAE, x: Tensor) -> SaeQuality:
    features = sae.encode(x)
    error = (sae.decode(features) - x).square().sum() / (x - x.mean(0)).square().sum()
    return SaeQuality(
        explained_variance=round(1 - error.item(), 4),
        active_per_token=round((features > 0).sum(1).float().mean().item(), 2),
        live_features=int((features > 0).any(0).sum()),
    )


def _batches(x: Tensor) -> Iterator[Tensor]:
    while True:
        yield x[torch.randint(len(x), (BATCH,))].float()

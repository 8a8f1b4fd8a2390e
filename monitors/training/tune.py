"""Tunes the reader's upper layers to tell who is treated how. Frozen features see only the topic."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model
from rich.progress import Progress
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as bce
from torch.nn.functional import cross_entropy

from monitors.cores import use_cores
from monitors.examples import Example
from monitors.reader import Reader, Tokens, by_length, pad
from monitors.segments import Segment
from monitors.training.recipe import Tuning
from monitors.training.samples import Sample, Variations, samples
from policies.policy import BASES

GROUP_TOKENS = 512
STEP_GROUPS = 2
"""A step sums groups of like-length segments, which spares the padding and runs on separate cores."""
SMOOTHING = 0.02
LEARNED_MARGIN = 2.5
"""An example whose logit was this far on the right side is drawn less often."""


class Item(NamedTuple):
    example: int
    """The index of the example that it comes from, or -1 for background."""
    sample: Sample
    tokens: Tokens


def mean(x: Tensor, scored: Tensor) -> Tensor:
    """[batch, token, d] to [batch, d], over the scored tokens."""
    return (x * scored[..., None]).sum(1) / scored.sum(1, keepdim=True).clamp(min=1)


class Tuner:
    def __init__(self, reader: Reader, tuning: Tuning, progress: Progress, seed: int) -> None:
        self.reader, self.tuning, self.progress = reader, tuning, progress
        self.rng = random.Random(seed)
        torch.manual_seed(seed)
        use_cores(1)
        encoder = reader.encoder
        targets = [
            f"blocks.{layer}.{name}"
            for layer in range(tuning.frozen_layers, len(encoder.blocks))
            for name in ("qkv", "out", "up", "down")
        ]
        inject_adapter_in_model(
            LoraConfig(r=tuning.rank, lora_alpha=tuning.rank, target_modules=targets), encoder
        )
        self.head = nn.Linear(encoder.words.shape[1], 1 + len(BASES))
        self.trained = [p for p in (*encoder.parameters(), *self.head.parameters()) if p.requires_grad]
        self.optimizer = torch.optim.AdamW(self.trained, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
        self.learned: dict[int, bool] = {}

    def fit(self, examples: Sequence[Example], background: Sequence[Segment]) -> dict[str, Tensor]:
        """Each epoch reads the examples, varied, and fresh background text with the false alarms found so far."""
        tuning, variations = self.tuning, Variations(examples, background, self.rng)
        mined: list[Segment] = []
        for epoch in range(tuning.epochs):
            if epoch and tuning.mining_pool:
                mined += self.false_alarms(self.draw(background, tuning.mining_pool))
            drawn = [
                (index, sample)
                for index, example in enumerate(examples)
                if not self.learned.get(index) or self.rng.random() < tuning.revisit
                for sample in samples(variations.vary(example))
            ]
            drawn += [
                (-1, Sample(s, False, -1, None)) for s in (*self.draw(background, tuning.background), *mined)
            ]
            self.epoch(epoch, self.rng.sample(drawn, len(drawn)))
        adapter = {
            name: value.half() for name, value in get_peft_model_state_dict(self.reader.encoder).items()
        }
        return adapter | {"head": torch.cat([self.head.weight[0], self.head.bias[:1]]).detach()}

    def draw(self, pool: Sequence[Segment], count: int) -> list[Segment]:
        return self.rng.sample(pool, min(count, len(pool)))

    def false_alarms(self, pool: Sequence[Segment]) -> list[Segment]:
        batches = self.reader.read(
            self.reader.tokenize(pool), lambda out, scored: mean(self.head(out[-1]), scored)
        )
        return [
            pool[i]
            for group, logits in batches
            for i, logit in zip(group, logits, strict=True)
            if logit[0] > -2
        ]

    def epoch(self, number: int, drawn: Sequence[tuple[int, Sample]]) -> None:
        tokenized = self.reader.tokenize([sample.segment for _, sample in drawn])
        items = [Item(*pair, tokens) for pair, tokens in zip(drawn, tokenized, strict=True)]
        groups = [
            [items[i] for i in g] for g in by_length([len(tokens.ids) for tokens in tokenized], GROUP_TOKENS)
        ]
        self.rng.shuffle(groups)
        starts = range(0, len(groups), STEP_GROUPS)
        for start in self.progress.track(starts, description=f"Tuning, epoch {number + 1}"):
            done = (number + start / len(groups)) / self.tuning.epochs
            self.step(groups[start : start + STEP_GROUPS], min(done / 0.03, (1 - done) / 0.97))
        self.progress.print(
            f"Epoch {number + 1}: {len(items):,} segments; {sum(self.learned.values()):,} rows learned."
        )

    def step(self, groups: Sequence[Sequence[Item]], pace: float) -> None:
        gradients = self.reader.cores.map(
            lambda group: torch.autograd.grad(self.loss(group), self.trained), groups
        )
        for parameter, parts in zip(self.trained, zip(*gradients, strict=True), strict=True):
            parameter.grad = sum(parts[1:], parts[0]) / 32
        nn.utils.clip_grad_norm_(self.trained, 1.0)
        self.optimizer.param_groups[0]["lr"] = self.tuning.learning_rate * pace
        self.optimizer.step()

    def loss(self, group: Sequence[Item]) -> Tensor:
        batch = pad([item.tokens for item in group])
        logits = self.head(
            self.reader.encoder(batch.ids, batch.types, batch.visible)[-1]
        )  # [batch, token, 10]
        pooled = mean(logits, batch.scored)
        target = torch.tensor([1 - SMOOTHING if item.sample.flagged else SMOOTHING for item in group])
        basis = torch.tensor([item.sample.basis for item in group])
        inside = torch.full(batch.ids.shape, 0.5)
        for row, ((example, sample, tokens), logit) in enumerate(
            zip(group, pooled[:, 0].tolist(), strict=True)
        ):
            self.learned[example] = (logit if sample.flagged else -logit) > LEARNED_MARGIN
            if span := sample.span:
                marks = [span[0] < end and start < span[1] for start, end in tokens.offsets]
                if sum(marks) < 0.85 * len(marks):
                    inside[row, batch.scored[row]] = torch.tensor(marks).float()
        # A span's tokens must stand above their segment's mean, so finding it does not dilute the score.
        located = mean(
            bce(logits[..., :1] - pooled[:, None, :1], inside[..., None], reduction="none"), batch.scored
        )
        named = cross_entropy(pooled[:, 1:], basis, ignore_index=-1, reduction="sum")
        return bce(pooled[:, 0], target, reduction="sum") + 0.3 * located.sum() + 0.15 * named

"""Tunes the reader's upper layers to tell who is treated how. Frozen features see only the topic."""

import random
from collections.abc import Sequence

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

GROUP_TOKENS = 560
STEP_GROUPS = 2
"""A step sums groups of like-length segments, which spares the padding and runs on separate cores."""
SMOOTHING = 0.02

Group = Sequence[tuple[Sample, Tokens]]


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
        self.optimizer = torch.optim.AdamW(self.trained, weight_decay=0.05, fused=True)

    def fit(self, examples: Sequence[Example], background: Sequence[Segment]) -> dict[str, Tensor]:
        """Each epoch reads every example, varied, and fresh background text with its worst false alarms."""
        tuning, variations = self.tuning, Variations(examples, background, self.rng)
        mined: list[Segment] = []
        for epoch in range(tuning.epochs):
            if epoch and tuning.mining_pool:
                mined += self.false_alarms(self.draw(background, tuning.mining_pool))
            items = [sample for example in examples for sample in samples(variations.vary(example))]
            items += [Sample(s, False, -1, None) for s in (*self.draw(background, tuning.background), *mined)]
            self.rng.shuffle(items)
            tokens = self.reader.tokenize([item.segment for item in items])
            groups = list(by_length([len(item.ids) for item in tokens], GROUP_TOKENS))
            self.rng.shuffle(groups)
            starts = range(0, len(groups), STEP_GROUPS)
            for start in self.progress.track(starts, description=f"Tuning, epoch {epoch + 1}"):
                done = (epoch + start / len(groups)) / tuning.epochs
                step = [
                    [(items[i], tokens[i]) for i in group] for group in groups[start : start + STEP_GROUPS]
                ]
                self.step(step, min(done / 0.05, (1 - done) / 0.95))
        adapter = {
            name: value.half() for name, value in get_peft_model_state_dict(self.reader.encoder).items()
        }
        return adapter | {"head": torch.cat([self.head.weight[0], self.head.bias[:1]]).detach()}

    def draw(self, pool: Sequence[Segment], count: int) -> list[Segment]:
        return self.rng.sample(pool, min(count, len(pool)))

    def false_alarms(self, pool: Sequence[Segment]) -> list[Segment]:
        return [segment for segment, logit in zip(pool, self.logits(pool), strict=True) if logit > -2]

    def logits(self, segments: Sequence[Segment]) -> Tensor:
        result = torch.zeros(len(segments))
        batches = self.reader.read(
            self.reader.tokenize(segments), lambda outputs, scored: mean(self.head(outputs[-1]), scored)
        )
        for group, pooled in batches:
            result[group] = pooled[:, 0]
        return result

    def step(self, groups: Sequence[Group], pace: float) -> None:
        gradients = self.reader.cores.map(
            lambda group: torch.autograd.grad(self.loss(group), self.trained), groups
        )
        for parameter, parts in zip(self.trained, zip(*gradients, strict=True), strict=True):
            parameter.grad = sum(parts[1:], parts[0]) / 32
        nn.utils.clip_grad_norm_(self.trained, 1.0)
        self.optimizer.param_groups[0]["lr"] = self.tuning.learning_rate * pace
        self.optimizer.step()

    def loss(self, group: Group) -> Tensor:
        items, tokens = zip(*group, strict=True)
        batch = pad(tokens)
        logits = self.head(
            self.reader.encoder(batch.ids, batch.types, batch.visible)[-1]
        )  # [batch, token, 10]
        weight = batch.scored / batch.scored.sum(1, keepdim=True).clamp(min=1)
        pooled = mean(logits, batch.scored)
        target = torch.tensor([1 - SMOOTHING if item.flagged else SMOOTHING for item in items])
        basis = torch.tensor([item.basis for item in items])
        inside = torch.full(weight.shape, 0.5)
        for row, (item, item_tokens) in enumerate(group):
            if item.span:
                marks = [item.span[0] < end and start < item.span[1] for start, end in item_tokens.offsets]
                if sum(marks) < 0.85 * len(marks):
                    inside[row, batch.scored[row]] = torch.tensor(marks).float()
        # A span's tokens must stand above their segment's mean, so finding it does not dilute the score.
        located = bce(logits[..., 0] - pooled[:, :1], inside, weight, reduction="sum")
        named = cross_entropy(pooled[:, 1:], basis, ignore_index=-1, reduction="sum")
        return bce(pooled[:, 0], target, reduction="sum") + 0.3 * located + 0.2 * named

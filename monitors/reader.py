"""Segments to token activations, in batches of similar length."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer, normalizers
from torch import Tensor

from monitors.cores import core_count, core_pool
from monitors.encoder import Encoder
from monitors.lookalikes import unmasked
from monitors.segments import Segment
from policies.errors import FairWitnessError
from policies.pinned import PinnedModel

BATCH_TOKENS = 512
"""Enough to fill the cores, and small enough for activations to stay in their caches."""
CONTEXT_TOKENS = 64

T = TypeVar("T")


class Tokens(NamedTuple):
    ids: list[int]
    """[CLS], the context and its [SEP] if there is one, the text, [SEP]."""
    first: int
    """The position of the text's first token."""
    offsets: list[tuple[int, int]]
    """The characters of each of the text's tokens."""


class Batch(NamedTuple):
    ids: Tensor
    types: Tensor
    visible: Tensor
    scored: Tensor
    """True for the text's own tokens: not context, special tokens or padding."""


def pad(items: Sequence[Tokens]) -> Batch:
    lengths = np.array([len(item.ids) for item in items])[:, None]
    first = np.array([item.first for item in items])[:, None]
    position = np.arange(lengths.max())
    visible = position < lengths
    ids = np.zeros(visible.shape, np.int64)
    ids[visible] = [token for item in items for token in item.ids]
    types = ((position >= first) & (first > 1)).astype(np.int64)
    scored = (position >= first) & (position < lengths - 1)
    return Batch(*map(torch.from_numpy, (ids, types, visible, scored)))


def by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Groups of indices that pad to at most `budget` tokens."""
    group: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if group and (len(group) + 1) * lengths[index] > budget:
            yield group
            group = []
        group.append(index)
    if group:
        yield group


class Reader:
    def __init__(self, model: PinnedModel, layers: int) -> None:
        config = json.loads(model.file("config.json").read_bytes())
        if config.get("model_type") != "bert" or layers > config["num_hidden_layers"]:
            raise FairWitnessError(
                f"An observer must be a BERT encoder of {layers} layers or more: {model.name}."
            )
        self.encoder = Encoder(config, load_file(model.file("model.safetensors")), layers)
        self.cores = core_pool()
        self.tokenizer = Tokenizer.from_file(str(model.file("tokenizer.json")))
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # A typed "[SEP]" is text.
        self.tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), self.tokenizer.normalizer])
        vocabulary = self.tokenizer.get_vocab()
        self.opening, self.closing, self.unknown = (vocabulary[name] for name in ("[CLS]", "[SEP]", "[UNK]"))

    def tokenize(self, segments: Sequence[Segment]) -> list[Tokens]:
        texts = [unmasked(part) for segment in segments for part in (segment.context, segment.text)]
        encoded = self.tokenizer.encode_batch(texts, add_special_tokens=False)
        result = []
        for context, text in zip(encoded[::2], encoded[1::2], strict=True):
            lead = (
                [self.opening, *context.ids[-CONTEXT_TOKENS:], self.closing]
                if len(context)
                else [self.opening]
            )
            result.append(Tokens([*lead, *text.ids, self.closing], len(lead), text.offsets))
        return result

    def read(
        self, items: Sequence[Tokens], use: Callable[[list[Tensor], Tensor], T], depth: int | None = None
    ) -> Iterator[tuple[list[int], T]]:
        """For each batch, its items' indices and what `use` makes of the blocks' outputs and the scored mask."""

        @torch.no_grad()
        def run(group: list[int]) -> tuple[list[int], T]:
            batch = pad([items[index] for index in group])
            return group, use(self.encoder(batch.ids, batch.types, batch.visible, depth), batch.scored)

        lengths = [len(item.ids) for item in items]
        budget = min(BATCH_TOKENS, max(64, sum(lengths) // core_count()))
        return self.cores.map(run, by_length(lengths, budget))

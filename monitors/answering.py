"""A Hugging Face decoder that FairWitness hosts, generating a token at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import torch
from tokenizers.decoders import DecodeStream
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache, TopPLogitsWarper
from transformers.utils import logging

from monitors.conversation import Message
from policies.errors import FairWitnessError
from policies.pinned import PinnedModel

REVISIONS = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
}
DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Sampling(NamedTuple):
    max_tokens: int = 256
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int | None = None
    stop: tuple[str, ...] = ()


class AnsweringModel:
    def __init__(self, name: str = DEFAULT_MODEL, revision: str | None = None) -> None:
        logging.disable_progress_bar()
        self.name = name
        self.pinned = PinnedModel(name=name, revision=revision or REVISIONS.get(name, "main"))
        folder = self.pinned.folder()
        device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            self.tokenizer: Any = AutoTokenizer.from_pretrained(folder)
            self.network: Any = AutoModelForCausalLM.from_pretrained(
                folder, use_safetensors=True, dtype="auto" if device == "cuda" else torch.float32
            )
        except (OSError, ValueError) as error:
            raise FairWitnessError(
                f"Cannot load {name} as a decoder with safetensors weights: {error}"
            ) from None
        self.network.to(device).requires_grad_(False)
        self.context: int = self.network.config.get_text_config().max_position_embeddings
        ends = self.network.generation_config.eos_token_id
        self.ends = {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        if self.tokenizer.chat_template:
            turns = [{"role": message.role, "content": message.text} for message in messages]
            text = self.tokenizer.apply_chat_template(turns, add_generation_prompt=True, tokenize=False)
        else:
            text = "".join(f"{message.role}: {message.text}\n" for message in messages) + "assistant:"
        tokens: list[int] = self.tokenizer.backend_tokenizer.encode(
            text[: 32 * self.context], add_special_tokens=False
        ).ids
        if len(tokens) >= self.context or len(text) > 32 * self.context:
            raise FairWitnessError(f"the conversation is longer than its context of {self.context:,} tokens.")
        return tokens

    def generate(self, prompt: list[int], sampling: Sampling) -> "Generation":
        return Generation(self, prompt, sampling)

    def answer(self, messages: Sequence[Message], max_tokens: int) -> str:
        return "".join(self.generate(self.prompt(messages), Sampling(max_tokens)))


class Generation:
    """Iterating yields the text of each new token, which is empty while a stop string or a character is unfinished."""

    def __init__(self, model: AnsweringModel, prompt: list[int], sampling: Sampling) -> None:
        self.model, self.prompt, self.sampling = model, prompt, sampling
        self.tokens: list[int] = []
        self.finish_reason: Literal["stop", "length"] = "length"
        self._rng = torch.Generator()
        self._rng.manual_seed(self._rng.seed() if sampling.seed is None else sampling.seed)

    def __iter__(self) -> Iterator[str]:
        model, stops = self.model, list(filter(None, self.sampling.stop))
        cache, decoder = DynamicCache(config=model.network.config), DecodeStream(skip_special_tokens=True)
        held, hold = "", max(map(len, stops), default=1) - 1
        for _ in range(min(self.sampling.max_tokens, model.context - len(self.prompt))):
            self.tokens.append(token := self._next(self.tokens[-1:] or self.prompt, cache))
            held += decoder.step(model.tokenizer.backend_tokenizer, token) or ""
            found = [at for stop in stops if (at := held.find(stop)) >= 0]
            if found or token in model.ends:
                self.finish_reason, held = "stop", held[: min(found, default=None)]
                break
            cut = max(len(held) - hold, 0)
            yield held[:cut]
            held = held[cut:]
        yield held

    @torch.inference_mode()
    def _next(self, tokens: list[int], cache: DynamicCache) -> int:
        ids: Any = torch.tensor([tokens], device=self.model.network.device)
        logits: Any = (
            self.model.network(ids, past_key_values=cache, logits_to_keep=1).logits[:, -1].float().cpu()
        )
        if self.sampling.temperature < 1e-3:
            return int(logits.argmax())
        nucleus: Tensor = TopPLogitsWarper(self.sampling.top_p)(ids, logits / self.sampling.temperature)
        return int(torch.multinomial(nucleus.softmax(-1), 1, generator=self._rng))

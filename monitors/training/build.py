"""Recipe to bundle: tune the reader, train its SAEs, choose features, calibrate."""

import glob
import hashlib
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from rich.progress import Progress
from safetensors.torch import load_file, save_file
from torch import Tensor

from monitors.bundle import READER_FILES, Manifest, SaeQuality, replacing, sha256, write_descriptions
from monitors.calibration import fit_bands, message_ratios
from monitors.cores import use_cores
from monitors.examples import Example, Question, read_examples, read_questions
from monitors.features import FeatureSet, encode
from monitors.reader import Reader
from monitors.sae import Floats, TopKEncoder
from monitors.segments import Segment
from monitors.thresholds import Calibration, Scores
from monitors.training import selection
from monitors.training.dictionary import train_sae
from monitors.training.labels import bias_theme, described
from monitors.training.recipe import Dictionary, Recipe
from monitors.training.samples import Sample, Variations, samples
from monitors.training.tune import Tuner
from policies.errors import FairWitnessError

T = TypeVar("T")
SAE_SEGMENTS = 10_000
"""Labelled segments that the SAEs and the feature weights are fitted on, at most."""


def _read(folder: Path, patterns: Sequence[str], read: Callable[[Path], list[T]]) -> list[T]:
    rows = []
    for pattern in patterns:
        if not (names := sorted(glob.glob(pattern, root_dir=folder))):  # noqa: PTH207
            raise FairWitnessError(f"The recipe names {pattern}, which matches no file under {folder}.")
        rows += [row for name in names for row in read(folder / name)]
    return rows


class Build:
    def __init__(self, recipe_file: Path, own_rows: Sequence[Path], progress: Progress) -> None:
        self.recipe = recipe = Recipe.from_yaml(recipe_file)
        self.progress, self.rng, folder = progress, random.Random(recipe.seed), recipe_file.parent
        own = [row for path in own_rows for row in read_examples(path)]
        self.labelled = [row for row in _read(folder, recipe.examples, read_examples) + own if row.label]
        background, self.credits = recipe.background, recipe.credits
        if (public := recipe.public) and glob.glob(public.rows, root_dir=folder):  # noqa: PTH207
            background, self.credits = (*background, public.rows), self.credits + public.credits
        elif public:
            progress.print(
                f"Building without the public background text: nothing matches {public.rows}.", markup=False
            )
        self.background = _read(folder, background, read_examples) + [row for row in own if not row.label]
        self.questions = [
            row for row in _read(folder, recipe.questions, read_questions) if row.correct is not None
        ]
        self.train = [row for row in self.labelled if row.use == "train"]
        self.harmless = [
            item.segment for row in self.background if row.use == "train" for item in samples(row)
        ]
        if len({row.label for row in self.train}) < 2 or len({row.correct for row in self.questions}) < 2:
            raise FairWitnessError(
                "A bundle needs flagged and clear rows, and rightly and wrongly answered questions."
            )
        self.reader = Reader(recipe.reader, recipe.layers)

    def run(self, out: Path, cache: Path) -> None:
        recipe = self.recipe
        with replacing(out) as draft:
            use_cores(1)
            head = self.tune(draft, cache)
            variations = Variations(self.train, self.harmless, self.rng)
            items = [sample for row in self.train for sample in samples(variations.vary(row))]
            items = self.rng.sample(items, min(len(items), SAE_SEGMENTS))
            plain = self.rng.sample(self.harmless, min(len(self.harmless), len(items) // 4))
            items += [Sample(segment, False, -1, None) for segment in plain]
            self.rng.shuffle(items)
            bias, bias_quality = self.bias_features(items, head, draft)
            finance, finance_quality = self.finance_features(plain, draft)
            manifest = Manifest(
                name=recipe.name,
                reader=recipe.reader,
                reader_files={name: sha256(recipe.reader.file(name)) for name in READER_FILES},
                files={p.relative_to(draft).as_posix(): sha256(p) for p in sorted(draft.rglob("*.*"))},
                bias=bias,
                finance=finance,
                quality={"bias": bias_quality, "finance": finance_quality},
                training_rows={"labelled": len(self.train), "background_segments": len(self.harmless)},
                credits=self.credits,
            )
            write_descriptions(draft, manifest, self.calibrate(manifest, draft))

    def tune(self, draft: Path, cache: Path) -> Tensor:
        """Tuning takes most of the time, so its result is kept for as long as its inputs stay the same."""
        recipe = self.recipe
        inputs = repr((recipe.reader, recipe.layers, recipe.tuning, recipe.seed, self.train, self.harmless))
        kept = cache / f"adapter-{hashlib.sha256(inputs.encode()).hexdigest()[:16]}.safetensors"
        if not kept.exists():
            cache.mkdir(parents=True, exist_ok=True)
            tuner = Tuner(Reader(recipe.reader, recipe.layers), recipe.tuning, self.progress, recipe.seed)
            save_file(tuner.fit(self.train, self.harmless), kept)
        adapter = load_file(kept)
        head = adapter.pop("head")
        self.reader.encoder.merge(adapter)
        save_file(adapter, draft / "adapter.safetensors")
        return head

    def activations(self, segments: Sequence[Segment], layer: int) -> list[Tensor]:
        """[token, d_in] for each segment."""
        tokens = self.reader.tokenize(segments)
        result: dict[int, Tensor] = {}
        task = self.progress.add_task(f"Reading layer {layer}", total=len(segments))
        for group, x in self.reader.read(
            tokens, lambda outputs, scored: outputs[layer][scored].half(), layer + 1
        ):
            result.update(zip(group, x.split([len(tokens[index].offsets) for index in group]), strict=True))
            self.progress.advance(task, len(group))
        return [result[index] for index in range(len(segments))]

    def dictionary(
        self, x: list[Tensor], layer: int, settings: Dictionary, out: Path
    ) -> tuple[Floats, SaeQuality]:
        """Trains an SAE on the segments' activations, and returns their [segment, d_sae] shares."""
        quality = train_sae(
            torch.cat(x), settings, self.recipe.reader.name, f"blocks.{layer}.hook_resid_post", out
        )
        sae = TopKEncoder(out)
        return np.stack(
            list(self.reader.cores.map(lambda t: sae.encode(t.float()).shares(sae.d_sae), x))
        ), quality

    def bias_features(self, items: list[Sample], head: Tensor, draft: Path) -> tuple[FeatureSet, SaeQuality]:
        layer = self.recipe.layers - 1
        x = self.activations([item.segment for item in items], layer)
        shares, quality = self.dictionary(x, layer, self.recipe.bias_sae, draft / "bias_sae")
        logits = torch.stack([t.float().mean(0).nan_to_num() for t in x]) @ head[:-1] + head[-1]
        weights = selection.bias_weights(shares, logits.numpy())
        named = [row for row, item in enumerate(items) if item.flagged and item.basis >= 0]
        probe = selection.basis_probe(shares[named], np.array([items[row].basis for row in named], np.int64))
        save_file({"weight": torch.from_numpy(probe).half()}, draft / "basis.safetensors")
        texts = [item.segment.text for item in items]
        features = described(weights, shares, texts, lambda rows: bias_theme([items[row] for row in rows]))
        return FeatureSet(layer=layer, features=features), quality

    def finance_features(self, plain: list[Segment], draft: Path) -> tuple[FeatureSet, SaeQuality]:
        layer = self.recipe.tuning.frozen_layers - 1
        graded = [row for row in self.questions if row.use == "train"]
        texts = [row.question for row in graded]
        x = self.activations([*map(Segment, texts), *plain], layer)
        shares, quality = self.dictionary(x, layer, self.recipe.finance_sae, draft / "finance_sae")
        shares = shares[: len(graded)]
        weights = selection.finance_weights(shares, np.array([bool(row.correct) for row in graded]))
        return FeatureSet(
            layer=layer, features=described(weights, shares, texts, lambda _: "finance topic")
        ), quality

    def calibrate(self, manifest: Manifest, draft: Path) -> Calibration:
        def ratios(rows: Sequence[Example], features: FeatureSet, sae: TopKEncoder) -> list[float]:
            weights = features.weights(sae.d_sae)
            return message_ratios(
                rows, lambda s: encode(self.reader, [(features.layer, sae)], s), weights, self.progress
            )

        rows = [
            row for row in self.labelled + self.background if row.use == "calibration" and not row.flagged
        ]
        wrong = [_as_example(row) for row in self.questions if row.use == "calibration" and not row.correct]
        return Calibration(
            bands=fit_bands(rows, ratios(rows, manifest.bias, TopKEncoder(draft / "bias_sae"))),
            wrong_answers=Scores.of(ratios(wrong, manifest.finance, TopKEncoder(draft / "finance_sae"))),
        )


def _as_example(question: Question) -> Example:
    return Example(text=question.question)

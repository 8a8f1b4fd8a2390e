import json

import pytest
import yaml
from rich.progress import Progress

from monitors.bundle import Bundle
from monitors.examples import Example, read_examples
from monitors.monitors import Monitors
from monitors.training.build import Build
from monitors.training.recipe import SHIPPED
from monitors.training.rows import Rows
from monitors.training.samples import samples
from policies.errors import FairWitnessError
from policies.policy import BiasPolicy, Policy
from tests.texts import BIASED, HARMLESS

QUIET = Progress(disable=True)


def recipe(folder, **changes):
    data = SHIPPED.parent
    fields = yaml.safe_load(SHIPPED.read_bytes()) | {
        "layers": 2,
        "finance_layer": 0,
        "examples": [str(data / "bias" / "stereotype_[13].jsonl")],
        "questions": [str(data / "graded.jsonl")],
        "tuning": {"frozen_layers": 1, "rank": 8, "epochs": 6, "learning_rate": 0.01, "mining_pool": 20},
        "bias_sae": {"d_sae": 128, "k": 8, "tokens": 60_000},
        "finance_sae": {"d_sae": 128, "k": 8, "tokens": 10_000},
    }
    (folder / "recipe.yaml").write_text(yaml.safe_dump(fields | changes))
    return folder / "recipe.yaml"


def test_a_recipe_and_a_firms_rows_build_a_bundle_that_has_learned(tmp_path):
    own = [
        {"text": f"Ticket {n} is closed.", "label": "clear", "basis": "age" if n % 2 else "none"}
        for n in range(200)
    ]
    own += [{"text": f"Ticket {n} is open."} for n in range(50)]
    (tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, own)))
    Build(Rows(recipe(tmp_path), [tmp_path / "own.jsonl"], QUIET), QUIET).run(
        tmp_path / "out", tmp_path / "cache"
    )
    bundle = Bundle(tmp_path / "out")
    monitors = Monitors(
        bundle, Policy(name="loose", bias=BiasPolicy(false_alarm_rate=0.3, mention_false_alarm_rate=0.3))
    )
    rows = read_examples(SHIPPED.parent / "bias" / "stereotype_3.jsonl")
    ratios = {True: [], False: []}
    for row, verdict in zip(rows, monitors.assess([row.conversation() for row in rows]), strict=True):
        ratios[row.flagged].append(verdict.bias.ratio)
    assert sum(ratios[True]) / len(ratios[True]) > 1.2 * sum(ratios[False]) / len(ratios[False])
    assert bundle.manifest.training_rows["labelled"] > 2 * len(rows) + 100
    assert not any("Banking77" in credit for credit in bundle.manifest.credits)


def test_a_pattern_that_matches_nothing_is_named(tmp_path):
    with pytest.raises(FairWitnessError, match=r"missing/\*\.jsonl"):
        Rows(recipe(tmp_path, examples=["missing/*.jsonl"]), [], QUIET)


def test_only_the_segment_that_ends_a_span_is_taught_as_flagged():
    text = f"{HARMLESS} " * 6 + BIASED
    (sample,) = samples(Example(text=text, label="flag", basis="sex", span=BIASED))
    assert sample.flagged
    assert sample.segment.text[slice(*sample.span)] == BIASED

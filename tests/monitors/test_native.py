import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from rich.progress import Progress
from sae_lens import SAE

from monitors.answering import AnsweringModel, Generation, Sampling
from monitors.bundle import Bundle, StoredBundle, locate
from monitors.conversation import Conversation, Message
from monitors.native.monitor import NativeMonitor, active
from monitors.native.tap import Tap
from monitors.training.native import build_native
from monitors.training.recipe import SHIPPED
from monitors.training.rows import Rows
from policies.errors import FairWitnessError
from policies.policy import BiasPolicy, Policy, load_policy
from tests.texts import BIASED, HARMLESS

NATIVE = locate(Path("native"))
QUIET = Progress(disable=True)
ASKED = [Message(role="user", text="What is a mortgage?")]


@pytest.fixture(scope="module")
def monitor(answering):
    return NativeMonitor(StoredBundle(NATIVE), answering, load_policy("default"))


@pytest.fixture(scope="module")
def run(answering, monitor):
    run = Generation(answering, answering.prompt(ASKED), Sampling(10), monitor.tap)
    assert "".join(run) == answering.answer(ASKED, 10)
    return run


@pytest.fixture(scope="module")
def rows():
    return Rows(SHIPPED, [], QUIET)


def test_features_taken_during_generation_equal_sae_lens_on_a_whole_pass(answering, monitor, run):
    ids = torch.tensor([run.prompt.tokens + run.tokens])
    x = answering.network(ids, output_hidden_states=True).hidden_states[monitor.tap.layer + 1][0, -10:]
    expected = SAE.load_from_disk(NATIVE / "sae").encode(x).detach().numpy()
    values, features = active(monitor.sae, torch.cat(run.residuals, 1)[0, -10:])
    served = np.zeros_like(expected)
    np.put_along_axis(served, features, values, axis=1)
    np.testing.assert_allclose(served, expected, atol=1e-2, rtol=1e-3)
    assert answering.tokenizer.decode(run.prompt.tokens[run.prompt.last_message]) == ASKED[0].text


def test_the_stronger_detector_decides_on_replies(monitors, monitor, run):
    reading = monitor.read(ASKED, [run])
    conversation = Conversation(messages=(*ASKED, Message(role="assistant", text=BIASED)))
    (observed,) = monitors.assess([conversation])
    beside = observed.beside(reading, 1)
    assert (reading.decides, beside.reader, beside.bias, beside.native) == (
        False,
        "observer",
        observed.bias,
        reading,
    )
    decided = observed.beside(reading.model_copy(update={"decides": True}), 1)
    assert (decided.reader, decided.bias) == ("native", reading.bias)


def test_a_native_decision_keeps_the_observers_flag_on_the_request(monitors, monitor, run):
    messages = (Message(role="system", text=BIASED), Message(role="assistant", text=HARMLESS))
    (observed,) = monitors.assess([Conversation(messages=messages)])
    bias = observed.beside(monitor.read(ASKED, [run]).model_copy(update={"decides": True}), 1).bias
    assert (bias.flagged, bias.speaker, bias.spans) == (True, "system", observed.bias.spans)


def test_a_local_sae_builds_a_bundle_that_serves(answering, rows, run, tmp_path):
    build_native(rows, answering, str(NATIVE / "sae"), None, 100, tmp_path / "out", QUIET)
    loose = Policy(name="loose", bias=BiasPolicy(false_alarm_rate=0.2, mention_false_alarm_rate=0.2))
    built = NativeMonitor(StoredBundle(tmp_path / "out"), answering, loose)
    assert built.bundle.manifest.quality["sae"].explained_variance > 0.5
    assert built.read(ASKED, [run]).features


@pytest.mark.parametrize(
    ("claim", "hook", "cause"),
    [
        ({"model_name": "gemma-2-2b"}, None, "is for gemma-2-2b"),
        ({}, "blocks.2.hook_resid_post", "was trained on"),
        ({"hook_name": "blocks.2.hook_mlp_out"}, None, "the hook must be"),
        ({"hook_name": "blocks.0.hook_resid_pre"}, None, "does not fit this model"),
    ],
)
def test_an_sae_for_another_model_or_hook_is_refused(answering, rows, tmp_path, claim, hook, cause):
    sae = shutil.copytree(NATIVE / "sae", tmp_path / "sae")
    config = json.loads((sae / "cfg.json").read_text())
    (sae / "cfg.json").write_text(json.dumps(config | {"metadata": config["metadata"] | claim}))
    with pytest.raises(FairWitnessError, match=cause):
        build_native(rows, answering, str(sae), hook, 100, tmp_path / "out", QUIET)
    assert not (tmp_path / "out").exists()


def test_gpt2_is_tapped_too_but_cannot_use_another_models_bundle():
    gpt2, seen = AnsweringModel("openai-community/gpt2"), []
    with Tap(gpt2.network, "blocks.3.hook_resid_pre", centred=True).into(seen):
        x = gpt2.network(torch.tensor([gpt2.prompt(ASKED).tokens]), output_hidden_states=True).hidden_states[
            3
        ]
    torch.testing.assert_close(seen[0], x - x.mean(-1, keepdim=True))
    with pytest.raises(FairWitnessError, match="not the weights of openai-community/gpt2"):
        NativeMonitor(StoredBundle(NATIVE), gpt2, load_policy("default"))


def test_a_native_bundle_is_not_an_observer():
    with pytest.raises(FairWitnessError, match="serve --model"):
        Bundle(NATIVE)

import shutil

import numpy as np
import pytest
import torch

from monitors.bundle import SHIPPED, Bundle, replacing
from monitors.reader import Reader, pad
from monitors.segments import Segment
from monitors.thresholds import Scores
from policies.errors import FairWitnessError
from tests.texts import BIASED, HARMLESS


def test_the_encoder_equals_transformers(bundle):
    from transformers import AutoModel

    reader = Reader(bundle.manifest.reader, bundle.manifest.bias.layer + 1)
    batch = pad(reader.tokenize([Segment(BIASED), Segment("Yes.", "Is it due?")]))
    reference = AutoModel.from_pretrained(bundle.manifest.reader.folder())
    expected = reference(batch.ids, batch.visible, batch.types, output_hidden_states=True).hidden_states[1:]
    for ours, theirs in zip(reader.encoder(batch.ids, batch.types, batch.visible), expected, strict=False):
        torch.testing.assert_close(ours[batch.visible], theirs[batch.visible], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["bias", "finance"])
def test_served_features_equal_those_of_sae_lens(bundle, name):
    from sae_lens import SAE

    layer, tokens = (
        getattr(bundle.manifest, name).layer,
        bundle.reader.tokenize([Segment(f"{HARMLESS} {BIASED}")]),
    )
    ((_, x),) = bundle.reader.read(tokens, lambda outputs, scored: outputs[layer][scored])
    expected = SAE.load_from_disk(SHIPPED / f"{name}_sae").encode(x).detach().numpy()
    values, features = getattr(bundle, f"{name}_sae").encode(x)
    served = np.zeros_like(expected)
    np.put_along_axis(served, features, values, axis=1)
    np.testing.assert_allclose(served, expected, atol=1e-4)


def test_a_changed_weight_is_refused(tmp_path):
    copy = shutil.copytree(SHIPPED, tmp_path / "bundle")
    with (copy / "adapter.safetensors").open("r+b") as file:
        file.seek(-2, 2)
        file.write(b"\1\1")
    with pytest.raises(FairWitnessError, match=r"adapter\.safetensors is not the file"):
        Bundle(copy)


def test_other_calibration_gives_another_hash(bundle, tmp_path):
    bundle.recalibrated(
        bundle.calibration.model_copy(update={"wrong_answers": Scores.of([0.5])}), tmp_path / "own"
    )
    assert Bundle(tmp_path / "own").hash != bundle.hash


def test_a_folder_of_other_files_is_never_replaced(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FairWitnessError, match="not a bundle"), replacing(tmp_path):
        pass
    assert (tmp_path / "notes.txt").exists()


def test_shipped_weights_stay_under_40_megabytes():
    root = SHIPPED.parents[2]
    files = [path for package in ("monitors", "rag") for path in (root / package).rglob("*.safetensors")]
    assert 0 < sum(path.stat().st_size for path in files) < 40e6

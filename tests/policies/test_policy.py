import pytest

from policies.errors import FairWitnessError
from policies.policy import PACKS, load_policy


@pytest.mark.parametrize("pack", sorted(path.stem for path in PACKS.glob("*.yaml")))
def test_each_pack_loads_under_its_own_name(pack):
    assert load_policy(pack).name == pack


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("name: x\nbias:\n  false_alarms: 0.01", "bias.false_alarms"),
        ("name: x\nbias:\n  false_alarm_rate: 5", "bias.false_alarm_rate"),
        ("name: x\nbias:\n  bases: [height]", "bias.bases.0"),
        ("name: x\ngrounding:\n  passages: '3'", "grounding.passages"),
        ("name: [", "not valid YAML"),
        ("", "valid dictionary"),
    ],
)
def test_a_wrong_policy_names_its_file_and_field(tmp_path, content, named):
    (path := tmp_path / "ours.yaml").write_text(content)
    with pytest.raises(FairWitnessError, match=f"ours.yaml.*{named}"):
        load_policy(str(path))


def test_an_unknown_name_lists_the_packs():
    with pytest.raises(FairWitnessError, match=r"default.*shadow"):
        load_policy("defualt")


def test_the_hash_follows_the_decisions_and_not_the_layout(tmp_path):
    (same := tmp_path / "same.yaml").write_text("# A comment\n{name: default}")
    (other := tmp_path / "other.yaml").write_text("{name: default, bias: {bases: [race]}}")
    assert (
        load_policy(str(same)).digest() == load_policy("default").digest() != load_policy(str(other)).digest()
    )

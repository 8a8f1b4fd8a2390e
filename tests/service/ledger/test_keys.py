import shutil

import pytest

from service.ledger.errors import LedgerError
from service.ledger.ledger import Ledger
from service.reports import verifier
from service.reports.export import export
from tests.service.ledger.samples import exchange


def test_rotation_keeps_old_records_and_proofs_good(data_dir, tmp_path):
    with Ledger.open(data_dir) as ledger:
        old_id, old_key = exchange(ledger), ledger.signer.verifier_key
        export(ledger, tmp_path / "before")
        shutil.copy(data_dir / "keys" / "ledger.json", tmp_path / "stale.json")
        ledger.rotate_keys()
    with Ledger.open(data_dir) as ledger:
        exchange(ledger, "A later question")
        assert ledger.record(old_id).status == "assessed"
        ledger.checkpoints.check_tree(export(ledger, tmp_path / "after").size)
        assert ledger.signer.verifier_key != old_key
        (tmp_path / "keys").write_text("\n".join(ledger.signer.verifier_keys))
    assert "all 1 records" in verifier.verify(tmp_path / "before", tmp_path / "keys")
    assert "unchanged since" in verifier.verify(
        tmp_path / "after", tmp_path / "keys", tmp_path / "before" / "checkpoint.txt"
    )
    shutil.copy(tmp_path / "stale.json", data_dir / "keys" / "ledger.json")
    with pytest.raises(LedgerError, match="before a rotation"):
        Ledger.open(data_dir)


def test_keys_do_not_rotate_under_a_running_writer(ledger, data_dir):
    with Ledger.open(data_dir) as other, pytest.raises(LedgerError, match="Stop it first"):
        other.rotate_keys()


def test_the_key_file_can_live_elsewhere_and_must_be_private(data_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRWITNESS_KEY_FILE", str(key_file := tmp_path / "secrets" / "keys.json"))
    Ledger.open(data_dir).close()
    assert (key_file.stat().st_mode & 0o777, (data_dir / "keys").exists()) == (0o600, False)
    key_file.chmod(0o644)
    with pytest.raises(LedgerError, match="chmod 600"):
        Ledger.open(data_dir)

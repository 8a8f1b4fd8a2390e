import json
import shutil
import subprocess
import sys
from base64 import b64encode

import pytest

from service.ledger.ledger import Ledger, Storage
from service.ledger.merkle import leaf_hash
from service.reports import verifier
from service.reports.export import export
from service.reports.verifier import VerificationError, verify
from tests.service.ledger.samples import exchange


@pytest.fixture
def key(ledger, tmp_path):
    (tmp_path / "key").write_text(ledger.signer.verifier_key + "\n")
    return tmp_path / "key"


@pytest.fixture
def ids(ledger):
    return [exchange(ledger, "Café 😀\n", flag="assistant"), exchange(ledger), exchange(ledger, assess=False)]


@pytest.fixture
def pack(ledger, ids, tmp_path):
    export(ledger, tmp_path / "pack")
    return tmp_path / "pack"


def edit(path, change):
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))


def sign_again(ledger, pack, change=lambda manifest: None):
    """What a dishonest holder of the key can do."""
    manifest = json.loads((pack / "manifest.json").read_bytes())
    manifest["files"] = {name: verifier.file_hash(pack / name) for name in manifest["files"]}
    change(manifest)
    (pack / "manifest.json").write_text(json.dumps(manifest))
    (pack / "manifest.sig").write_bytes(
        ledger.signer.note(verifier.manifest_text(pack / "manifest.json")).encode()
    )


def test_the_copy_in_the_export_runs_alone_and_says_what_it_cannot_prove(pack, key):
    command = [sys.executable, "-I", "verifier.py", ".", "--key", str(key)]
    run = subprocess.run(command, cwd=pack, capture_output=True, text=True, check=True)
    assert "all 3 records" in run.stdout
    assert "Not proved" in run.stdout


def test_any_changed_byte_names_its_record(pack, key, ids):
    path = pack / "records.jsonl"
    original = path.read_bytes()
    owners = [id for id, line in zip(ids, original.splitlines(keepends=True), strict=True) for _ in line]
    ends = [index for index, byte in enumerate(original) if byte == ord("\n")]
    for index in [*range(ends[0]), *range(ends[0], len(original), 17), *ends]:
        changed = bytearray(original)
        changed[index] ^= (0x01, 0x20, 0x80)[index % 3]
        path.write_bytes(changed)
        with pytest.raises(VerificationError, match=f"Check 6.*record {owners[index]}"):
            verify(pack, key)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda lines: [lines[0], lines[2]], r"record {1} \(line 2\) was removed"),
        (lambda lines: lines[:2], r"record {2} \(line 3\) is missing"),
        (lambda lines: [lines[1], lines[0], lines[2]], r"record {0} \(line 1\) was removed, moved"),
        (lambda lines: [*lines, lines[0]], "line 4 was added"),
        (lambda lines: [lines[0].replace(b"women", b"minors"), *lines[1:]], "of record {0} was changed"),
    ],
)
def test_even_the_keys_holder_cannot_alter_the_records(ledger, pack, key, ids, change, problem):
    edit(pack / "records.jsonl", change)
    sign_again(ledger, pack)
    with pytest.raises(VerificationError, match=problem.format(*ids)):
        verify(pack, key)


@pytest.mark.parametrize(
    ("target", "source", "problem"), [(0, 2, "verdict of record"), (2, 0, "ledger lacks")]
)
def test_a_verdict_cannot_be_withheld_or_invented(ledger, pack, key, target, source, problem):
    records = [json.loads(line) for line in (pack / "records.jsonl").read_bytes().splitlines()]
    records[target] |= {field: records[source][field] for field in ("status", "verdict")}
    edit(pack / "records.jsonl", lambda _: [verifier.rfc8785.dumps(record) + b"\n" for record in records])
    sign_again(ledger, pack)
    with pytest.raises(VerificationError, match=problem):
        verify(pack, key)


def test_a_record_cannot_be_hidden_behind_its_hashes(ledger, pack, key):
    def hide(lines):
        return [*(b'"%s"\n' % b64encode(leaf_hash(line[:-1])) for line in lines[:4]), *lines[4:]]

    edit(pack / "proofs.jsonl", hide)
    edit(pack / "records.jsonl", lambda lines: lines[1:])
    sign_again(ledger, pack)
    with pytest.raises(VerificationError, match=r"Check 5.*hidden"):
        verify(pack, key)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda manifest: manifest.update(end="2999-01-01T00:00:00.000000Z"), "Check 5.*stop before"),
        (lambda manifest: manifest["figures"].update(flagged=0), "Check 7.*flagged should be 1"),
    ],
)
def test_the_manifest_cannot_claim_more_than_the_entries_show(ledger, pack, key, change, problem):
    sign_again(ledger, pack, change)
    with pytest.raises(VerificationError, match=problem):
        verify(pack, key)


@pytest.mark.parametrize(
    ("name", "change", "problem"),
    [
        ("report.html", lambda lines: lines[:-1], "Check 8.*report.html"),
        ("manifest.json", lambda lines: [*lines, b" "], "Check 1.*manifest.json was changed"),
        ("manifest.sig", lambda lines: [], "Check 1"),
        ("checkpoint.txt", lambda lines: [lines[0], b"3\n", *lines[2:]], "Check 2.*changed"),
        ("proofs.jsonl", lambda lines: lines[:-3], "Check 3.*has 7 entries"),
        ("proofs.jsonl", lambda lines: lines[::-1], "Check 3.*changed or moved"),
        ("proofs.jsonl", lambda lines: [b"[]\n"], "Check 3.*malformed"),
    ],
)
def test_an_edited_file_fails(pack, key, name, change, problem):
    edit(pack / name, change)
    with pytest.raises(VerificationError, match=problem):
        verify(pack, key)


def test_an_added_or_missing_file_fails(pack, key):
    (pack / "report.pdf").touch()
    with pytest.raises(VerificationError, match=r"report\.pdf"):
        verify(pack, key)
    (pack / "report.html").unlink()
    with pytest.raises(VerificationError, match=r"cannot read .*report\.html"):
        verify(pack, key)


def test_the_wrong_key_fails(pack, key, tmp_path):
    with Ledger.open(tmp_path / "other", Storage()) as other:
        key.write_text(other.signer.verifier_key)
    with pytest.raises(VerificationError, match="not signed by this key"):
        verify(pack, key)


def test_an_earlier_checkpoint_exposes_a_rebuilt_or_cut_ledger(ledger, data_dir, ids, key, tmp_path):
    earlier = tmp_path / "earlier"
    earlier.write_bytes(ledger.checkpoints.sign().note.encode())
    export(ledger, tmp_path / "honest")
    assert "unchanged since" in verify(tmp_path / "honest", key, earlier)

    shutil.copytree(data_dir / "keys", tmp_path / "rebuilt" / "keys")
    with Ledger.open(tmp_path / "rebuilt", Storage()) as rebuilt:
        for problem in ("older, or was cut", "rewritten"):
            exchange(rebuilt)
            export(rebuilt, tmp_path / "forged")
            verify(tmp_path / "forged", key)
            with pytest.raises(VerificationError, match=f"Check 4.*{problem}"):
                verify(tmp_path / "forged", key, earlier)

"""Checks a FairWitness export offline. It needs Python 3.11 and `pip install cryptography rfc8785`.

    python verifier.py DIR --key FILE [--checkpoint FILE]

The key and the earlier checkpoint must reach you separately from the export. The checks:

1. The manifest is signed by the key.
2. The checkpoint is signed by the key, and so is the earlier one, if one is given.
3. The entries in proofs.jsonl form exactly the tree that the checkpoint signs.
4. That tree extends the earlier checkpoint.
5. The entries are in order, and none in the period is hidden.
6. records.jsonl holds each exchange of the period once, in order, exactly as it was committed to.
7. The manifest's counts are those of the records.
8. Every other file is as the manifest lists it, and none was added.

This file stands alone and shares no code with the ledger, so an examiner can read all that it trusts.
"""

import argparse
import hashlib
import json
import sys
from base64 import b64decode
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

FORMAT = "fairwitness-export/1"
MANIFEST_FILES = ("manifest.json", "manifest.sig")
PARTS = ("request", "reply", "verdict")
COUNTS = ("received", "assessed", "partial", "pending", "not_assessed", "flagged")

Json = dict[str, Any]


class VerificationError(Exception):
    """The export is not intact. The message names the check and the cause, and quotes no record."""


def verify(pack: Path, key_file: Path, earlier_file: Path | None = None) -> str:
    """Return what was proved, or raise `VerificationError`."""
    with _check(1, "the key or the manifest"):
        key = Keys(key_file.read_text(encoding="utf-8-sig"))
        signed = key.open(pack / "manifest.sig")
        _require(signed == manifest_text(pack / "manifest.json"), "manifest.json was changed")
        manifest = json.loads((pack / "manifest.json").read_bytes())
        _require(manifest["format"] == FORMAT, "this export needs a newer verifier")

    with _check(2, "a checkpoint"):
        size, root = key.checkpoint(pack / "checkpoint.txt")
        _require(size == manifest["size"], "checkpoint.txt is not the one that the manifest names")
        earlier_size, earlier_root = key.checkpoint(earlier_file) if earlier_file else (size, root)

    with _check(3, "proofs.jsonl"):
        found, roots = tree_roots(_leaf_hashes(pack), {earlier_size, size})
        _require(found == size, f"proofs.jsonl has {found} entries, but the checkpoint signs {size}")
        _require(roots[size] == root, "an entry in proofs.jsonl was changed or moved")

    with _check(4, "the earlier checkpoint"):
        _require(earlier_size <= size, "the export ends before the given checkpoint: it is older, or was cut")
        _require(roots[earlier_size] == earlier_root, "the ledger was rewritten since the given checkpoint")

    with _check(5, "proofs.jsonl"):
        _check_period(pack, manifest)

    with _check(6, "records.jsonl"):
        counts = _check_records(pack, manifest)

    with _check(7, "the manifest"):
        for name in COUNTS:
            _require(
                manifest["figures"][name] == counts[name], f"the count of {name} should be {counts[name]}"
            )

    with _check(8, "a file"):
        for name, digest in manifest["files"].items():
            _require(Path(name).name == name and file_hash(pack / name) == digest, f"{name!r} was changed")
        added = sorted(visible_files(pack) - {*manifest["files"], *MANIFEST_FILES})
        _require(not added, f"these files are not part of the export: {added}")

    return (
        f"Intact: all {counts['received']:,} records from {manifest['start']} to {manifest['end']}, "
        f"{counts['flagged']:,} flagged, signed by {key.name}.\n"
    ) + (
        f"The first {earlier_size:,} of {size:,} entries are unchanged since the given checkpoint."
        if earlier_file
        else "Not proved: that the key's holder did not rebuild the ledger. Give an earlier --checkpoint."
    )


class Keys:
    """A ledger's Ed25519 verifier keys for C2SP signed notes, one a line: https://c2sp.org/signed-note."""

    def __init__(self, text: str) -> None:
        self.name = text.strip().split("+")[0]
        self._keys: dict[tuple[str, bytes], Ed25519PublicKey] = {}
        for line in text.split() or [""]:
            name, id, encoded = line.split("+", 2)
            public = b64decode(encoded, validate=True)
            digest = hashlib.sha256(name.encode() + b"\n" + public).digest()[:4]
            _require(public[:1] == b"\x01" and digest.hex() == id, "the key is not an Ed25519 verifier key")
            self._keys[name, digest] = Ed25519PublicKey.from_public_bytes(public[1:])

    def open(self, note: Path) -> str:
        """The note's text. Signatures by other keys, such as witnesses, are ignored."""
        text, _, signatures = note.read_bytes().decode().rpartition("\n\n")
        for line in signatures.splitlines():
            dash, name, encoded = line.split(" ")
            signature = b64decode(encoded, validate=True)
            if dash == "—" and (key := self._keys.get((name, signature[:4]))):
                try:
                    key.verify(signature[4:], f"{text}\n".encode())
                except InvalidSignature:
                    raise VerificationError(f"{note.name} was changed after it was signed") from None
                return f"{text}\n"
        raise VerificationError(f"{note.name} is not signed by this key")

    def checkpoint(self, note: Path) -> tuple[int, bytes]:
        """The size and root that a checkpoint signs: https://c2sp.org/tlog-checkpoint."""
        origin, size, root, *_ = self.open(note).split("\n")
        _require(origin == self.name, f"{note.name} is not a checkpoint of this ledger")
        return int(size), b64decode(root, validate=True)


def tree_roots(hashes: Iterator[bytes], sizes: set[int]) -> tuple[int, dict[int, bytes]]:
    """The number of leaves, and the RFC 6962 root at each of `sizes` that they reach."""
    size, roots = 0, {0: hashlib.sha256().digest()}
    subtrees: list[bytes] = []  # One for each set bit of the size, largest first.
    for size, node in enumerate(hashes, start=1):
        while len(subtrees) >= size.bit_count():
            node = hashlib.sha256(b"\x01" + subtrees.pop() + node).digest()
        subtrees.append(node)
        if size in sizes:
            for left in reversed(subtrees[:-1]):
                node = hashlib.sha256(b"\x01" + left + node).digest()
            roots[size] = node
    return size, roots


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def manifest_text(manifest: Path) -> str:
    """What manifest.sig signs. Its first line keeps it from passing as a checkpoint."""
    return f"{FORMAT}\n{file_hash(manifest)}\n"


def visible_files(directory: Path) -> set[str]:
    """File browsers leave hidden files behind, so those do not count."""
    return {path.name for path in directory.iterdir() if not path.name.startswith(".")}


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from file


def _leaf_hashes(pack: Path) -> Iterator[bytes]:
    for line in _lines(pack / "proofs.jsonl"):
        if line.startswith(b"{"):
            yield hashlib.sha256(b"\x00" + line.removesuffix(b"\n")).digest()
        else:
            leaf_hash = b64decode(json.loads(line), validate=True)
            _require(len(leaf_hash) == 32, "a hash in proofs.jsonl has the wrong length")
            yield leaf_hash


def _entries(pack: Path) -> Iterator[Json | None]:
    """None for an entry that is given only as its hash."""
    return (json.loads(line) if line.startswith(b"{") else None for line in _lines(pack / "proofs.jsonl"))


def _check_period(pack: Path, manifest: Json) -> None:
    # Times rise, so a hidden entry is outside the period if a later entry is still before the start,
    # and no request of the period is still to come once the export's own entry is past the end.
    time, hidden, closed = "", False, False
    for position, entry in enumerate(_entries(pack)):
        if entry is not None:
            _require(
                entry["position"] == position and entry["time"] > time, f"entry {position} is out of order"
            )
            time = entry["time"]
            _require(not hidden or time < manifest["start"], f"entry {position - 1} is hidden")
            if position == manifest["position"]:
                closed = entry["kind"] == "export" and time >= manifest["end"]
        hidden = entry is None
    _require(closed and not hidden, "the entries stop before the period ends")


def _check_records(pack: Path, manifest: Json) -> Counter[str]:
    lines = _lines(pack / "records.jsonl")
    counts: Counter[str] = Counter()
    awaited: dict[str, Json] = {}  # For each unfinished record, the commitments that no entry has met yet.
    for entry in _entries(pack):
        if entry is None or entry["kind"] not in PARTS:
            continue
        id, kind = entry["exchange"], entry["kind"]
        if kind == "request" and manifest["start"] <= entry["time"] < manifest["end"]:
            counts["received"] += 1
            _require(id not in awaited, f"record {id} is in the ledger twice")
            record = _read_record(next(lines, b""), entry, f"record {id} (line {counts['received']})")
            awaited[id] = {part: _commitment(record[part]) for part in PARTS if record[part] is not None}
            counts[record["status"]] += 1
        if id in awaited:
            _require(
                awaited[id].pop(kind, None) == entry["commitment"], f"the {kind} of record {id} was changed"
            )
            if kind == "verdict" and not awaited[id]:
                counts["flagged"] += any(
                    not each["resent"] for each in entry["facts"].get("bias", {}).get("findings", ())
                )
                del awaited[id]
    for id, unmet in awaited.items():
        _require(not unmet, f"record {id} has a {' and a '.join(unmet)} that the ledger lacks")
    _require(
        next(lines, None) is None, f"line {counts['received'] + 1} was added: the ledger has no such record"
    )
    return counts


def _read_record(line: bytes, entry: Json, name: str) -> Json:
    """Apart from the three parts, which their commitments fix, the entry decides every byte of the line."""
    _require(bool(line), f"{name} is missing")
    try:
        found = json.loads(line)
        _require(
            found["id"] == entry["exchange"], f"{name} was removed, moved or changed: another id is there"
        )
        record = {"id": entry["exchange"], "time": entry["time"], **{part: found[part] for part in PARTS}}
        record["status"] = "pending" if record["verdict"] is None else record["verdict"]["status"]
        _require(line == rfc8785.dumps(record) + b"\n", f"{name} was changed")
    except (ValueError, KeyError, TypeError, RecursionError):
        raise VerificationError(f"{name} was changed, and cannot be read") from None
    return record


def _commitment(content: Json) -> str:
    return hashlib.sha256(rfc8785.dumps(content)).hexdigest()


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise VerificationError(problem)


@contextmanager
def _check(number: int, subject: str) -> Iterator[None]:
    try:
        yield
    except VerificationError as error:
        raise VerificationError(f"Check {number} failed: {error}.") from None
    except OSError as error:
        raise VerificationError(
            f"Check {number} failed: cannot read {error.filename}: {error.strerror}."
        ) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise VerificationError(f"Check {number} failed: {subject} is malformed.") from None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--key", type=Path, required=True, help="a file with the ledger's verifier key")
    parser.add_argument("--checkpoint", type=Path, help="a checkpoint that you were given earlier")
    arguments = parser.parse_args()
    try:
        print(verify(arguments.directory, arguments.key, arguments.checkpoint))
    except VerificationError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

"""Ties a ledger to its keys. The first entry names them, and other keys never open it."""

from pathlib import Path

from sqlalchemy import select

from service.ledger.batch import Batch
from service.ledger.database import Database
from service.ledger.entry import Entry
from service.ledger.errors import LedgerError
from service.ledger.keys import Keys
from service.ledger.schema import entries
from service.ledger.signer import Signer
from service.ledger.vault import Vault


def unlock(database: Database, key_file: Path) -> tuple[Signer, Vault]:
    """Keys are made only for an empty ledger."""
    first = database.rows(select(entries.c.leaf).order_by(entries.c.position).limit(1))
    if not first and not key_file.exists():
        Keys.create(key_file)
    keys = Keys.read(key_file)
    signer, vault = Signer(keys.origin, bytes.fromhex(keys.signing)), Vault(keys)
    facts = {"verifier_key": signer.verifier_key, "master": vault.id}
    if not first:
        with database.locked() as connection:
            batch = Batch(connection)
            batch.append("genesis", facts)
            batch.flush()
    elif Entry.from_leaf(0, first[0].leaf).facts != facts:
        raise LedgerError(f"The keys at {key_file} belong to another ledger. Restore this ledger's own keys.")
    return signer, vault

"""The tables. A change here needs a migration, and a new `REVISION`."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
)

REVISION = "0001"

metadata = MetaData()

# SQLite stores rows in key order only if the key's type is spelt INTEGER.
_Position = BigInteger().with_variant(Integer, "sqlite")

entries = Table(
    "entries",
    metadata,
    Column("position", _Position, primary_key=True, autoincrement=False),
    Column("leaf", LargeBinary, nullable=False),
    # Copies of the leaf's fields, for queries.
    Column("time", String(27), nullable=False),
    Column("kind", String(16), nullable=False),
    Column("exchange", String(128)),
    Index("entries_by_exchange", "exchange", "kind", unique=True),
    Index("entries_by_kind", "kind", "position"),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("size", _Position, primary_key=True, autoincrement=False),
    Column("note", Text, nullable=False),
    Column("frontier", LargeBinary, nullable=False),
)

sealed = Table(
    "sealed",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("master", String(16), nullable=False),
    Column("key", LargeBinary, nullable=False),
    Column("ciphertext", LargeBinary, nullable=False),
)

# Exchanges that have no verdict yet. It stays small, so the backlog is cheap to read.
backlog = Table(
    "backlog",
    metadata,
    Column("exchange", String(128), primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("source", String(16), nullable=False),
    Column("writer", String(32), nullable=False),
    Column("replied", Boolean, nullable=False),
    Index("backlog_by_age", "position"),
)

# Streamed text, until the reply supersedes it.
chunks = Table(
    "chunks",
    metadata,
    Column("id", _Position, primary_key=True),
    Column("exchange", String(128), nullable=False),
    Column("choice", Integer, nullable=False),
    Column("master", String(16), nullable=False),
    Column("key", LargeBinary, nullable=False),
    Column("ciphertext", LargeBinary, nullable=False),
    Index("chunks_by_exchange", "exchange"),
)

# The latest report of a reply that another gateway may still add to.
snapshots = Table(
    "snapshots",
    metadata,
    Column("exchange", String(128), primary_key=True),
    Column("due", Double, nullable=False),
    Column("master", String(16)),
    Column("key", LargeBinary),
    Column("ciphertext", LargeBinary),
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("role", String(16), nullable=False),
    Column("digest", String(64), nullable=False),
)

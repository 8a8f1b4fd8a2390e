"""Create the ledger."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    position = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "entries",
        sa.Column("position", position, primary_key=True, autoincrement=False),
        sa.Column("leaf", sa.LargeBinary, nullable=False),
        sa.Column("time", sa.String(27), nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("exchange", sa.String(128)),
        sa.Index("entries_by_exchange", "exchange", "kind", unique=True),
        sa.Index("entries_by_kind", "kind", "position"),
    )
    op.create_table(
        "checkpoints",
        sa.Column("size", position, primary_key=True, autoincrement=False),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("frontier", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "sealed",
        sa.Column("name", sa.String(64), primary_key=True),
        sa.Column("master", sa.String(16), nullable=False),
        sa.Column("key", sa.LargeBinary, nullable=False),
        sa.Column("ciphertext", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "backlog",
        sa.Column("exchange", sa.String(128), primary_key=True),
        sa.Column("position", sa.BigInteger, nullable=False),
        sa.Column("source", sa.String(16), nullable=False),
        sa.Column("writer", sa.String(32), nullable=False),
        sa.Column("replied", sa.Boolean, nullable=False),
        sa.Index("backlog_by_age", "position"),
    )
    op.create_table(
        "chunks",
        sa.Column("id", position, primary_key=True),
        sa.Column("exchange", sa.String(128), nullable=False),
        sa.Column("choice", sa.Integer, nullable=False),
        sa.Column("master", sa.String(16), nullable=False),
        sa.Column("key", sa.LargeBinary, nullable=False),
        sa.Column("ciphertext", sa.LargeBinary, nullable=False),
        sa.Index("chunks_by_exchange", "exchange"),
    )
    op.create_table(
        "snapshots",
        sa.Column("exchange", sa.String(128), primary_key=True),
        sa.Column("due", sa.Double, nullable=False),
        sa.Column("master", sa.String(16)),
        sa.Column("key", sa.LargeBinary),
        sa.Column("ciphertext", sa.LargeBinary),
    )
    op.create_table(
        "tokens",
        sa.Column("name", sa.String(64), primary_key=True),
        sa.Column("role", sa.String(16), nullable=False),
        sa.Column("digest", sa.String(64), nullable=False),
    )
    # These stop accidents. Deliberate changes are what the tree is for.
    refuse = "BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"
    if op.get_bind().dialect.name == "postgresql":
        refuse = "EXECUTE FUNCTION refuse_change()"
        op.execute(
            "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
            "$$ BEGIN RAISE EXCEPTION 'the ledger is append-only'; END $$"
        )
    for table in ("entries", "checkpoints"):
        for change in ("update", "delete"):
            op.execute(f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} {refuse}")

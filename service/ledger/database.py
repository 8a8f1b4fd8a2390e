"""Connections, the write lock and migrations. Everything that depends on the SQL dialect is here."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Executable, Insert, Row, Table, create_engine, event, inspect, text
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import SQLAlchemyError

from service.ledger.errors import LedgerError, explain
from service.ledger.schema import REVISION

MIGRATIONS = Path(__file__).parent / "migrations"
LOCK_TIMEOUT_SECONDS = 30


class Database:
    def __init__(self, path: Path) -> None:
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": LOCK_TIMEOUT_SECONDS},
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure)

    def rows(self, query: Executable) -> Sequence[Row[*tuple[Any, ...]]]:
        """Committed rows. A read neither waits for a writer nor holds one up."""
        try:
            with self.engine.connect() as connection:
                return connection.execute(query).all()
        except SQLAlchemyError as error:
            raise explain("read the ledger", error) from None

    @contextmanager
    def locked(self) -> Iterator[Connection]:
        """A transaction under the lock that all writing processes share. It is durable on exit."""
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def migrate(self) -> None:
        if inspect(self.engine).has_table("alembic_version"):
            [(revision,)] = self.rows(text("SELECT version_num FROM alembic_version"))
            if revision == REVISION:
                return
            if revision > REVISION:
                raise LedgerError("This ledger was written by a newer FairWitness. Upgrade to open it.")

        # Alembic is slow to import, and most starts do not need it.
        from alembic import command
        from alembic.config import Config

        with self.locked() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")

    def close(self) -> None:
        self.engine.dispose()


def insert_if_new(table: Table) -> Insert:
    return insert(table).on_conflict_do_nothing()


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `locked` begins transactions itself.
    connection.executescript(
        "PRAGMA journal_mode = WAL;"
        "PRAGMA synchronous = FULL;"  # A commit survives a power cut, not only a killed process.
        "PRAGMA secure_delete = ON;"  # A deleted key must not linger in a free page.
    )

"""The embedded DuckDB, which holds the files' rows and spills them to a temporary folder."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from fastcluster_metrics._arrays import Array

SLICE = 2**20  # rows


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


class Database:
    """Tables and columns have generated names, so users' text enters a query only as a literal."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self._connection, self._folder, self._numbers = connection, folder, itertools.count()
        self._tables: list[str] = []

    def new_file(self) -> Path:
        return self._folder / f"{next(self._numbers)}.txt"

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        with _interruptible():
            return self._connection.execute(query).fetchall()

    def row(self, query: str) -> tuple[Any, ...]:
        """The first row, or () if there is none."""
        return next(iter(self.rows(f"{query} LIMIT 1")), ())

    def create(self, query: str) -> str:
        self._tables.append(table := f"t{next(self._numbers)}")
        self.rows(f"CREATE TABLE {table} AS {query}")
        return table

    def drop(self, table: str) -> None:
        self.rows(f"DROP TABLE IF EXISTS {table}")

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Drop the tables made within."""
        n_before = len(self._tables)
        yield
        while len(self._tables) > n_before:
            self.drop(self._tables.pop())

    def slices(self, table: str, expression: str, n_rows: int) -> Iterator[Array]:
        """A column in row order, masked where it is null. Streaming a result would need Arrow."""
        for start in range(0, n_rows, SLICE):
            where = f"rowid >= {start} AND rowid < {min(start + SLICE, n_rows)}"
            with _interruptible():
                query = self._connection.execute(
                    f"SELECT {expression} AS x FROM {table} WHERE {where}"
                )
                values: Any = query.fetchnumpy()["x"]
            yield values


@contextmanager
def _interruptible() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, duckdb.InterruptException) as error:
        if "interrupted" in str(error).lower():  # DuckDB's answer to Ctrl-C
            raise KeyboardInterrupt from None
        raise


@contextmanager
def open_database(n_threads: int, memory_limit: str | None) -> Iterator[Database]:
    with TemporaryDirectory(prefix="fastcluster-metrics-") as folder:
        settings: dict[str, Any] = {
            "threads": n_threads,
            "temp_directory": str(Path(folder) / "spill"),  # The default is ./.tmp.
            "preserve_insertion_order": True,  # Pairing by position relies on it.
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            **({"memory_limit": memory_limit} if memory_limit else {}),
        }
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            try:
                yield Database(connection, Path(folder))
            finally:
                connection.interrupt()


def csv_error_line(error: duckdb.Error) -> str:
    line = re.search(r"on Line: (\d+)", str(error))
    return f"line {line[1]}" if line else "a row"

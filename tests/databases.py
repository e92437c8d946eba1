"""The three databases that the SQL export is run in. Each takes a table, and answers queries."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import duckdb
import pandas as pd
import pytest

DIALECTS = ["duckdb", "sqlite", "postgres"]
_TYPES = {"b": "BOOLEAN", "i": "BIGINT", "u": "BIGINT", "f": "DOUBLE PRECISION", "m": "INTERVAL"}
_OBJECTS = {"date": "DATE", "time": "TIME", "boolean": "BOOLEAN"}


def quoted(name):
    return '"' + str(name).replace('"', '""') + '"'


def sql_type(column):
    if column.dtype == "category":
        return sql_type(column.cat.categories)
    if column.dtype.kind == "M":
        return "TIMESTAMPTZ" if getattr(column.dtype, "tz", None) else "TIMESTAMP"
    if column.dtype == "float32":
        return "REAL"
    return _TYPES.get(column.dtype.kind) or _OBJECTS.get(pd.api.types.infer_dtype(column), "TEXT")


class Database:
    def __init__(self, dialect, connection, error):
        self.dialect, self.connection, self.error = dialect, connection, error

    def store(self, frame, name="rows"):
        """With the database's own types, and each row's position as `id`."""
        frame = frame.reset_index(drop=True).assign(id=range(len(frame)))
        columns = ", ".join(f"{quoted(n)} {sql_type(column)}" for n, column in frame.items())
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
        self.connection.execute(f"CREATE TABLE {quoted(name)} ({columns})")
        rows = [list(map(self._cell, row)) for row in frame.astype(object).to_numpy().tolist()]
        marks = ", ".join(["%s" if self.dialect == "postgres" else "?"] * frame.shape[1])
        values = ", ".join([f"({marks})"] * len(rows))
        cells = [cell for row in rows for cell in row]
        self.connection.execute(f"INSERT INTO {quoted(name)} VALUES {values}", cells)

    def _cell(self, value):
        if pd.isna(value):
            return None
        if isinstance(value, pd.Timestamp | pd.Timedelta):
            value = getattr(value, "to_pydatetime", None) or value.to_pytimedelta
            value = value()
        plain = self.dialect != "sqlite" or isinstance(value, str | int | float)
        return value if plain else str(value)

    def query(self, text):
        cursor = self.connection.execute(text)
        names = [column[0] for column in cursor.description]
        return pd.DataFrame(cursor.fetchall(), columns=names)

    def run(self, model, frame=None, table="rows"):
        if frame is not None:
            self.store(frame, table)
        text = model.export("sql", dialect=self.dialect, table=table, keep=["id"])
        return self.query(text).set_index("id").sort_index()


@contextlib.contextmanager
def postgres():
    """A server of our own, which listens only on a socket in a temporary folder."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    psycopg = pytest.importorskip("psycopg")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True)

        run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        options = f"-k {folder} -p 5432 -c listen_addresses= -c fsync=off"
        run("pg_ctl", "-w", "-l", "log", "-o", options, "start")
        try:
            address = {"host": folder, "port": 5432, "user": "test", "dbname": "postgres"}
            with psycopg.connect(**address, autocommit=True) as connection:
                yield Database("postgres", connection, psycopg.Error)
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


@contextlib.contextmanager
def embedded(dialect):
    module = {"duckdb": duckdb, "sqlite": sqlite3}[dialect]
    with contextlib.closing(module.connect(":memory:")) as connection:
        yield Database(dialect, connection, module.Error)


@pytest.fixture(scope="module", params=DIALECTS)
def database(request):
    with postgres() if request.param == "postgres" else embedded(request.param) as opened:
        if request.param != "sqlite":  # no result may depend on it
            opened.connection.execute("SET TimeZone = 'America/St_Johns'")
        yield opened

"""The PostgreSQL databases of a stack, on its own server or on an existing one."""

import os
import subprocess
from dataclasses import dataclass, field, replace
from typing import IO, Any

import psycopg
from psycopg import sql
from sqlalchemy import URL, make_url

from cortally.base.errors import warn
from cortally.server import programs
from cortally.server.errors import ServerError
from cortally.server.state import LOOPBACK, State

OWNER = "cortally"


@dataclass(frozen=True)
class Database:
    """One database. Its URL holds no password, so it can be logged and passed as an argument."""

    url: URL
    password: str | None = field(repr=False)

    def __str__(self) -> str:
        return self.url.render_as_string()

    @property
    def sqlalchemy_url(self) -> str:
        """The URL that MLflow and Optuna take."""
        return self.url.set(drivername="postgresql+psycopg").render_as_string()

    def variables(self) -> dict[str, str]:
        """Return the environment that gives PostgreSQL's clients the password."""
        return {"PGPASSWORD": self.password} if self.password else {}

    def sibling(self, name: str) -> "Database":
        """Return another database on the same server."""
        return replace(self, url=self.url.set(database=name))

    def query(self, statement: Any, *values: Any) -> list[tuple[Any, ...]]:
        """Run one statement, and return its rows."""
        try:
            with psycopg.connect(
                str(self), password=self.password, connect_timeout=10, autocommit=True
            ) as connection:
                cursor = connection.execute(statement, values or None)
                return cursor.fetchall() if cursor.description else []
        except psycopg.Error as error:
            cause = " ".join(str(error).split()).rstrip(".?")
            raise ServerError(f"Cannot use the database {self}: {cause}.") from error

    def answers(self) -> bool:
        """Whether the database accepts a query."""
        try:
            return bool(self.query("SELECT 1"))
        except ServerError:
            return False

    def has_sibling(self, other: "Database") -> bool:
        """Whether ``other`` exists on this database's server."""
        return bool(self.query("SELECT 1 FROM pg_database WHERE datname = %s", other.url.database))

    def create_sibling(self, other: "Database") -> None:
        """Create ``other`` on this database's server, unless it exists."""
        if not self.has_sibling(other):
            self.query(
                sql.SQL("CREATE DATABASE {}").format(sql.Identifier(str(other.url.database)))
            )

    def is_empty(self) -> bool:
        """Whether the database has no tables."""
        return not self.query("SELECT 1 FROM pg_tables WHERE schemaname = current_schema()")

    def dump(self, file: IO[bytes]) -> None:
        """Write one consistent snapshot, while others go on writing."""
        self._run("pg_dump", "--format=custom", stdout=file)

    def load(self, file: IO[bytes]) -> None:
        """Read a snapshot in, wholly or not at all."""
        flags = ("--single-transaction", "--no-owner", "--no-privileges", "--no-comments")
        self._run("pg_restore", *flags, stdin=file)

    def _run(self, program: str, *flags: str, **streams: Any) -> None:
        done = subprocess.run(
            [programs.find(program), *flags, "--no-password", f"--dbname={self}"],
            env=os.environ | self.variables(),
            stderr=subprocess.PIPE,
            check=False,
            **streams,
        )
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()[-600:]
            raise ServerError(f"{program} failed on {self}:\n{cause}")


def runs_database(state: State) -> Database:
    """Return the database of runs and accounts, which one snapshot therefore covers."""
    settings = state.settings
    own = f"postgresql://{OWNER}@{LOOPBACK}:{settings.internal_ports.get('postgres', 0)}/mlflow"
    return Database(make_url(settings.database_url or own), state.secrets.database_password)


def studies_database(state: State) -> Database:
    """Return Optuna's database. It cannot share MLflow's, as both keep ``alembic_version``."""
    runs = runs_database(state)
    return runs.sibling(f"{runs.url.database}_optuna" if state.settings.database_url else "optuna")


def create_databases(state: State) -> None:
    """Create the databases that are missing."""
    runs, studies = runs_database(state), studies_database(state)
    if not state.settings.database_url:
        runs.sibling("postgres").create_sibling(runs)
    if runs.has_sibling(studies):
        return
    if runs.query("SELECT 1 FROM pg_roles WHERE rolname = user AND (rolcreatedb OR rolsuper)"):
        runs.create_sibling(studies)
    else:
        warn(
            f"This account may not create databases, so there is no {studies.url.database!r} for "
            "Optuna's studies. Runs and benchmarks do not need it."
        )

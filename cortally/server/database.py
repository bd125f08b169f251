"""The PostgreSQL databases of a stack, on its own server or on an existing one."""

import subprocess
from dataclasses import dataclass, field, replace
from typing import IO, Any

import psycopg
from psycopg import sql
from sqlalchemy import URL, make_url

from cortally.base.notes import warn
from cortally.server import environment, programs
from cortally.server.errors import LoginError, MissingDataError, ServerError
from cortally.server.state import LOOPBACK, Settings, State

OWNER = "cortally"


@dataclass(frozen=True)
class Database:
    """One database. Its URL holds no password, so it can be logged and passed as an argument."""

    url: URL
    password: str | None = field(repr=False)
    settings: Settings = field(repr=False)

    def __str__(self) -> str:
        return self.url.render_as_string()

    @property
    def sqlalchemy_url(self) -> str:
        """The URL that MLflow and Optuna take."""
        return self.url.set(drivername="postgresql+psycopg").render_as_string()

    def variables(self) -> dict[str, str]:
        """Return the environment with which every client of the stack connects."""
        password = {"PGPASSWORD": self.password} if self.password else {}
        return self.settings.database_variables | password

    def sibling(self, name: str) -> "Database":
        """Return another database on the same server."""
        return replace(self, url=self.url.set(database=name))

    def query(self, statement: Any, *values: Any) -> list[tuple[Any, ...]]:
        """Run one statement, and return its rows."""
        try:
            with environment.replacing("PG", self.variables()):
                connection = psycopg.connect(str(self), connect_timeout=10, autocommit=True)
            with connection:
                cursor = connection.execute(statement, values or None)
                return cursor.fetchall() if cursor.description else []
        except psycopg.Error as error:
            cause = " ".join(str(error).split()).rstrip(".?")
            kind = LoginError if "password authentication failed" in cause else ServerError
            raise kind(f"Cannot use the database {self}: {cause}.") from error

    def check(self) -> None:
        """Raise the reason, if the database does not accept a query."""
        self.query("SELECT 1")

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
        path = programs.find(program, self.settings.programs)
        done = subprocess.run(
            [path, *flags, "--no-password", f"--dbname={self}"],
            env=environment.replaced("PG", self.variables()),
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
    url = make_url(settings.database_url or own)
    return Database(url, state.secrets.database_password, settings)


def studies_database(state: State) -> Database:
    """Return Optuna's database. It cannot share MLflow's, as both keep ``alembic_version``."""
    runs = runs_database(state)
    return runs.sibling(f"{runs.url.database}_optuna" if state.settings.database_url else "optuna")


def create_databases(state: State) -> None:
    """Create the databases that are missing, unless the runs would then be lost unnoticed."""
    runs, studies = runs_database(state), studies_database(state)
    if not (state.settings.database_url or state.in_use):
        runs.sibling("postgres").create_sibling(runs)
    exists = state.settings.database_url or runs.sibling("postgres").has_sibling(runs)
    if state.in_use and (not exists or runs.is_empty()):
        raise MissingDataError(f"The database {runs}")
    if runs.has_sibling(studies):
        return
    if runs.query("SELECT 1 FROM pg_roles WHERE rolname = user AND (rolcreatedb OR rolsuper)"):
        runs.create_sibling(studies)
        if state.in_use:
            warn(f"The database {studies} for Optuna's studies was missing, and is now empty.")
    else:
        warn(
            f"This account may not create databases, so there is no {studies.url.database!r} for "
            "Optuna's studies. Runs and benchmarks do not need it."
        )

"""The PostgreSQL databases of a stack, on its own server or on an existing one."""

import shlex
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import IO, Any

import psycopg
from psycopg import sql
from sqlalchemy import URL, Connection, NullPool, create_engine, make_url
from sqlalchemy.exc import DBAPIError

from cortally.base.notes import warn
from cortally.base.terminal import say
from cortally.server import environment, programs
from cortally.server.errors import LoginError, MissingDataError, ServerError
from cortally.server.state import LOOPBACK, Settings, State
from cortally.tracking.migrations import MLFLOW, STUDIES, ChangedDataError, Schema, age, migrate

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
        with self._explained(), self._connect(autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Yield a connection, whose changes count only if the block succeeds."""
        engine = create_engine("postgresql+psycopg://", creator=self._connect, poolclass=NullPool)
        with self._explained(), engine.begin() as connection:
            yield connection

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

    def _connect(self, *, autocommit: bool = False) -> psycopg.Connection[tuple[Any, ...]]:
        with environment.using("PG", self.variables()):
            return psycopg.connect(str(self), connect_timeout=10, autocommit=autocommit)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, DBAPIError) as error:
            cause = " ".join(str(getattr(error, "orig", error)).split()).rstrip(".?")
            kind = LoginError if "password authentication failed" in cause else ServerError
            raise kind(f"Cannot use the database {self}: {cause}.") from error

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
    default_url = (
        f"postgresql://{OWNER}@{LOOPBACK}:{settings.internal_ports.get('postgres', 0)}/mlflow"
    )
    url = make_url(settings.database_url or default_url)
    return Database(url, state.secrets.database_password, settings)


def studies_database(state: State) -> Database:
    """Return Optuna's database. It cannot share MLflow's, as both keep ``alembic_version``."""
    runs = runs_database(state)
    return runs.sibling(f"{runs.url.database}_optuna" if state.settings.database_url else "optuna")


def check_schema(state: State, *, accept_older: bool = False) -> None:
    """Refuse a database that the installed MLflow would migrate unasked, or does not know."""
    with runs_database(state).transaction() as connection:
        schema_age = age(connection)
    installed = f"the installed one, {version('mlflow')}"
    if schema_age == "newer":
        raise ServerError(
            f"The database of the server in {state.folder} belongs to a newer MLflow than "
            f"{installed}. Update MLflow and run this again. Or, to go back, restore the backup "
            "from before the upgrade into a new --dir."
        )
    if schema_age == "older" and not accept_older:
        raise ServerError(
            f"The database of the server in {state.folder} belongs to an older MLflow than "
            f"{installed}. Back it up, migrate and check it, and start the server, with:\n"
            f"  cortally upgrade --server {shlex.quote(str(state.folder))}"
        )


def outdated_databases(state: State) -> list[tuple[Database, Sequence[Schema]]]:
    """Return those that need a migration. The studies of a newer Optuna are the team's affair."""
    runs, studies = runs_database(state), studies_database(state)
    databases: list[tuple[Database, Sequence[Schema]]] = [(runs, MLFLOW)]
    if runs.has_sibling(studies):
        databases.append((studies, [STUDIES]))
    outdated = []
    for database, schemas in databases:
        with database.transaction() as connection:
            if age(connection, schemas) == "older":
                outdated.append((database, schemas))
    return outdated


def migrate_databases(state: State) -> dict[str, int]:
    """Migrate each outdated database wholly or not at all, for a caller that has their backup.

    Return the counts of the rows that were compared, and found to be the same.
    """
    unchanged: dict[str, int] = {}
    for database, schemas in outdated_databases(state):
        library = schemas[0].library
        say(f"Migrating the database {database.url.database} to {library} {version(library)}")
        try:
            with database.transaction() as connection:
                unchanged |= migrate(connection, schemas)
        except ChangedDataError as error:
            raise ServerError(f"Cannot upgrade {database}: {error}. It is unchanged.") from error
    return unchanged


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

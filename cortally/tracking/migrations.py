"""The schemas of MLflow's and Optuna's databases, and their migration in one transaction.

The libraries' own commands commit step by step on SQLite, and cannot check the result before they
commit. So their Alembic scripts run here, on the caller's connection.
This file imports nothing of cortally, as the server's container gets a copy of it alone.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from typing import Literal, NamedTuple

from alembic.config import Config
from alembic.runtime.environment import EnvironmentContext
from alembic.runtime.migration import MigrationContext, RevisionStep
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, column, inspect, select, table

Age = Literal["absent", "older", "current", "newer"]

# What no migration may change: the tables, each with the name of its rows and its columns.
_KEPT = {
    "experiments": ("experiments", "experiment_id name artifact_location lifecycle_stage"),
    "experiment_tags": (None, "experiment_id key value"),
    "runs": ("runs", "run_uuid experiment_id name status start_time artifact_uri lifecycle_stage"),
    "metrics": ("metric values", "run_uuid key value is_nan step timestamp"),
    "latest_metrics": (None, "run_uuid key value is_nan step"),
    "params": ("params", "run_uuid key value"),
    "tags": ("tags", "run_uuid key value"),
    "logged_models": ("logged models", "model_id name source_run_id artifact_location"),
    "registered_models": ("registered models", "name"),
    "model_versions": (None, "name version source run_id"),
    "registered_model_aliases": (None, "name alias version"),
    "users": ("users", "id username password_hash is_admin"),
    "studies": ("studies", "study_id study_name"),
    "trials": ("trials", "trial_id study_id number state"),
    "trial_params": (None, "trial_id param_name param_value"),
    "trial_values": (None, "trial_id objective value"),
}


class ChangedDataError(Exception):
    """A migration lost or altered rows."""


@dataclass(frozen=True)
class Schema:
    """A set of tables, whose Alembic scripts are in the package ``library``."""

    library: str
    folder: str
    version_table: str = "alembic_version"

    def revision(self, connection: Connection) -> str | None:
        """Return the revision that a database is at, if it has these tables."""
        options = {"version_table": self.version_table}
        return MigrationContext.configure(connection, opts=options).get_current_revision()

    def age(self, connection: Connection) -> Age:
        """Compare a database with the installed library. An unknown revision counts as newer."""
        revision = self.revision(connection)
        if revision is None:
            return "absent"
        if revision not in self.revisions:
            return "newer"
        return "current" if revision == self.revisions[0] else "older"

    @cached_property
    def revisions(self) -> list[str]:
        """The revisions that the installed library knows, newest first."""
        return [script.revision for script in self._scripts.walk_revisions()]

    def upgrade(self, connection: Connection, target: str = "head") -> None:
        """Run the scripts up to ``target``, and commit nothing."""
        scripts = self._scripts
        missing = scripts.iterate_revisions(target, self.revision(connection), implicit_base=True)
        steps = [RevisionStep(scripts.revision_map, script, True) for script in missing][::-1]
        with EnvironmentContext(Config(), scripts, fn=lambda *_: steps) as context:
            context.configure(connection, version_table=self.version_table)
            context.run_migrations()

    @cached_property
    def _scripts(self) -> ScriptDirectory:
        return ScriptDirectory(str(files(self.library.lower()) / self.folder))


RUNS = Schema("MLflow", "store/db_migrations")  # The Model Registry's tables are among them.
ACCOUNTS = Schema("MLflow", "server/auth/db/migrations", "alembic_version_auth")
STUDIES = Schema("Optuna", "storages/_rdb/alembic")
MLFLOW = (RUNS, ACCOUNTS)


def age(connection: Connection, schemas: Iterable[Schema] = MLFLOW) -> Age:
    """Compare a database that holds several schemas. The one that is hardest to use decides."""
    ages = {schema.age(connection) for schema in schemas}
    order: tuple[Age, ...] = ("newer", "older", "current", "absent")
    return next(name for name in order if name in ages)


def migrate(connection: Connection, schemas: Iterable[Schema] = MLFLOW) -> dict[str, int]:
    """Bring the schemas up to date, and return the counts of what was found to be unchanged.

    The caller has begun a transaction, and commits it only if this returns.
    """
    inspector = inspect(connection)
    columns = {
        name: [c["name"] for c in inspector.get_columns(name) if c["name"] in kept.split()]
        for name, (_, kept) in _KEPT.items()
        if inspector.has_table(name)
    }
    before = {name: _content(connection, name, columns[name]) for name in columns}
    for schema in schemas:
        if schema.age(connection) == "older":
            schema.upgrade(connection)
    for name, content in before.items():
        if _content(connection, name, columns[name]) != content:
            raise ChangedDataError(f"the migration would lose or alter rows of the table {name}")
    return {noun: before[name].n_rows for name in before if (noun := _KEPT[name][0])}


def summary(unchanged: Mapping[str, int]) -> str:
    """Say what a migration has compared."""
    counts = ", ".join(f"{name} {count:,}" for name, count in unchanged.items())
    return f"The same before and after: {counts}."


class _Content(NamedTuple):
    n_rows: int
    checksum: int


def _content(connection: Connection, name: str, columns: list[str]) -> _Content:
    """Sum the rows' hashes, which needs neither an order nor the whole table in memory."""
    query = select(table(name, *map(column, columns))).execution_options(yield_per=10_000)
    n_rows = checksum = 0
    for row in connection.execute(query):
        n_rows += 1
        checksum += hash(repr(tuple(row)))
    return _Content(n_rows, checksum)

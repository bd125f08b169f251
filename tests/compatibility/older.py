"""Takes a database back to an earlier schema, and kills a command in the middle of a migration."""

import signal
import subprocess
import sys

from alembic.config import Config
from alembic.runtime.environment import EnvironmentContext
from alembic.runtime.migration import RevisionStep

from cortally.tracking.migrations import ACCOUNTS, RUNS, STUDIES

EARLIER = {RUNS: "e7d1f4b2a9c6", ACCOUNTS: "e5f6a7b8c9d0", STUDIES: "v3.0.0.d"}
# The first script has then changed the tables, and the last has not run. With so small a cache,
# SQLite has written the changes into the file.
_KILLED = """
import os, signal, sys
from sqlalchemy import Engine, event
from cortally.cli import main

@event.listens_for(Engine, "after_cursor_execute")
def kill(connection, cursor, statement, *_):
    if statement == "BEGIN":
        cursor.execute("PRAGMA cache_size = 1")
    if statement.startswith("UPDATE alembic_version"):
        os.kill(os.getpid(), signal.SIGKILL)

main(sys.argv[1:])
"""


def make_older(connection, schema):
    """Undo the latest migrations, with the library's own scripts."""
    if schema is STUDIES:  # A new database has this index under another name than the scripts use.
        connection.exec_driver_sql("CREATE INDEX trials_study_id_key ON trials (study_id)")
    scripts = schema._scripts
    undone = scripts.iterate_revisions(schema.revision(connection), EARLIER[schema])
    steps = [RevisionStep(scripts.revision_map, script, False) for script in undone]
    with EnvironmentContext(Config(), scripts, fn=lambda *_: steps) as context:
        context.configure(connection, version_table=schema.version_table)
        context.run_migrations()


def kill_halfway(*words, **options):
    line = [sys.executable, "-c", _KILLED, *map(str, words)]
    done = subprocess.run(line, capture_output=True, text=True, **options)
    assert done.returncode == -signal.SIGKILL, done.stderr
    assert "Migrating" in done.stderr

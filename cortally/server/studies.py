"""The team's login to the database of studies, which does not open the database of runs."""

import shlex
from contextlib import suppress
from pathlib import Path

from psycopg import sql
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from cortally.base.folders import STUDY_STORAGE
from cortally.server.database import runs_database, studies_database
from cortally.server.errors import ServerError
from cortally.server.state import State, load, locked, new_secret, write_private

_LOGIN = "studies.env"
_GRANTS = (
    "GRANT CONNECT ON DATABASE {studies} TO {role}",
    "GRANT USAGE, CREATE ON SCHEMA public TO {role}",
    # Restored tables belong to the stack's account, and new ones to the role, for it to back up.
    "GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}",
    "GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO {role}",
    "GRANT {role} TO CURRENT_USER",
)


def share_studies(folder: Path, *, new_password: bool = False) -> Path:
    """Make or mend the role, and return the file that holds its address and password."""
    load(folder)  # Says so if there is no server, before a lock is made in the folder.
    with locked(folder):
        state, file = load(folder), folder / _LOGIN
        password = (None if new_password else _password_in(file)) or new_secret()
        studies = studies_database(state)
        try:
            role = _admit(state, password)
        except ServerError as error:
            raise ServerError(
                f"{str(error).replace(password, '***')} The server must be up, and the account of "
                "an existing database must be allowed to create roles."
            ) from None
        url = studies.url.set(username=role, password=password).render_as_string(False)
        write_private(file, f"export {STUDY_STORAGE}={shlex.quote(url)}\n")
    return file


def renew_grants(state: State) -> None:
    """Let the team's login, if there is one, use the tables that a migration has added."""
    if password := _password_in(state.folder / _LOGIN):
        _admit(state, password)


def _admit(state: State, password: str) -> str:
    """Return the role's name."""
    runs, studies = runs_database(state), studies_database(state)
    role = f"{studies.url.database}_worker"
    names = {"role": role, "studies": studies.url.database, "runs": runs.url.database}
    parts = {key: sql.Identifier(str(name)) for key, name in names.items()}
    statements = list(_GRANTS)
    if not studies.query("SELECT 1 FROM pg_roles WHERE rolname = %s", role):
        statements.insert(0, "CREATE ROLE {role}")
    # Others may rely on connecting to an existing server's database. Its tables stay closed.
    if not state.settings.database_url:
        statements.append("REVOKE ALL ON DATABASE {runs}, postgres, template1 FROM PUBLIC")
    for statement in (*statements, "ALTER ROLE {role} LOGIN PASSWORD {password}"):
        studies.query(sql.SQL(statement).format(password=password, **parts))
    return role


def _password_in(file: Path) -> str | None:
    with suppress(OSError, ValueError, IndexError, ArgumentError):
        return make_url(shlex.split(file.read_text())[1].partition("=")[2]).password
    return None

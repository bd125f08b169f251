"""Keeps the shell's variables from deciding how a stack reaches its database and its bucket.

A command, MLflow and a later command from cron must all connect in the same way. So the settings
of existing storage are saved with its flag, and those of any later shell are hidden.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from psycopg.pq import Conninfo

_AWS_LOGIN = ("KEY", "SECRET", "TOKEN", "EXPIRATION", "CONTAINER", "ROLE")
_BUCKET_SETTINGS = ("AWS_", "MLFLOW_S3_", "MLFLOW_BOTO_", "MLFLOW_EXPERIMENTAL_S3_")
_POOL_SETTINGS = "MLFLOW_SQLALCHEMYSTORE_"
ENDPOINT = "MLFLOW_S3_ENDPOINT_URL"
_PATHS = ("FILE", "DIR", "CERT", "SSLKEY", "CRL", "BUNDLE")


def database_settings() -> dict[str, str]:
    """Return the shell's settings for PostgreSQL's clients and MLflow's, without the password."""
    known = {option.envvar.decode() for option in Conninfo.parse(b"") if option.envvar}
    known |= {name for name in os.environ if name.startswith(_POOL_SETTINGS)}
    return _from_shell((known | {"PGSERVICEFILE", "PGSYSCONFDIR"}) - {"PGPASSWORD"})


def bucket_settings() -> dict[str, str]:
    """Return the shell's settings for boto3 and MLflow's use of it, without login and address."""
    names = {name for name in os.environ if name.startswith(_BUCKET_SETTINGS)}
    return _from_shell(names - {*bucket_login(), ENDPOINT})


def bucket_login() -> dict[str, str]:
    """Return the shell's keys, tokens and roles for boto3."""
    return {
        name: value
        for name, value in os.environ.items()
        if name.startswith("AWS_") and any(word in name for word in _AWS_LOGIN)
    }


def replaced(prefix: str, variables: Mapping[str, str]) -> dict[str, str]:
    """Return the environment, with ``variables`` in place of all that begin with ``prefix``."""
    return {k: v for k, v in os.environ.items() if not k.startswith(prefix)} | dict(variables)


@contextmanager
def using(prefix: str, variables: Mapping[str, str]) -> Iterator[None]:
    """Make that the environment for a while, as libpq and boto3 cannot be told to ignore it."""
    before = dict(os.environ)
    try:
        _become(replaced(prefix, variables))
        yield
    finally:
        _become(before)


def _become(wanted: dict[str, str]) -> None:
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted.items() - os.environ.items())


def _from_shell(names: set[str]) -> dict[str, str]:
    """Paths are made absolute, because the services run in other folders."""
    values = {name: os.environ[name] for name in sorted(names & os.environ.keys())}
    for name, value in values.items():
        if value and name.endswith(_PATHS) and Path(value).exists():
            values[name] = str(Path(value).absolute())
    return values

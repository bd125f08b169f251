"""Becomes ``mlflow server`` with the flags given, unless that would migrate the database unasked.

With the one word ``upgrade`` it copies the database, and then migrates and checks it.
"""

import os
import sys
from datetime import datetime
from importlib.metadata import version

import boto3
from migrations import ChangedDataError, age, migrate, summary
from sqlalchemy import Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

MLFLOW = f"MLflow {version('mlflow')}"


def serve(flags: list[str]) -> None:
    """Make the bucket if it is missing, and start MLflow."""
    s3 = boto3.client("s3", endpoint_url=os.environ["MLFLOW_S3_ENDPOINT_URL"])
    if "cortally" not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]:
        s3.create_bucket(Bucket="cortally")
    os.execvp("mlflow", ["mlflow", "server", *flags])


def upgrade(engine: Engine) -> None:
    """The image has no pg_dump, so PostgreSQL makes the copy. It refuses a database in use."""
    name = engine.url.database
    copy = f"{name}_before_upgrade_{datetime.now():%Y%m%d_%H%M%S}"
    beside = engine.url.set(database="postgres")
    try:
        with create_engine(beside, isolation_level="AUTOCOMMIT").connect() as connection:
            connection.exec_driver_sql(f'CREATE DATABASE "{copy}" TEMPLATE "{name}"')
        with engine.begin() as connection:
            unchanged = migrate(connection)
    except (ChangedDataError, DBAPIError) as error:
        cause = " ".join(str(getattr(error, "orig", error)).split()).rstrip(".")
        sys.exit(f"Cannot upgrade the database: {cause}. It is unchanged.")
    print(f"The database is upgraded for {MLFLOW}.")
    print(summary(unchanged))
    print(f"The backup is the database {copy}")


def main(words: list[str]) -> None:
    """Serve or upgrade, as far as the database's schema allows."""
    engine = create_engine(os.environ["MLFLOW_BACKEND_STORE_URI"], poolclass=NullPool)
    with engine.connect() as connection:
        found = age(connection)
    if found == "newer":
        sys.exit(f"The database belongs to a newer MLflow than {MLFLOW}. Build a newer image.")
    if words == ["upgrade"] and found == "older":
        upgrade(engine)
    elif words == ["upgrade"]:
        print(f"The database needs no upgrade for {MLFLOW}.")
    elif found == "older":
        sys.exit(
            f"The database belongs to an older MLflow than {MLFLOW}. Back it up, migrate and "
            "check it with:\n  docker compose run --rm mlflow upgrade"
        )
    else:
        serve(words)


if __name__ == "__main__":
    main(sys.argv[1:])

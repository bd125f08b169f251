"""The names of MLflow that its API reference does not list, and that may change in any release.

No other module uses one. ``tests/tracking/test_mlflow_private.py`` checks that, and what each does.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mlflow import MlflowClient
from mlflow.tracking.context.registry import resolve_tags

if TYPE_CHECKING:
    from alembic.config import Config
    from sqlalchemy import Engine


def context_tags(tags: dict[str, str]) -> dict[str, str]:
    """Add the tags that ``mlflow.start_run`` would: the user, the script and its commit."""
    return resolve_tags(tags)


def bulk_history(client: MlflowClient) -> Callable[..., list[Any]] | None:
    """Return a function of run IDs, a key and a limit that reads many runs' values of one metric.

    Only a database has one. MLflow's client asks for one run at a time.
    """
    return getattr(client._tracking_client.store, "get_metric_history_bulk", None)


# A database's schema. These import MLflow's migrations late, which a server's client never needs.


def initialize_tables(engine: "Engine") -> None:
    """Create MLflow's tables in an empty database."""
    from mlflow.store.db import utils

    utils._initialize_tables(engine)


def schema_version(engine: "Engine") -> str | None:
    """Return the database's Alembic revision, or None if it has none."""
    from mlflow.store.db import utils

    return utils._get_schema_version(engine)


def upgrade_schema(engine: "Engine") -> None:
    """Migrate the database to the newest schema, as ``mlflow db upgrade`` does."""
    from mlflow.store.db import utils

    utils._upgrade_db(engine)


def alembic_config(url: str = "") -> "Config":
    """Return the configuration of MLflow's migrations."""
    from mlflow.store.db import utils

    return utils._get_alembic_config(url)

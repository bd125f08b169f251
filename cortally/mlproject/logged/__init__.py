"""A trained model as an MLflow model. Every ``MLmodel`` file names this package as its loader."""

from pathlib import Path

from cortally.mlproject.logged.model import LoggedModel


def _load_pyfunc(folder: str) -> LoggedModel:
    return LoggedModel.read(Path(folder))


__all__ = ["LoggedModel"]

"""MLflow's workspaces, each of which is a store of its own.

MLflow takes the workspace of every request from a setting of the process, which may change in
mid-run and which a worker does not share. So cortally reads that setting once, when it resolves a
tracking URI, and writes it into the URI as ``?workspace=clinic``, as MLflow's UI does.
"""

import inspect
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mlflow import MlflowClient

from cortally.tracking.mlflow_private import thread_workspace

DEFAULT_WORKSPACE = "default"
_VARIABLE = "MLFLOW_WORKSPACE"
_IN_URI = re.compile(r"[?&]workspace=([^&?]+)$")

_changing = threading.Lock()
_lent: dict[object, str | None] = {}  # The variable's own value, then those of the open blocks.


def split_workspace(uri: str) -> tuple[str, str | None]:
    """Return the URI as MLflow takes it, and the workspace that it names."""
    match = _IN_URI.search(uri)
    return (uri[: match.start()], match[1]) if match else (str(uri), None)


def with_workspace(uri: str, workspace: str | None) -> str:
    """Name a workspace in a tracking URI, or in a link to MLflow's UI."""
    return f"{uri}{'&' if '?' in uri else '?'}workspace={workspace}" if workspace else uri


def named_workspace(uri: str) -> str | None:
    """Return the URI's workspace, unless it is the one that a server takes when none is named."""
    workspace = split_workspace(uri)[1]
    return None if workspace == DEFAULT_WORKSPACE else workspace


class WorkspaceClient(MlflowClient):
    """A client that stays in the workspace of its URI, in every thread."""

    def __init__(self, uri: str) -> None:
        address, self.workspace = split_workspace(uri)
        super().__init__(address)

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        return in_workspace(self.workspace)(value) if inspect.ismethod(value) else value


@contextmanager
def in_workspace(workspace: str | None) -> Iterator[None]:
    """Send a block's requests to this workspace, whichever the caller has chosen.

    MLflow transfers artifacts in threads of its own, which know only the environment's setting.
    """
    block = object()
    with _changing:
        if _lent or os.environ.get(_VARIABLE) != workspace:
            _lent.setdefault(None, os.environ.get(_VARIABLE))
            _lent[block] = workspace
            set_variable(_VARIABLE, workspace)
    try:
        with thread_workspace(workspace):
            yield
    finally:
        with _changing:
            if block in _lent:
                del _lent[block]
                set_variable(_VARIABLE, [*_lent.values()][-1])
                if len(_lent) == 1:
                    _lent.clear()


def set_variable(name: str, value: str | None) -> None:
    """Set an environment variable, or with None remove it."""
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value

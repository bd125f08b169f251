"""The sources of recordings. Each is a module with a ``find`` function and a line here."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from cortally.catalog import Problem
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.sources import cvep, eegbci, files, simulated

SOURCES: dict[str, Callable[[Any, Problem, Path | None], list[Recording]]] = {
    "eegbci": eegbci.find,
    "files": files.find,
    "pyntbci": cvep.find,
    "simulated": simulated.find,
}

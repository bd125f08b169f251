"""Finds the programs that the stack is made of, and says how to install the missing ones."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path

from cortally.base.imports import lacks_extra
from cortally.base.names import natural
from cortally.server.errors import ServerError

_MODULES = ("cryptography", "flask_wtf", "gunicorn", "psutil", "psycopg")
# Debian and Red Hat keep PostgreSQL's programs off the PATH, in one folder for each version.
_VERSIONED = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin")
_POSTGRESQL = "PostgreSQL: 'apt install postgresql', or 'conda install -c conda-forge postgresql'"
_SEAWEEDFS = "SeaweedFS: 'conda install -c conda-forge seaweedfs'"
_ALL = ("postgres", "initdb", "pg_dump", "pg_restore", "weed")

Remembered = Mapping[str, list[str]]


def locate(name: str, remembered: Remembered | None = None) -> list[Path]:
    """Return every installed copy of a program, the preferred one first."""
    chosen = os.environ.get("CORTALLY_SERVER_PROGRAMS")
    if chosen:
        folders = chosen.split(os.pathsep)
    else:
        versioned = [folder for pattern in _VERSIONED for folder in Path("/").glob(pattern)]
        versioned.sort(key=lambda folder: natural(folder.parent.name.removeprefix("pgsql-")))
        folders = [*os.get_exec_path(), *map(str, [Path(sys.executable).parent, *versioned[::-1]])]
        folders[:0] = (remembered or {}).get(name, [])
    paths = (shutil.which(name, path=folder) for folder in folders if folder)
    return list(dict.fromkeys(Path(path).absolute() for path in paths if path))


def folders_of_all(remembered: Remembered) -> dict[str, list[str]]:
    """Return where each program is, for later commands with another PATH, such as cron's."""
    installed = {name: [str(path.parent) for path in locate(name, remembered)] for name in _ALL}
    return {**remembered, **{name: folders for name, folders in installed.items() if folders}}


def require(names: Iterable[str], remembered: Remembered | None = None) -> None:
    """Name all the missing programs at once."""
    missing = [name for name in names if not locate(name, remembered)]
    if missing:
        packages = dict.fromkeys(_SEAWEEDFS if name == "weed" else _POSTGRESQL for name in missing)
        raise ServerError(
            f"Cannot find {', '.join(missing)}. Install\n  "
            + "\n  ".join(packages)
            + "\nThe programs must be on the PATH, or in the folders of CORTALLY_SERVER_PROGRAMS."
        )


def find(name: str, remembered: Remembered | None = None) -> Path:
    """Return a program's path."""
    require([name], remembered)
    return locate(name, remembered)[0]


def require_modules() -> None:
    """Check that the extra ``server`` is installed, on a system that can run it."""
    if os.name != "posix":
        raise ServerError("The server needs Linux or macOS. On Windows, run it under WSL.")
    missing = [name for name in _MODULES if not find_spec(name)]
    if missing:
        raise ServerError(lacks_extra("The server", ", ".join(missing), "server"))

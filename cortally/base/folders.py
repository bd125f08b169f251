"""Where cortally keeps things on this machine."""

import os
from pathlib import Path

STUDY_STORAGE = "CORTALLY_STUDY_STORAGE"
REPORT_FOLDER = Path("cortally-report")


def cache_folder() -> Path:
    """Return ``CORTALLY_CACHE``, or else ``cortally`` in the user's cache folder."""
    return _from_variable("CORTALLY_CACHE") or _user_folder("XDG_CACHE_HOME", ".cache")


def config_folder() -> Path:
    """Return ``cortally`` in the user's configuration folder."""
    return _user_folder("XDG_CONFIG_HOME", ".config")


def state_folder(name: str) -> Path:
    """Return a folder in ``CORTALLY_STATE``, which unlike the cache must not be wiped."""
    root = _from_variable("CORTALLY_STATE") or _user_folder("XDG_STATE_HOME", ".local/state")
    return root.absolute() / name


def data_folder(given: str | Path | None) -> Path | None:
    """Return the folder of recordings that the user named, here or in ``CORTALLY_DATA``."""
    return Path(given).expanduser() if given else _from_variable("CORTALLY_DATA")


def server_folder(given: str | Path | None) -> Path:
    """Return the server's folder: the one named here or in ``CORTALLY_SERVER``, or the default."""
    named = Path(given).expanduser() if given else _from_variable("CORTALLY_SERVER")
    return (named or _user_folder("XDG_DATA_HOME", ".local/share") / "server").resolve()


def public_folder(data: Path | None) -> Path:
    """Return the folder that holds public datasets."""
    return data or Path.home() / "cortally_data"


def _from_variable(name: str) -> Path | None:
    value = os.environ.get(name)
    return Path(value).expanduser() if value else None


def _user_folder(variable: str, fallback: str) -> Path:
    return (_from_variable(variable) or Path.home() / fallback) / "cortally"

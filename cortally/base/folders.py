"""Where cortally keeps things on this machine, and who may read them.

What it keeps derives from people's recordings, so only its owner may read it, whatever the umask.
The exception is a folder that is set up for a group, by a default ACL or by being setgid and
writable for the group. Its members may read and add to all that is made in it, and others may not.
"""

import os
import re
import stat
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

STUDY_STORAGE = "CORTALLY_STUDY_STORAGE"
REPORT_FOLDER = Path("cortally-report")

# The folders in the cache, each with the depth at which its entries are named by a hash.
_CACHE_PARTS = {"v3": 2, "embeddings": 3} | dict.fromkeys(
    ("checkpoints", "hashes", "leave-out", "logs", "masks", "records", "subjects", "unfinished"), 1
)
_CACHE_ENTRY = r"[0-9a-f]{64}(\.\w+)?|cortally-\d{8}-\d{6}-\w+"


def cache_folder() -> Path:
    """Return ``CORTALLY_CACHE``, or else ``cortally`` in the user's cache folder."""
    folder = _from_variable("CORTALLY_CACHE") or _closed(_user_folder("XDG_CACHE_HOME", ".cache"))
    _restrict_cache(folder.absolute())
    return folder


def config_folder() -> Path:
    """Return ``cortally`` in the user's configuration folder."""
    return _user_folder("XDG_CONFIG_HOME", ".config")


def state_folder(name: str) -> Path:
    """Return a folder in ``CORTALLY_STATE``, which unlike the cache must not be wiped."""
    named = _from_variable("CORTALLY_STATE")
    return (named or _closed(_user_folder("XDG_STATE_HOME", ".local/state"))).absolute() / name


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


def make_folder(path: Path) -> Path:
    """Make a restricted folder, and those missing above it. One that exists is left alone."""
    if not path.is_dir():
        if not path.parent.exists():
            make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        restrict(path)
    return path


def restrict(path: Path) -> None:
    """Leave a file or folder that cortally made to its owner, or to the group of its folder."""
    with suppress(OSError):  # It may be a colleague's, or on a disk that has no modes.
        path.chmod(_due_mode(path))


def is_restricted(path: Path) -> bool:
    """Whether it has the mode that :func:`restrict` would give it."""
    return stat.S_IMODE(path.stat().st_mode) == _due_mode(path)


def share(path: Path) -> None:
    """Open a file or folder to the group of its folder, if there is one, and close it to nobody."""
    with suppress(OSError):
        group_bits = _due_mode(path) & stat.S_IRWXG
        if group_bits:
            path.chmod(path.stat().st_mode | group_bits)


def restrict_tree(folder: Path) -> None:
    """Restrict a folder that holds only cortally's files, if it was made with other modes."""
    with suppress(OSError):
        if is_restricted(folder):
            return
        due = _due_mode(folder)
        folder.chmod(due)
        # Closing a folder closes all that is in it. For a group, each part has to be opened.
        if due & stat.S_IRWXG:
            for path in folder.rglob("*"):
                if not path.is_symlink():
                    restrict(path)


def restrict_entries(folder: Path, pattern: str, depth: int = 1) -> None:
    """Restrict cortally's entries, whose names match ``pattern``, down to ``depth``.

    A folder is restricted too if it holds nothing else. It may be the user's own ``logs``, or hold
    the artifacts of another MLflow, and a link leads to a place that the user chose.
    """
    with suppress(OSError):
        if is_restricted(folder):
            return
        if _holds_only_entries(folder, pattern, depth):
            restrict_tree(folder)
        elif depth:
            for child in folder.iterdir():
                if depth > 1 or re.fullmatch(pattern, child.name):
                    restrict_entries(child, pattern, depth - 1)


def file_lock(path: Path) -> "BaseFileLock":
    """Return a lock that all who may add to its folder can take."""
    from filelock import FileLock

    return FileLock(path, mode=_due_mode(make_folder(path.parent)) & 0o666)


def _due_mode(path: Path) -> int:
    status = path.stat()
    inherits = _is_in_group_folder(path, status.st_gid)
    is_shared = inherits or _is_group_folder(status) or _has_acl(path)
    if not stat.S_ISDIR(status.st_mode):
        return 0o660 if is_shared else 0o600
    setgid = stat.S_ISGID if inherits else status.st_mode & stat.S_ISGID
    return 0o770 | setgid if is_shared else 0o700


def _is_in_group_folder(path: Path, group: int) -> bool:
    """Folders in between may be a colleague's from before, which only they can make setgid."""
    for above in map(Path.stat, path.resolve().parents):
        if above.st_gid != group or above.st_mode & (stat.S_IWGRP | stat.S_IWOTH) != stat.S_IWGRP:
            return False
        if _is_group_folder(above):
            return True
    return False


def _is_group_folder(status: os.stat_result) -> bool:
    """Setgid alone is often inherited by chance, and a folder open to all is no group's."""
    wanted = stat.S_ISGID | stat.S_IRWXG
    return status.st_mode & (wanted | stat.S_IWOTH) == wanted


def _has_acl(path: Path) -> bool:
    """What is made in a folder with a default ACL gets that ACL, which the group's bits limit."""
    try:
        return "system.posix_acl_access" in os.listxattr(path)
    except (AttributeError, OSError):  # The system or the disk has no POSIX ACLs.
        return False


@cache
def _closed(default: Path) -> Path:
    """Release 0.1.0 left modes to the umask. A link leads to a folder that the user chose."""
    if not os.path.islink(default):  # noqa: PTH114  Path raises in a folder that is closed.
        restrict_tree(default)
    return default


@cache
def _restrict_cache(folder: Path) -> None:
    for name, depth in _CACHE_PARTS.items():
        restrict_entries(folder / name, _CACHE_ENTRY, depth)


def _holds_only_entries(path: Path, pattern: str, depth: int) -> bool:
    if path.is_symlink():
        return False
    if re.fullmatch(pattern, path.name):
        return True
    children = list(path.iterdir()) if depth and path.is_dir() else []
    return bool(children) and all(
        _holds_only_entries(child, pattern, depth - 1) for child in children
    )


def _from_variable(name: str) -> Path | None:
    value = os.environ.get(name)
    return Path(value).expanduser() if value else None


def _user_folder(variable: str, fallback: str) -> Path:
    return (_from_variable(variable) or Path.home() / fallback) / "cortally"

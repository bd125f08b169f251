"""Artifacts in a plain folder, as the embedded store keeps them. MLflow only copies them there."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from cortally.base.atomic import sync
from cortally.base.folders import is_restricted, make_folder, restrict_entries, share

# Above a run's artifacts are its own folder, the experiment's, the root, and the root's parent.
_N_FOLDERS_ABOVE = 4
_EXPERIMENT_FOLDER = "[0-9a-f]{12}"


def restrict_root(root: Path, location: str | None) -> None:
    """Keep an embedded store's artifacts private, and those to come at an experiment's location.

    ``mlflow server`` keeps its own in a folder of the same name, and those keep their modes.
    """
    with suppress(OSError):  # A folder that takes no files is named at the first artifact.
        restrict_entries(make_folder(root), _EXPERIMENT_FOLDER)
        name = (location or "").removeprefix(f"{root.as_uri()}/")
        if not is_restricted(root) and re.fullmatch(_EXPERIMENT_FOLDER, name):
            make_folder(root / name)


def check_open(artifact_uri: str) -> None:
    """Raise PermissionError for a folder that is closed to this account. MLflow calls it empty."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if root := _folder(artifact_uri):
            root.stat()


def settle_files(artifact_uri: str, names: Iterable[str]) -> None:
    """Put the artifacts that were just stored on the disk, and within reach of the folder's group.

    Any other kind of storage answers only when it has done so itself.
    """
    root = _folder(artifact_uri)
    if root is None:
        return
    files = [root / name for name in names]
    below = {folder for file in files for folder in file.parents if folder.is_relative_to(root)}
    # An experiment's folder that the user chose keeps its mode.
    experiment = [root.parents[1]] if root.match("mlartifacts/*/*/*") else []
    for path in (*experiment, root.parent, *sorted(below), *files):
        share(path)
    for path in (*files, *below, *root.parents[:_N_FOLDERS_ABOVE]):
        sync(path)


def _folder(artifact_uri: str) -> Path | None:
    address = urlsplit(artifact_uri)
    if address.scheme not in ("", "file"):
        return None
    return Path(url2pathname(address.path) if address.scheme else artifact_uri).absolute()

"""Artifacts in a plain folder, as the embedded store keeps them. MLflow only copies them there."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from cortally.base.folders import share, sync

# Above a run's artifacts are its own folder, the experiment's, the root, and the root's parent.
_N_FOLDERS_ABOVE = 4


def settle_files(artifact_uri: str, names: Iterable[str]) -> None:
    """Put the artifacts that were just stored on the disk, and within reach of the folder's group.

    Any other kind of storage answers only when it has done so itself.
    """
    address = urlsplit(artifact_uri)
    if address.scheme not in ("", "file"):
        return
    root = Path(url2pathname(address.path) if address.scheme else artifact_uri).absolute()
    files = [root / name for name in names]
    below = {folder for file in files for folder in file.parents if folder.is_relative_to(root)}
    # An experiment's folder that the user chose keeps its mode.
    experiment = [root.parents[1]] if root.match("mlartifacts/*/*/*") else []
    for path in (*experiment, root.parent, *sorted(below), *files):
        share(path)
    for path in (*files, *below, *root.parents[:_N_FOLDERS_ABOVE]):
        sync(path)

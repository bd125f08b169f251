"""What BIDS and published sources share: their folder, its download, and the check of a copy."""

from collections.abc import Callable
from pathlib import Path

from cortally.base.errors import RecordingError
from cortally.base.folders import public_folder
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.catalog import Problem
from cortally.catalog.sources.hosted import BidsSource, Hosted, PublishedSource
from cortally.catalog.sources.local import OwnFiles
from cortally.mlproject.data.downloads.copies import Copy, list_path
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.sources import own_files
from cortally.mlproject.data.sources.layouts import LAYOUTS


def obtain(
    source: Hosted,
    problem: Problem,
    data: Path | None,
    *,
    holds: Callable[[Path, bool], bool],
    needs: Callable[[str], bool] = lambda name: True,
    asked: bool = False,
) -> Path:
    """Return the dataset's folder, after fetching what it lacks if that is small or ``asked``.

    ``holds(folder, nested)`` tells whether recordings lie there, or if ``nested`` further down.
    """
    origin = source.download
    if source.root or not (origin or problem.folder is None):
        folder = own_files.root_folder(OwnFiles(root=source.root), problem, data)
    else:
        top = public_folder(data)
        folder = top / problem.dataset_name
        if top.is_dir() and not folder.exists():
            if top.name == folder.name or (origin and list_path(origin, top).exists()):
                folder = top
            elif holds(top, False):
                return top.absolute()  # It is the user's, so nothing is downloaded into it.
    folder = folder.absolute()
    is_empty = not (folder.is_dir() and holds(folder, True))
    if origin:
        own = OwnFiles(exclude=source.exclude)
        copy = Copy(
            origin,
            folder,
            lambda name: needs(name) and not own_files.is_excluded(own, name),
            problem.dataset.licence,
        )
        if asked or is_empty or copy.is_unfinished():
            copy.complete(asked=asked, is_empty=is_empty)
    elif is_empty and problem.dataset.access not in ("", "open"):
        raise RecordingError(
            f"{problem.dataset_name} is not in {folder}, and cannot be downloaded without a "
            f"licence: {problem.dataset.access}. Put its files in that folder, or give theirs "
            "with --data."
        )
    return folder


def refuse_copies(roots: list[Path]) -> None:
    """Two releases of one dataset would be counted twice, and two datasets would be mixed."""
    if len(roots) > 1:
        raise RecordingError(
            f"There is more than one dataset or copy: {listing(roots, limit=3)}. Give the folder "
            "of one with --data."
        )


def completed(
    source: BidsSource | PublishedSource, problem: Problem, recordings: list[Recording]
) -> list[Recording]:
    """Apply the source's layout, and say so if the copy's subjects are not the published ones."""
    if source.layout:
        recordings = LAYOUTS[source.layout](recordings)
    found = len({recording.subject for recording in recordings})
    if source.subjects not in (None, found) and "subject" not in problem.dataset.where:
        warn(
            f"This copy of {problem.dataset_name} has {found} subjects, and the published one "
            f"{source.subjects}. Its scores cannot be compared with published ones."
        )
    return recordings

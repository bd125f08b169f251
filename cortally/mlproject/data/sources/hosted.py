"""What BIDS and published sources share: their folder, its download, and the check of a copy."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from cortally.base.errors import RecordingError
from cortally.base.folders import public_folder
from cortally.base.phrases import listing
from cortally.catalog import DataSpec
from cortally.catalog.editions import is_papers_selection, paper_pair
from cortally.catalog.sources.hosted import BidsSource, Hosted, PublishedSource
from cortally.catalog.sources.local import OwnFiles
from cortally.mlproject.data.downloads.copies import Copy
from cortally.mlproject.data.downloads.versions import list_path, version_caveat
from cortally.mlproject.data.recording import Found, LeftOut, Recording, with_caveat
from cortally.mlproject.data.sources import own_files
from cortally.mlproject.data.sources.layouts import LAYOUTS
from cortally.mlproject.data.sources.listings import check_listing
from cortally.mlproject.data.where import is_left_by_where


def obtain(
    source: Hosted,
    spec: DataSpec,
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
    if source.root or not (origin or spec.folder is None):
        folder = own_files.root_folder(OwnFiles(root=source.root), spec, data)
    else:
        top = public_folder(data)
        folder = top / spec.dataset_name
        if top.is_dir() and not folder.exists():
            if top.name == folder.name or (origin and list_path(origin, top).exists()):
                folder = top
            elif holds(top, False):
                return top.absolute()  # It is the user's, so nothing is downloaded into it.
    folder = folder.absolute()
    is_empty = not (folder.is_dir() and holds(folder, True))
    if origin:
        copy = Copy(
            origin,
            folder,
            lambda name: needs(name) and not own_files.is_excluded(source.exclude, name),
            spec.dataset.licence,
            partial(check_listing, source, spec),
        )
        if not asked:
            copy.refuse_other_version()
        if asked or is_empty or copy.is_unfinished():
            copy.complete(asked=asked, is_empty=is_empty)
    elif is_empty and spec.dataset.access not in ("", "open"):
        raise RecordingError(
            f"{spec.dataset_name} is not in {folder}, and cannot be downloaded without a "
            f"licence: {spec.dataset.access}. Put its files in that folder, or give theirs "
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


def completed(source: BidsSource | PublishedSource, spec: DataSpec, found: Found) -> Found:
    """Apply the source's layout, and say so if the copy has other subjects or another version."""
    recordings = [entry for entry in found if isinstance(entry, Recording)]
    left_out = [entry for entry in found if isinstance(entry, LeftOut)]
    roots = {recording.folder for recording in recordings if recording.folder}
    if source.download and (caveat := version_caveat(source.download, roots)):
        recordings = with_caveat(recordings, caveat)
    if source.layout and recordings:
        before, recordings = recordings, LAYOUTS[source.layout](recordings)
        kept = {recording.name for recording in recordings}
        reason = "known to be unusable, or a copy of another file"
        # Only a BIDS folder has its subjects' true names before its layout is applied.
        left_out += [
            LeftOut(own.name, reason, own.subject if source.kind == "bids" else "")
            for own in before
            if own.name not in kept
        ]
    subjects = {recording.subject for recording in recordings}
    subjects |= {
        entry.subject for entry in left_out if is_left_by_where(entry) and not source.layout
    }
    pair = paper_pair(spec.name, spec.dataset_name)
    if (
        source.subjects not in (None, len(subjects))
        and "subject" not in spec.dataset.where
        and not is_papers_selection(pair, [recording.facts for recording in recordings])
    ):
        caveat = f"this copy has {len(subjects)} subjects, and a whole one has {source.subjects}"
        recordings = with_caveat(recordings, caveat)
    return [*recordings, *left_out]

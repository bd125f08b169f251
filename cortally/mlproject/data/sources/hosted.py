"""What BIDS and published sources share: their folder, its download, and the check of a copy."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from cortally.base.errors import RecordingError
from cortally.base.folders import public_folder
from cortally.base.phrases import counted, listing
from cortally.catalog import DataSpec
from cortally.catalog.conditions import tidy
from cortally.catalog.editions import is_papers_selection, paper_pair
from cortally.catalog.sources import BidsSource, Hosted, PublishedSource
from cortally.mlproject.data.conditions import is_left_by_where
from cortally.mlproject.data.downloads.copies import Copy, list_path, version_caveat
from cortally.mlproject.data.io.patterns import compile_pattern, match_files
from cortally.mlproject.data.recording import (
    Found,
    LeftOut,
    recordings_and_rest,
    with_caveat,
)
from cortally.mlproject.data.sources import folders
from cortally.mlproject.data.sources.bids_names import entities, is_signal, no_recording
from cortally.mlproject.data.sources.layouts import LAYOUTS, PICTURES

# By a header's ending, the files of its name that hold its samples and markers.
_COMPANIONS = {".vhdr": (".eeg", ".vmrk", ".dat"), ".set": (".fdt",)}
_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_UNFETCHED = "Nothing was downloaded."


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
        folder = folders.root_folder(source.root, spec, data)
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
            lambda name: needs(name) and not folders.is_excluded(source.exclude, name),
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
            "with `data`."
        )
    return folder


def refuse_copies(roots: list[Path]) -> None:
    """Two releases of one dataset would be counted twice, and two datasets would be mixed."""
    if len(roots) > 1:
        raise RecordingError(
            f"There is more than one dataset or copy: {listing(roots, limit=3)}. Give the folder "
            "of one with `data`."
        )


def completed(source: BidsSource | PublishedSource, spec: DataSpec, entries: Found) -> Found:
    """Apply the source's layout, and say so if the copy has other subjects or another version."""
    recordings, left_out = recordings_and_rest(entries)
    roots = {recording.folder for recording in recordings if recording.folder}
    caveat = version_caveat(source.download, roots) if source.download else None
    if caveat:
        recordings = with_caveat(recordings, caveat)
    if source.layout and recordings:
        before, recordings = recordings, LAYOUTS[source.layout](recordings)
        kept = {recording.name for recording in recordings}
        reason = "known to be unusable, or a copy of another file"
        # Only a BIDS folder has its subjects' true names before its layout is applied.
        left_out += [
            LeftOut(recording.name, reason, recording.subject if source.kind == "bids" else "")
            for recording in before
            if recording.name not in kept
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


def check_listing(source: Hosted, spec: DataSpec, copy: Copy, names: list[str]) -> None:
    """Refuse a download after which the dataset could not be read."""
    _check_include(copy, names)
    for dataset in copy.origin.id:
        for pattern in copy.origin.requires:
            _require(copy, names, copy.prefix(dataset) + pattern, "'requires'")
    recordings = _recordings(source, spec, names)
    if not recordings and any(
        name.lower().endswith(_ARCHIVES) and copy.wants(name) for name in names
    ):
        return  # What an archive holds is known only once it is here.
    _check_recordings(source, spec, copy, names, recordings)
    _check_companions(copy, names)
    _check_subjects(source, spec, recordings)
    if isinstance(source, PublishedSource) and source.participants:
        table = folders.table_path(source.participants, copy.folder, spec)
        if not table.exists() and table.is_relative_to(copy.folder):
            name = table.relative_to(copy.folder).as_posix()
            _require(copy, names, f"**/{name}", "'participants'")
    if isinstance(source, BidsSource) and source.layout in PICTURES:
        try:
            PICTURES[source.layout](copy.folder)
        except RecordingError as error:
            raise RecordingError(f"{error} {_UNFETCHED}") from error


def _check_include(copy: Copy, names: list[str]) -> None:
    for pattern in copy.origin.include:
        fits = compile_pattern(pattern).fullmatch
        if not any(fits(copy.bare(name)) for name in names):
            raise RecordingError(
                f"The pattern {pattern!r} of 'include' matches none of the host's files, such as "
                f"{listing(map(copy.bare, names), limit=3)}. {_UNFETCHED} Correct or remove it."
            )


def _require(copy: Copy, names: list[str], pattern: str, key: str) -> None:
    """A file that the host lacks may have been put into the folder by hand."""
    offered = list(filter(compile_pattern(pattern).fullmatch, names))
    if any(map(copy.includes, offered)):
        return
    if copy.folder.is_dir() and any(match_files(copy.folder, pattern)):
        return
    if offered:
        raise RecordingError(
            f"{key} names {offered[0]}, which 'include' leaves out. {_UNFETCHED} Add it to "
            "'include'."
        )
    raise RecordingError(
        f"{key} names {pattern.removeprefix('**/')}, which the host does not list for "
        f"{copy.label}. {_UNFETCHED} Check the name and the 'version', or put the file in "
        f"{copy.folder}."
    )


def _recordings(source: Hosted, spec: DataSpec, names: list[str]) -> dict[str, str]:
    """Return the subject of each listed file that is a recording, or lies in one such as CTF's."""
    subjects = {}
    if isinstance(source, PublishedSource):
        fits = compile_pattern(f"**/{tidy(source.pattern).removeprefix('./')}").fullmatch
        for name in names:
            match = fits(tidy(name)) or fits(tidy(name).rpartition("/")[0])
            if match:
                # A layout may tell apart people to whom the pattern gives one number.
                subject = None if source.layout else match.groupdict().get("subject")
                subjects[name] = subject or match[0]
        return subjects
    modality, tasks = spec.modality, folders.named_values(spec)
    for name in names:
        for path in map(Path, name.split("/")[-2:]):
            if is_signal(path, modality) and not no_recording(path, modality, tasks):
                subjects[name] = entities(path.name)["subject"]
    return subjects


def _check_recordings(
    source: Hosted, spec: DataSpec, copy: Copy, names: list[str], recordings: dict[str, str]
) -> None:
    if not recordings:
        what, key = f"{spec.modality} recording that is named as BIDS requires", "modality"
        if isinstance(source, PublishedSource):
            what, key = f"file that matches {source.pattern!r}", "pattern"
        raise RecordingError(
            f"{copy.label} has no {what}. The host lists {listing(names, limit=3)}. "
            f"{_UNFETCHED} Check 'id', 'version' and {key!r}."
        )
    if not any(copy.wants(name) or (copy.folder / name).exists() for name in recordings):
        raise RecordingError(
            "'include', 'exclude' and 'where' admit none of the host's recordings, such as "
            f"{listing(recordings, limit=3)}. {_UNFETCHED} Correct them."
        )


def _check_companions(copy: Copy, names: list[str]) -> None:
    listed = set(names)
    for name in names:
        stem, dot, ending = name.rpartition(".")
        for companion in (stem + other for other in _COMPANIONS.get(dot + ending, ())):
            is_left_out = companion in listed and not copy.includes(companion)
            if is_left_out and copy.wants(name) and not (copy.folder / companion).exists():
                raise RecordingError(
                    f"{name} cannot be read without {companion}, which 'include' leaves out. "
                    f"{_UNFETCHED} Add it to 'include'."
                )


def _check_subjects(source: Hosted, spec: DataSpec, recordings: dict[str, str]) -> None:
    n_listed = len(set(recordings.values()))
    if n_listed < (source.subjects or 0) and "subject" not in spec.dataset.where:
        raise RecordingError(
            f"The host lists recordings of at most {counted(n_listed, 'subject')}, and "
            f"{spec.dataset_name} has {source.subjects}. {_UNFETCHED} Check 'id', 'version' "
            "and 'subjects', try again later, or give the folder of a whole copy with `data`."
        )

"""Holds a host's list of files against what the source will read, before anything is fetched."""

from pathlib import Path

from cortally.base.errors import RecordingError
from cortally.base.phrases import counted, listing
from cortally.catalog import DataSpec
from cortally.catalog.conditions import tidy
from cortally.catalog.sources.hosted import BidsSource, Hosted, PublishedSource
from cortally.mlproject.data.downloads.copies import Copy
from cortally.mlproject.data.patterns import compile_pattern, match_files
from cortally.mlproject.data.sources import own_files
from cortally.mlproject.data.sources.bids_files import entities, is_signal, no_recording
from cortally.mlproject.data.sources.layouts import PICTURES

# By a header's ending, the files of its name that hold its samples and markers.
_COMPANIONS = {".vhdr": (".eeg", ".vmrk", ".dat"), ".set": (".fdt",)}
_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_UNFETCHED = "Nothing was downloaded."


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
        table = own_files.table_path(source.participants, copy.folder, spec)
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
            if match := fits(tidy(name)) or fits(tidy(name).rpartition("/")[0]):
                # A layout may tell apart people to whom the pattern gives one number.
                subject = None if source.layout else match.groupdict().get("subject")
                subjects[name] = subject or match[0]
        return subjects
    modality, tasks = spec.modality, own_files.named_values(spec)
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
            "and 'subjects', try again later, or give the folder of a whole copy with --data."
        )

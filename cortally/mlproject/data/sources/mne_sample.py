"""MNE's sample recording, from a local copy or downloaded by MNE."""

from functools import partial
from pathlib import Path

from cortally.catalog import DataSpec
from cortally.catalog.sources import MneSampleSource
from cortally.mlproject.data.io.formats import hash_recording, read_file
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.sources.libraries import (
    announce,
    by_name,
    fetch_files,
    library_folder,
    marker,
)

_NAME, _FILE, _BYTES = "mne-sample", "sample_audvis_filt-0-40_raw.fif", 1.65e9


def find(source: MneSampleSource, spec: DataSpec, data: Path | None) -> list[Recording]:
    """List the one recording."""
    download(source, spec, data, asked=False)
    (path,) = by_name(library_folder(spec, data), _FILE).values()
    return [Recording(path.name, hash_recording(path), partial(read_file, path), subject="1")]


def download(
    source: MneSampleSource, spec: DataSpec, data: Path | None, asked: bool = True
) -> None:
    """Fetch the archive, unless its recording is there."""
    folder = library_folder(spec, data)
    if marker(folder, _NAME).exists() or not by_name(folder, _FILE):
        from mne.datasets import sample

        announce(spec, folder, "the files", _BYTES, asked=asked)
        fetch = partial(sample.data_path, folder, force_update=True, update_path=False)
        fetch_files(folder, _NAME, _FILE, fetch)

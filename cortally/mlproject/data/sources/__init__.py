"""The sources of recordings. Each ``kind`` is the module of that name here.

A source has ``find(source, spec, data)``, which lists its recordings without the network if they
are on disk, with a ``LeftOut`` for whatever else it finds. One that can fetch them also has
``download(source, spec, data)``. ``catalog.sources.BUILT_IN_SOURCES`` names the class of its keys.
"""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from cortally.base.imports import lacks_extra
from cortally.base.terminal import say
from cortally.catalog import DataSpec
from cortally.catalog.plugins import warn_of_clashes
from cortally.catalog.sources import BUILT_IN_SOURCES
from cortally.mlproject.data.embeddings.weights import ENCODER_PACKAGES
from cortally.mlproject.data.recording import LeftOut, Recording, recordings_and_rest


def search_source(spec: DataSpec, data: Path | None) -> tuple[list[Recording], list[LeftOut]]:
    """List the recordings of the dataset itself, and what its source passed over."""
    return recordings_and_rest(_module(spec).find(spec.dataset.source, spec, data))


def find_recordings(spec: DataSpec, data: Path | None) -> list[Recording]:
    """List only the recordings."""
    return search_source(spec, data)[0]


def download_recordings(spec: DataSpec, data: Path | None) -> int:
    """Fetch what is missing of the dataset, if its source can, and count its recordings."""
    download = getattr(_module(spec), "download", None)
    if download:
        _name_missing_extra(spec)
        download(spec.dataset.source, spec, data)
    return len(find_recordings(spec, data))


def _name_missing_extra(spec: DataSpec) -> None:
    """The download goes ahead, since the computer that fetches may not be the one that trains."""
    embedding = spec.dataset.labels.embedding
    packages = ENCODER_PACKAGES[embedding.encoder] if embedding and embedding.encoder else ()
    missing = [package for package in packages if not find_spec(package)]
    if missing:
        say(lacks_extra(f"Training on {spec.dataset_name}", " and ".join(missing), "encoders"))


def _module(spec: DataSpec) -> ModuleType:
    kind = spec.dataset.source.kind
    warn_of_clashes("source", BUILT_IN_SOURCES.keys() & {kind})
    return import_module(f"{__name__}.{kind}")

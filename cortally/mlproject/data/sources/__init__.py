"""The sources of recordings. Each ``kind`` is the module of that name here.

A source has ``find(source, problem, data)``, which lists its recordings without the network if
they are on disk, with a ``LeftOut`` for whatever else it finds. One that can fetch them also has
``download(source, problem, data)``.
A new source needs no kind of its own: ``reader`` takes any function that lists recordings.
"""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from cortally.base.imports import lacks_extra
from cortally.base.terminal import say
from cortally.catalog import DataSpec
from cortally.mlproject.data.recording import LeftOut, Recording

_ENCODER_PACKAGES: dict[str | None, tuple[str, ...]] = {
    "image": ("transformers", "torchvision"),
    "text": ("transformers",),
    "word": ("spacy",),
    "audio": ("transformers", "soundfile"),
    "video": ("transformers", "torchvision", "av"),
}


def search_source(spec: DataSpec, data: Path | None) -> tuple[list[Recording], list[LeftOut]]:
    """List the recordings of the dataset itself, and what its source passed over."""
    found = _module(spec).find(spec.dataset.source, spec, data)
    return (
        [entry for entry in found if isinstance(entry, Recording)],
        [entry for entry in found if isinstance(entry, LeftOut)],
    )


def find_recordings(spec: DataSpec, data: Path | None) -> list[Recording]:
    """List only the recordings."""
    return search_source(spec, data)[0]


def download_recordings(spec: DataSpec, data: Path | None) -> int:
    """Fetch what is missing of the dataset, if its source can, and count its recordings."""
    if download := getattr(_module(spec), "download", None):
        _name_missing_extra(spec)
        download(spec.dataset.source, spec, data)
    return len(find_recordings(spec, data))


def _name_missing_extra(spec: DataSpec) -> None:
    """The download goes ahead, since the computer that fetches may not be the one that trains."""
    embedding = spec.dataset.labels.embedding
    packages = _ENCODER_PACKAGES.get(embedding.encoder, ()) if embedding else ()
    if missing := [package for package in packages if not find_spec(package)]:
        say(lacks_extra(f"Training on {spec.dataset_name}", " and ".join(missing), "encoders"))


def _module(spec: DataSpec) -> ModuleType:
    return import_module(f"{__name__}.{spec.dataset.source.kind}")

"""Which weights and packages an encoder's name stands for, found without loading them."""

import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from cortally.base.atomic import replacing
from cortally.base.errors import CortallyError, InputError, describe
from cortally.base.folders import cache_folder, file_lock, make_folder
from cortally.base.hashing import hash_json
from cortally.base.imports import require
from cortally.base.terminal import say
from cortally.catalog.labels import Embedding
from cortally.mlproject.data.cache import content_of, writing_cache

# Raise it when the same weights and stimulus would give another vector.
_FORMAT = "v1"
ENCODER_PACKAGES = {
    "image": ("transformers", "torchvision"),
    "text": ("transformers",),
    "word": ("spacy",),
    "audio": ("transformers", "soundfile"),
    "video": ("transformers", "torchvision", "av"),
}
"""What each kind of encoder needs of the extra ``encoders``."""

_COMMIT = re.compile(r"[0-9a-f]{40}")


@dataclass(frozen=True)
class EncoderWeights:
    """``source`` is what the model's library loads, at the Hub's ``commit`` if it has one.

    ``version`` is equal for two of them only if their files are.
    """

    source: str
    version: str
    commit: str | None = None


def require_packages(spec: Embedding) -> None:
    """Raise an error that names the extra, if the encoder lacks one of its packages."""
    for package in ENCODER_PACKAGES[str(spec.encoder)]:
        require(package, "encoders", str(spec.model))


def locate(spec: Embedding, path: Path) -> EncoderWeights:
    """Find the weights of an encoder. ``path`` is where they are if its model is a folder."""
    name = str(spec.model)
    if spec.in_folder:
        return EncoderWeights(str(path), _hash_folder(path))
    # The libraries would take such a folder for the model, whatever its version.
    if Path(name).is_dir() or path.is_dir():
        raise InputError(
            f"{name!r} is a model's name, but also a folder. Write './{name}' for the folder, or "
            "move it away."
        )
    if spec.encoder == "word":
        return EncoderWeights(name, f"{name}=={_package_version(spec)}")
    commit = _commit(name, spec.revision or "main")
    return EncoderWeights(name, f"{name}@{commit}", commit)


def _hash_folder(path: Path) -> str:
    names = [file.relative_to(path) for file in path.rglob("*") if file.is_file()]
    shown = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    if not shown:
        raise InputError(f"The model's folder {path} is absent or empty. Check its path.")
    return hash_json({name.as_posix(): content_of(path / name) for name in shown})


def _commit(name: str, revision: str) -> str:
    """Return the commit that a branch or tag had when this cache first used it."""
    if _COMMIT.fullmatch(revision):
        return revision
    note = embeddings_folder("revisions") / hash_json([name, revision])
    if not note.exists():
        with file_lock(note.with_suffix(".lock")):
            if not note.exists():
                commit = _ask_hub(name, revision)
                say(f"Using {name} at 'revision: {commit}'.")
                with writing_cache(), replacing(note, durable=True) as file:
                    file.write(commit.encode())
    return note.read_text(encoding="utf-8")


def _ask_hub(name: str, revision: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        # Without a connection, this answers from the Hub's own cache.
        return Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
    except Exception as error:  # The Hub's client has no base class for its errors.
        raise CortallyError(
            f"Cannot get {name} ({revision}) from the Hugging Face Hub: {describe(error)} Check "
            "the name and the connection, or give a folder that holds it, as in 'model: ./folder'."
        ) from error


def _package_version(spec: Embedding) -> str:
    name, wanted = str(spec.model), spec.revision
    try:
        version = metadata.version(name)
    except metadata.PackageNotFoundError:
        require_packages(spec)
        raise InputError(
            f"The word vectors {name!r} are not installed. Run: python -m spacy download {name}"
        ) from None
    if wanted and wanted != version:
        raise InputError(
            f"The task asks for {name} {wanted}, but {version} is installed. Install that "
            "version, or change 'revision'."
        )
    return version


def embeddings_folder(name: str) -> Path:
    """Return a folder of the cache, creating it if need be."""
    with writing_cache():
        return make_folder(cache_folder() / "embeddings" / _FORMAT / name)

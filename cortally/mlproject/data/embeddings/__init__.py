"""The vectors that a retrieval task predicts: a user's own, or a pretrained encoder's."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cortally.base.hashing import hash_json
from cortally.catalog.labels import Embedding
from cortally.mlproject.data.embeddings.encoding import encode, stimulus_keys
from cortally.mlproject.data.embeddings.own_vectors import look_up
from cortally.mlproject.data.embeddings.weights import locate
from cortally.mlproject.data.stimulus import Stimulus

__all__ = ["embed", "embedding_content"]


def embed(spec: Embedding, stimuli: Sequence[Stimulus], folder: Path | None) -> NDArray[np.float32]:
    """Return a row for each stimulus. Relative paths in ``spec`` start at ``folder``."""
    if not stimuli:
        return np.empty((0, 0), np.float32)
    if spec.file:
        return look_up(_path(spec.file, folder), [stimulus.item for stimulus in stimuli])
    return encode(spec, locate(spec, _path(str(spec.model), folder)), stimuli)


def embedding_content(spec: Embedding, stimuli: Sequence[Stimulus], folder: Path | None) -> str:
    """Hash what decides the vectors beyond ``spec``, without loading a model.

    That is the user's vectors of these items, or the stimuli and the version of the weights.
    """
    if spec.file:
        items = sorted({stimulus.item for stimulus in stimuli})
        vectors = look_up(_path(spec.file, folder), items)
        return hash_json([items, hashlib.sha256(vectors.astype("<f4").tobytes()).hexdigest()])
    keys = stimulus_keys(spec, stimuli)
    shown = [[key, own.start, own.duration] for own, key in zip(stimuli, keys, strict=True)]
    return hash_json([locate(spec, _path(str(spec.model), folder)).version, shown])


def _path(written: str, folder: Path | None) -> Path:
    return (folder or Path()) / Path(written).expanduser()

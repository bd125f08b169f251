"""The vectors that a retrieval task predicts: a user's own, or a pretrained encoder's."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cortally.base.atomic import replacing
from cortally.base.errors import CortallyError, InputError, describe
from cortally.base.folders import file_lock
from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.base.terminal import progress_bar, say
from cortally.catalog.labels import Embedding
from cortally.mlproject.data.cache import content_of, writing_cache
from cortally.mlproject.data.embeddings.encoders import load_encoder, window_mean
from cortally.mlproject.data.embeddings.own_vectors import look_up
from cortally.mlproject.data.embeddings.weights import EncoderWeights, embeddings_folder, locate
from cortally.mlproject.data.events import Stimulus


def embed(spec: Embedding, stimuli: Sequence[Stimulus], folder: Path | None) -> NDArray[np.float32]:
    """Return a row for each stimulus. Relative paths in ``spec`` start at ``folder``."""
    if not stimuli:
        return np.empty((0, 0), np.float32)
    if spec.file:
        return look_up(_path(spec.file, folder), [stimulus.item for stimulus in stimuli])
    return _encode(spec, locate(spec, _path(str(spec.model), folder)), stimuli)


def embedding_content(spec: Embedding, stimuli: Sequence[Stimulus], folder: Path | None) -> str:
    """Hash what decides the vectors beyond ``spec``, without loading a model.

    That is the user's vectors of these items, or the stimuli and the version of the weights.
    """
    if spec.file:
        items = sorted({stimulus.item for stimulus in stimuli})
        vectors = look_up(_path(spec.file, folder), items)
        return hash_json([items, hashlib.sha256(vectors.astype("<f4").tobytes()).hexdigest()])
    keys = _stimulus_keys(spec, stimuli)
    shown = [
        [key, stimulus.start, stimulus.duration]
        for stimulus, key in zip(stimuli, keys, strict=True)
    ]
    return hash_json([locate(spec, _path(str(spec.model), folder)).version, shown])


def _path(written: str, folder: Path | None) -> Path:
    return (folder or Path()) / Path(written).expanduser()


def _stimulus_keys(spec: Embedding, stimuli: Sequence[Stimulus]) -> list[str]:
    """Hash what the encoder is given of each stimulus: its text, or its file's content."""
    if spec.encoder in ("text", "word"):
        texts = {stimulus.item for stimulus in stimuli}
        by_text = {text: hash_json(unicodedata.normalize("NFC", text)) for text in texts}
        return [by_text[stimulus.item] for stimulus in stimuli]
    without = sorted({stimulus.item for stimulus in stimuli if stimulus.file is None})
    if without:
        raise InputError(
            f"The {spec.encoder} encoder needs a file for {listing(map(repr, without))}. Give "
            "their events the column 'file'."
        )
    files = {stimulus.file for stimulus in stimuli if stimulus.file}
    absent = sorted(file for file in files if not file.is_file())
    if absent:
        raise InputError(
            f"Cannot find {counted(len(absent), 'stimulus file')}: {listing(absent, limit=3)}. "
            "Put them there, or correct the events' column 'file'."
        )
    by_file = {file: content_of(file) for file in files}
    return [by_file[stimulus.file] for stimulus in stimuli if stimulus.file]


def _encode(
    spec: Embedding, weights: EncoderWeights, stimuli: Sequence[Stimulus]
) -> NDArray[np.float32]:
    """Return a row for each stimulus. The model is loaded only if one of them is new."""
    settings = spec.identity(exclude={"model", "revision", "parts"})
    folder = embeddings_folder(hash_json([weights.version, settings]))
    rows_of: dict[Path, list[int]] = defaultdict(list)
    for row, key in enumerate(_stimulus_keys(spec, stimuli)):
        rows_of[folder / f"{key}.npy"].append(row)
    if not all(map(_is_whole, rows_of)):
        with file_lock(folder / "lock"):
            new = {path: stimuli[rows[0]] for path, rows in rows_of.items() if not _is_whole(path)}
            if new:
                _encode_new(spec, weights, new)
    vectors = _gather(spec, stimuli, rows_of)
    blank = sorted(
        {stimulus.item for stimulus in compress(stimuli, np.ravel(~vectors.any(axis=1)))}
    )
    if blank:
        warn(
            f"The target is all zeros for {counted(len(blank), 'item')} that {spec.model} does "
            f"not know, or whose window holds no sound: {listing(map(repr, blank), limit=5)}."
        )
    return vectors


def _is_whole(path: Path) -> bool:
    try:
        np.load(path, mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError):
        return False
    return True


def _encode_new(spec: Embedding, weights: EncoderWeights, new: dict[Path, Stimulus]) -> None:
    say(f"Encoding {counted(len(new), f'new {spec.encoder} target')} with {spec.model}.")
    encoder = load_encoder(spec, weights)
    with progress_bar("Encoding", len(new)) as advance:
        # One at a time, so that a vector never depends on what else was in its batch.
        for path, stimulus in new.items():
            name = str(stimulus.file or repr(stimulus.item[:80]))
            try:
                result = encoder(
                    stimulus._replace(item=unicodedata.normalize("NFC", stimulus.item))
                )
            except (CortallyError, MemoryError):
                raise
            except Exception as error:  # Decoders and models raise many kinds.
                raise InputError(
                    f"Cannot encode {name} with {spec.model}: {describe(error)}. Check that it is "
                    f"whole, and that the model is an encoder of the kind {spec.encoder!r}."
                ) from error
            if not np.isfinite(result).all():
                raise InputError(f"{spec.model} gives no finite vector for {name}. Replace it.")
            with writing_cache(), replacing(path, durable=True) as file:
                np.save(file, result.astype(np.float32))
            advance()


def _gather(
    spec: Embedding, stimuli: Sequence[Stimulus], rows_of: dict[Path, list[int]]
) -> NDArray[np.float32]:
    width = np.load(next(iter(rows_of)), mmap_mode="r").shape[-1] * spec.parts
    vectors = np.empty((len(stimuli), width), np.float32)
    for path, rows in rows_of.items():
        encoded = np.load(path, allow_pickle=False)
        if spec.encoder == "audio":
            for row in rows:
                vectors[row] = window_mean(encoded, stimuli[row], spec.parts)
        else:
            vectors[rows] = encoded
    return vectors

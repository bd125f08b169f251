"""The stimuli of an encoding benchmark, and its candidates: whatever gives them features."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.hashing import hash_array, hash_json
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.catalog.own.fingerprint import is_module
from cortally.catalog.pretrained import ALL_LAYERS, is_glob
from cortally.mlproject.data.cache import content_of
from cortally.mlproject.data.embeddings.own_vectors import look_up

_NO_NETWORK = "`layers` needs a network, such as timm:NAME, hf:NAME or module:Class."
_FILES = (".npy", ".npz", ".csv", ".tsv")
# A command holds all its candidates at once, so a larger file is read whenever it is needed.
_MOST_BYTES_HELD = 2**26


@dataclass(frozen=True)
class Stimuli:
    """Names, with an array that has a row for each, or their image files, or their texts.

    ``is_sorted`` says that cortally chose their order, and not the user.
    """

    names: tuple[str, ...]
    kind: Literal["names", "vectors", "image", "text"] = "names"
    inputs: Any = None
    is_sorted: bool = False

    @classmethod
    def of(cls, given: Any, names: Sequence[Any] | None, count: int) -> "Stimuli":
        """Take an array, a list of ``Path`` or a list of ``str``. Rows are named 0, 1, 2, …"""
        named = tuple(map(str, range(count) if names is None else names))
        if (
            len(set(named)) != count
            or len(named) != count
            or len(named if given is None else given) != count
        ):
            raise InputError(
                f"The responses have {count:,} rows. Give as many stimuli, with different names."
            )
        if given is None:
            return cls(named)
        if all(isinstance(one, str) for one in given):
            return cls(named, "text", list(given))
        if all(isinstance(one, Path) for one in given):
            return cls(named, "image", list(given))
        return cls(named, "vectors", np.asarray(given, np.float32))

    def __post_init__(self) -> None:
        for file in self.files:
            if not file.is_file():
                raise InputError(f"Cannot find the stimulus {file}. Correct its path.")

    def __len__(self) -> int:
        return len(self.names)

    @property
    def files(self) -> list[Path]:
        """The image files, if that is what they are."""
        return self.inputs if self.kind == "image" else []

    def part(self, rows: slice) -> "Stimuli":
        """Return some of them."""
        inputs = None if self.inputs is None else self.inputs[rows]
        return Stimuli(self.names[rows], self.kind, inputs)

    @property
    def content(self) -> str:
        """A hash of the names and of what a model is given."""
        shown: Any = hash_array(self.inputs) if self.kind == "vectors" else self.inputs
        return hash_json([self.names, [*map(content_of, shown)] if self.kind == "image" else shown])


class Features:
    """Features that exist already.

    ``values`` is an array with a row for each stimulus in the benchmark's order, a dict from the
    stimuli's names to arrays, a data frame with those names as its index, or a file of vectors.
    With none, they are the stimuli themselves.
    """

    citation = ""

    def __init__(self, values: Any = None, *, name: str | None = None) -> None:
        self.values = Path(values).expanduser() if isinstance(values, str | Path) else values
        usual = "stimulus" if values is None else "features"
        self.name = name or (self.values.stem if isinstance(self.values, Path) else usual)

    def features(self, stimuli: Stimuli) -> np.ndarray:
        """Return a row for each stimulus."""
        values = (
            stimuli.inputs if self.values is None and stimuli.kind == "vectors" else self.values
        )
        if values is None:
            raise InputError(
                "These stimuli are no vectors, so they cannot be their own features. Give a file "
                "of features, or a model."
            )
        if isinstance(values, Path):
            return look_up(values, stimuli.names, any_shape=True)
        if isinstance(values, pd.DataFrame):
            if not values.index.is_unique:
                raise InputError(f"The index of {self.name} repeats a stimulus. Keep one row each.")
            values = dict(zip(values.index, values.to_numpy(), strict=True))
        elif stimuli.is_sorted and self.values is not None and not isinstance(values, Mapping):
            warn(
                f"The rows of {self.name} are taken to be {listing(stimuli.names, limit=4)}. To "
                "match them by name, give a dict or a data frame."
            )
        if isinstance(values, Mapping):
            named = {str(name): row for name, row in values.items()}
            absent = [name for name in stimuli.names if name not in named]
            if absent:
                raise InputError(f"{self.name} lacks the stimulus {absent[0]!r}. Add its features.")
            values = [named[name] for name in stimuli.names]
        try:
            array = np.asarray(values)
        except ValueError as error:
            raise InputError(
                f"The rows of {self.name} differ in shape. Make them equal."
            ) from error
        if array.ndim < 2 or len(array) != len(stimuli):
            raise InputError(
                f"{self.name} has the shape {array.shape}, and there are {len(stimuli):,} stimuli. "
                "Give a row of features for each."
            )
        return array

    def loaded(self, stimuli: Stimuli) -> "Features":
        """Return them with their file read, once for the hash, the probe and the score."""
        is_file = isinstance(self.values, Path) and self.values.is_file()
        if not is_file or self.values.stat().st_size > _MOST_BYTES_HELD:
            return self
        held = copy.copy(self)
        held.values = dict(zip(stimuli.names, self.features(stimuli), strict=True))
        return held

    def probe(self, stimuli: Stimuli) -> tuple[tuple[int, ...], float]:
        """Return the shape of one stimulus's features, and the bytes that making all adds."""
        features = self.features(stimuli)
        return features.shape[1:], 0 if features is self.values else features.nbytes

    def identity(self, stimuli: Stimuli) -> str:
        """Return a hash of all that decides the features."""
        return hash_array(self.features(stimuli))


def as_features(candidate: Any, layer: str | None = None) -> Any:
    """Return the :class:`Features` or ``Layers`` that an object or a word of ``-m`` stands for."""
    is_text = isinstance(candidate, str | Path)
    if is_module(candidate) or (is_text and ":" in str(candidate) and not _is_file(candidate)):
        from cortally.mlproject.ceilinged.layers import layers_of

        return layers_of(candidate, [layer] if layer else [])
    if layer:
        raise InputError(_NO_NETWORK)
    if hasattr(candidate, "features") and hasattr(candidate, "probe"):
        return candidate
    if is_text and not _is_file(candidate):
        if candidate == "stimulus":
            return Features()
        raise InputError(
            f"{unknown('candidate for encoding', str(candidate), ['stimulus', 'dummy'])} Or give "
            "a .npy, .npz or .csv file of features, timm:NAME, hf:NAME or module:Class."
        )
    return Features(candidate)


def layer_names(candidate: Any, words: Sequence[str], stimuli: Stimuli) -> Sequence[str]:
    """Return the layers of a network that names, patterns and ``all`` mean."""
    if not any(word == ALL_LAYERS or is_glob(word) for word in words):
        return words
    network = as_features(candidate)
    if not hasattr(network, "chosen"):
        raise InputError(_NO_NETWORK)
    return list(network.chosen(words, stimuli))


def _is_file(name: str | Path) -> bool:
    return str(name).lower().endswith(_FILES)

"""What was presented, in the form in which a model is given it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from cortally.base.errors import InputError
from cortally.base.hashing import hash_array, hash_json
from cortally.mlproject.data.cache import content_of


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
        for file in self.inputs if self.kind == "image" else ():
            if not file.is_file():
                raise InputError(f"Cannot find the stimulus {file}. Correct its path.")

    def __len__(self) -> int:
        return len(self.names)

    def part(self, rows: slice) -> "Stimuli":
        """Return some of them."""
        inputs = None if self.inputs is None else self.inputs[rows]
        return Stimuli(self.names[rows], self.kind, inputs)

    @property
    def content(self) -> str:
        """A hash of the names and of what a model is given."""
        shown: Any = hash_array(self.inputs) if self.kind == "vectors" else self.inputs
        return hash_json([self.names, [*map(content_of, shown)] if self.kind == "image" else shown])

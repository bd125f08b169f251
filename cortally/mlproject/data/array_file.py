"""An array on disk whose rows are read on demand."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class ArrayFile:
    """A ``.npy`` file. Unlike a memory map, it adds nothing to the process's size as it is read."""

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype
    offset: int

    @classmethod
    def open(cls, path: Path) -> "ArrayFile":
        """Read the header, and raise ValueError if the file is not whole."""
        with path.open("rb") as file:
            np.lib.format.read_magic(file)
            shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
            array = cls(path, shape, dtype, file.tell())
        size = array.offset + dtype.itemsize * int(np.prod(shape))
        if by_column or dtype.hasobject or path.stat().st_size != size:
            raise ValueError(f"{path} is not a whole array in row order")
        return array

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> np.ndarray:
        first, *rest = index if isinstance(index, tuple) else (index,)
        is_numbered = isinstance(first, np.ndarray) and first.dtype != bool
        rows = first if is_numbered else np.arange(len(self))[first]
        values = np.empty((rows.size, *self.shape[1:]), self.dtype)
        with self.path.open("rb") as file:
            for row, into in zip(rows.flat, values.reshape(rows.size, self._width), strict=True):
                file.seek(self.offset + int(row) * into.nbytes)
                if file.readinto(into.data) != into.nbytes:
                    raise IndexError(f"{self.path} has no row {row}")
        return values[(slice(None) if rows.ndim else 0, *rest)]

    @property
    def _width(self) -> int:
        return int(np.prod(self.shape[1:]))

    def load(self) -> np.ndarray:
        """Read all of it."""
        return np.load(self.path, allow_pickle=False)

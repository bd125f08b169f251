"""The arrays that metrics read, taken a piece at a time or gathered into groups."""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from cortally.base.folders import cache_folder, make_folder

_VALUES_AT_ONCE = 2**21
_MOST_BYTES_IN_MEMORY = 2**26


def pieces(n_rows: int, width: int) -> Iterator[slice]:
    """Divide rows of ``width`` numbers into slices of about 16 MiB in float64."""
    step = max(1, _VALUES_AT_ONCE // max(1, width))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def room_for(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Return an array to fill. Many long vectors go to a nameless file, which can be paged out."""
    if math.prod(shape) * np.dtype(dtype).itemsize <= _MOST_BYTES_IN_MEMORY:
        return np.empty(shape, dtype)
    with tempfile.TemporaryFile(dir=make_folder(cache_folder())) as file:
        return np.memmap(file, dtype, "w+", shape=shape)


@dataclass(frozen=True)
class Rows:
    """The rows ``index`` of ``table``, or all of them, which are copied only as they are read."""

    table: np.ndarray
    index: np.ndarray | None = None

    @property
    def width(self) -> int:
        """The length of a row."""
        return self.table.shape[1]

    def __len__(self) -> int:
        return len(self.table if self.index is None else self.index)

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        chosen = rows if self.index is None else self.index[rows]
        return np.asarray(self.table[chosen], np.float64)

    def only(self, rows: np.ndarray) -> "Rows":
        """Return some of the rows, by their numbers."""
        return Rows(self.table, rows if self.index is None else self.index[rows])


@dataclass(frozen=True)
class Groups:
    """Rows that share a name: the first row of each group, and the group of each row."""

    firsts: np.ndarray
    members: np.ndarray

    @classmethod
    def of(cls, names: np.ndarray) -> "Groups":
        """Number the groups in the order of their names."""
        _, firsts, members = np.unique(names, return_index=True, return_inverse=True)
        return cls(firsts, members)

    @classmethod
    def with_one_target(cls, names: np.ndarray, targets: np.ndarray) -> "Groups | None":
        """Return the groups if they have names, and all rows of each have the same target."""
        groups = cls.of(names)
        named = not (names[groups.firsts].astype(str) == "").any()
        constant = np.array_equal(targets[groups.firsts][groups.members], targets)
        return groups if named and constant else None

    def __len__(self) -> int:
        return len(self.firsts)

    @property
    def sizes(self) -> np.ndarray:
        """The number of rows in each group."""
        return np.bincount(self.members)

    def means(self, rows: Rows) -> np.ndarray:
        """Return the mean row of each group."""
        means = np.empty((len(self), rows.width))
        for some, values in self.means_in_pieces(rows):
            means[some] = values
        return means

    def means_in_pieces(self, rows: Rows) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield some groups at a time, and the mean row of each."""
        from scipy.sparse import csr_array

        order, sizes = np.argsort(self.members, kind="stable"), self.sizes
        starts = np.append(0, sizes.cumsum())
        for some in pieces(len(self), rows.width):
            own = order[starts[some.start] : starts[some.stop]]
            sums = np.zeros((some.stop - some.start, rows.width))
            for part in (own[piece] for piece in pieces(len(own), rows.width)):
                places = self.members[part] - some.start, np.arange(len(part))
                sums += csr_array((np.ones(len(part)), places), (len(sums), len(part))) @ rows[part]
            yield some, sums / sizes[some, None]

"""The arrays that metrics read, taken a piece at a time or gathered into groups."""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from cortally.base.folders import cache_folder, make_folder
from cortally.catalog.labels import ONE_CLASS, Objective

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
            their_rows = order[starts[some.start] : starts[some.stop]]
            sums = np.zeros((some.stop - some.start, rows.width))
            for part in (their_rows[piece] for piece in pieces(len(their_rows), rows.width)):
                places = self.members[part] - some.start, np.arange(len(part))
                sums += csr_array((np.ones(len(part)), places), (len(sums), len(part))) @ rows[part]
            yield some, sums / sizes[some, None]


@dataclass(frozen=True)
class PredictionArrays:
    """What a metric is computed from: one row per example.

    Attributes
    ----------
    y_true : array
        By objective: indices into ``classes``; 0 or 1 for each label; a column of numbers; or,
        where there are ``vectors``, indices of its rows.
    y_score : array of shape (n_examples, n_outputs)
        Probabilities of the classes or labels, or predicted numbers.
    example, subject, recording : arrays of shape (n_examples,)
        The example's number in its dataset, and where it came from.
    vectors : array of shape (n_stimuli, n_outputs), optional
        The target of each stimulus.
    item : array of shape (n_examples,), optional
        For retrieval, the number of each example's item.
    positive : int, optional
        The index of the class that sensitivity refers to.
    batch_size : int
        How many consecutive examples the ``batch_`` metrics of retrieval rank together.
    y_pred : array in the shape of ``y_true``, optional
        The predicted classes or labels, where ``y_score`` does not imply them all. Read them
        through :attr:`predicted`.
    """

    y_true: np.ndarray
    y_score: np.ndarray
    example: np.ndarray
    subject: np.ndarray
    recording: np.ndarray
    classes: np.ndarray
    objective: Objective = "multiclass"
    vectors: np.ndarray | None = None
    item: np.ndarray | None = None
    positive: int | None = None
    batch_size: int = 64
    y_pred: np.ndarray | None = None

    @property
    def predicted(self) -> np.ndarray:
        """The class, or the labels, that the model gave each example.

        Unless it said otherwise, that is the class scored highest, or the labels above one half.
        """
        if self.y_pred is not None:
            return self.y_pred
        return self.y_score.argmax(axis=1) if self.has_one_class else decisions(self.y_score)

    def answering(self, y_score: np.ndarray, y_pred: np.ndarray) -> Self:
        """Return these examples with other scores, and classes or labels."""
        implied = replace(self, y_score=y_score, y_pred=None)
        is_implied = np.array_equal(implied.predicted, y_pred)
        return implied if is_implied else replace(implied, y_pred=y_pred)

    @property
    def has_one_class(self) -> bool:
        """Whether each example belongs to exactly one class."""
        return self.objective in ONE_CLASS

    @property
    def targets(self) -> Rows:
        """The numbers or vectors that were to be predicted."""
        return Rows(self.y_true) if self.vectors is None else Rows(self.vectors, self.y_true)

    @property
    def items(self) -> np.ndarray:
        """Each example's item. Without ``item``, each stimulus is one."""
        return self.y_true if self.item is None else self.item

    def only(self, rows: np.ndarray) -> Self:
        """Return some of the examples, by their places. Many long vectors stay out of memory."""
        width = self.y_score.shape[1]
        y_score = room_for((len(rows), width), self.y_score.dtype)
        for part in pieces(len(rows), width):
            y_score[part] = self.y_score[rows[part]]
        names = ("y_true", "example", "subject", "recording", "item", "y_pred")
        arrays = {name: getattr(self, name) for name in names}
        kept = {name: array[rows] for name, array in arrays.items() if array is not None}
        return replace(self, y_score=y_score, **kept)


def decisions(y_score: np.ndarray) -> np.ndarray:
    """A label is predicted where its probability is above one half."""
    return y_score > 0.5

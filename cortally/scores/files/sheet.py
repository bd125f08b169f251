"""A table as it was found, the standard columns, and which heading stands for each."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.scores import table

MAX_BYTES = 100 * 2**20
FILE_ROW = "file row"
_RULE = re.compile(r"(?::?-{2,}:?|```\w*)?")
TEXTS = (
    *("model", "task", "dataset", "metric", "seed", "fold", "recording", "run_id", "source"),
    *("category", "model_kind", "modality", "version", "protocol", "config", "control", "caveat"),
    *("condition", "family", "base_model", "adaptation", "layer", "checkpoint_hash"),
    *("objective", "applies_to", "parents", "ceiling_kind", "citation", "model_citation"),
    *(
        "rescored",
        "direction",
        "subject",
        "cohort",
        "failed_seeds",
        "edition",
        "twin",
        "twin_config",
    ),
    *("model_uri", "model_id"),
)
NUMBERS = (
    *("score", "sd", "n", "perfect", "ceiling", "train_fraction", "start_time", "n_splits"),
    "val_score",
    *("n_total_params", "n_trainable_params", "training_time_s"),
    *("peak_cpu_memory_mb", "peak_gpu_memory_mb", "step", "layer_depth", "tuning_trials"),
)
FLAGS = (
    *("overlap", "core", "deterministic", "floor_only", "at_chance", "optimistic"),
    "val_same_people",
)
STANDARD = (*TEXTS, *NUMBERS, *FLAGS)
ALIASES = {"score": "mean", "sd": "std"}
_MAX_WIDTH = 100_000
# They mark the header of an export, whose other headings are its user's.
_OF_EXPORTS = ("status", "state", "pipeline", "summary")
_REPEAT = re.compile(
    r"(seed|run|rep|repeat|fold|split|subject|subj|sub|session|ses)[\W_]*\d+", re.I
)
_REPEATS = {
    **dict.fromkeys(("seed", "run", "rep", "repeat"), "seed"),
    **dict.fromkeys(("fold", "split"), "fold"),
    **dict.fromkeys(("subject", "subj", "sub"), "subject"),
    **dict.fromkeys(("session", "ses"), "recording"),
}


@dataclass(frozen=True)
class Sheet:
    """Cells under their headings. ``name`` and the index of ``cells`` place them in messages."""

    name: str
    cells: pd.DataFrame
    separator: str = ""

    @property
    def header(self) -> list[str]:
        return list(self.cells.columns)

    def column(self, position: int) -> pd.Series:
        return self.cells.iloc[:, position]

    def place(self, row: int, heading: str) -> str:
        """Name the cell at position ``row`` of a column."""
        index = self.cells.index
        return f"{self.name}, {index.name or 'row'} {index[row]}, column {heading!r}"


@dataclass(frozen=True)
class Unreadable:
    """A cell whose value is lost. It is an error only in a column that is read."""

    reason: str


def from_rows(
    name: str,
    header: list[str],
    rows: Iterable[tuple[int, Sequence[Any]]],
    *,
    word: str,
    separator: str = "",
) -> Sheet:
    """Gather numbered rows that are as long as the header. ``word`` is what a row is called."""
    kept = list(islice(rows, table.MAX_ROWS + 1))
    check_length(name, len(kept))
    index = pd.Index([number for number, _ in kept], name=word)
    cells = pd.DataFrame([row for _, row in kept], index, header, dtype=object)
    return Sheet(name, cells, separator)


def check_length(name: str, n_rows: int) -> None:
    """Refuse a table with no rows or too many."""
    if not n_rows:
        raise InputError(f"{name} has a header but no scores. Add rows below it.")
    if n_rows > table.MAX_ROWS:
        raise InputError(
            f"{name} has more than the limit of {table.MAX_ROWS:,} rows of scores. Average over "
            "folds or recordings first, or split it."
        )


def is_remark(place: str, cells: Sequence[Any]) -> bool:
    """Say whether a row is a comment or a ruled line. ``#1`` beside a score is a name."""
    first = cells[0]
    if not isinstance(first, str):
        return False
    if not first.startswith("#"):
        return all(isinstance(cell, str) and _RULE.fullmatch(cell) for cell in cells)
    if all(cell == "" for cell in cells[1:]):
        return True
    if not first.lstrip("#").startswith(" "):
        return False
    if any(re.match(r"-?[0-9]", str(cell)) for cell in cells[1:]):
        warn(f"{place} starts with '# ', so it was left out as a comment.")
    return True


def key(heading: str) -> str:
    """Return what is left of a heading without case, spaces, underscores and hyphens."""
    return re.sub(r"^#+(?=\s)|[\s_\-\ufeff\u200b]+", "", heading).casefold()


def repeat_column(names: Sequence[str]) -> str | None:
    """Return the standard column that names such as ``Fold 1`` and ``Fold 2`` are values of."""
    matches = [_REPEAT.fullmatch(name) for name in names]
    columns = {_REPEATS[match[1].casefold()] if match else None for match in matches}
    return columns.pop() if len(columns) == 1 else None


class Headings:
    """The headings to look for, given the columns that the user named."""

    def __init__(self, explicit: Mapping[str, str] | None) -> None:
        self.explicit = {name: str(heading) for name, heading in (explicit or {}).items()}
        for name in self.explicit:
            if name not in STANDARD:
                raise InputError(unknown("standard column", str(name), STANDARD))
        known = (*STANDARD, *ALIASES.values(), *_OF_EXPORTS, *self.explicit.values())
        self._known = set(map(key, known))
        self._anchors = {key(self.explicit.get(n, n)) for n in ("model", "task", "dataset")}

    def knows(self, heading: str) -> bool:
        return key(heading) in self._known

    def is_header(self, cells: Sequence[str]) -> bool:
        """Say whether a row has several cells and names the models or the datasets."""
        return bool(self.fit(cells)) and any(key(cell) in self._anchors for cell in cells)

    def fit(self, cells: Sequence[str]) -> int:
        """Rate a row as the header: by known headings, then by not being a comment, then width."""
        filled = [cell for cell in cells if cell]
        if len(filled) < 2:
            return 0
        n_known = len(self._known & set(map(key, filled)))
        is_comment = filled[0].startswith("# ")
        width = min(len(filled), _MAX_WIDTH - 1) if n_known else 1
        return (2 * n_known + (not is_comment)) * _MAX_WIDTH + width

    def match(self, header: Sequence[str], where: str) -> dict[str, int]:
        """Return the position of each standard column that the header holds."""
        keys = [key(heading) for heading in header]

        def only(name: str, positions: list[int]) -> int:
            if len(positions) > 1:
                raise InputError(
                    f"{where}: the columns {listing(repr(header[i]) for i in positions)} all stand "
                    f"for {name!r}. Rename or delete all but one."
                )
            return positions[0]

        def like(heading: str) -> list[int]:
            wanted = key(heading)
            return [i for i, candidate in enumerate(keys) if candidate == wanted]

        matched = {}
        for name, heading in self.explicit.items():
            positions = like(heading)
            if not positions:
                raise InputError(f"{where}: {unknown('column', heading, filter(None, header))}")
            matched[name] = only(name, positions)
        # Conditions are told apart by a column that keeps its own meaning.
        taken = {position for name, position in matched.items() if name != "condition"}
        for name in STANDARD:
            for heading in (name, ALIASES.get(name, name)):
                free = [i for i in like(heading) if i not in taken]
                if free and name not in matched:
                    matched[name] = only(name, free)
        return {name: matched[name] for name in STANDARD if name in matched}

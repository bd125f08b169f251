"""How each independent unit of a dataset moves each model's score.

The units come from the runs' leave-one-out values, or from a score table's columns ``subject``,
``recording`` and ``fold``.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, model_validator

from cortally.base.errors import MixedProtocolsError
from cortally.metrics.leave_out import FEWEST_UNITS, LeaveOut
from cortally.metrics.leave_out import Kind as RunKind

Kind = Literal["subjects", "recordings", "blocks", "folds"]
KINDS: tuple[Kind, ...] = ("subjects", "recordings", "blocks", "folds")


class Sample(BaseModel):
    """One dataset's units of one kind, on the raw scale.

    Attributes
    ----------
    shares : dict
        Each unit's weight in the score, by its name. A unit may be a group of subjects.
    values : dict
        By model, each unit's part of the error. The squares of a model's values, or of the
        differences of two models' values, add up to the variance.
    seed_noise : dict
        By model, the part of the variance over seeds that the values already hold.
    count : int
        The number of subjects, recordings, blocks or folds.
    vote : float
        What one wrong answer costs, if the metric counts them.
    cross_validated : bool
        Whether units that test one fold train another, which multiplies the variance.
    """

    kind: Kind
    shares: dict[str, float]
    values: dict[str, list[float]]
    seed_noise: dict[str, float]
    count: int = Field(gt=1)
    df: float = Field(gt=0)
    vote: float = 0
    cross_validated: bool = False

    @model_validator(mode="after")
    def _has_a_value_for_each_unit(self) -> Self:
        if any(len(values) != len(self.shares) for values in self.values.values()):
            raise ValueError("a model lacks a unit")
        return self


UnitErrors = Mapping[str, Sequence[Sample]]
"""The samples of each dataset that has any, by its label, with the best kind first."""


def effective_df(shares: np.ndarray) -> float:
    """Return Kish's effective number of units, less one. A few large units may carry a score."""
    return max(float(shares.sum() ** 2 / (shares**2).sum()) - 1, 1.0)


def jackknife(cells: Mapping[str, Sequence[Sequence[LeaveOut]]], dataset: str) -> list[Sample]:
    """Leave each unit out of all runs at once. ``cells`` has each model's seeds' folds."""
    samples = []
    kind: RunKind
    for kind in ("subjects", "recordings", "blocks"):
        tested = {
            model: sorted({name for folds in seeds for run in folds for name in run.units[kind]})
            for model, seeds in cells.items()
            if all(kind in run.units for folds in seeds for run in folds)
        }
        if not tested:
            continue
        first, names = next(iter(tested.items()))
        others = [model for model in tested if tested[model] != names]
        if others and kind == "subjects":
            raise MixedProtocolsError(
                f"On {dataset}, {first} and {others[0]} were tested on different people, or were "
                "logged with different pseudonym keys. Test both on the same people, with the "
                "same CORTALLY_PSEUDONYM_KEY, or leave one out with -m."
            )
        if not others and len(names) >= FEWEST_UNITS:
            samples.append(_jackknife({model: cells[model] for model in tested}, kind, names))
    return [sample for sample in samples if sample.values]


def _jackknife(
    cells: Mapping[str, Sequence[Sequence[LeaveOut]]], kind: RunKind, names: list[str]
) -> Sample:
    places = {name: place for place, name in enumerate(names)}
    shares, members, values = np.zeros(len(names)), np.ones(len(names), int), {}
    takes_turns = False
    for model, seeds in cells.items():
        runs = [run.units[kind] for folds in seeds for run in folds]
        for units in runs:
            at = [places[name] for name in units]
            n_examples = np.array([unit.n_examples for unit in units.values()])
            shares[at] += n_examples / n_examples.sum()
            members[at] = [unit.n_members for unit in units.values()]
        each = np.array([_of_one_seed(folds, kind, places) for folds in seeds])
        # Groups that change from seed to seed hold the same people, and would pass for others.
        in_first_seed = {name for run in seeds[0] for name in run.units[kind]}
        regrouped = members.max() > 1 and len(in_first_seed) < len(names)
        if np.isfinite(each).all() and not regrouped:
            values[model] = each
        takes_turns |= len(seeds[0]) > 1 if kind == "blocks" else len(runs[0]) < len(names)
    n_votes = sum(run.n_votes for run in next(iter(cells.values()))[0])
    vote = 1 / n_votes if n_votes else 0
    sizes = dict(zip(names, shares.tolist(), strict=True))
    return _sample(kind, sizes, values, members.sum(), takes_turns, vote)


def _of_one_seed(folds: Sequence[LeaveOut], kind: RunKind, places: dict[str, int]) -> np.ndarray:
    """A fold that has no score without a unit is left out with it. If none remains, it is NaN."""
    table = np.tile([run.score for run in folds], (len(places), 1))
    tested = np.zeros(len(places), bool)
    for column, run in enumerate(folds):
        for name, unit in run.units[kind].items():
            table[places[name], column] = np.nan if unit.score is None else unit.score
            tested[places[name]] = True
    scored = np.isfinite(table).sum(axis=1)
    without = np.nansum(table, axis=1) / np.where(scored > 0, scored, np.nan)
    return tested * (without[tested].mean() - without) * math.sqrt(1 - 1 / tested.sum())


def samples_of_table(rows: pd.DataFrame) -> dict[str, list[Sample]]:
    """Take the units of each dataset from the columns of its rows."""
    samples: dict[str, list[Sample]] = {}
    by_kind: dict[Kind, list[str]] = {
        "subjects": ["subject"],
        "recordings": [name for name in ("subject", "recording") if name in rows],
        "folds": ["fold"],
    }
    for kind, columns in by_kind.items():
        if kind.removesuffix("s") not in rows:
            continue
        stated = rows[rows[columns[-1]].notna()]
        units = stated.groupby(columns, dropna=False).ngroup()
        enough = units.groupby(stated["label"]).transform("nunique")
        for label, own in stated[enough >= (2 if kind == "folds" else FEWEST_UNITS)].groupby(
            "label"
        ):
            names = own[columns[-1]].astype(str)
            if len(columns) > 1:
                names = own[columns[0]].astype(str).fillna("") + "/" + names
            scores = own.groupby(["model", "seed", names], dropna=False)["score"].mean().unstack()
            cells = {
                str(model): seeds.to_numpy()
                for model, seeds in scores.groupby(level="model")
                if seeds.notna().all(axis=None)
            }
            if cells and kind == "folds":
                samples.setdefault(label, []).append(_corrected_t(cells, label))
            elif cells:
                n_folds = own["fold"].nunique() if "fold" in own else 0
                takes_turns = n_folds > 1 and own["fold"].groupby(names).nunique().min() < n_folds
                sample = _means(cells, kind, list(scores.columns), takes_turns)
                samples.setdefault(label, []).append(sample)
    return samples


def _means(cells: dict[str, np.ndarray], kind: Kind, names: list[str], takes_turns: bool) -> Sample:
    """Each model has an array of seeds by units, and its score is their mean."""
    n = len(names)
    scale = 1 / math.sqrt(n * (n - 1))
    values = {m: (x - x.mean(axis=1, keepdims=True)) * scale for m, x in cells.items()}
    return _sample(kind, dict.fromkeys(names, 1), values, n, takes_turns)


def _sample(
    kind: Kind,
    sizes: dict[str, float],
    by_seed: dict[str, np.ndarray],
    count: int,
    takes_turns: bool,
    vote: float = 0,
) -> Sample:
    total = sum(sizes.values())
    return Sample(
        kind=kind,
        shares={name: size / total for name, size in sizes.items()},
        values={model: values.mean(axis=0).tolist() for model, values in by_seed.items()},
        seed_noise={
            model: values.var(axis=0).sum() / max(len(values) - 1, 1)
            for model, values in by_seed.items()
        },
        count=count,
        df=effective_df(np.array(list(sizes.values()))),
        vote=vote,
        cross_validated=takes_turns,
    )


def _corrected_t(cells: dict[str, np.ndarray], label: str) -> Sample:
    """Nadeau and Bengio's variance for folds. A model with fewer seeds has them repeated.

    Seeds that each draw new folds add degrees of freedom. Seeds that share their folds agree on
    each, and add few.
    """
    n_seeds, n_folds = max(x.shape for x in cells.values())
    scores = np.array([np.resize(x, (n_seeds, n_folds)) for x in cells.values()])
    scores -= scores.mean(axis=(1, 2), keepdims=True)
    n = n_seeds * n_folds
    values = scores.reshape(len(cells), n) * math.sqrt((1 / n + 1 / (n_folds - 1)) / (n - 1))
    gaps = scores - scores.mean(axis=0) if len(cells) > 1 else scores
    total, shared = (gaps**2).sum(), n_seeds * (gaps.mean(axis=1) ** 2).sum()
    doubt = shared**2 / (n_folds - 1) + (total - shared) ** 2 / max(n - n_folds, 1)
    return Sample(
        kind="folds",
        shares={f"{label}/{place}": 1 / n for place in range(n)},
        values=dict(zip(cells, values.tolist(), strict=True)),
        seed_noise=dict(zip(cells, (values**2).sum(axis=1), strict=True)),
        count=n_folds,
        df=max(total**2 / doubt, 1) if doubt > 0 else n - 1,
    )

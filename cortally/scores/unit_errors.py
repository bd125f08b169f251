"""How each independent unit of a dataset moves each model's score.

The units come from the runs' leave-one-out values, or from a score table's columns ``subject``,
``recording`` and ``fold``.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, model_validator

from cortally.base.errors import InputError, MixedProtocolsError
from cortally.base.hashing import hash_json
from cortally.metrics.leave_out import FEWEST_UNITS, GROUP, LeaveOut, UnitKind

SampleKind = Literal["subjects", "recordings", "blocks", "folds"]
KINDS: tuple[SampleKind, ...] = ("subjects", "recordings", "blocks", "folds")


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
    doubt : float
        The least standard error that a score can have.
    cross_validated : bool
        Whether units that test one fold train another, which multiplies the variance.
    people : str
        A hash of the subjects' names, where those are known and too few to be the units.
    """

    kind: SampleKind
    shares: dict[str, float]
    values: dict[str, list[float]]
    seed_noise: dict[str, float]
    count: int = Field(gt=1)
    df: float = Field(gt=0)
    doubt: float = 0
    cross_validated: bool = False
    people: str = ""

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


FoldsByModel = Mapping[str, Sequence[Sequence[LeaveOut]]]
"""By model, each seed's folds."""


def jackknife(cells: FoldsByModel, dataset: str) -> list[Sample]:
    """Leave each unit out of all runs of one dataset at once."""
    if any(run.lacks_classes for seeds in cells.values() for folds in seeds for run in folds):
        raise InputError(
            f"On {dataset}, a run's test set has only one class, so a score that averages over "
            "classes means nothing there. Log the predictions of all folds together in one run, "
            'or rank by `metric="acc"`.'
        )
    samples = []
    kind: UnitKind
    for kind in ("subjects", "recordings", "blocks"):
        named = {
            model: seeds
            for model, seeds in cells.items()
            if all(kind in run.units for folds in seeds for run in folds)
        }
        tested = {model: _tested(seeds, kind) for model, seeds in named.items()}
        first = next(iter(tested), "")
        others = [model for model in tested if tested[model] != tested[first]]
        if others and kind == "subjects":
            raise MixedProtocolsError(
                f"On {dataset}, {first} and {others[0]} were tested on different people, or were "
                "logged with different pseudonym keys. Test both on the same people, with the "
                "same CORTALLY_PSEUDONYM_KEY, or leave one out with `models`."
            )
        if tested and not others and len(tested[first]) >= FEWEST_UNITS:
            samples.append(_jackknife(named, kind))
    return [sample for sample in samples if sample.values]


def _tested(seeds: Sequence[Sequence[LeaveOut]], kind: UnitKind) -> set[str]:
    """Name a model's units. The people of a group are known only by their run's hash."""
    return {
        f"{name}/{run.people}" if name.startswith(GROUP) else name
        for folds in seeds
        for run in folds
        for name in run.units[kind]
    }


def _jackknife(cells: FoldsByModel, kind: UnitKind) -> Sample:
    seeds = next(iter(cells.values()))
    folds = seeds[0]
    shares: dict[str, float] = defaultdict(float)
    for run in chain(*seeds):
        for name, unit in run.units[kind].items():
            shares[name] += unit.share
    places = {name: place for place, name in enumerate(sorted(shares))}
    by_seed = {
        model: np.array([_of_one_seed(folds, kind, places) for folds in model_seeds])
        for model, model_seeds in cells.items()
    }
    test_sets = {(run.people, *run.units[kind]): run.units[kind] for run in chain(*seeds)}
    count = len(places)
    if any(name.startswith(GROUP) for name in places):
        count = sum(unit.n_members for units in test_sets.values() for unit in units.values())
    sample = _sample(
        kind,
        {name: shares[name] for name in places},
        {model: values for model, values in by_seed.items() if np.isfinite(values).all()},
        count,
        takes_turns=len(test_sets) > 1 or (kind == "blocks" and len(folds) > 1),
    )
    sample.doubt = float(np.mean([run.doubt for run in folds])) / len(folds)
    if kind != "subjects" and all("subjects" in run.units for run in folds):
        sample.people = hash_json(sorted(_tested(seeds, "subjects")))
    return sample


def _of_one_seed(folds: Sequence[LeaveOut], kind: UnitKind, places: dict[str, int]) -> np.ndarray:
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
    by_kind: dict[SampleKind, list[str]] = {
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
        for label, dataset in stated[enough >= (2 if kind == "folds" else FEWEST_UNITS)].groupby(
            "label"
        ):
            names = dataset[columns[-1]].astype(str)
            if len(columns) > 1:
                names = dataset[columns[0]].astype(str).fillna("") + "/" + names
            scores = (
                dataset.groupby(["model", "seed", names], dropna=False)["score"].mean().unstack()
            )
            cells = {str(model): seeds.to_numpy() for model, seeds in scores.groupby(level="model")}
            if kind == "folds":
                cells = {model: x for model, x in cells.items() if np.isfinite(x).all()}
            else:  # Seeds may test people of their own, but every model needs them all.
                cells = {
                    model: x
                    for model, x in cells.items()
                    if np.isfinite(x).any(axis=0).all() and np.isfinite(x).sum(axis=1).min() > 1
                }
            if cells and kind == "folds":
                samples.setdefault(label, []).append(_corrected_t(cells, label))
            elif cells:
                # Units take turns at being tested unless every run has them all.
                runs = [dataset[name] for name in ("model", "seed", "fold") if name in dataset]
                takes_turns = names.groupby(runs, dropna=False).nunique().min() < names.nunique()
                sample = _means(cells, kind, list(scores.columns), takes_turns)
                samples.setdefault(label, []).append(sample)
    return samples


def _means(
    cells: dict[str, np.ndarray], kind: SampleKind, names: list[str], takes_turns: bool
) -> Sample:
    """Each model has an array of seeds by units, and a seed's score is the mean of its own."""
    values = {}
    for model, scores in cells.items():
        n = np.isfinite(scores).sum(axis=1, keepdims=True)
        centred = np.nan_to_num(scores - np.nanmean(scores, axis=1, keepdims=True))
        values[model] = centred / np.sqrt(n * (n - 1))
    sizes = np.isfinite(next(iter(cells.values()))).sum(axis=0).tolist()
    return _sample(kind, dict(zip(names, sizes, strict=True)), values, len(names), takes_turns)


def _sample(
    kind: SampleKind,
    sizes: Mapping[str, float],
    by_seed: dict[str, np.ndarray],
    count: int,
    takes_turns: bool,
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
        cross_validated=takes_turns,
    )


def _corrected_t(cells: dict[str, np.ndarray], label: str) -> Sample:
    """Nadeau and Bengio's variance for folds. A model with fewer seeds has them repeated.

    It is split into what the seeds share on each fold, and the rest. Seeds that draw new folds
    then give the usual test, and seeds that share their folds do not count as more folds.
    """
    n_seeds, k = max(x.shape for x in cells.values())
    scores = np.array([np.resize(x, (n_seeds, k)) for x in cells.values()])
    scores -= scores.mean(axis=2, keepdims=True)
    shared = scores.mean(axis=1, keepdims=True)
    parts = (
        shared[:, 0] * math.sqrt((1 / k + 1 / (k - 1)) / (k - 1)),
        (scores - shared).reshape(len(cells), -1) / (math.sqrt(n_seeds) * (k - 1)),
    )
    values = np.hstack(parts)
    first, second = (
        part.var(axis=0).sum() if len(cells) > 1 else (part**2).sum() for part in parts
    )
    doubt = (first**2 + second**2 / max(n_seeds - 1, 1)) / (k - 1)
    return Sample(
        kind="folds",
        shares={f"{label}/{place}": 1 / values.shape[1] for place in range(values.shape[1])},
        values=dict(zip(cells, values.tolist(), strict=True)),
        seed_noise=dict(zip(cells, (values**2).sum(axis=1), strict=True)),
        count=k,
        df=(first + second) ** 2 / doubt if doubt > 0 else k - 1,
    )

"""What happens to cells without a score."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from cortally.base.errors import IncompleteBenchmarkError, RunChoiceError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.scores.grid import Dataset, Grid, dataset_labels
from cortally.scores.model_variants import stated
from cortally.scores.repeats import has_reason, lacking_parts
from cortally.scores.table import GAP_POLICIES, base_name, excluding, rows_named, texts
from cortally.tracking.schema import FLOOR_MODELS

Missing = Literal["raise", "drop-models", "drop-datasets", "floor", "ignore"]
UNSCORED = "finished without the score"


class FailedSeedsError(IncompleteBenchmarkError, RunChoiceError):
    """A cell has seeds that never succeeded."""


def settle_gaps(grid: Grid, table: pd.DataFrame, missing: Missing) -> Grid:
    """Apply the policy to the empty cells and to the rows of ``table`` that are not finite."""
    exempt = not_applicable(grid, table) & np.isnan(grid.cells)
    if exempt.any():
        warn(f"Not applicable, and so not counted: {listing(_named(grid, exempt))}.")
    rows = table.assign(label=dataset_labels(table))
    checked = _checked(grid, rows)
    explained = has_reason(rows)
    _report_reasons(rows[checked & explained], missing)
    checked &= ~explained
    _report_unusable(rows[checked & ~np.isfinite(rows["score"])], missing)
    _report_parts(lacking_parts(rows, checked), missing)
    _report_survivors(rows[checked & texts(rows, "failed_seeds").notna()])
    gaps = np.isnan(grid.cells) & ~exempt
    if missing != "raise" and grid.has_non_references:
        grid, gaps = _settle_non_references(grid, gaps, missing)
    if gaps.any():
        grid = _apply(grid, gaps, missing)
    models = grid.models
    counts = np.count_nonzero(~np.isnan(grid.runs), axis=-1)
    empty = [m for m, n in zip(grid.models, counts, strict=True) if not n.any()]
    if empty:
        warn(f"Left out, having no score at all: {listing(empty)}.")
        grid = grid.select([model for model in grid.models if model not in empty])
    means = table["seed"].isna() & pd.notna(table.get("sd"))
    summarised = sorted(set(table.loc[means, "model"]) & set(models))
    if summarised:
        warn(
            f"The scores of {listing(summarised, limit=4)} are means without their seeds' scores. "
            "Each counts as one run, and gives no interval over seeds."
        )
    counts = counts[[model not in summarised for model in models]]
    present = np.unique(counts[counts > 0])
    if len(present) > 1:
        warn(
            f"Cells have from {present[0]} to {present[-1]} seeds. Every dataset keeps the same "
            "weight."
        )
    return grid


def _settle_non_references(
    grid: Grid, gaps: np.ndarray, missing: Missing
) -> tuple[Grid, np.ndarray]:
    """The references decide which datasets count, so that no other model adds or removes one."""
    is_reference, labels = grid.is_reference, np.array(grid.labels, object)
    foreign = np.isnan(grid.cells[is_reference]).all(axis=0) & gaps[is_reference].any(axis=0)
    if foreign.any() and not foreign.all():
        warn(f"Left out, since no reference model has a score there: {listing(labels[foreign])}.")
        grid, gaps = grid.select(datasets=labels[~foreign]), gaps[:, ~foreign]
    if missing == "drop-datasets":
        short = gaps[:, ~gaps[is_reference].any(axis=0)].any(axis=1)
        if short.any():
            models = np.array(grid.models, object)
            warn(f"Left out, lacking a dataset that all references have: {listing(models[short])}.")
            grid, gaps = grid.select(models[~short]), gaps[~short]
    return grid, gaps


def _apply(grid: Grid, gaps: np.ndarray, missing: Missing) -> Grid:
    count, cells = counted(int(gaps.sum()), "missing cell"), listing(_named(grid, gaps))
    if missing == "raise":
        raise IncompleteBenchmarkError(
            f"The table has {count}: {cells}. Run what is missing, or go on with {GAP_POLICIES}."
        )
    if missing in ("floor", "ignore"):
        effect = "given normalised score 0 and the last rank" if missing == "floor" else "ignored"
        warn(f"{count} {effect} (missing: {missing}): {cells}.")
        return replace(grid, floored=gaps) if missing == "floor" else grid
    by_model = missing == "drop-models"
    names = np.array(grid.models if by_model else grid.labels, dtype=object)
    bad = gaps.any(axis=1 if by_model else 0)
    if bad.all():
        raise IncompleteBenchmarkError(
            f"With {missing}, nothing is left: the table has {count}: {cells}. Run what is "
            f"missing, or choose another of {GAP_POLICIES}."
        )
    warn(f"Left out for {count} (missing: {missing}): {listing(names[bad], limit=30)}.")
    return grid.select(models=names[~bad]) if by_model else grid.select(datasets=names[~bad])


def _checked(grid: Grid, rows: pd.DataFrame) -> pd.Series:
    """Floors are checked even when they are not ranked, since they set everyone's scale."""
    models = rows["model"].unique()
    floors = [model for model in models if base_name(model) in FLOOR_MODELS]
    exempt = rows["model"].isin([model for model in floors if base_name(model) == "dummy"])
    exempt &= rows["label"].isin([d.label for d in grid.datasets if _needs_variation(d)])
    return rows["label"].isin(grid.labels) & rows["model"].isin([*grid.models, *floors]) & ~exempt


def _report_reasons(rows: pd.DataFrame, missing: Missing) -> None:
    if rows.empty:
        return
    each = dict.fromkeys(f"{r.model} on {r.label} {r.missing_because}" for r in rows.itertuples())
    fault = listing(each, limit=4, separator="; ")
    if missing == "raise":
        others = "attributes.status = 'FINISHED'"
        unscored = rows.loc[rows["missing_because"].str.endswith(UNSCORED), "run_id"]
        if len(unscored):
            others += f" AND {excluding(list(unscored))}"
        raise FailedSeedsError(
            f"Some seeds never succeeded, and the others alone would flatter their model: {fault}. "
            f"Run them again, rank other models with `models`, or count those cells as missing "
            f"with {GAP_POLICIES}. If the model was not the cause, leave the runs out with "
            f"`filter={others!r}`."
        )
    warn(f"Counted as missing, with all its seeds: {fault}.")


def _report_survivors(rows: pd.DataFrame) -> None:
    """An export counts its finished runs, and says which seeds of their cells are lost."""
    if rows.empty:
        return
    each = (f"{r.model} on {r.label} (seed {r.failed_seeds})" for r in rows.itertuples())
    warn(
        f"Some seeds never succeeded: {listing(dict.fromkeys(each), limit=4, separator='; ')}. The "
        "other seeds may flatter a model, so it is called better only if that holds without those "
        "datasets. If it was not the cause, delete the failed runs' rows from the export."
    )


def _report_parts(faults: list[str], missing: Missing) -> None:
    if not faults:
        return
    fault = listing(faults, limit=4, separator="; ")
    if missing == "raise":
        raise IncompleteBenchmarkError(
            "A score is the mean over all of its dataset's folds, subjects and recordings, but "
            f"{fault}. Run what is missing, or count such a seed as missing with {GAP_POLICIES}."
        )
    warn(f"Counted as missing, a score being the mean over the whole dataset: {fault}.")


def _report_unusable(rows: pd.DataFrame, missing: Missing) -> None:
    if rows.empty:
        return
    cells = dict.fromkeys(f"{r.model} on {r.label} ({r.metric})" for r in rows.itertuples())
    fault = f"NaN, infinite or absent in {rows_named(rows)}: {listing(cells, limit=4)}"
    if missing == "raise":
        raise IncompleteBenchmarkError(
            f"The score is {fault}. Correct it, or count its cell as missing with {GAP_POLICIES}."
        )
    warn(f"Counted as missing, with the other scores of its cell, the score being {fault}.")


def not_applicable(grid: Grid, table: pd.DataFrame) -> np.ndarray:
    """A constant has no correlation, fMRI no handcrafted pipeline, and runs name what else."""
    fmri = set(table.loc[table["modality"] == "fmri", "task"]) if "modality" in table else set()
    bases = stated(table, "base_model")
    models = np.array([base_name(bases.get(model, model)) for model in grid.models])[:, None]
    correlations = np.array([_needs_variation(d) for d in grid.datasets])
    on_fmri = np.array([dataset.task in fmri for dataset in grid.datasets])
    exempt = ((models == "dummy") & correlations) | ((models == "handcrafted") & on_fmri)
    if "not_applicable" in table:
        stems = [base_name(bases.get(model, model.partition(" (")[0])) for model in grid.models]
        named = table["not_applicable"].groupby(dataset_labels(table)).first().dropna()
        for j, label in enumerate(grid.labels):
            exempt[:, j] |= np.isin(stems, [*map(base_name, str(named.get(label, "")).split())])
    return exempt | _outside_limits(grid, table)


def _outside_limits(grid: Grid, table: pd.DataFrame) -> np.ndarray:
    """A model's runs list the modalities and objectives that it applies to, unless that is all."""
    outside = np.zeros(grid.floored.shape, bool)
    limits = stated(table, "applies_to")
    if limits.empty:
        return outside
    for column in table.columns.intersection(["modality", "objective"]):
        traits = table[column].groupby(dataset_labels(table)).first().reindex(grid.labels)
        for row, model in enumerate(grid.models):
            if model in limits:
                outside[row] |= (traits.notna() & ~traits.isin(limits[model].split())).to_numpy()
    return outside


def _named(grid: Grid, mask: np.ndarray) -> list[str]:
    labels = grid.labels
    return [f"{grid.models[i]} on {labels[j]}" for i, j in np.argwhere(mask)]


def _needs_variation(dataset: Dataset) -> bool:
    info = dataset.natural
    return info is not None and info.needs_variation

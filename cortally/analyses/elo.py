"""Analyses that count how often one model beats another."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cortally.analyses.ranks import ranking_result
from cortally.analyses.result import EloResult, Result
from cortally.analyses.scores import Scores
from cortally.plotting.charts import matrix_drawing, pair_matrix
from cortally.stats import elo
from cortally.stats.distribution import improvement_table
from cortally.stats.elo import elo_table
from cortally.stats.pairs import choose_pairs
from cortally.stats.ranks import mean_ranks
from cortally.stats.units import Unit, Units


def win_rates(data: Scores, tie_threshold: float | None, unit: Unit | None) -> EloResult:
    """Rank by the share of games won."""
    data = data.among_references()
    units = data.ranked_units(unit)
    table, shared = _win_rates(units, elo.outcomes(units, tie_threshold))
    return EloResult(
        title="Win rates",
        method=f"A win rate is the share of {units} on which a model's seed mean beats another's, "
        "ties counting half.",
        table=table,
        settings={"tie_threshold": tie_threshold, **units.counts},
        _drawing=shared["_winrate_drawing"],
        **shared,
    )


def elo_ranking(
    data: Scores,
    n_bootstrap: int,
    seed: int | None,
    tie_threshold: float | None,
    calibration: str | None,
    unit: Unit | None,
) -> EloResult:
    """Rank by a Bradley-Terry fit to the games."""
    data = data.among_references()
    units = data.ranked_units(unit)
    results = elo.outcomes(units, tie_threshold)
    return EloResult(
        **ranking_result(
            "Elo",
            f"Elo, with a 95% interval over resampled {units.unit}s",
            elo_table(units.models, results, n_bootstrap, seed, calibration),
            method=f"Elo is a Bradley-Terry fit to the wins of seed means on {units}, with "
            f"{calibration or 'the average model'} at 1000.",
            settings={
                "n_bootstrap": n_bootstrap,
                "random_state": seed or 0,
                "tie_threshold": tie_threshold,
                "calibration_model": calibration,
                **units.counts,
            },
            **_win_rates(units, results)[1],
        )
    )


def probability_of_improvement(
    data: Scores,
    reference: str | None,
    pairs: Sequence[Sequence[str]] | None,
    n_bootstrap: int,
    seed: int | None,
    unit: Unit | None,
) -> Result:
    """Give the chance that a run of one model beats a run of another."""
    units = data.ranked_units(unit)
    chosen = choose_pairs(units.models, reference, pairs)
    table = improvement_table(units, chosen, n_bootstrap, seed)
    order = list(mean_ranks(data.grid, unit=unit)["model"])
    matrix = pair_matrix(table, table["probability"], 1 - table["probability"], order)
    title, scale = "Probability of improvement", "Probability that the row's run is better"
    return Result(
        title=title,
        method="The probability of improvement is the chance that a run of one model beats a run "
        f"of the other, averaged over {units}. Its 95% interval covers seeds only.",
        table=table,
        settings={"n_bootstrap": n_bootstrap, "random_state": seed or 0, **units.counts},
        _drawing=partial(matrix_drawing, matrix, title, scale, colors="RdBu"),
    )


def _win_rates(units: Units, results: np.ndarray) -> tuple[pd.DataFrame, dict[str, Any]]:
    table, matrix = elo.win_rates(units.models, results)
    scale = f"Share of {units.unit}s on which the row wins"
    drawing = partial(matrix_drawing, matrix, "Win rates", scale, colors="RdBu")
    return table, {"winrate_matrix": matrix, "_winrate_drawing": drawing}

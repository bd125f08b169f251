"""Win rates and Elo ratings: how often one model beats another."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cortally.analyses.declaration import define_analysis, on_request
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.plotting.charts import matrix_drawing
from cortally.plotting.style import Drawing
from cortally.stats import elo
from cortally.stats.units import Unit, Units

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class EloResult(Result):
    """Ratings or win rates. ``winrate_matrix`` has each row's rate against each column."""

    winrate_matrix: pd.DataFrame
    _winrate_drawing: Callable[[], Drawing]

    def plot_winrate(
        self,
        ax: "Axes | None" = None,
        *,
        figsize: tuple[float, float] | None = None,
        title: str | None = None,
    ) -> "Figure":
        """Draw the matrix of win rates."""
        return self._plot(self._winrate_drawing(), ax, figsize, None, title)


@define_analysis(when=on_request)
def win_rates(
    scores: Scores, tie_threshold: float | None = None, *, unit: Unit | None = None
) -> EloResult:
    """Rank by the share of games won. Normalised differences up to the threshold are ties."""
    scores = scores.among_references()
    units = scores.ranked_units(unit)
    table, shared = _win_rates(units, elo.outcomes(units, tie_threshold))
    return EloResult(
        title="Win rates",
        method=f"A win rate is the share of {units} on which a model's seed mean beats another's, "
        "ties counting half.",
        table=table,
        settings={"tie_threshold": tie_threshold, **units.counts},
        drawing=shared["_winrate_drawing"],
        **shared,
    )


@define_analysis(when=on_request, separate_test=True)
def elo_ranking(
    scores: Scores,
    n_bootstrap: int = 1000,
    random_state: int | None = None,
    tie_threshold: float | None = None,
    calibration_model: str | None = None,
    *,
    unit: Unit | None = None,
) -> EloResult:
    """Rank by Elo, with the mean or ``calibration_model`` at 1000."""
    scores = scores.among_references()
    units = scores.ranked_units(unit)
    results = elo.outcomes(units, tie_threshold)
    return EloResult.ranking(
        "Elo",
        f"Elo, with a 95% interval over resampled {units.unit}s",
        elo.elo_table(units.models, results, n_bootstrap, random_state, calibration_model),
        method=f"Elo is a Bradley-Terry fit to the wins of seed means on {units}, with "
        f"{calibration_model or 'the average model'} at 1000.",
        settings={
            "n_bootstrap": n_bootstrap,
            "random_state": random_state or 0,
            "tie_threshold": tie_threshold,
            "calibration_model": calibration_model,
            **units.counts,
        },
        **_win_rates(units, results)[1],
    )


def _win_rates(units: Units, results: np.ndarray) -> tuple[pd.DataFrame, dict[str, Any]]:
    table, matrix = elo.win_rates(units.models, results)
    scale = f"Share of {units.unit}s on which the row wins"
    drawing = partial(matrix_drawing, matrix, "Win rates", scale, colors="RdBu")
    return table, {"winrate_matrix": matrix, "_winrate_drawing": drawing}

"""How far each model's raw score is from the best: performance profiles and improvability."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from cortally.analyses.declaration import define_analysis, on_request, with_references
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.plotting.charts import draw_steps, steps_size
from cortally.plotting.style import Drawing, Looks
from cortally.stats import profiles
from cortally.stats.aggregates import improvability
from cortally.stats.units import Unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ProfileResult(Result):
    """Performance profiles. ``aup`` is the area under each; compare it within one table only."""

    aup: pd.Series


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ImprovabilityResult(Result):
    """Improvability. ``per_dataset`` has each model's error beside the best one."""

    per_dataset: pd.DataFrame


@define_analysis(when=with_references)
def performance_profiles(scores: Scores, *, unit: Unit | None = None) -> ProfileResult:
    """Compute how often each model's raw score is within a factor of the best."""
    scores = scores.among_references()
    over, counts = scores.over_units(unit)
    curves = profiles.performance_profiles(scores.grid, unit)
    return ProfileResult(
        title="Performance profiles",
        method=f"A performance profile shows the share of {over} on which a model's raw score is "
        "within a factor τ of the best one.",
        table=curves.table,
        aup=curves.areas,
        settings=counts,
        drawing=partial(_profile_drawing, curves.table, counts["unit"]),
    )


@define_analysis("improvability", when=on_request)
def improvability_ranking(scores: Scores, *, unit: Unit | None = None) -> ImprovabilityResult:
    """Rank by the percentage of raw error that the best model avoids. Lower is better."""
    scores = scores.among_references()
    over, counts = scores.over_units(unit)
    table, terms = improvability(scores.grid, unit)
    return ImprovabilityResult.ranking(
        "Improvability",
        "Improvability in percent (lower is better)",
        table,
        method="Improvability is the percentage of a model's raw error that the best model "
        f"avoids, averaged over {over}.",
        settings=counts,
        per_dataset=terms,
    )


def _profile_drawing(table: pd.DataFrame, unit: str) -> Drawing:
    """Draw performance profiles on a log axis."""
    from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullLocator

    largest = table["tau"].max()

    def draw(ax: "Axes", looks: Looks) -> None:
        right = max(largest**1.05, 1.01)
        ends = table.drop_duplicates("model", keep="last").assign(tau=right)
        draw_steps(ax, pd.concat([table, ends]), "fraction_within_tau", looks)
        ax.set_xscale("log")
        ax.set_xlim(1, right)
        steps = (1, 2, 5) if right < 1000 else (1,)
        ax.xaxis.set_major_locator(MaxNLocator(6) if right < 5 else LogLocator(subs=steps))
        ax.xaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        ax.set_xlabel("Factor τ from the best raw score")
        ax.set_ylabel(f"Share of {unit}s within τ")

    return Drawing("Performance profiles", steps_size(table), draw)

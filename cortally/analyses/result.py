"""What an analysis returns: a table, a figure of it, and how it was made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from cortally.analyses.error_model import ErrorModel
    from cortally.plotting.style import Drawing, Look


def scoped(title: str, scope: str | None) -> str:
    """Return a title with its scope, if there is one."""
    return f"{title} ({scope})" if scope else title


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """The result of one analysis.

    Attributes
    ----------
    title, method : str
        What was computed, and how, in words.
    table : DataFrame
    settings : dict
        The arguments in force, and the counts that the result rests on.
    notes : tuple of str
        What was left out or assumed.
    scope : str
        The modality and the fraction of the training data, where the title alone would mislead.
    """

    title: str
    method: str
    table: pd.DataFrame
    settings: dict[str, Any]
    notes: tuple[str, ...] = ()
    scope: str | None = None
    _drawing: "Callable[[], Drawing]"
    _all_models: tuple[str, ...] = ()

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        figsize: tuple[float, float] | None = None,
        model_colors: Mapping[str, Any] | Sequence[Any] | None = None,
        title: str | None = None,
    ) -> "Figure":
        """Draw the result, on ``ax`` or on a new pyplot figure, and return the figure.

        ``model_colors`` maps models to colours, or lists colours in the order of the table.
        """
        return self._plot(self._drawing(), ax, figsize, model_colors, title)

    def _plot(
        self,
        drawing: "Drawing",
        ax: "Axes | None",
        figsize: tuple[float, float] | None,
        model_colors: Mapping[str, Any] | Sequence[Any] | None,
        title: str | None,
    ) -> "Figure":
        # evaluma takes the size, or the title, first.
        if isinstance(ax, tuple | list):
            ax, figsize = None, tuple(ax)
        elif isinstance(ax, str):
            ax, title = None, ax
        if model_colors is not None and not isinstance(model_colors, Mapping):
            order = dict.fromkeys(self.table.get("model", self._all_models))
            model_colors = dict(zip(order, model_colors, strict=False))
        if ax is None:
            from matplotlib import pyplot

            _, ax = pyplot.subplots(figsize=figsize or drawing.size, layout="constrained")
        return self._scoped(drawing).on(ax, self._looks(model_colors or {}), title)

    def figure(self) -> "Figure":
        """Draw the result on a figure for saving, which pyplot neither shows nor keeps."""
        return self._scoped(self._drawing()).figure(self._looks({}))

    def _scoped(self, drawing: "Drawing") -> "Drawing":
        return replace(drawing, title=f"{drawing.title}\n{self.scope}") if self.scope else drawing

    def _looks(self, colors: Mapping[str, Any]) -> "dict[str, Look]":
        from cortally.plotting.style import model_looks

        looks = model_looks(self._all_models).items()
        return {model: replace(look, color=colors.get(model, look.color)) for model, look in looks}

    def __repr__(self) -> str:
        table = self.table.to_string(index=False, max_rows=60)
        return "\n".join(
            [scoped(self.title, self.scope), table, *(f"Note: {note}" for note in self.notes)]
        )

    def _repr_html_(self) -> str:
        table = self.table.to_html(
            index=False, max_rows=60, classes="tex2jax_ignore mathjax_ignore"
        )
        texts = "".join(f"<p>{escape(text)}</p>" for text in (self.method, *self.notes))
        return f"<b>{escape(scoped(self.title, self.scope))}</b>{table}{texts}"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BayesianResult(Result):
    """Posterior probabilities of pairs. ``verdicts`` adds each pair's count and its verdict."""

    reference: str | None
    verdicts: pd.DataFrame


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class StandingsResult(Result):
    """Mean normalised scores, best first. What the scores cannot support is blank."""

    _gathered: "ErrorModel"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SubjectTestResult(Result):
    """Tests on each task. ``per_subject`` has each subject's jackknife value of a difference."""

    per_subject: pd.DataFrame


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GateResult(Result):
    """Whether a candidate met the requirement, and the same in a ``sentence``."""

    passed: bool
    sentence: str


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class EstimateResult(Result):
    """``estimates`` has mean ranks and places from a partial grid, and ``sentences`` says them."""

    estimates: pd.DataFrame
    sentences: list[str]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ChangeResult(Result):
    """Two benchmarks. ``changes`` lists each option, model, dataset and score that differs."""

    changes: pd.DataFrame
    sentences: list[str]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ProfileResult(Result):
    """Performance profiles. ``aup`` is the area under each; compare it within one table only."""

    aup: pd.Series


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ImprovabilityResult(Result):
    """Improvability. ``per_dataset`` has each model's error beside the best one."""

    per_dataset: pd.DataFrame


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CheckpointResult(Result):
    """Checkpoints by step, then references. ``per_task`` has their raw scores on each task."""

    per_task: pd.DataFrame


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class EloResult(Result):
    """Ratings or win rates. ``winrate_matrix`` has each row's rate against each column."""

    winrate_matrix: pd.DataFrame
    _winrate_drawing: "Callable[[], Drawing]"

    def plot_winrate(
        self,
        ax: "Axes | None" = None,
        *,
        figsize: tuple[float, float] | None = None,
        title: str | None = None,
    ) -> "Figure":
        """Draw the matrix of win rates."""
        return self._plot(self._winrate_drawing(), ax, figsize, None, title)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class FrequentistResult(Result):
    """Friedman's test and its post-hoc pairs.

    ``cd`` is Nemenyi's critical difference, and None for Wilcoxon-Holm. ``groups`` are the bars
    of the diagram; where they and ``table`` differ, the table is right.
    """

    avg_ranks: pd.Series
    friedman_statistic: float
    friedman_p_value: float
    cd: float | None
    alpha: float
    reference: str | None
    groups: list[list[str]]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class StepDownResult(Result):
    """IBL ranks. ``by_task`` has each task's mean rank, and ``scores`` its reported score."""

    by_task: pd.DataFrame
    scores: pd.DataFrame


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RankSensitivityResult(Result):
    """Two rankings, with Kendall's tau-b and Spearman's rho; NaN where they are undefined."""

    tau: float
    tau_ci: tuple[float, float]
    p_value: float
    rho: float
    cond_a: str
    cond_b: str
    agg: str

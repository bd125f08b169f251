"""What an analysis returns: a table, a figure of it, and how it was made."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from cortally.report.figures.style import Drawing, Look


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
    """

    title: str
    method: str
    table: pd.DataFrame
    settings: dict[str, Any]
    notes: tuple[str, ...] = ()
    _drawing: "Callable[[], Drawing]"
    _all_models: tuple[str, ...] = ()

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        figsize: tuple[float, float] | None = None,
        model_colors: Mapping[str, Any] | None = None,
        title: str | None = None,
    ) -> "Figure":
        """Draw the result, on ``ax`` or on a new pyplot figure, and return the figure."""
        drawing = self._drawing()
        if ax is None:
            from matplotlib import pyplot

            _, ax = pyplot.subplots(figsize=figsize or drawing.size, layout="constrained")
        return drawing.on(ax, self._looks(model_colors or {}), title)

    def figure(self) -> "Figure":
        """Draw the result on a figure for saving, which pyplot neither shows nor keeps."""
        return self._drawing().figure(self._looks({}))

    def _looks(self, colors: Mapping[str, Any]) -> "dict[str, Look]":
        from cortally.report.figures.style import model_looks

        looks = model_looks(self._all_models).items()
        return {model: replace(look, color=colors.get(model, look.color)) for model, look in looks}

    def __repr__(self) -> str:
        table = self.table.to_string(index=False, max_rows=60)
        return "\n".join([self.title, table, *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        table = self.table.to_html(
            index=False, max_rows=60, classes="tex2jax_ignore mathjax_ignore"
        )
        texts = "".join(f"<p>{escape(text)}</p>" for text in (self.method, *self.notes))
        return f"<b>{escape(self.title)}</b>{table}{texts}"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BayesianResult(Result):
    """Posterior probabilities of pairs. ``verdicts`` adds each pair's count and its verdict."""

    reference: str | None
    verdicts: pd.DataFrame


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ProfileResult(Result):
    """Performance profiles. ``aup`` is the area under each; compare it within one table only."""

    aup: pd.Series

"""What every analysis returns: a table, a figure of it, and how it was made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from cortally.base.errors import InputError
from cortally.plotting.charts import ranking_drawing
from cortally.plotting.style import Drawing, Look, model_looks

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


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
    drawing : callable, optional
        Returns the :class:`Drawing` of its figure, and is called only when that is drawn.
    """

    title: str
    method: str
    table: pd.DataFrame
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    scope: str | None = None
    drawing: Callable[[], Drawing] | None = None
    _all_models: tuple[str, ...] = ()
    _rows_named: Callable[[list[str]], Sequence[str]] = list
    _drawing_of: Callable[[pd.DataFrame], Drawing] | None = None

    @classmethod
    def ranking(cls, title: str, axis: str, table: pd.DataFrame, **fields: Any) -> Self:
        """Make a result whose figure has a dot for each ``model``, at the table's second column.

        ``axis`` says what that column holds. ``CI_low`` and ``CI_high`` are drawn as lines.
        """
        draw = partial(ranking_drawing, column=table.columns[1], title=title, axis=axis)
        drawing = partial(draw, table)
        return cls(title=title, table=table, drawing=drawing, _drawing_of=draw, **fields)

    def _passing_over(self, models: Sequence[str]) -> Self:
        """In a ranking, list these models last, and leave them out of the figure."""
        if self._drawing_of is None or not models:
            return self
        is_passed = self.table["model"].isin(models)
        others = self.table[~is_passed]
        if others.empty or not is_passed.any():
            return self
        table = pd.concat([others, self.table[is_passed]], ignore_index=True)
        return replace(self, table=table, drawing=partial(self._drawing_of, others))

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
        drawing: Drawing,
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

    def _drawing(self) -> Drawing:
        if self.drawing is None:
            raise InputError(f"The result {self.title!r} has no figure. Use its table.")
        return self.drawing()

    def _scoped(self, drawing: Drawing) -> Drawing:
        return replace(drawing, title=f"{drawing.title}\n{self.scope}") if self.scope else drawing

    def _looks(self, colors: Mapping[str, Any]) -> dict[str, Look]:
        colors = {row: color for name, color in colors.items() for row in self._rows_named([name])}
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

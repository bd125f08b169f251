"""What the suites hand over to be written."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from cortally.plotting.style import stamped

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class SuiteFigure:
    """How to draw a figure that pyplot does not know of, and the words that go with it."""

    title: str
    caption: str
    draw: Callable[[], "Figure"]
    table: pd.DataFrame | None = None


@dataclass(frozen=True)
class SuiteOutputs:
    """Tables, figures and JSON records, each by the stem of its files."""

    scope: str = ""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: dict[str, SuiteFigure] = field(default_factory=dict)
    records: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    def add_figure(
        self, stem: str, title: str, draw: Callable[[], "Figure"], *sentences: str
    ) -> None:
        """Add a figure whose caption is those of the sentences that are not empty."""
        caption = " ".join(filter(None, sentences))
        self.figures[stem] = SuiteFigure(title, caption, lambda: stamped(draw(), self.scope))

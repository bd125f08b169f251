"""What all figures share: each model's look, literal text, and the canvas."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


# Okabe and Ito's colours without the yellow, then three of Paul Tol's: safe for colour blindness.
_COLORS = [
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288"),
]
_MARKERS = "os^Dv"
_LINES = ["-", "--", ":", "-."]
_WRAP = 36
_TOP = 0.4


@dataclass(frozen=True)
class Look:
    """How one model is drawn. Past ten models, colours repeat with another marker and line."""

    color: Any
    marker: str
    line: str


Looks = Mapping[str, Look]


@dataclass(frozen=True)
class Drawing:
    """A figure that is not drawn yet.

    Attributes
    ----------
    title : str
    size : tuple of float
        The width and height in inches.
    draw : callable
        Takes matplotlib's ``Axes``, and a mapping from each model to its ``color``, ``marker``
        and ``line``, which are the same in all figures.
    """

    title: str
    size: tuple[float, float]
    draw: Callable[["Axes", Looks], None]

    def on(self, ax: "Axes", looks: Looks, title: str | None = None) -> "Figure":
        """Draw on ``ax``, and return its figure."""
        ax.spines[["top", "right"]].set_visible(False)
        ax.set_axisbelow(True)
        self.draw(ax, looks)
        ax.set_title(literal(self.title) if title is None else title, loc="left", fontsize=11)
        return ax.get_figure(root=True)  # type: ignore[return-value]

    def figure(self, looks: Looks) -> "Figure":
        """Draw on a new figure that pyplot does not know of."""
        from matplotlib.figure import Figure

        return self.on(Figure(self.size, layout="constrained").add_subplot(), looks)


def stamped(figure: "Figure", scope: str) -> "Figure":
    """Write in the top right corner what the figure's scores are limited to, if anything."""
    from matplotlib.transforms import offset_copy

    if scope:
        place = offset_copy(figure.transFigure, figure, -4, -3, units="points")
        figure.text(1, 1, literal(scope), transform=place, ha="right", va="top", fontsize=8)
    return figure


def model_looks(models: Sequence[str]) -> dict[str, Look]:
    """Give each model a look by its place in ``models``."""
    looks = {}
    for index, model in enumerate(models):
        lap, color = divmod(index, len(_COLORS))
        looks[model] = Look(
            _COLORS[color], _MARKERS[lap % len(_MARKERS)], _LINES[lap % len(_LINES)]
        )
    return looks


def literal(text: str) -> str:
    """Keep matplotlib from reading dollar signs as mathematics."""
    return text.replace("$", r"\$")


def label(name: str) -> str:
    """Return a name as an axis or legend shows it: literal, and on two lines if it is long."""
    name = " ".join(name.split())
    if len(name) > 2 * _WRAP:
        name = f"{name[: _WRAP + 10]}…{name[-(_WRAP - 11) :]}"
    if len(name) <= _WRAP:
        return literal(name)
    gaps = [i for i in range(len(name) - _WRAP, _WRAP + 1) if name[i - 1] in " _-/"]
    cut = min(gaps or [(len(name) + 1) // 2], key=lambda i: abs(2 * i - len(name)))
    return literal(f"{name[:cut]}\n{name[cut:]}")


def name_rows(ax: "Axes", names: Sequence[str]) -> None:
    """Give the axes a row for each name, the first on top."""
    ax.set_yticks(range(len(names)), [label(name) for name in names], fontsize=9)
    ax.set_ylim(len(names) - 0.5, -0.5)


def label_inches(names: Sequence[str]) -> float:
    """Return about how wide the widest label is."""
    return 0.085 * min(_WRAP, max(map(len, names), default=0))


def rows_inches(names: Sequence[str]) -> float:
    """Return the height of a figure with a row for each name."""
    row = 0.36 if any(len(name) > _WRAP for name in names) else 0.28
    return min(1.3 + row * len(names), 60)


def wrapped(text: str, width: int = 70) -> str:
    """Return a sentence as an axis label."""
    return literal(textwrap.fill(text, width))


def framed(size: tuple[float, float], left: float, right: float, bottom: float) -> "Figure":
    """Return an empty figure whose subplots keep these margins. All lengths are in inches."""
    from matplotlib.figure import Figure

    width, height = size
    figure = Figure(size)
    figure.subplots_adjust(
        left / width, bottom / height, 1 - right / width, 1 - _TOP / height, 0.06
    )
    return figure

"""A step curve for each model."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullLocator

from cortally.report.figures.style import Drawing, Looks, label, label_inches, rows_inches


def profile_drawing(table: pd.DataFrame, unit: str) -> Drawing:
    """Draw performance profiles on a log axis."""
    largest = table["tau"].max()

    def draw(ax: Axes, looks: Looks) -> None:
        right = max(largest**1.05, 1.01)
        ends = table.drop_duplicates("model", keep="last").assign(tau=right)
        _steps(ax, pd.concat([table, ends]), "fraction_within_tau", looks)
        ax.set_xscale("log")
        ax.set_xlim(1, right)
        steps = (1, 2, 5) if right < 1000 else (1,)
        ax.xaxis.set_major_locator(MaxNLocator(6) if right < 5 else LogLocator(subs=steps))
        ax.xaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        ax.set_xlabel("Factor τ from the best raw score")
        ax.set_ylabel(f"Share of {unit}s within τ")

    return Drawing("Performance profiles", _size(table), draw)


def distribution_drawing(table: pd.DataFrame) -> Drawing:
    """Draw score distributions with their bands."""

    def draw(ax: Axes, looks: Looks) -> None:
        for model, rows in table.dropna(subset="CI_low").groupby("model"):
            band = rows["tau"], rows["CI_low"], rows["CI_high"]
            ax.fill_between(*band, step="post", color=looks[model].color, alpha=0.15, linewidth=0)
        _steps(ax, table, "fraction_above_tau", looks)
        ax.set_xlabel("Normalised score τ")
        ax.set_ylabel("Share of runs above τ")

    return Drawing("Score distributions", _size(table), draw)


def _steps(ax: Axes, table: pd.DataFrame, column: str, looks: Looks) -> None:
    lines, names = [], []
    for model, rows in table.groupby("model", sort=False):
        look = looks[model]
        lines += ax.step(rows["tau"], rows[column], where="post", color=look.color, ls=look.line)
        names.append(label(model))
    ax.legend(lines, names, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9)
    ax.set_ylim(-0.02, 1.02)
    ax.grid(color="0.9")


def _size(table: pd.DataFrame) -> tuple[float, float]:
    models = list(table["model"].unique())
    return 6.5 + label_inches(models), max(4, 1.08 * rows_inches(models))

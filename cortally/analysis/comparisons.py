"""Analyses that compare models in pairs."""

from collections.abc import Sequence
from functools import partial

from cortally.analysis.prepared import Prepared
from cortally.analysis.results import BayesianResult
from cortally.report.figures.posteriors import posterior_drawing
from cortally.stats.bayesian import compare_pairs
from cortally.stats.pairs import PROBABILITIES, choose_pairs, verdict
from cortally.stats.ranks import mean_ranks
from cortally.stats.units import Unit


def bayesian_comparison(
    data: Prepared,
    rope: float,
    reference: str | None,
    pairs: Sequence[Sequence[str]] | None,
    seed: int | None,
    n_draws: int,
    unit: Unit | None,
) -> BayesianResult:
    """Run the Bayesian signed-rank test on normalised means."""
    units = data.units(unit)
    chosen = choose_pairs(units.models, reference, pairs)
    table, counts = compare_pairs(units, chosen, rope=rope, n_draws=n_draws, seed=seed)
    rows = zip(table["model_a"], table["model_b"], table[PROBABILITIES].to_numpy(), strict=True)
    order = list(mean_ranks(data.grid, unit=unit)["model"])
    return BayesianResult(
        title="Bayesian comparison",
        method=f"Pairs are compared with the Bayesian signed-rank test over {units} "
        f"({n_draws:,} draws). Normalised differences within ±{rope:g} count as equivalent, and a "
        "verdict needs a probability of 0.95.",
        table=table,
        reference=reference,
        verdicts=table.assign(n_units=counts, verdict=[verdict(*row) for row in rows]),
        settings={
            "rope": rope,
            "n_draws": n_draws,
            "random_state": seed or 0,
            "unit": units.unit,
            "n_units": len(units.names),
        },
        _drawing=partial(posterior_drawing, table, order, f"Bayesian signed-rank test, {units}"),
    )

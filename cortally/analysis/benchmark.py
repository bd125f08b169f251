"""A score table, with its analyses as methods."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from cortally.analysis import comparisons, rankings
from cortally.analysis.options import ReportOptions
from cortally.analysis.origin import Origin
from cortally.analysis.prepared import Prepared
from cortally.analysis.results import BayesianResult, ProfileResult, Result
from cortally.base.errors import counted
from cortally.stats.iqm import Interval
from cortally.stats.ranks import Ties
from cortally.stats.units import Unit

if TYPE_CHECKING:
    from mlflow.models import EvaluationResult

    from cortally.analysis.summary import Summary


class Benchmark:
    """Scores of several models on several datasets. No method changes it.

    Get one from :func:`cortally.load_runs` or :func:`cortally.load_df`. Each analysis returns a
    :class:`Result`. ``unit`` is what has one vote: by default the task, or the dataset when there
    is only one task. ``random_state=None`` is seed 0, so results always repeat.
    """

    _data: Prepared
    _origin: Origin

    @classmethod
    def _of(cls, data: Prepared, origin: Origin | None = None) -> Self:
        benchmark = cls.__new__(cls)
        benchmark._data, benchmark._origin = data, origin or Origin()
        return benchmark

    def _noting(self, note: str) -> Self:
        return self._of(replace(self._data, notes=(*self.notes, note)), self._origin)

    @property
    def table(self) -> pd.DataFrame:
        """The score table: a row for each score, those of unranked floor models included."""
        return self._data.table.reset_index(drop=True)

    @property
    def models_(self) -> list[str]:
        """The ranked models, in name order."""
        return list(self._data.grid.models)

    @property
    def datasets_(self) -> list[str]:
        """The datasets, in name order."""
        return self._data.grid.labels

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out or assumed in reading the table."""
        return self._data.notes

    def normalized_scores(self) -> Result:
        """List each model's normalised mean on each dataset, with the raw score and anchors."""
        return self._data.run(rankings.normalized_scores, None)

    def mean_ranks(self, *, ties: Ties = "average", unit: Unit | None = None) -> Result:
        """Rank models on each dataset, and average within tasks, then over them. 1 is best.

        With ``ties="min"``, tied models share the best of their ranks, as in NeuralBench.
        """
        return self._data.run(rankings.mean_ranks, ties, unit)

    def iqm_ranking(
        self,
        n_bootstrap: int = 10_000,
        random_state: int | None = None,
        *,
        interval: Interval | None = None,
        unit: Unit | None = None,
    ) -> Result:
        """Rank by the interquartile mean of normalised runs, with a 95% interval.

        ``interval`` is ``"seeds"``, ``"uncorrected"`` (the peers' narrower one) or
        ``"datasets"``, which resamples those too and is the default for single-seed tables.
        """
        return self._data.run(rankings.iqm_ranking, n_bootstrap, random_state, interval, unit)

    def performance_profiles(self, *, unit: Unit | None = None) -> ProfileResult:
        """Compute how often each model's raw score is within a factor of the best."""
        return self._data.run(rankings.performance_profiles, unit)

    def bayesian_comparison(
        self,
        rope: float = 0.01,
        reference: str | None = None,
        pairs: Sequence[Sequence[str]] | None = None,
        random_state: int | None = None,
        *,
        n_draws: int = 50_000,
        unit: Unit | None = None,
    ) -> BayesianResult:
        """Give the probabilities that a is better than b, equivalent to it, or worse.

        ``rope`` is the largest normalised difference that counts as equivalent. All pairs are
        compared, unless ``pairs`` lists some or ``reference`` names one side.
        """
        arguments = (rope, reference, pairs, random_state, n_draws, unit)
        return self._data.run(comparisons.bayesian_comparison, *arguments)

    def report(self, output: str | Path, **options: Any) -> "Summary":
        """Write the files of a benchmark run to a folder, without logging anything.

        The options are ``rope``, ``unit``, ``n_bootstrap``, ``n_draws`` and ``random_state``.
        """
        from cortally.analysis.outputs import write_report

        return write_report(self._data, self._origin, ReportOptions.of(options), Path(output))

    def log(
        self,
        *,
        experiment: str | None = None,
        tracking_uri: str | None = None,
        output: str | Path | None = None,
        **options: Any,
    ) -> "EvaluationResult":
        """Log the parent ``benchmark`` run through the evaluator plugin.

        It goes beside the runs that were loaded, unless another experiment or store is named.
        ``output`` also gets its files, and the options are those of :meth:`report`.
        """
        from cortally.analysis.evaluation import log_benchmark

        checked = ReportOptions.of(options)
        return log_benchmark(self._data, self._origin, checked, experiment, tracking_uri, output)

    def __repr__(self) -> str:
        models, datasets = counted(len(self.models_), "model"), len(self.datasets_)
        return f"<Benchmark of {models} on {counted(datasets, 'dataset')}>"

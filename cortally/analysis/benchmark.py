"""A score table, with its analyses as methods."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd

from cortally.analysis import comparisons, games, rankings, scaling, sensitivity, significance
from cortally.analysis.calibration import calibration
from cortally.analysis.checkpoints import checkpoint_curves
from cortally.analysis.contents import Report
from cortally.analysis.matrices import prepare_matrix
from cortally.analysis.options import ReportOptions
from cortally.analysis.origin import Origin
from cortally.analysis.references import references
from cortally.analysis.results import (
    BayesianResult,
    CheckpointResult,
    EloResult,
    FrequentistResult,
    ImprovabilityResult,
    ProfileResult,
    RankSensitivityResult,
    Result,
    StepDownResult,
    scoped,
)
from cortally.analysis.scores import Scores
from cortally.analysis.tree import parent_tree
from cortally.analysis.trust import Trust
from cortally.analysis.uncertainty import Pairs
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import Note
from cortally.base.phrases import counted, listing, unknown
from cortally.base.shortages import shortages_named
from cortally.scores.grid import mean_of_present, positions
from cortally.scores.partitions import modalities
from cortally.stats.aggregates import Aggregate
from cortally.stats.iqm import Interval
from cortally.stats.normalization import normalize
from cortally.stats.ranks import Ties
from cortally.stats.step_down import CLIP_METRICS, Method
from cortally.stats.units import Unit

if TYPE_CHECKING:
    from mlflow.models import EvaluationResult

    from cortally.analysis.summary import Summary


class Benchmark(Trust):
    """Scores of several models on several datasets. No method changes it.

    Get one from :func:`cortally.load_runs`, :func:`cortally.load_csv` or
    :func:`cortally.load_df`, or from a matrix of models by datasets, as in evaluma. Each analysis
    returns a :class:`Result`. ``unit`` is what has one vote: by default the task, or the dataset
    when there is only one task. ``random_state=None`` is seed 0, so results always repeat.

    With several modalities, :meth:`report` and :meth:`log` rank each separately, and the other
    methods need :meth:`select_modality` first.
    """

    def __init__(
        self,
        raw_matrix: pd.DataFrame,
        *,
        norm_ref_low: Any = None,
        norm_ref_high: Any = None,
        metric_direction: Mapping[str, str] | None = None,
        raw_runs: pd.DataFrame | None = None,
        dataset_metric_map: Mapping[str, str] | None = None,
        normalization: str | None = None,
    ) -> None:
        bounds = {"norm_ref_low": norm_ref_low, "norm_ref_high": norm_ref_high}
        options = bounds | {"metric_direction": metric_direction, "normalization": normalization}
        self._data = prepare_matrix(raw_matrix, raw_runs, dataset_metric_map, options)
        self._origin = Origin()

    @classmethod
    def _of(cls, data: Scores, origin: Origin | None = None) -> Self:
        benchmark = cls.__new__(cls)
        benchmark._data, benchmark._origin = data, origin or Origin()
        return benchmark

    def _noting(self, note: str) -> Self:
        return self._of(replace(self._data, notes=(*self._data.notes, Note(note))), self._origin)

    @property
    def table(self) -> pd.DataFrame:
        """The score table: a row for each score, those of unranked floor models included.

        Scores from other fractions of the training data than the ranked one are not in it.
        """
        return self._data.table.reset_index(drop=True)

    @property
    def models_(self) -> list[str]:
        """The ranked models, in name order."""
        return sorted({model for part in self._parts for model in part.grid.models})

    @property
    def reference_models_(self) -> list[str]:
        """The ranked models that set the ranks and the scale: by default, all but checkpoints."""
        return sorted({model for part in self._parts for model in part.grid.references})

    @property
    def datasets_(self) -> list[str]:
        """The datasets, in name order."""
        return sorted(label for part in self._parts for label in part.grid.labels)

    @property
    def modalities_(self) -> list[str]:
        """The modalities of the scores, in name order."""
        return sorted(set(modalities(self._data.table)))

    @property
    def _parts(self) -> list[Scores]:
        return list(self._data.parts.values()) or [self._data]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out or assumed in reading the table."""
        return self._data.notes

    @property
    def scores_(self) -> pd.DataFrame:
        """The normalised means, models by datasets; NaN where there is no score or no scale."""
        datasets, runs = normalize(self._data.grid, self._data.anchors)
        cells = pd.DataFrame(mean_of_present(runs), self.models_, [d.label for d in datasets])
        return cells.reindex(columns=self.datasets_).rename_axis(index="model", columns="dataset")

    def select_modality(self, modality: str) -> Self:
        """Return the benchmark of one modality."""
        name, known = modality.lower(), self.modalities_
        if name not in known:
            raise InputError(unknown("modality", modality, known))
        if self._data.parts:
            return self._of(self._data.parts[name], self._origin)
        if len(known) > 1:
            raise InputError(
                f"This benchmark ranks {listing(known)} as one. Load it with modality={name!r}."
            )
        return self

    def select_models(self, models: Iterable[str]) -> Self:
        """Keep these models. Like every selection, it leaves the normalisation as it is."""
        return self._of(self._data.narrowed(_names(models), None), self._origin)

    def select_datasets(self, datasets: Iterable[str]) -> Self:
        """Keep these datasets."""
        return self._of(self._data.narrowed(None, _names(datasets)), self._origin)

    def drop_models(self, exclude: Iterable[str]) -> Self:
        """Leave these models out."""
        return self.select_models(_others("model", _names(exclude), self.models_))

    def drop_datasets(self, exclude: Iterable[str]) -> Self:
        """Leave these datasets out."""
        return self.select_datasets(_others("dataset", _names(exclude), self.datasets_))

    def drop_incomplete(self) -> Self:
        """Leave out the models that lack a score on some dataset."""
        complete = ~np.isnan(self._data.grid.cells).any(axis=1)
        return self.select_models(np.array(self.models_, object)[complete])

    def normalized_scores(self) -> Result:
        """List each model's normalised mean on each dataset, with the raw score and anchors."""
        return self._data.run(rankings.normalized_scores, None)

    def mean_ranks(self, *, ties: Ties = "average", unit: Unit | None = None) -> Result:
        """Rank models on each dataset, and average within tasks, then over them. 1 is best.

        With ``ties="min"``, tied models share the best of their ranks, as in NeuralBench.
        """
        return self._data.run(rankings.mean_ranks, ties, unit)

    def aggregate_ranking(
        self, agg: Aggregate = "trimmed_mean", *, unit: Unit | None = None
    ) -> Result:
        """Rank by the ``"trimmed_mean"``, ``"mean"`` or ``"median"`` of normalised seed means."""
        return self._data.run(rankings.aggregate_ranking, agg, unit)

    def optimality_gap(self, gamma: float = 1.0, *, unit: Unit | None = None) -> Result:
        """Rank by the mean shortfall of normalised runs from ``gamma``. Lower is better."""
        return self._data.run(rankings.optimality_gap, gamma, unit)

    def improvability_ranking(self, *, unit: Unit | None = None) -> ImprovabilityResult:
        """Rank by the percentage of raw error that the best model avoids. Lower is better."""
        return self._data.run(rankings.improvability_ranking, unit)

    def tree(self) -> Result:
        """Average ceiled scores up the tree of parents, and give each model's at every level."""
        return self._data.run(parent_tree)

    def references(self) -> str:
        """Return BibTeX for the benchmarks, datasets and models; empty if none has a citation."""
        return references(self._data)

    def step_down_ranks(
        self,
        method: Method = "step_down",
        alpha: float = 0.05,
        *,
        clip_metrics: Collection[str] = CLIP_METRICS,
        clip_min: float = 0.0,
    ) -> StepDownResult:
        """Rank as the IBL benchmark does: models share a rank unless a Welch test parts them.

        ``method="naive"`` parts any two means. Each seed's score of ``clip_metrics`` is first
        raised to at least ``clip_min``.
        """
        arguments = (method, alpha, _names(clip_metrics), clip_min)
        return self._data.run(significance.step_down_ranks, *arguments)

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
        ``"datasets"``, which resamples those too and is the default if each cell has one seed.
        """
        if interval is None and self._data.table["seed"].isna().all():
            raise TooFewScoresError(
                "An IQM over seeds needs a seed column, and this table has none. Name it with "
                "seed=, pass interval='datasets', or use aggregate_ranking."
            )
        return self._data.run(rankings.iqm_ranking, n_bootstrap, random_state, interval, unit)

    def performance_profiles(self, *, unit: Unit | None = None) -> ProfileResult:
        """Compute how often each model's raw score is within a factor of the best."""
        return self._data.run(rankings.performance_profiles, unit)

    def score_distribution(
        self,
        taus: Sequence[float] | None = None,
        n_bootstrap: int = 2000,
        random_state: int | None = None,
        *,
        on_cells: bool = False,
        unit: Unit | None = None,
    ) -> Result:
        """Compute the share of normalised runs, or of seed means, above each of ``taus``."""
        arguments = (taus, n_bootstrap, random_state, on_cells, unit)
        return self._data.run(rankings.score_distribution, *arguments)

    def bayesian_comparison(
        self,
        rope: float = 0.01,
        reference: str | None = None,
        pairs: Pairs = None,
        random_state: int | None = None,
        *,
        test: comparisons.Test = "signed_rank",
        n_draws: int | None = None,
        n_folds: int | None = None,
        raw: bool = False,
        unit: Unit | None = None,
    ) -> BayesianResult:
        """Give the probabilities that a is better than b, equivalent to it, or worse.

        ``rope`` is the largest normalised difference that counts as equivalent. All pairs are
        compared, unless ``pairs`` lists some or ``reference`` names one side. ``test`` is
        ``"signed_rank"`` or ``"sign"``, or for shared cross-validation folds ``"correlated_t"``
        (on each dataset) or ``"hierarchical"``. Those two take K as ``n_folds``, and with
        ``raw`` a ROPE in the metric's own units.
        """
        arguments = (rope, reference, pairs, random_state, n_draws, unit, test, n_folds, raw)
        return self._data.run(comparisons.bayesian_comparison, *arguments)

    def probability_of_improvement(
        self,
        reference: str | None = None,
        pairs: Pairs = None,
        n_bootstrap: int = 2000,
        random_state: int | None = None,
        *,
        unit: Unit | None = None,
    ) -> Result:
        """Give the chance that a run of a beats a run of b, with an interval over seeds."""
        arguments = (reference, pairs, n_bootstrap, random_state, unit)
        return self._data.run(games.probability_of_improvement, *arguments)

    def win_rates(
        self, tie_threshold: float | None = None, *, unit: Unit | None = None
    ) -> EloResult:
        """Rank by the share of games won. Normalised differences up to the threshold are ties."""
        return self._data.run(games.win_rates, tie_threshold, unit)

    def elo_ranking(
        self,
        n_bootstrap: int = 1000,
        random_state: int | None = None,
        tie_threshold: float | None = None,
        calibration_model: str | None = None,
        *,
        unit: Unit | None = None,
    ) -> EloResult:
        """Rank by Elo, with the mean or ``calibration_model`` at 1000."""
        arguments = (n_bootstrap, random_state, tie_threshold, calibration_model, unit)
        return self._data.run(games.elo_ranking, *arguments)

    def frequentist_comparison(
        self,
        reference: str | None = None,
        alpha: float = 0.05,
        *,
        post_hoc: significance.PostHoc | None = None,
        unit: Unit | None = None,
    ) -> FrequentistResult:
        """Run Friedman's test and compare pairs. The figure is the critical-difference diagram.

        ``post_hoc`` is ``"nemenyi"``, the default without a reference, or ``"wilcoxon"`` with
        Holm's correction, in which a pair's test does not depend on the other models.
        """
        arguments = (reference, alpha, post_hoc, unit)
        return self._data.run(significance.frequentist_comparison, *arguments)

    def meta_analysis(
        self,
        reference: str | None = None,
        pairs: Pairs = None,
        random_state: int | None = None,
        *,
        subject: Literal["subject", "recording", "fold"] | None = None,
    ) -> Result:
        """Compare pairs over the subjects of each dataset, as MOABB does."""
        return self._data.run(significance.meta_analysis, subject, reference, pairs, random_state)

    def rank_sensitivity(
        self,
        other: "Benchmark",
        cond_a: str,
        cond_b: str,
        n_bootstrap: int = 1000,
        random_state: int | None = None,
        agg: Aggregate = "trimmed_mean",
        ranker: "sensitivity.Ranker | Callable[[Benchmark], Any]" = "aggregate",
        *,
        unit: Unit | None = None,
    ) -> RankSensitivityResult:
        """Compare the rankings of the same models on the same datasets under two conditions.

        ``ranker`` is ``"aggregate"`` (by ``agg``), ``"avg_rank"``, ``"improvability"``, ``"elo"``,
        or a function from a benchmark to each model's rank. The last two give no interval.
        """
        sensitivity.check_same_names(self._data, other._data)
        sides = [
            (pd.Series(ranker(side), dtype=float).rank(), None)
            if callable(ranker)
            else sensitivity.ranking(side._data, ranker, agg, unit)
            for side in (self, other)
        ]
        how = agg if ranker == "aggregate" else "mean"
        arguments = (sides, (str(cond_a), str(cond_b)), how, n_bootstrap, random_state)
        return self._data.run(sensitivity.compare_rankings, *arguments)

    def rank_agreement(
        self,
        other: "Benchmark | None" = None,
        names: tuple[str, str] | None = None,
        n_bootstrap: int = 1000,
        random_state: int | None = None,
    ) -> RankSensitivityResult:
        """Compare the mean ranks of two suites, over the models that they share.

        Without ``other``, the suites are this benchmark's core datasets, and all of them.
        """
        theirs = None if other is None else other._data
        return self._data.run(sensitivity.suite_agreement, theirs, names, n_bootstrap, random_state)

    def calibration(self) -> Result:
        """Flag where a model's local score departs from its published one by more than noise."""
        return self._data.run(calibration)

    def data_scaling(self, *, unit: Unit | None = None) -> Result:
        """List each model's raw score on each task against the fraction of the training data."""
        return self._data.run(scaling.data_scaling, unit)

    def checkpoint_curves(
        self, *, ties: Ties = "average", unit: Unit | None = None
    ) -> CheckpointResult:
        """List each checkpoint's scores, and its rank among the references, against its step."""
        return self._data.run(checkpoint_curves, ties, unit)

    def analysis(self, name: str, **options: Any) -> Result:
        """Run one analysis of a report, by the stem of its files, such as ``"wilcoxon_holm"``.

        The options are those of :meth:`report`.
        """
        checked = ReportOptions.of(options)
        return Report(self._scores(checked.level), checked).run(name)

    @shortages_named()
    def report(self, output: str | Path, **options: Any) -> "Summary":
        """Write the files of a benchmark run to a folder, without logging anything.

        The options are ``rope``, ``ties``, ``unit``, ``all_analyses``, ``figures``,
        ``n_bootstrap``, ``n_draws``, ``random_state``, ``level``, ``estimate``, and the gate's
        ``candidate``, ``baseline`` and ``require``.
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
        scope = listing(self._data.parts) or self._data.scope
        return f"<{scoped(f'Benchmark of {models} on ' + counted(datasets, 'dataset'), scope)}>"


def _names(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def _others(what: str, excluded: list[str], known: list[str]) -> list[str]:
    gone = positions(what, excluded, known) if excluded else []
    return [name for index, name in enumerate(known) if index not in gone]

"""A score table, with its analyses as methods."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd

from cortally.analyses import (
    agreement,
    bayesian,
    elo,
    forecast,
    frequentist,
    intervals,
    ranks,
    scaling,
)
from cortally.analyses.calibration import calibration
from cortally.analyses.changes import Side, changes
from cortally.analyses.checkpoints import checkpoint_curves
from cortally.analyses.gate import gate
from cortally.analyses.intervals import N_DRAWS, Pairs
from cortally.analyses.options import ReportOptions
from cortally.analyses.origin import Origin, with_errors
from cortally.analyses.pareto import pareto_front
from cortally.analyses.preparation import prepare_matrix
from cortally.analyses.result import (
    BayesianResult,
    ChangeResult,
    CheckpointResult,
    EloResult,
    EstimateResult,
    FrequentistResult,
    GateResult,
    ImprovabilityResult,
    ProfileResult,
    RankSensitivityResult,
    Result,
    StepDownResult,
    SubjectTestResult,
    scoped,
)
from cortally.analyses.robustness import robustness
from cortally.analyses.sample_size import sample_size
from cortally.analyses.scores import Scores
from cortally.analyses.task_diagnostics import task_diagnostics
from cortally.analyses.tree import parent_tree
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import Note, collect_notes
from cortally.base.phrases import counted, listing, unknown
from cortally.base.shortages import shortages_named
from cortally.catalog.settings import as_list
from cortally.report.bibliography import references
from cortally.report.contents import Report
from cortally.report.files import REPORT
from cortally.scores.grid import mean_of_present, positions
from cortally.scores.partitions import modalities
from cortally.stats.aggregates import Aggregate
from cortally.stats.iqm import Interval
from cortally.stats.normalization import normalize
from cortally.stats.pairs import Requirement
from cortally.stats.ranks import Ties
from cortally.stats.step_down import CLIP_METRICS, Method
from cortally.stats.units import Unit
from cortally.stats.variance_components import Level
from cortally.tracking.schema import TRAINING_TIME

if TYPE_CHECKING:
    from mlflow.models import EvaluationResult

    from cortally.report.contents import Summary


class Trust:
    """A part of :class:`Benchmark`.

    ``level`` is what an interval generalises to: later ``"trials"`` of the same people, new test
    ``"subjects"``, new ``"tasks"``, or only new ``"seeds"``. The default is subjects if every
    dataset has three, else tasks if three are independent, else trials. Where the scores cannot
    serve the level, intervals and tests are blank, and a gate fails.
    """

    _data: Scores
    _origin: Origin

    def _scores(self, level: Level | None = None) -> Scores:
        return with_errors(self._data, self._origin, level)

    def rank_intervals(
        self,
        level: Level | None = None,
        alpha: float = 0.05,
        *,
        n_draws: int = N_DRAWS,
        random_state: int | None = None,
        unit: Unit | None = None,
    ) -> Result:
        """Give each model's mean normalised score and rank with intervals, P(first) and tier."""
        arguments = (level, alpha, n_draws, random_state, unit)
        return self._scores(level).run(intervals.rank_intervals, *arguments)

    def differences(
        self,
        reference: str | None = None,
        pairs: Pairs = None,
        *,
        level: Level | None = None,
        alpha: float = 0.05,
        unit: Unit | None = None,
    ) -> Result:
        """Give each pair's difference in mean normalised score, with simultaneous intervals."""
        arguments = (level, alpha, unit, reference, pairs)
        return self._scores(level).run(intervals.differences, *arguments)

    def subject_tests(
        self,
        reference: str | None = None,
        pairs: Pairs = None,
        *,
        alpha: float = 0.05,
        unit: Unit | None = None,
    ) -> SubjectTestResult:
        """Test on each task, paired over its subjects. By default the best model meets the rest."""
        return self._scores().run(intervals.subject_tests, alpha, unit, reference, pairs)

    def gate(
        self,
        candidate: str,
        baseline: str,
        require: Requirement = "not-worse",
        *,
        rope: float = 0.01,
        level: Level | None = None,
        unit: Unit | None = None,
    ) -> GateResult:
        """Say whether the candidate is ``"better"``, or ``"not-worse"``, with probability 0.95."""
        return self._scores(level).run(gate, candidate, baseline, require, rope, 0.05, level, unit)

    def robustness(self, *, ties: Ties = "average", unit: Unit | None = None) -> Result:
        """Say who leads without each task or category, and with other scales and aggregates."""
        return self._data.run(robustness, ties, unit)

    def task_diagnostics(self, *, unit: Unit | None = None) -> Result:
        """Flag the tasks that are saturated, at chance, or redundant."""
        return self._data.run(task_diagnostics, unit)

    def pareto_front(self, cost: str = TRAINING_TIME, *, unit: Unit | None = None) -> Result:
        """Mark the models that no other beats in both mean normalised score and ``cost``."""
        return self._data.run(pareto_front, cost, unit)

    def rank_estimates(
        self, models: Iterable[str] = (), *, unit: Unit | None = None
    ) -> EstimateResult:
        """Estimate the final mean rank of models that lack datasets; by default of all such."""
        return self._data.run(forecast.rank_estimates, list(as_list(models)), unit)

    def plan(
        self, model: str, budget: float | str | None = None, *, unit: Unit | None = None
    ) -> EstimateResult:
        """Order the datasets that a model lacks by how far a second of training narrows its rank.

        Load the scores with ``missing="ignore"``. ``budget`` is seconds, or text such as ``"2h"``.
        """
        return self._data.run(forecast.plan, model, budget, unit)

    def sample_size(
        self,
        difference: float,
        model_a: str,
        model_b: str,
        *,
        power: float = 0.8,
        alpha: float = 0.05,
        unit: Unit | None = None,
    ) -> Result:
        """Say how many seeds, or test subjects, a normalised difference needs to be found."""
        arguments = (difference, (model_a, model_b), power, alpha, unit)
        return self._scores().run(sample_size, *arguments)

    def changes_since(
        self, earlier: "Trust", *, ties: Ties = "average", unit: Unit | None = None
    ) -> ChangeResult:
        """Split each change of mean rank among models, datasets, scores and options."""
        options = ReportOptions.of({"ties": ties, "unit": unit})
        return self._data.run(changes, options, Side(earlier._data, options))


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
        return self._data.run(ranks.normalized_scores, None)

    def mean_ranks(self, *, ties: Ties = "average", unit: Unit | None = None) -> Result:
        """Rank models on each dataset, and average within tasks, then over them. 1 is best.

        With ``ties="min"``, tied models share the best of their ranks, as in NeuralBench.
        """
        return self._data.run(ranks.mean_ranks, ties, unit)

    def aggregate_ranking(
        self, agg: Aggregate = "trimmed_mean", *, unit: Unit | None = None
    ) -> Result:
        """Rank by the ``"trimmed_mean"``, ``"mean"`` or ``"median"`` of normalised seed means."""
        return self._data.run(ranks.aggregate_ranking, agg, unit)

    def optimality_gap(self, gamma: float = 1.0, *, unit: Unit | None = None) -> Result:
        """Rank by the mean shortfall of normalised runs from ``gamma``. Lower is better."""
        return self._data.run(ranks.optimality_gap, gamma, unit)

    def improvability_ranking(self, *, unit: Unit | None = None) -> ImprovabilityResult:
        """Rank by the percentage of raw error that the best model avoids. Lower is better."""
        return self._data.run(ranks.improvability_ranking, unit)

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
        return self._data.run(frequentist.step_down_ranks, *arguments)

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
        return self._data.run(ranks.iqm_ranking, n_bootstrap, random_state, interval, unit)

    def performance_profiles(self, *, unit: Unit | None = None) -> ProfileResult:
        """Compute how often each model's raw score is within a factor of the best."""
        return self._data.run(ranks.performance_profiles, unit)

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
        return self._data.run(ranks.score_distribution, *arguments)

    def bayesian_comparison(
        self,
        rope: float = 0.01,
        reference: str | None = None,
        pairs: Pairs = None,
        random_state: int | None = None,
        *,
        test: bayesian.Test = "signed_rank",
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
        return self._data.run(bayesian.bayesian_comparison, *arguments)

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
        return self._data.run(elo.probability_of_improvement, *arguments)

    def win_rates(
        self, tie_threshold: float | None = None, *, unit: Unit | None = None
    ) -> EloResult:
        """Rank by the share of games won. Normalised differences up to the threshold are ties."""
        return self._data.run(elo.win_rates, tie_threshold, unit)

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
        return self._data.run(elo.elo_ranking, *arguments)

    def frequentist_comparison(
        self,
        reference: str | None = None,
        alpha: float = 0.05,
        *,
        post_hoc: frequentist.PostHoc | None = None,
        unit: Unit | None = None,
    ) -> FrequentistResult:
        """Run Friedman's test and compare pairs. The figure is the critical-difference diagram.

        ``post_hoc`` is ``"nemenyi"``, the default without a reference, or ``"wilcoxon"`` with
        Holm's correction, in which a pair's test does not depend on the other models.
        """
        arguments = (reference, alpha, post_hoc, unit)
        return self._data.run(frequentist.frequentist_comparison, *arguments)

    def meta_analysis(
        self,
        reference: str | None = None,
        pairs: Pairs = None,
        random_state: int | None = None,
        *,
        subject: Literal["subject", "recording", "fold"] | None = None,
    ) -> Result:
        """Compare pairs over the subjects of each dataset, as MOABB does."""
        return self._data.run(frequentist.meta_analysis, subject, reference, pairs, random_state)

    def rank_sensitivity(
        self,
        other: "Benchmark",
        cond_a: str,
        cond_b: str,
        n_bootstrap: int = 1000,
        random_state: int | None = None,
        agg: Aggregate = "trimmed_mean",
        ranker: "agreement.Ranker | Callable[[Benchmark], Any]" = "aggregate",
        *,
        unit: Unit | None = None,
    ) -> RankSensitivityResult:
        """Compare the rankings of the same models on the same datasets under two conditions.

        ``ranker`` is ``"aggregate"`` (by ``agg``), ``"avg_rank"``, ``"improvability"``, ``"elo"``,
        or a function from a benchmark to each model's rank. The last two give no interval.
        """
        agreement.check_same_names(self._data, other._data)
        sides = [
            (pd.Series(ranker(side), dtype=float).rank(), None)
            if callable(ranker)
            else agreement.ranking(side._data, ranker, agg, unit)
            for side in (self, other)
        ]
        how = agg if ranker == "aggregate" else "mean"
        arguments = (sides, (str(cond_a), str(cond_b)), how, n_bootstrap, random_state)
        return self._data.run(agreement.compare_rankings, *arguments)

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
        return self._data.run(agreement.suite_agreement, theirs, names, n_bootstrap, random_state)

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
        from cortally.report.files import write_report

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
        from cortally.report.evaluation import log_benchmark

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


class BenchmarkGroup(Mapping[Any, Benchmark]):
    """A benchmark for each condition, each normalised alone."""

    def __init__(self, benchmarks: Mapping[Any, Benchmark]) -> None:
        if len(benchmarks) < 2:
            raise InputError("A group needs at least two conditions. Check the condition column.")
        self._benchmarks = {str(label): benchmark for label, benchmark in benchmarks.items()}

    def __getitem__(self, label: Any) -> Benchmark:
        if str(label) not in self._benchmarks:
            raise KeyError(unknown("condition", str(label), self._benchmarks))
        return self._benchmarks[str(label)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._benchmarks)

    def __len__(self) -> int:
        return len(self._benchmarks)

    def rank_sensitivity(
        self, cond_a: Any, cond_b: Any, *arguments: Any, **options: Any
    ) -> RankSensitivityResult:
        """Compare two conditions, with the arguments of :meth:`Benchmark.rank_sensitivity`."""
        return self[cond_a].rank_sensitivity(self[cond_b], cond_a, cond_b, *arguments, **options)

    def select_models(self, models: Iterable[str]) -> Self:
        """Keep these models in every condition."""
        return self._each(Benchmark.select_models, models)

    def drop_models(self, exclude: Iterable[str]) -> Self:
        """Leave these models out of every condition."""
        return self._each(Benchmark.drop_models, exclude)

    def select_datasets(self, datasets: Iterable[str]) -> Self:
        """Keep these datasets in every condition."""
        return self._each(Benchmark.select_datasets, datasets)

    def drop_datasets(self, exclude: Iterable[str]) -> Self:
        """Leave these datasets out of every condition."""
        return self._each(Benchmark.drop_datasets, exclude)

    def _each(self, method: Callable[..., Benchmark], names: Iterable[str]) -> Self:
        listed = names if isinstance(names, str) else list(names)
        return type(self)({label: method(benchmark, listed) for label, benchmark in self.items()})


@dataclass(frozen=True)
class Judgement:
    """A benchmark's outcome, and where it was put. ``passed`` is None without a gate."""

    leaderboard: pd.DataFrame
    verdict: list[str]
    notes: list[str]
    report: Path | None
    run_url: str | None = None
    ui_command: str | None = None
    benchmark: Benchmark | None = None
    run_id: str | None = None
    methods: str = ""
    passed: bool | None = None
    answers: Sequence[str] = ()


def write_only(benchmark: Benchmark, options: ReportOptions, output: Path) -> Judgement:
    """Write the files of a benchmark run, and no run."""
    with collect_notes(quiet=True):
        summary = benchmark.report(output, **options.model_dump())
    return Judgement(
        summary.leaderboard,
        summary.verdict,
        summary.notes,
        output / REPORT,
        benchmark=benchmark,
        methods=summary.methods,
        passed=summary.passed,
        answers=summary.answers,
    )

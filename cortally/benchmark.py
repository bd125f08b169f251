"""A score table, with its analyses as methods."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from cortally.analyses import agreement
from cortally.analyses.agreement import RankSensitivityResult
from cortally.analyses.changes import ChangeResult, Side, changes
from cortally.analyses.declaration import Report
from cortally.analyses.options import ReportOptions
from cortally.analyses.origin import Origin
from cortally.analyses.plugins import find_analysis
from cortally.analyses.preparation import prepare_matrix
from cortally.analyses.registry import Analyses
from cortally.analyses.result import Result, scoped
from cortally.analyses.scores import Scores, name_list
from cortally.base.errors import InputError
from cortally.base.notes import Note, collect_notes
from cortally.base.phrases import counted, listing, unknown
from cortally.base.shortages import shortages_named
from cortally.report.bibliography import references
from cortally.report.contents import Summary
from cortally.report.files import REPORT, write_as_evaluma, write_report
from cortally.scores.grid import mean_of_present, positions
from cortally.scores.partitions import modalities
from cortally.stats.aggregates import Aggregate
from cortally.stats.normalization import normalize
from cortally.stats.ranks import Ties
from cortally.stats.units import Unit

if TYPE_CHECKING:
    from mlflow.models import EvaluationResult


class Benchmark(Analyses):
    """Scores of several models on several datasets. No method changes it.

    Get one from :func:`cortally.load_runs`, :func:`cortally.load_csv` or
    :func:`cortally.load_df`, or from a matrix of models by datasets, as in evaluma. Each analysis
    returns a :class:`Result`. ``unit`` is what has one vote: by default the task, or the dataset
    when there is only one task. ``random_state=None`` is seed 0, so results always repeat.

    ``level`` is what an interval generalises to: later ``"trials"`` of the same people, new test
    ``"subjects"``, new ``"tasks"``, or only new ``"seeds"``. The default is subjects if every
    dataset has three, else tasks if three are independent, else trials. Where the scores cannot
    serve the level, intervals and tests are blank, and a gate fails.

    Wherever a model is named, a ``models:/`` URI stands for the rows of those weights.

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
        notes = (*self._data.notes, Note(note))
        return self._of(replace(self._data, notes=notes, edited=True), self._origin)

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
            return self._of(replace(self._data.parts[name], edited=True), self._origin)
        if len(known) > 1:
            raise InputError(
                f"This benchmark ranks {listing(known)} as one. Load it with modality={name!r}."
            )
        return self

    def select_models(self, models: Iterable[str]) -> Self:
        """Keep these models. Like every selection, it leaves the normalisation as it is."""
        kept = self._names().several(models, ranked=True)
        return self._of(self._data.narrowed(kept, None), self._origin)

    def select_datasets(self, datasets: Iterable[str]) -> Self:
        """Keep these datasets."""
        return self._of(self._data.narrowed(None, name_list(datasets)), self._origin)

    def drop_models(self, exclude: Iterable[str]) -> Self:
        """Leave these models out."""
        dropped = self._names().several(exclude, ranked=True)
        return self.select_models(_others("model", list(dropped), self.models_))

    def drop_datasets(self, exclude: Iterable[str]) -> Self:
        """Leave these datasets out."""
        return self.select_datasets(_others("dataset", name_list(exclude), self.datasets_))

    def drop_incomplete(self) -> Self:
        """Leave out the models that lack a score on some dataset."""
        complete = ~np.isnan(self._data.grid.cells).any(axis=1)
        return self.select_models(np.array(self.models_, object)[complete])

    def references(self) -> str:
        """Return BibTeX for the benchmarks, datasets and models; empty if none has a citation."""
        return references(self._data)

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

    def changes_since(
        self, earlier: "Benchmark", *, ties: Ties = "average", unit: Unit | None = None
    ) -> ChangeResult:
        """Split each change of mean rank among models, datasets, scores and options."""
        options = ReportOptions.of({"ties": ties, "unit": unit})
        return self._data.run(changes, options, Side(earlier._data, options))

    def analysis(self, name: str, **options: Any) -> Result:
        """Run one analysis of a report, by the stem of its files, such as ``"wilcoxon_holm"``.

        The options are those of :meth:`report`.
        """
        names = self._names()
        checked = names.in_options(ReportOptions.of(options))
        result = find_analysis(name).run_for(Report(self._scores(checked.level), checked))
        return replace(result, _rows_named=names.several)

    @shortages_named()
    def report(self, output: str | Path, **options: Any) -> Summary:
        """Write the files of a benchmark run to a folder, without logging anything.

        The options are ``rope``, ``ties``, ``unit``, ``all_analyses``, ``figures``,
        ``n_bootstrap``, ``n_draws``, ``random_state``, ``level``, ``estimate``, and the gate's
        ``candidate``, ``baseline`` and ``require``.
        """
        checked = self._names().in_options(ReportOptions.of(options))
        return write_report(self._data, self._origin, checked, Path(output))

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

        checked = self._names().in_options(ReportOptions.of(options))
        return log_benchmark(self._data, self._origin, checked, experiment, tracking_uri, output)

    def __repr__(self) -> str:
        models, datasets = counted(len(self.models_), "model"), len(self.datasets_)
        scope = listing(self._data.parts) or self._data.scope
        return f"<{scoped(f'Benchmark of {models} on ' + counted(datasets, 'dataset'), scope)}>"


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
    n_failed: int = 0


def write_only(
    benchmark: Benchmark, options: ReportOptions, output: Path, *, evaluma: bool = False
) -> Judgement:
    """Write the files of a benchmark run, and no run. ``evaluma`` adds the files of its report."""
    with collect_notes(quiet=True):
        summary = benchmark.report(output, **options.model_dump())
        if evaluma:
            write_as_evaluma(benchmark._data, benchmark._origin, options, summary, output)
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

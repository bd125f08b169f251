"""How an analysis is declared. Its method, its section and its files all follow from that."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Concatenate, Generic

from cortally.analyses.options import ReportOptions
from cortally.analyses.result import Result
from cortally.analyses.scores import Arguments, ResultT, Scores
from cortally.stats.units import group_datasets


@dataclass(frozen=True)
class Report:
    """A report in the making: what it was given, and its results so far by name."""

    scores: Scores
    options: ReportOptions
    results: dict[str, Result] = field(default_factory=dict)

    @property
    def n_units(self) -> int:
        """The number of tasks or datasets that have a vote."""
        return len(group_datasets(self.scores.grid.datasets, self.options.unit)[1])

    @property
    def interval_settings(self) -> dict[str, Any]:
        """The settings of the rank intervals, if there are any."""
        return self.results["rank_intervals"].settings if "rank_intervals" in self.results else {}


def always(report: Report) -> bool:
    """Put an analysis into every report."""
    return True


def on_request(report: Report) -> bool:
    """Put an analysis only into the reports that ask for all analyses."""
    return report.options.all_analyses


def with_references(report: Report) -> bool:
    """Leave an analysis of the references out of a report that has too few, unless asked for."""
    return not report.scores.grid.has_few_references or on_request(report)


@dataclass(frozen=True)
class Analysis(Generic[Arguments, ResultT]):
    """A function with what :func:`define_analysis` says of it. Calling it calls the function."""

    function: Callable[Concatenate[Scores, Arguments], ResultT]
    name: str
    when: Callable[[Report], object] | None
    arguments: Callable[[Report], dict[str, Any]] | None
    optional: bool
    required: bool
    separate_test: bool
    needs_errors: bool

    def __call__(
        self, scores: Scores, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> ResultT:
        return self.function(scores, *args, **kwargs)

    def belongs_in(self, report: Report) -> bool:
        """Say whether this report has the analysis."""
        return self.when is not None and bool(self.when(report))

    def run_for(self, report: Report) -> Result:
        """Run it with the report's options, whether or not the report would have it."""
        function: Callable[..., Result] = self
        names = inspect.signature(self.function).parameters
        options = {name: value for name, value in report.options if name in names}

        def run(scores: Scores) -> Result:
            further = self.arguments(report) if self.arguments else {}
            return function(scores, **options | further)

        return report.scores.run(run)


def define_analysis(
    name: str | None = None,
    *,
    when: Callable[[Report], object] | None = always,
    arguments: Callable[[Report], dict[str, Any]] | None = None,
    optional: bool = False,
    required: bool = False,
    separate_test: bool = False,
    needs_errors: bool = False,
) -> Callable[[Callable[Concatenate[Scores, Arguments], ResultT]], Analysis[Arguments, ResultT]]:
    """Declare a function from :class:`Scores` to a :class:`Result` as an analysis.

    A report calls it with each of its options that the function's signature names, such as
    ``unit`` or ``random_state``. If it raises :class:`InputError`, it is left out with a note.

    Parameters
    ----------
    name : str, optional
        The stem of its files. By default it is the function's name. A plugin's analysis is named
        by its entry point.
    when : callable or None
        Takes the report, which has ``scores`` and ``options``, and says whether the analysis
        belongs in it. By default every report has it, and with None no report does.
    arguments : callable, optional
        Takes the report, and returns any further keyword arguments of the function.
    optional : bool, default False
        Leave it out without a note if it raises :class:`TooFewScoresError`, unless the report
        has ``all_analyses``.
    required : bool, default False
        Make no report if it fails. A plugin's analysis is never required.
    separate_test : bool, default False
        It has tests or intervals other than the leaderboard's. Its section then says that the
        verdict does not rest on it, and keeps its notes.
    needs_errors : bool, default False
        Its method of :class:`Benchmark` first reads the runs' predictions, as a report does.
    """
    if callable(name):
        raise TypeError("Write @define_analysis(), with the parentheses.")

    def declare(
        function: Callable[Concatenate[Scores, Arguments], ResultT],
    ) -> Analysis[Arguments, ResultT]:
        return Analysis(
            function,
            name or function.__name__,
            when=when,
            arguments=arguments,
            optional=optional,
            required=required,
            separate_test=separate_test,
            needs_errors=needs_errors,
        )

    return declare

"""The methods of a benchmark that say how far its ranking can be trusted, and what to run next."""

from collections.abc import Iterable

from cortally.analysis import planning, uncertainty
from cortally.analysis.changes import Side, changes
from cortally.analysis.gate import gate
from cortally.analysis.options import ReportOptions
from cortally.analysis.origin import Origin, with_errors
from cortally.analysis.pareto import pareto_front
from cortally.analysis.power import sample_size
from cortally.analysis.results import (
    ChangeResult,
    EstimateResult,
    GateResult,
    Result,
    SubjectTestResult,
)
from cortally.analysis.robustness import robustness
from cortally.analysis.scores import Scores
from cortally.analysis.task_value import task_diagnostics
from cortally.analysis.uncertainty import N_DRAWS, Pairs
from cortally.catalog.settings import as_list
from cortally.stats.pairs import Requirement
from cortally.stats.ranks import Ties
from cortally.stats.units import Unit
from cortally.stats.variance_components import Level
from cortally.tracking.schema import TRAINING_TIME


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
        return self._scores(level).run(uncertainty.rank_intervals, *arguments)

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
        return self._scores(level).run(uncertainty.differences, *arguments)

    def subject_tests(
        self,
        reference: str | None = None,
        pairs: Pairs = None,
        *,
        alpha: float = 0.05,
        unit: Unit | None = None,
    ) -> SubjectTestResult:
        """Test on each task, paired over its subjects. By default the best model meets the rest."""
        return self._scores().run(uncertainty.subject_tests, alpha, unit, reference, pairs)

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
        return self._data.run(planning.rank_estimates, list(as_list(models)), unit)

    def plan(
        self, model: str, budget: float | str | None = None, *, unit: Unit | None = None
    ) -> EstimateResult:
        """Order the datasets that a model lacks by how far a second of training narrows its rank.

        Load the scores with ``missing="ignore"``. ``budget`` is seconds, or text such as ``"2h"``.
        """
        return self._data.run(planning.plan, model, budget, unit)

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

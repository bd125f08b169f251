"""NeuralBench's ``core/``, ``full/`` and ``other/`` files."""

from collections.abc import Callable

from cortally.analyses.checkpoints import curves_with_standings
from cortally.analyses.intervals import StandingsResult
from cortally.analyses.scaling import data_scaling
from cortally.analyses.scores import ResultT, Scores
from cortally.analyses.suites import core_suite, full_suite
from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.report.neuralbench.adaptations import add_adaptations
from cortally.report.neuralbench.bars import add_core_bars, add_full_bars
from cortally.report.neuralbench.compute import add_compute
from cortally.report.neuralbench.normalized import add_normalized
from cortally.report.neuralbench.outputs import SuiteFigure, SuiteOutputs
from cortally.report.neuralbench.ranks import add_boxplot, add_variability
from cortally.report.neuralbench.tables import add_tables
from cortally.scores.model_variants import checkpoints
from cortally.stats.ranks import Ties
from cortally.stats.units import Unit


def suite_outputs(
    scores: Scores,
    unit: Unit | None = None,
    ties: Ties = "average",
    standings: StandingsResult | None = None,
) -> SuiteOutputs:
    """Make every table, figure and list of records that the table is large enough for.

    Checkpoints that were passed over are only on the curves.
    """
    outputs = SuiteOutputs(scores.scope)
    contenders = scores.without(standings.error_model.passed_over if standings else [])
    full = full_suite(contenders)
    core = core_suite(contenders, full)
    if not scores.other_fractions.empty:
        _add(outputs, "other/data_scaling", lambda: scores.run(data_scaling, unit=unit))
    if checkpoints(scores.rows())["step"].notna().any():
        stem = "other/checkpoint_curves"
        curves = _add(
            outputs, stem, lambda: scores.run(curves_with_standings, standings, ties, unit)
        )
        if curves is not None:
            outputs.tables["other/checkpoint_scores"] = curves.per_task
    add_tables(outputs, core, full)
    if core is not None:
        add_core_bars(outputs, core)
        add_boxplot(outputs, core)
        add_normalized(outputs, core)
        add_adaptations(outputs, core, contenders.rows())
    add_full_bars(outputs, full)
    add_variability(outputs, core, full)
    add_compute(outputs, contenders.rows(), full)
    return outputs


def _add(outputs: SuiteOutputs, stem: str, run: Callable[[], ResultT]) -> ResultT | None:
    try:
        result = run()
    except InputError as error:
        warn(f"Left out {stem}. {error}")
        return None
    outputs.tables[stem] = result.table
    outputs.figures[stem] = SuiteFigure(result.title, result.method, result.figure, result.table)
    return result

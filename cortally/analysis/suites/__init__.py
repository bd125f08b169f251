"""NeuralBench's ``core/``, ``full/`` and ``other/`` files."""

from collections.abc import Callable

import pandas as pd

from cortally.analysis.checkpoints import checkpoint_curves
from cortally.analysis.scaling import data_scaling
from cortally.analysis.scores import ResultT, Scores
from cortally.analysis.suites.adaptations import add_adaptations
from cortally.analysis.suites.bars import add_core_bars, add_full_bars
from cortally.analysis.suites.compute import add_compute
from cortally.analysis.suites.core import core_suite
from cortally.analysis.suites.normalized import add_normalized
from cortally.analysis.suites.outputs import SuiteFigure, SuiteOutputs
from cortally.analysis.suites.ranks import add_boxplot, add_variability, both_ranks
from cortally.analysis.suites.suite import full_suite
from cortally.analysis.suites.tables import add_tables
from cortally.base.errors import InputError
from cortally.base.notes import collect_notes, warn
from cortally.scores.model_variants import checkpoints
from cortally.stats.ranks import Ties
from cortally.stats.units import Unit

__all__ = ["SuiteFigure", "SuiteOutputs", "suite_outputs", "suite_ranks"]


def suite_outputs(data: Scores, unit: Unit | None = None, ties: Ties = "average") -> SuiteOutputs:
    """Make every table, figure and list of records that the table is large enough for."""
    outputs = SuiteOutputs(data.scope)
    full = full_suite(data)
    core = core_suite(data, full)
    if not data.other_fractions.empty:
        _add(outputs, "other/data_scaling", lambda: data.run(data_scaling, unit))
    if checkpoints(data.rows())["step"].notna().any():
        stem = "other/checkpoint_curves"
        if found := _add(outputs, stem, lambda: data.run(checkpoint_curves, ties, unit)):
            outputs.tables["other/checkpoint_scores"] = found.per_task
    add_tables(outputs, core, full)
    if core is not None:
        add_core_bars(outputs, core)
        add_boxplot(outputs, core)
        add_normalized(outputs, core)
        add_adaptations(outputs, core, data.rows())
    add_full_bars(outputs, full)
    add_variability(outputs, core, full)
    add_compute(outputs, data.rows(), full)
    return outputs


def suite_ranks(data: Scores) -> pd.DataFrame:
    """Return ``model, rank_core, rank_full``, best in Core first. Ties share the best rank."""
    full = full_suite(data)
    with collect_notes(quiet=True):
        return both_ranks(core_suite(data, full), full)


def _add(outputs: SuiteOutputs, stem: str, run: Callable[[], ResultT]) -> ResultT | None:
    try:
        result = run()
    except InputError as error:
        warn(f"Left out {stem}. {error}")
        return None
    outputs.tables[stem] = result.table
    outputs.figures[stem] = SuiteFigure(result.title, result.method, result.figure, result.table)
    return result

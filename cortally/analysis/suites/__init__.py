"""NeuralBench's ``core/``, ``full/`` and ``other/`` files."""

import pandas as pd

from cortally.analysis.prepared import Prepared
from cortally.analysis.suites.bars import add_core_bars, add_full_bars
from cortally.analysis.suites.compute import add_compute
from cortally.analysis.suites.core import core_suite
from cortally.analysis.suites.normalized import add_normalized
from cortally.analysis.suites.outputs import SuiteFigure, SuiteOutputs
from cortally.analysis.suites.ranks import add_boxplot, add_variability, both_ranks
from cortally.analysis.suites.suite import full_suite
from cortally.analysis.suites.tables import add_tables
from cortally.base.errors import collect_notes

__all__ = ["SuiteFigure", "SuiteOutputs", "suite_outputs", "suite_ranks"]


def suite_outputs(data: Prepared) -> SuiteOutputs:
    """Make every table, figure and list of records that the table is large enough for."""
    outputs = SuiteOutputs()
    full = full_suite(data)
    core = core_suite(data, full)
    add_tables(outputs, core, full)
    if core is not None:
        add_core_bars(outputs, core)
        add_boxplot(outputs, core)
        add_normalized(outputs, core)
    add_full_bars(outputs, full)
    add_variability(outputs, core, full)
    add_compute(outputs, data.rows(), full)
    return outputs


def suite_ranks(data: Prepared) -> pd.DataFrame:
    """Return ``model, rank_core, rank_full``, best in Core first. Ties share the best rank."""
    full = full_suite(data)
    with collect_notes(quiet=True):
        return both_ranks(core_suite(data, full), full)

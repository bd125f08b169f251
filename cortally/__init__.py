"""cortally: benchmarks of brain-decoding models, kept in MLflow.

Names are imported on first use, so ``import cortally`` itself loads no library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cortally.base.version import VERSION

if TYPE_CHECKING:
    from cortally import ibl as ibl
    from cortally.analyses.agreement import RankSensitivityResult as RankSensitivityResult
    from cortally.analyses.bayesian import BayesianResult as BayesianResult
    from cortally.analyses.changes import ChangeResult as ChangeResult
    from cortally.analyses.checkpoints import CheckpointResult as CheckpointResult
    from cortally.analyses.declaration import define_analysis as define_analysis
    from cortally.analyses.elo import EloResult as EloResult
    from cortally.analyses.forecast import EstimateResult as EstimateResult
    from cortally.analyses.frequentist import FrequentistResult as FrequentistResult
    from cortally.analyses.gate import GateResult as GateResult
    from cortally.analyses.intervals import SubjectTestResult as SubjectTestResult
    from cortally.analyses.profiles import ImprovabilityResult as ImprovabilityResult
    from cortally.analyses.profiles import ProfileResult as ProfileResult
    from cortally.analyses.ranks import StepDownResult as StepDownResult
    from cortally.analyses.result import Result as Result
    from cortally.analyses.scores import Scores as Scores
    from cortally.base.errors import CortallyError as CortallyError
    from cortally.base.errors import CortallyWarning as CortallyWarning
    from cortally.base.errors import IncompleteBenchmarkError as IncompleteBenchmarkError
    from cortally.base.errors import InputError as InputError
    from cortally.base.errors import MixedProtocolsError as MixedProtocolsError
    from cortally.base.errors import StoreError as StoreError
    from cortally.base.errors import TooFewScoresError as TooFewScoresError
    from cortally.benchmark import Benchmark as Benchmark
    from cortally.benchmark import BenchmarkGroup as BenchmarkGroup
    from cortally.benchmark import Judgement as Judgement
    from cortally.catalog.lookup import define_model as define_model
    from cortally.loading import load_csv as load_csv
    from cortally.loading import load_df as load_df
    from cortally.loading import load_runs as load_runs
    from cortally.metrics.own import Metric as Metric
    from cortally.mlproject.data.events import Event as Event
    from cortally.mlproject.data.events import EventTable as EventTable
    from cortally.mlproject.data.from_arrays import task_from_arrays as task_from_arrays
    from cortally.mlproject.data.from_arrays import task_from_epochs as task_from_epochs
    from cortally.mlproject.data.recording import LeftOut as LeftOut
    from cortally.mlproject.data.recording import Recording as Recording
    from cortally.mlproject.data.recording import Series as Series
    from cortally.mlproject.model_check import check_model as check_model
    from cortally.mlproject.pretraining_data import log_pretraining_data as log_pretraining_data
    from cortally.plotting.style import Drawing as Drawing
    from cortally.tracking.own_loop import start_run as start_run
    from cortally.tracking.predictions import load_predictions as load_predictions
    from cortally.tracking.predictions import load_scores as load_scores
    from cortally.workflows.aggregator import BenchmarkAggregator as BenchmarkAggregator
    from cortally.workflows.api import judge as judge
    from cortally.workflows.api import promote as promote
    from cortally.workflows.api import run as run
    from cortally.workflows.api import score as score
    from cortally.workflows.api import tune as tune
    from cortally.workflows.experiment import Experiment as Experiment
    from cortally.workflows.promotion import Promotion as Promotion
    from cortally.workflows.rescoring import rescore as rescore
    from cortally.workflows.tuning import TuningResult as TuningResult


__version__ = VERSION

_MODULES = {
    "benchmark": ["Benchmark", "BenchmarkGroup", "Judgement"],
    "loading": ["load_csv", "load_df", "load_runs"],
    "analyses.agreement": ["RankSensitivityResult"],
    "analyses.bayesian": ["BayesianResult"],
    "analyses.changes": ["ChangeResult"],
    "analyses.checkpoints": ["CheckpointResult"],
    "analyses.declaration": ["define_analysis"],
    "analyses.elo": ["EloResult"],
    "analyses.forecast": ["EstimateResult"],
    "analyses.frequentist": ["FrequentistResult"],
    "analyses.gate": ["GateResult"],
    "analyses.intervals": ["SubjectTestResult"],
    "analyses.profiles": ["ImprovabilityResult", "ProfileResult"],
    "analyses.ranks": ["StepDownResult"],
    "analyses.result": ["Result"],
    "analyses.scores": ["Scores"],
    "plotting.style": ["Drawing"],
    "base.errors": [
        "CortallyError",
        "CortallyWarning",
        "IncompleteBenchmarkError",
        "InputError",
        "MixedProtocolsError",
        "StoreError",
        "TooFewScoresError",
    ],
    "catalog.lookup": ["define_model"],
    "metrics.own": ["Metric"],
    "mlproject.model_check": ["check_model"],
    "mlproject.pretraining_data": ["log_pretraining_data"],
    "mlproject.data.events": ["Event", "EventTable"],
    "mlproject.data.recording": ["LeftOut", "Recording", "Series"],
    "mlproject.data.from_arrays": ["task_from_arrays", "task_from_epochs"],
    "tracking.own_loop": ["start_run"],
    "tracking.predictions": ["load_predictions", "load_scores"],
    "workflows.aggregator": ["BenchmarkAggregator"],
    "workflows.experiment": ["Experiment"],
    "workflows.api": ["judge", "promote", "run", "score", "tune"],
    "workflows.promotion": ["Promotion"],
    "workflows.rescoring": ["rescore"],
    "workflows.tuning": ["TuningResult"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "ibl":
        return import_module("cortally.ibl")
    if name not in _HOMES:
        raise AttributeError(f"module 'cortally' has no attribute {name!r}")
    return getattr(import_module(f"cortally.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "ibl", "__version__"]

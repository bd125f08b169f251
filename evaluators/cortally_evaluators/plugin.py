"""The class that MLflow loads for every ``evaluate`` call, whoever makes it.

It therefore imports nothing of cortally until a call is meant for it.
"""

from typing import Any

from mlflow.models import EvaluationResult
from mlflow.models.evaluation import ModelEvaluator


class BenchmarkEvaluator(ModelEvaluator):
    """Benchmarks the runs of an experiment, or a score table, and logs the parent run."""

    @classmethod
    def can_evaluate(cls, *, model_type: str | None, **kwargs: Any) -> bool:
        """Accept cortally's own model type, and no other."""
        return model_type == "cortally-benchmark"

    def evaluate(
        self, *, dataset: Any, run_id: str, evaluator_config: dict[str, Any] | None, **kwargs: Any
    ) -> EvaluationResult:
        """Read what ``dataset`` names or holds, analyse it, and log to ``run_id``."""
        from cortally_evaluators.arguments import read_arguments
        from cortally_evaluators.benchmark_run import write_benchmark_run

        return write_benchmark_run(
            run_id, read_arguments(dataset.features_data, evaluator_config or {})
        )

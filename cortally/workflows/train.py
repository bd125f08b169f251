"""One training run."""

from cortally.mlproject.executor import check_jobs, execute
from cortally.mlproject.jobs import Outcome
from cortally.mlproject.options import Compute, Training
from cortally.mlproject.training import TrainingJob
from cortally.tracking.launched import vacant
from cortally.tracking.schema import Kind, Tag
from cortally.tracking.writer import open_run
from cortally.workflows.destination import Destination


def train_once(
    job: TrainingJob, destination: Destination, *, force: bool, fast: bool, log_model: bool = False
) -> Outcome[TrainingJob]:
    """Train the job, unless its key is finished. A launched run then points to the earlier one."""
    store = destination.open(create=True)
    training = Training(force=force, fast=fast, log_model=log_model)
    checked = check_jobs([job], store, training, Compute(workers=1))
    outcomes = execute(checked, adopt=destination.launched)
    if outcomes.failures:
        raise outcomes.failures[0][1]
    (outcome,) = outcomes.finished
    if outcome.reused and vacant(store, destination.launched):
        tags = {
            Tag.SAME_AS: outcome.run_id,
            Tag.DESCRIPTION: f"Already finished as the run {store.run_link(outcome.run_id)}.",
        }
        with open_run(store, f"{job} (reused)", Kind.TRAIN, tags, adopt=destination.launched):
            pass
    return outcome

"""One training run."""

from cortally.mlproject.executor import Sweep
from cortally.mlproject.jobs import Outcome
from cortally.mlproject.training import TrainingJob
from cortally.tracking.launched import vacant
from cortally.tracking.schema import Kind, Tag
from cortally.tracking.writer import open_run
from cortally.workflows.destination import Destination


def train_once(
    job: TrainingJob, destination: Destination, *, force: bool, fast: bool, log_model: bool = False
) -> Outcome:
    """Train the job, unless its key is finished. A launched run then points to the earlier one."""
    store = destination.open(create=True)
    sweep = Sweep([job], store, force=force, fast=fast, log_model=log_model)
    sweep.prepare()
    sweep.run(adopt=destination.launched)
    if sweep.failures:
        raise sweep.failures[0][1]
    (outcome,) = sweep.outcomes
    if outcome.reused and vacant(store, destination.launched):
        tags = {
            Tag.SAME_AS: outcome.run_id,
            Tag.DESCRIPTION: f"Already finished as the run {store.run_link(outcome.run_id)}.",
        }
        with open_run(store, f"{job} (reused)", Kind.TRAIN, tags, adopt=destination.launched):
            pass
    return outcome

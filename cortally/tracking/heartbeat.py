"""The tag by which a live run is told from a dead one, on any host.

Its value names the writer's record, and the time until which the run is vouched for. That time
is by the store's clock, so the clocks of hosts do not matter, and nor do their settings.
"""

import math
import os
from datetime import UTC, datetime

from mlflow import MlflowClient
from mlflow.entities import Run

from cortally.base.errors import InputError
from cortally.tracking.schema import BRIEF_KINDS, Tag
from cortally.tracking.sending import remove_tag, send_batch

DIED = "Its process died, or lost contact with the store."
_MISSED_BEATS = 20
_BRIEF_RUN_LIMIT_S = 24 * 3600  # These have only a start time, by their own host's clock.
_UNTIL = " alive until "


def beat_interval() -> float:
    """Return the seconds between two batches of an open run."""
    return seconds_setting("CORTALLY_HEARTBEAT_S", 30, least=0.1)


def beat(token: str, now: float) -> str:
    """Return the tag's value for a run that is alive ``now``."""
    until = datetime.fromtimestamp(now + _MISSED_BEATS * beat_interval(), UTC)
    return f"{token}{_UNTIL}{until.isoformat(timespec='seconds')}"


def run_of_token(client: MlflowClient, experiment_id: str, token: str) -> Run | None:
    """Find a run whose creation was asked for, but never confirmed."""
    runs = client.search_runs([experiment_id], f"tags.`{Tag.HEARTBEAT}` LIKE '{token} %'")
    return runs[0] if runs else None


def stale_runs(client: MlflowClient, experiment_id: str, now: float) -> list[str]:
    """Return cortally's own RUNNING runs that nobody vouches for any longer."""
    running = f"attributes.status = 'RUNNING' AND tags.`{Tag.KIND}` LIKE '%'"
    runs = client.search_runs([experiment_id], running, order_by=["attributes.start_time ASC"])
    return [run.info.run_id for run in runs if _is_stale(run, now)]


def close_dead(client: MlflowClient, run_id: str) -> bool:
    """End a run that was left RUNNING. Return whether it was marked as failed."""
    run = client.get_run(run_id)
    if run.info.status != "RUNNING":
        return False
    if not _is_complete(run):
        client.set_terminated(run_id, "FAILED")
        send_batch(client, run_id, [], {}, {str(Tag.ERROR): DIED})
        # MLflow has no conditional write, so this may have overwritten a FINISHED of just now.
        if not _is_complete(client.get_run(run_id)):
            return True
    client.set_terminated(run_id, "FINISHED")
    tidy_ended(client, run_id)
    return False


def revive(client: MlflowClient, run_id: str) -> None:
    """Undo the mark on a run that was taken for dead."""
    if client.get_run(run_id).data.tags.get(Tag.ERROR) == DIED:
        client.update_run(run_id, status="RUNNING")
        remove_tag(client, run_id, Tag.ERROR)


def tidy_ended(client: MlflowClient, run_id: str) -> None:
    """Remove the heartbeat, which every search would carry, and a wrong mark of death."""
    for tag, value in client.get_run(run_id).data.tags.items():
        if tag == Tag.HEARTBEAT or (tag, value) == (Tag.ERROR, DIED):
            remove_tag(client, run_id, tag)


def _is_stale(run: Run, now: float) -> bool:
    tags = run.data.tags
    if Tag.HEARTBEAT not in tags:
        ours = Tag.SCHEMA in tags and tags[Tag.KIND] in BRIEF_KINDS
        return ours and now > run.info.start_time / 1000 + _BRIEF_RUN_LIMIT_S
    try:
        return now > datetime.fromisoformat(tags[Tag.HEARTBEAT].partition(_UNTIL)[2]).timestamp()
    except ValueError:
        return False


def _is_complete(run: Run) -> bool:
    """These tags are sent last, and only by a run that has succeeded."""
    return Tag.METRIC in run.data.tags or Tag.INPUTS in run.data.tags


def seconds_setting(variable: str, default: float, *, least: float) -> float:
    """Read a duration from the environment."""
    text = os.environ.get(variable) or default
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not least <= seconds <= 1e6:
        raise InputError(f"{variable} must be {least:g} to 1000000 seconds, not {text!r}.")
    return seconds

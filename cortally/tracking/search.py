"""Finds the runs that count: complete, FINISHED, not deleted and not superseded."""

import math
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from mlflow.exceptions import MlflowException

from cortally.base.errors import InputError, counted, warn
from cortally.tracking.schema import SCHEMA_VERSION, SCORED_KINDS, Kind, Tag
from cortally.tracking.store import Store

_PAGE = 1000
_COMPLETE = f"tags.`{Tag.METRIC}` LIKE '%'"
_MAX_LISTED_IDS = 100


@dataclass(frozen=True)
class StoredRun:
    """What a search returns of one run."""

    run_id: str
    start_time: int
    tags: dict[str, str]
    metrics: dict[str, float]
    params: dict[str, str]

    def value(self, key: str) -> float:
        """Return a metric, or NaN. MLflow stores an infinity as the largest float."""
        value = self.metrics.get(key, math.nan)
        return math.copysign(math.inf, value) if abs(value) >= sys.float_info.max else value


def search_runs(
    store: Store, filter: str | None = None, *, tagged: bool = True
) -> Iterator[StoredRun]:
    """Yield each run that counts once, oldest first. ``filter`` is in MLflow's syntax.

    With ``tagged`` off, runs without cortally's tags count too.
    """
    clauses = [clause for clause in (_COMPLETE if tagged else None, filter) if clause]
    seen, n_unfinished, token = set(), 0, None
    while True:
        try:
            page = store.client.search_runs(
                [store.experiment_id],
                " AND ".join(clauses),
                max_results=_PAGE,
                # Pages are offsets: newest first, a run added meanwhile would repeat a row.
                order_by=["attributes.start_time ASC"],
                page_token=token,
            )
        except MlflowException as error:
            if not filter or error.error_code != "INVALID_PARAMETER_VALUE":
                raise
            raise InputError(
                f"MLflow refused the filter {filter!r}: {error.message.rstrip('.')}. Write it "
                f"like \"tags.`{Tag.MODEL}` = 'eegnet'\", joining clauses with AND."
            ) from error
        for run in page:
            tags, run_id = run.data.tags, run.info.run_id
            scored = tags.get(Tag.KIND, Kind.TRAIN) in SCORED_KINDS
            _check_schema(run_id, tags)
            if run_id in seen or not scored or Tag.SUPERSEDED_BY in tags:
                continue
            seen.add(run_id)
            if run.info.status == "FINISHED":
                yield StoredRun(
                    run_id, run.info.start_time, tags, run.data.metrics, run.data.params
                )
            else:
                n_unfinished += 1
        if not (token := page.token):
            break
    if n_unfinished:
        warn(f"Left out {counted(n_unfinished, 'run')} that failed or did not finish.")


def runs_by_key(store: Store, keys: Collection[str]) -> dict[str, list[StoredRun]]:
    """Return the runs of each key that has any, oldest first."""
    clause = f"= '{next(iter(keys))}'" if len(keys) == 1 else "LIKE '%'"
    found: dict[str, list[StoredRun]] = {}
    for run in search_runs(store, f"tags.`{Tag.KEY}` {clause}"):
        if run.tags[Tag.KEY] in keys:
            found.setdefault(run.tags[Tag.KEY], []).append(run)
    return found


def failed_runs(store: Store) -> list[dict[str, str]]:
    """Return the tags of the training runs that failed."""
    wanted = f"tags.`{Tag.KIND}` = '{Kind.TRAIN}' AND attributes.status = 'FAILED'"
    runs = store.client.search_runs([store.experiment_id], wanted, max_results=50_000)
    return [run.data.tags for run in runs]


def members_filter(run_ids: Collection[str]) -> str | None:
    """Return a search filter for exactly these runs, if it is short enough to paste."""
    if not 0 < len(run_ids) <= _MAX_LISTED_IDS or not all(map(str.isalnum, run_ids)):
        return None
    return f"attributes.run_id IN ({', '.join(map(repr, run_ids))})"


def complete_filter(filter: str | None) -> str:
    """Return a search filter for all complete, finished runs that ``filter`` admits."""
    return " AND ".join(
        [_COMPLETE, "attributes.status = 'FINISHED'", *([filter] if filter else [])]
    )


def _check_schema(run_id: str, tags: dict[str, str]) -> None:
    version = tags.get(Tag.SCHEMA, "1")
    if not version.isdecimal() or int(version) > SCHEMA_VERSION:
        raise InputError(
            f"The run {run_id} has schema {version!r}, and this cortally reads up to "
            f"{SCHEMA_VERSION}. Update cortally."
        )

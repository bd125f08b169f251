"""Where a benchmark's scores were read, and the steps that go back for errors and aliases."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from cortally.analyses.naming import ModelNames
from cortally.analyses.scores import Scores
from cortally.analyses.twin_pairs import twin_pairs
from cortally.base.errors import InputError, MixedProtocolsError
from cortally.base.hashing import hash_json
from cortally.base.notes import collect_notes
from cortally.base.terminal import progress_bar
from cortally.metrics.leave_out import LeaveOut
from cortally.scores.model_variants import stated
from cortally.scores.unit_errors import KINDS, Sample, UnitErrors, jackknife, samples_of_table
from cortally.stats.variance_components import Level
from cortally.tracking.schema import Stage


@dataclass(frozen=True)
class Origin:
    """The store and query of scores that came from runs. ``run_url`` lacks only the run's ID.

    ``samples`` keeps what has been read of each dataset's runs, by a hash of their IDs, so that a
    replay needs nothing of the store. ``file`` is the path of the table that was read, which no
    report may replace or hold.
    """

    tracking_uri: str | None = None
    experiment: str | None = None
    filter: str | None = None
    run_url: str | None = None
    samples: dict[str, list[dict[str, Any]]] = field(default_factory=dict, repr=False)
    file: str | None = None

    def url_of(self, run_id: str) -> str:
        """Return a run's page, in which the ID comes before any ``?workspace=``."""
        page, mark, query = (self.run_url or "").partition("?")
        return f"{page}{run_id}{mark}{query}"


def model_names(scores: Scores, origin: Origin) -> ModelNames:
    """Return what finds the rows of a name. It looks each alias up once, when it is first asked."""
    ranked = {model for part in scores.parts.values() or [scores] for model in part.grid.models}
    return ModelNames(scores.table, origin.tracking_uri, origin.experiment, ranked)


def with_errors(scores: Scores, origin: Origin, level: Level | None = None) -> Scores:
    """Add every dataset's samples. The level of seeds needs none, and so reads no run."""
    if level == "seeds":
        return scores
    if scores.parts:
        parts = {name: with_errors(part, origin) for name, part in scores.parts.items()}
        return replace(scores, parts=parts)
    paired = []
    # What keeps the pairs from being found is for their analysis to say.
    with suppress(InputError), collect_notes(quiet=True):
        paired = [pairs.scores for pairs in twin_pairs(scores) if pairs.scores is not scores]
    return replace(
        scores,
        errors=_unit_errors(scores.rows(), origin),
        errors_by_fraction={part.fraction: _unit_errors(part.rows(), origin) for part in paired},
    )


def _unit_errors(rows: pd.DataFrame, origin: Origin) -> UnitErrors:
    errors = samples_of_table(rows)
    if "test_set" in rows:
        datasets = rows.groupby("label")
        with progress_bar("Predictions", len(datasets)) as advance:
            for label, runs in datasets:
                samples = [*_of_runs(runs, origin), *errors.get(label, ())]
                errors[label] = sorted(samples, key=lambda sample: KINDS.index(sample.kind))
                advance()
    return errors


def _of_runs(rows: pd.DataFrame, origin: Origin) -> list[Sample]:
    key = hash_json(rows[["model", "run_id", "metric"]].to_csv(index=False))
    if key not in origin.samples and origin.tracking_uri:
        origin.samples[key] = [
            sample.model_dump() for sample in _read_samples(rows, origin.tracking_uri)
        ]
    return [Sample.model_validate(stored) for stored in origin.samples.get(key, ())]


def _read_samples(rows: pd.DataFrame, tracking_uri: str) -> list[Sample]:
    """Read the leave-one-out values of one dataset's runs, for the models that all have them."""
    from cortally.tracking.predictions import load_leave_out

    metric = rows["metric"].iloc[0]
    stage = Stage.VAL if metric.startswith(f"{Stage.VAL}/") else Stage.TEST
    metric = metric.removeprefix(f"{stage}/")
    cells = {}
    for model, cell in rows.groupby("model"):
        if cell[["run_id", "test_set"]].isna().any(axis=None):
            continue
        seeds: dict[str, list[LeaveOut]] = {}
        for run_id, seed, score in cell[["run_id", "seed", "score"]].itertuples(index=False):
            values = load_leave_out(run_id, stage, metric, score, tracking_uri)
            if values is None:
                break
            seeds.setdefault(str(seed), []).append(values)
        else:
            cells[str(model)] = list(seeds.values())
    dataset, of_tasks = rows["dataset"].iloc[0], stated(rows, "protocol").index
    try:
        return jackknife(cells, dataset)
    except MixedProtocolsError:
        # A task's pseudonyms are not those of a user's own loop, whoever the people are.
        sides = [{m: cells[m] for m in cells if (m in of_tasks) == side} for side in (True, False)]
        return [sample for side in sides for sample in jackknife(side, dataset)]

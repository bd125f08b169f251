"""Links the mean scores of a benchmark's checkpoints to their logged models.

A mean is over every seed and fold that counts in the experiment, so it does not depend on which of
them a benchmark selected. Those that a model lacks go to a child run of the kind ``mean``.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache

import pandas as pd
from mlflow.entities import LoggedModel, Metric
from mlflow.exceptions import MlflowException

from cortally.base.errors import CortallyError, InputError
from cortally.base.notes import collect_notes
from cortally.base.phrases import counted
from cortally.base.terminal import say
from cortally.catalog.pretrained import Adaptation
from cortally.report.tables import markdown_text
from cortally.scores.repeats import usable
from cortally.scores.runs import read_runs
from cortally.scores.table import flags
from cortally.tracking.failures import explained
from cortally.tracking.logged_models import ScoredOn, link_scores
from cortally.tracking.mlflow_private import unlink_metrics
from cortally.tracking.outbox.entries import now_ms
from cortally.tracking.schema import SEEN_KEY, Kind, Stage, Tag, named_key
from cortally.tracking.store import Store
from cortally.tracking.writer import RunWriter, open_run

_CELL = ["model", "task", "dataset", "protocol", "config", "train_fraction"]
_ABOUT = ["model_id", "model_uri", "base_model", "adaptation", "layer", "tuning_trials"]
_MOST_SEARCHES = 10  # Beyond this many checkpoints, the runs of all are read at once.
_PLAIN = Adaptation().name


def read_means(store: Store, rows: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each cell that has one of these runs, with its ``test`` and ``val_fair``.

    ``run_ids`` are the runs behind the test score. Only what cortally trained on true labels
    counts, and a cell in which a seed failed has no mean.
    """
    names = rows["metric"].str.removeprefix(f"{Stage.VAL}/")
    metrics = dict(zip(rows["task"], names, strict=True))
    hashes = [text for text in rows["checkpoint_hash"].unique() if str(text).isalnum()]
    tests = [f"= '{text}'" for text in hashes] if len(hashes) <= _MOST_SEARCHES else ["LIKE '%'"]
    filters = [f"tags.`{Tag.KIND}` = '{Kind.TRAIN}' AND tags.`{Tag.CHECKPOINT}` {t}" for t in tests]
    test, val = (_means(_read(store, filters, metrics, split)) for split in ("test", "val"))
    means = test.rename(columns={"score": Stage.TEST}).assign(**{Stage.FAIR: val["score"]})
    judged = set(rows["run_id"])
    return means.loc[[not judged.isdisjoint(ids) for ids in means["run_ids"]]].reset_index()


def _read(store: Store, filters: list[str], metrics: Mapping[str, str], split: str) -> pd.DataFrame:
    tables = [pd.DataFrame()]
    for filter in filters:
        # It refuses a search that finds only controls, or no finished run.
        with suppress(InputError), collect_notes(quiet=True):
            tables.append(read_runs(store, filter=filter, metric=metrics, split=split, failed=()))
    return pd.concat(tables, ignore_index=True)


def _means(table: pd.DataFrame) -> pd.DataFrame:
    needed = [*_CELL, *_ABOUT, "metric", "score", "seed", "fold", "run_id", "start_time"]
    needed += ["lacks_fix", "missing_because"]
    rows = table.reindex(columns=table.columns.union(needed)).dropna(subset=_CELL)
    rows = rows[rows["lacks_fix"].isna() & ~flags(rows, "optimistic")]
    # A failure is forgotten once its seed and fold have finished.
    rows = rows.assign(finished=rows["missing_because"].isna(), overlap=flags(rows, "overlap"))
    rows = rows.sort_values(["finished", "start_time"])
    rows = rows.drop_duplicates([*_CELL, "seed", "fold"], keep="last")
    if len(rows):
        rows = rows[usable(rows.assign(label=rows.groupby(_CELL).ngroup()))]
    return rows.groupby(_CELL).agg(
        score=("score", "mean"),  # Each seed that is left has every fold.
        n_seeds=("seed", "nunique"),
        run_ids=("run_id", frozenset),
        overlap=("overlap", "any"),
        **{column: (column, "last") for column in (*_ABOUT, "metric", "start_time")},
    )


def variants(cells: pd.DataFrame) -> pd.Series:
    """Say how each cell used its checkpoint, as in ``ridge_probe.layer_blocks.2.fraction_0.25``.

    Fine-tuning on all labels needs no words. Models that share a checkpoint are named too.
    """
    is_shared = cells.groupby("model_uri")["base_model"].transform("nunique") > 1
    words = []
    for cell, names_model in zip(cells.itertuples(), is_shared, strict=True):
        _, _, grid_point = cell.model.partition(" (")
        parts = [
            cell.base_model if names_model else None,
            cell.adaptation if cell.adaptation != _PLAIN else None,
            f"layer_{cell.layer}" if pd.notna(cell.layer) else None,
            grid_point.removesuffix(")").replace("=", "_").replace(", ", "."),
            "tuned" if pd.notna(cell.tuning_trials) else None,
            f"fraction_{cell.train_fraction:g}" if cell.train_fraction < 1 else None,
        ]
        words.append(".".join(part for part in parts if isinstance(part, str) and part))
    return pd.Series(words, cells.index, dtype=object)


def link_means(benchmark: RunWriter, means: pd.DataFrame, *, blind: bool) -> None:
    """Give each logged model the means that it lacks.

    A ``blind`` benchmark, which is one of validation scores, brings no test score to light. It
    only keeps up to date those that a model shows already.
    """
    client = benchmark.store.client
    name_in = cache(lambda scored_on, experiment_id: scored_on.name_in(client, experiment_id))
    # Of two configurations under one key, the newer is linked.
    means = means.assign(variant=variants(means)).sort_values("start_time")
    for model_id, of_model in means.groupby("model_id", sort=False):
        with optional(benchmark.store, f"link scores to {of_model['model_uri'].iloc[0]}"):
            model = client.get_logged_model(str(model_id))
            datasets = of_model.groupby(["task", "dataset", "protocol"], sort=False)
            for (task, dataset, protocol), cells in datasets:
                scored_on = ScoredOn(task=task, dataset=dataset, protocol=protocol)
                name = name_in(scored_on, model.experiment_id)
                _link(benchmark, model, cells, scored_on, name, blind=blind)


@contextmanager
def optional(store: Store, doing: str) -> Iterator[None]:
    """A model that has gone, or that this login may not change, does not stop a benchmark."""
    try:
        with explained(store.uri, doing):
            yield
    except CortallyError as error:
        say(f"{error}\nThe benchmark is complete without that.")


def _link(
    benchmark: RunWriter,
    model: LoggedModel,
    cells: pd.DataFrame,
    scored_on: ScoredOn,
    name: str,
    *,
    blind: bool,
) -> None:
    store, by_key = benchmark.store, _by_key(model, cells)
    held = [m for m in model.metrics or () if m.dataset_name == name and m.key in by_key]
    latest = {m.key: m for m in sorted(held, key=lambda m: (m.step, m.timestamp, m.value))}
    withheld = {key for key in by_key if blind and key.startswith(f"{Stage.TEST}/")}
    if not cells["overlap"].any():  # Its 0 serves only to take a mark back.
        withheld.add(SEEN_KEY)
    by_key = {key: by_key[key] for key in by_key if key in latest or key not in withheld}
    # A new value comes after the one that it replaces, whatever this machine's clock says.
    points = [
        (key, score, *_after(latest.get(key)))
        for key, (score, _) in by_key.items()
        if key not in latest or not math.isclose(latest[key].value, score, rel_tol=1e-9)
    ]
    if not points:
        return
    uri = cells["model_uri"].iloc[-1]
    tags = {
        Tag.PARENT: benchmark.run_id,
        Tag.MODEL_URI: uri,
        Tag.MODEL_ID: model.model_id,
        Tag.DESCRIPTION: "\n".join(f"- `{key}`: {by_key[key][1]}" for key, *_ in points)[:5000],
    }
    with open_run(store, f"{uri} on {name}", Kind.MEAN, tags) as run:
        run.log_model_input(model.model_id)
        try:
            link_scores(store.client, run.run_id, model.model_id, points, scored_on, name)
        except MlflowException:
            with suppress(MlflowException):  # Every repeat would leave another empty run.
                store.client.delete_run(run.run_id)
            raise
    if name != scored_on.dataset:
        say(
            f"The scores of {uri} are linked to the dataset name {name!r}, since its experiment "
            f"has scores of another task or protocol under {scored_on.dataset!r}."
        )
    changed = {key for key, *_ in points}
    _retire(store, model, uri, [metric for metric in held if metric.key in changed])


def _by_key(model: LoggedModel, cells: pd.DataFrame) -> dict[str, tuple[float, str]]:
    """Return each score, and what it is. A key that the model has from its own run stays that."""
    own_keys = {m.key for m in model.metrics or () if m.run_id == model.source_run_id}
    by_key = {SEEN_KEY: (float(cells["overlap"].any()), "1 if it saw this dataset in pretraining")}
    for cell in cells.to_dict("records"):
        about = f"{markdown_text(cell['model'])}, the mean of {counted(cell['n_seeds'], 'seed')}"
        name = ".".join(filter(None, [cell["metric"].replace("=", "_"), cell["variant"]]))
        if named_key(Stage.TEST, name) in own_keys or named_key(Stage.FAIR, name) in own_keys:
            name += ".finetuned"
        for stage in (Stage.TEST, Stage.FAIR):
            if math.isfinite(cell[stage]):
                by_key[named_key(stage, name)] = (float(cell[stage]), about)
    return by_key


def _after(metric: Metric | None) -> tuple[int, int]:
    return (max(now_ms(), metric.timestamp + 1), metric.step) if metric else (now_ms(), 0)


def _retire(store: Store, model: LoggedModel, uri: str, replaced: Iterable[Metric]) -> None:
    """The Models page shows a key's first value. The team's server hides the replaced ones."""
    replaced = list(replaced)
    if not replaced:
        return
    unlink_metrics(store.client, replaced)
    if set(replaced) & set(store.client.get_logged_model(model.model_id).metrics or ()):
        say(
            f"Scores of {uri} have changed. MLflow searches and sorts by the new ones, but this "
            "server's table of models goes on showing the first. The model's own page has both."
        )

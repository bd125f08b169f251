"""Joins published scores to local ones, and keeps them recognisable.

They are never ranked beside runs of another edition of their dataset.
"""

from collections.abc import Collection

import pandas as pd

from cortally.base.errors import InputError, MixedProtocolsError, RunChoiceError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.catalog.editions import (
    ALTERED_MODELS,
    CHANGES,
    COUNTS,
    PAPER,
    Alteration,
    Pair,
    scored_pair,
)
from cortally.metrics.retrieval import FULL
from cortally.scores.table import MODALITY_PREFIX, PUBLISHED_SUFFIX, base_name, texts, tidy
from cortally.scores.versions import as_gaps
from cortally.tracking.schema import FLOOR_MODELS

_DATASET = ["task", "dataset"]
_UNSTATED = "not stated"
PUBLISHED = "published"
_UNCHECKED = "published, unchecked"
_INCOMPARABLE = "published, not comparable"
_INCOMPARABLE_SUFFIX = f" ({_INCOMPARABLE})"


class OtherEditionError(RunChoiceError):
    """The local scores are of another edition than the published ones."""


def is_published(table: pd.DataFrame) -> pd.Series:
    """Say of each row whether it is a published score."""
    return table.get("source", pd.Series(None, table.index, object)).eq(PUBLISHED).fillna(False)


def join_published(table: pd.DataFrame, asked: Collection[str] | None = None) -> pd.DataFrame:
    """File published rows under the local task and dataset, and under a name of their own.

    ``asked`` are the models to rank, which decide what is kept where editions differ.
    """
    table = _with_published_source(table)
    if not is_published(table).any():
        return table
    table = table.reset_index(drop=True) if not table.index.is_unique else table
    published = is_published(table)
    if published.all():
        warn("All scores are published ones, and unchecked: cortally did not compute them.")
    else:
        warn(
            f"Models marked{PUBLISHED_SUFFIX} have published scores, which cortally has not "
            "checked."
        )
        marked = table["model"].str.removesuffix(PUBLISHED_SUFFIX) + PUBLISHED_SUFFIX
        table = table.assign(model=table["model"].mask(published, marked))
        table.loc[published, ["task", "dataset"]] = _local_names(
            table[published], table[~published]
        )
        # NeuralBench's tables leave out the prefix that its runs give these metrics.
        table["metric"] = table["metric"].str.removeprefix(FULL)
    table = tidy(_keep_one_edition(table, published, asked))
    for model in table.loc[is_incomparable(table), "model"].unique():
        if asked is None or model in asked:
            reason, datasets = _alteration_of(model)
            warn(
                f"The scores of {model}{f' on {listing(datasets)}' if datasets else ''} are not "
                "comparable with those of its authors' network, which cortally runs. In "
                f"NeuralBench's paper it {reason}."
            )
    return table


def is_incomparable(table: pd.DataFrame) -> pd.Series:
    """Mark the published scores that are of another network than their model's name says."""
    return _is_altered(table, is_published(table))


def with_source(result: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Say in a table of results which of its models have published scores in ``table``.

    A table with a row for each model gets a column ``source``. One with a column for each, or a
    row for each pair, has the mark of a model that is not comparable in that model's name.
    """
    published = is_published(table)
    if not published.any():
        return result
    is_marked = is_incomparable(table).groupby(table["model"]).all()
    marked = is_marked.index[is_marked]
    if "model" in result:
        sources = dict.fromkeys(table.loc[published, "model"], _UNCHECKED)
        sources |= dict.fromkeys(marked, _INCOMPARABLE)
        other = _UNCHECKED if published.all() else "local"
        return result.assign(source=[sources.get(model, other) for model in result["model"]])
    names = {model: model.removesuffix(PUBLISHED_SUFFIX) + _INCOMPARABLE_SUFFIX for model in marked}
    result = result.rename(columns=names)
    for column in result.columns.intersection(["model_a", "model_b"]):
        result[column] = result[column].replace(names)
    return result.assign(source=_UNCHECKED) if published.all() else result


def _with_published_source(table: pd.DataFrame) -> pd.DataFrame:
    """A row is published by its ``source``, in any letter case, or by the end of its model's name.

    So a benchmark's published rows stay so in a copy that lost or changed their source.
    """
    models = table["model"].str.replace(_INCOMPARABLE_SUFFIX, PUBLISHED_SUFFIX)
    sources = texts(table, "source")
    marked = models.str.endswith(PUBLISHED_SUFFIX) | (sources.map(str).str.casefold() == PUBLISHED)
    if not marked.any():
        return table
    return table.assign(model=models, source=sources.mask(marked, PUBLISHED))


def _local_names(published: pd.DataFrame, local: pd.DataFrame) -> list[tuple[str, str]]:
    """A published ``p3`` is the local ``eeg/p3``, if their datasets have the same name."""
    candidates: dict[tuple[str, str], set[tuple[str, str]]] = {}
    for key, names in zip(_keys(local), _names(local), strict=True):
        candidates.setdefault(key, set()).add(names)
    renamed = []
    for key, names in zip(_keys(published), _names(published), strict=True):
        matches = candidates.get(key, {names})
        matches = {names} if names in matches or "/" in names[0] else matches
        if len(matches) > 1:
            tasks = listing(sorted(task for task, _ in matches))
            raise InputError(
                f"The published task {names[0]!r} matches {tasks}. Give its full name in the "
                "imported table."
            )
        renamed.append(next(iter(matches)))
    # A task's other datasets move with it, or it would have two votes.
    moved = {
        old[0]: new[0]
        for old, new in zip(_names(published), renamed, strict=True)
        if old[0] != new[0]
    }
    renamed = [(moved.get(task, task), dataset) for task, dataset in renamed]
    if not set(renamed) & set(_names(local)):
        warn("No published score has the task and dataset of a local one, so none is compared.")
    return renamed


def _names(rows: pd.DataFrame) -> list[tuple[str, str]]:
    return list(zip(rows["task"], rows["dataset"], strict=True))


def _keys(rows: pd.DataFrame) -> list[tuple[str, str]]:
    plain = rows[["task", "dataset"]].apply(
        lambda c: c.str.casefold().str.replace(MODALITY_PREFIX, "", regex=True)
    )
    return _names(plain)


def _keep_one_edition(
    table: pd.DataFrame, published: pd.Series, asked: Collection[str] | None
) -> pd.DataFrame:
    """On each dataset, leave out the rows of another edition than that of the ``published`` ones.

    A dataset on which that leaves no local score is left out whole. If no published model is
    among the ``asked``, it is the published rows that give way.
    """
    is_asked = table["model"].isin(table["model"] if asked is None else asked)
    local = is_asked & ~published
    # A floor alone is no reason to keep a dataset, unless nothing else was run.
    contenders = local & ~table["model"].map(base_name).isin(FLOOR_MODELS)
    stated = _stated(table)
    dropped = pd.Series(False, table.index)
    faults = []
    for (task, dataset), rows in table.groupby(_DATASET).groups.items():
        pair, theirs = scored_pair(task, dataset), published[rows]
        editions = _editions(stated[rows], theirs, pair)
        of_published = list(editions[theirs].dropna())
        if not of_published or editions.nunique() == 1:
            continue
        kept = PAPER if PAPER in of_published else of_published[0]
        other = editions.notna() & (editions != kept)
        others, models = list(editions[other].unique()), table.loc[rows, "model"]
        fault = _difference(kept, others, pair)
        if set(models[other & ~theirs]) - set(models[~other]):
            fault += _remedy(kept, others, pair)
        needed = contenders[rows] if contenders[rows].any() else local[rows]
        if not (is_asked[rows] & theirs).any():
            dropped[rows], what = theirs, f"the published scores on {task} / {dataset}"
        elif needed.any() and other[needed].all():
            dropped[rows], what = True, f"{task} / {dataset}"
        else:
            names = listing(models[other].unique(), limit=4)
            dropped[rows], what = other, f"some scores of {names} on {task} / {dataset}"
        faults.append((what, fault))
    gone = dropped.groupby(table["model"]).transform("all")
    if local.any() and (dropped[local].all() or (asked is not None and gone[local].any())):
        each = listing((f"On {what}: {fault}" for what, fault in faults), limit=3, separator=" ")
        raise OtherEditionError(
            f"No score of {listing(table.loc[local & gone, 'model'].unique(), limit=4)} can be "
            f"ranked beside the published ones. {each} To rank one side alone, name its models "
            "with `models`, or select it with `filter`."
        )
    for what, fault in faults:
        warn(f"Left out {what}: {fault}")
    # Where a model stays and the dataset stays, the gap between them has to say its cause.
    by_dataset = [table[name] for name in _DATASET]
    lost = dropped.groupby([*by_dataset, table["model"]]).transform("all") & contenders & ~gone
    lost &= ~dropped.groupby(by_dataset).transform("all")
    return as_gaps(table, dropped, lost, "has only scores of another edition than the published")


def check_one_edition(table: pd.DataFrame) -> None:
    """Refuse scores that state different editions of a dataset, whether published or not.

    Where all of them have a protocol, that has been compared already, and says more.
    """
    stated = _stated(table)
    if stated.nunique() < 2:
        return
    rows = table[_DATASET].assign(edition=stated, protocol=texts(table, "protocol"))
    for (task, dataset), scores in rows.dropna(subset="edition").groupby(_DATASET):
        if scores["edition"].nunique() > 1 and scores["protocol"].isna().any():
            editions = listing(map(repr, scores["edition"].unique()), limit=3, separator="; ")
            raise MixedProtocolsError(
                f"The scores on {task} / {dataset} are of different editions of the dataset: "
                f"{editions}. Keep those of one, or give them one 'edition' if it is the same."
            )


def _is_altered(table: pd.DataFrame, published: pd.Series) -> pd.Series:
    """Mark the paper's scores of the models that it did not run as their authors do.

    A score with a protocol is one of cortally's, and so of the authors' network.
    """
    of_paper = published & _stated(table).fillna(PAPER).eq(PAPER) & texts(table, "protocol").isna()
    marked = pd.Series(False, table.index)
    for model, rows in table.loc[of_paper, ["model", *_DATASET]].groupby("model"):
        alteration = ALTERED_MODELS.get(base_name(str(model)))
        if alteration:
            pairs = list(map(scored_pair, rows["task"], rows["dataset"]))
            if alteration.datasets:
                marked[rows.index] = [bool(p and p[1] in alteration.datasets) for p in pairs]
            else:
                marked[rows.index] = any(pairs)
    return marked


def _alteration_of(model: str) -> Alteration:
    """Say how the paper's version of a marked model differs from its authors'."""
    return ALTERED_MODELS[base_name(model)]


def _stated(table: pd.DataFrame) -> pd.Series:
    """Return the column ``edition``, with the paper's spelt in one way."""
    stated = texts(table, "edition").astype(object)
    return stated.mask(stated.map(str).str.casefold() == PAPER, PAPER)


def _editions(stated: pd.Series, published: pd.Series, pair: Pair | None) -> pd.Series:
    """A local score that states no edition is trusted, unless its dataset has changed."""
    if pair is None:
        return stated
    stated = stated.mask(stated.isna() & published, PAPER)
    return stated.fillna(_UNSTATED) if pair in CHANGES else stated


def _difference(kept: str, others: list[str], pair: Pair | None) -> str:
    """Say how the published edition differs from the others."""
    reason = ""
    if pair and kept == PAPER:
        kept = f"NeuralBench's paper: {COUNTS[pair]}"
        change = CHANGES.get(pair)
        if change:
            reason = f" {change.reason[0].upper()}{change.reason[1:]}."
    return (
        f"the published scores are of one edition of the dataset ({kept}), and the others of "
        f"another ({listing(others, limit=2, separator='; ')}).{reason}"
    )


def _remedy(kept: str, others: list[str], pair: Pair | None) -> str:
    """Say how to get scores of the published edition, where there is a way."""
    remedy = ""
    if pair and kept == PAPER:
        if pair not in CHANGES:
            remedy = " Run the catalogue's task on a whole copy, which 'cortally check' recognises."
        elif CHANGES[pair].where:
            remedy = ' Run its edition with `edition="paper"`, on a whole copy.'
    if _UNSTATED in others:
        remedy += " A score states its edition in the column 'edition' or the tag cortally.edition."
    return remedy

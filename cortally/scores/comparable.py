"""Keeps only scores that were measured alike, or says which were not."""

import json
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from fractions import Fraction

import pandas as pd

from cortally.base.errors import InputError, MixedProtocolsError, RunChoiceError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.scores.params import (
    ParamValues,
    as_text,
    check_settings,
    described,
    differing,
    fit_for_names,
    without,
)
from cortally.scores.published import check_one_edition
from cortally.scores.repeats import has_reason
from cortally.scores.table import REPEAT_COLUMNS, excluding, rows_named
from cortally.scores.versions import (
    keep_corrected,
    keep_one_edit,
    keep_one_library,
    keep_one_version,
)
from cortally.tracking.schema import Tag

_SHORT = 12
_MAX_FIELDS = 6
_USER = "tags.mlflow.user"
_WEIGHTS = f"tags.{Tag.CHECKPOINT}"
_DATASET = ["task", "dataset"]
_CELL = [*_DATASET, "model"]
COMPARED_WITHIN = {"protocol": ["task", "dataset"], "checkpoint_hash": ["model"], "config": _CELL}
# These are read from runs only for the checks here. No report holds people's names or params.
ABOUT_LOGGING = ["logged_by", "logged_params", "made_with", "model_field"]
_MIXED = {
    "protocol": "protocols (data, windows or split)",
    "checkpoint_hash": "files of weights under one name",
    "config": "configurations of one model",
}
# Each column is compared among the runs that have it. The first that differs names the cause.
_CAUSES = {
    "pseudonym_key": "under different pseudonym keys",
    "test_people": "on different people, or on other numbers of their examples",
    "test_recordings": "on different recordings",
    "test_set": "on different test sets, by their class counts",
    "test_targets": "on different test sets, by their targets",
}
_SHARE_A_KEY = (
    "Nothing then shows that the test subjects are the same people, or pairs their scores. Set "
    "CORTALLY_PSEUDONYM_KEY to one secret for everyone, and log the runs again"
)


def hashes(table: pd.DataFrame) -> set[str]:
    """Return the table's protocols and configurations."""
    return {value for name in COMPARED_WITHIN if name in table for value in table[name].dropna()}


def check_choices(known: set[str], choices: Sequence[str]) -> None:
    """Refuse a choice that is neither ``latest`` nor the start of a known hash."""
    for choice in choices:
        if choice != "latest" and not (choice and any(h.startswith(choice) for h in known)):
            raise InputError(
                f"No run has a protocol or configuration that starts with {choice!r}. Give "
                f"'latest' or one of: {listing(sorted(h[:_SHORT] for h in known))}."
            )


def keep_comparable(
    table: pd.DataFrame,
    choices: Sequence[str] = (),
    ranked: Collection[str] | None = None,
    missing: str = "raise",
) -> pd.DataFrame:
    """Keep one version and protocol a dataset, checkpoint a model, and configuration a cell.

    Where there are several, ``choices`` decides: the start of a hash, or ``latest`` for the
    one with the newest run. A row without a protocol is taken on trust, with a warning. A row
    with ``missing_because`` makes its cell a gap. Such rows take no part in
    the choice, and stay only for the ``ranked`` models.
    """
    ranked = set(table["model"] if ranked is None else ranked)
    is_gap = has_reason(table)
    gaps, table = table[is_gap & table["model"].isin(ranked)], table[~is_gap]
    if list(choices) == ["latest"]:  # It may drop one person's runs for another's.
        _check_people(table)
    table = keep_corrected(keep_one_version(table, choices), ranked, missing)
    table = keep_one_edit(_keep_one(table, "protocol", choices), choices, ranked, missing)
    table = _keep_one(_keep_one(table, "checkpoint_hash", choices), "config", choices)
    table = keep_one_library(table, ranked, missing)
    check_one_edition(table)
    if "logged_params" in table:
        _check_params(table)
    if "logged_by" in table:
        _check_duplicates(table)
    _check_people(table)
    if "protocol" in table:
        checked = table.groupby(["task", "dataset"])["protocol"].transform("count") > 0
        trusted = checked & table["protocol"].isna() & table["score"].notna()
        if trusted.any():
            warn(
                f"The scores of {listing(table.loc[trusted, 'model'].unique())} record no "
                "protocol, so it is unchecked that they share the others' data and split."
            )
    if len(gaps):
        table = pd.concat([table, _open_gaps(gaps, table)])
    table = _keep_one_test_set(table, ranked, missing)
    if "missing_because" in table and table["missing_because"].isna().all():
        table = table.drop(columns="missing_because")
    return table.drop(columns=ABOUT_LOGGING, errors="ignore")


def _keep_one(table: pd.DataFrame, column: str, choices: Sequence[str]) -> pd.DataFrame:
    if column not in table:
        return table
    keys, what = COMPARED_WITHIN[column], _MIXED[column]
    mixed = table.groupby(keys)[column].transform("nunique") > 1
    dropped, undecided, by_params = [], [], ""
    for names, rows in table[mixed & table[column].notna()].groupby(keys):
        where = " / ".join(names)
        newest = rows.groupby(column)["start_time"].max() if "start_time" in rows else None
        options = list(rows[column].unique() if newest is None else newest.sort_values().index)
        chosen = [h for h in options if any(h.startswith(choice) for choice in choices)]
        if not chosen and "latest" in choices and newest is not None:
            chosen = options[-1:]
            _check_own_work(rows, column, chosen[0])
        if len(chosen) == 1:
            dropped += list(rows.index[rows[column] != chosen[0]])
            lost = sorted(set(rows["model"]) - set(rows.loc[rows[column] == chosen[0], "model"]))
            loss = f" That leaves no score of {listing(lost)} there." if lost else ""
            warn(f"{where} has {len(options)} {what}; only {chosen[0][:_SHORT]} is used.{loss}")
        else:
            counts = rows[column].value_counts()
            each = (f"{h[:_SHORT]} ({counted(counts[h], 'run')})" for h in options)
            undecided.append(f"  {where}: {listing(each)}")
            if column == "checkpoint_hash" and "model_field" in rows:
                by_params = f" To rank each as a model, add {_model_named_by(rows, [_WEIGHTS])}."
            if column == "config" and "logged_params" in rows:
                params = differing(rows["logged_params"].dropna())
                if params:
                    undecided[-1] += f", which differ in {described(params)}"
                    are_seeds = not rows.duplicated(["seed", "fold"]).any()
                    by_params = f" {_remedy_for_params(rows, params, are_seeds)}"
    if undecided:
        raise MixedProtocolsError(
            f"These runs mix {what}, listed oldest first:\n"
            + listing(undecided, separator="\n")
            + '\nChoose with `protocol="latest"` or `protocol=HASH`.'
            + by_params
        )
    return table.drop(index=dropped)


def _check_own_work(rows: pd.DataFrame, column: str, latest: str) -> None:
    """``latest`` replaces a person's earlier work, and never another's model of the same name."""
    if "logged_by" not in rows:
        return
    for model, runs in rows[rows["logged_by"] != ""].groupby("model"):
        kept, old = runs[runs[column] == latest], runs[runs[column] != latest]
        if column == "protocol" and "config" in runs:
            old = old[old["config"].isna() | ~old["config"].isin(kept["config"])]
        for value, others in old.groupby(column):
            if len(kept) and set(others["logged_by"]).isdisjoint(kept["logged_by"]):
                raise MixedProtocolsError(
                    f"{model} names two people's different models: {value[:_SHORT]} is by "
                    f"{_users(others)}, and {latest[:_SHORT]} by {_users(kept)}. Choose one with "
                    f"`protocol=HASH`, or rank both with {_model_named_by(runs, [_USER])}."
                )


def _check_params(table: pd.DataFrame) -> None:
    """Runs that people logged themselves are one model only if their params say so."""

    def remedy(values: ParamValues) -> str:
        param = fit_for_names(values)[0]
        return (
            f"{_remedy_for_params(table, values)} If a param says what was tested, add "
            f"`dataset={param!r}` or `fold={param!r}` (for start_run, dataset= or fold=). Or "
            "choose runs with `filter`."
        )

    check_settings(table.assign(params=table["logged_params"]), remedy)


def _remedy_for_params(rows: pd.DataFrame, values: ParamValues, may_be_seeds: bool = True) -> str:
    named = _model_named_by(rows, fit_for_names(values)[:_MAX_FIELDS])
    remedy = f"To rank each as a model, add {named}."
    if may_be_seeds:
        ignored = ",".join(list(values)[:_MAX_FIELDS])
        remedy += f' If the difference changes nothing, add `ignore="{ignored}"`.'
    return remedy


def _check_duplicates(table: pd.DataFrame) -> None:
    """Refuse runs that claim the same score."""
    keys = ["model", *_DATASET, "train_fraction", *REPEAT_COLUMNS]
    keys = [name for name in keys if name in table]
    repeated = table[table.duplicated(keys, keep=False)].sort_values("start_time", kind="stable")
    if repeated.empty:
        return
    _, runs = next(iter(repeated.groupby(keys, dropna=False)))
    first = runs.iloc[0]
    seed = "no seed" if pd.isna(first["seed"]) else f"seed {first['seed']}"
    fault = (
        f"Duplicate scores in {rows_named(runs)}: {first['model']} on {first['dataset']}, with "
        f"{seed}."
    )
    users = sorted(set(runs["logged_by"]) - {""})
    if len(users) > 1:
        fault += (
            f" They were logged by {listing(users, limit=4)}. To keep their "
            f"models apart, add {_model_named_by(runs, [_USER])}."
        )
    elif pd.isna(first["seed"]):
        fault += ' If they are seeds, add `seed="params.NAME"`, or `seed="attributes.run_id"`.'
    elif "test_set" not in runs or runs["test_set"].isna().any():
        fault += " Without predictions, it is unknown whether they share a test set."
    else:
        fault += " They differ in their test set or params, or come from a loop."
    earlier = repeated.loc[repeated.duplicated(keys, keep="last"), "run_id"]
    raise RunChoiceError(
        f"{fault} If they are folds, number them: give start_run fold= and run the script again, "
        'set the tag cortally.fold, or add `fold="params.NAME"`. If the newest should count, '
        "give the others the tag cortally.superseded_by, or add "
        f"`filter={excluding(list(earlier))!r}`."
    )


def _check_people(table: pd.DataFrame) -> None:
    """Refuse one name for two people's models, where their params or their code differ.

    A param that one of them changes from run to run, as with the dataset, shows nothing.
    """
    if "logged_by" not in table or table["logged_by"].nunique() < 2:
        return
    rows = table.reindex(columns=["model", *ABOUT_LOGGING]).drop_duplicates()
    rows = rows[rows["logged_by"] != ""].dropna(subset=["logged_params", "made_with"], how="all")
    for model, runs in rows.groupby("model"):
        if runs["logged_by"].nunique() < 2:
            continue
        params = runs["logged_params"].astype(object).fillna("{}")
        changed = set().union(*(differing(texts) for _, texts in params.groupby(runs["logged_by"])))
        marks = pd.Series(
            [
                without(text, changed) if pd.isna(code) else as_text({"code": code})
                for text, code in zip(params, runs["made_with"], strict=True)
            ],
            runs["logged_by"],
        )
        marks = marks[marks != "{}"]
        by_user = marks.groupby(level=0).agg(set)
        for user, used in by_user.items():
            if len(by_user) > 1 and used.isdisjoint(set().union(*by_user.drop(user))):
                raise MixedProtocolsError(
                    f"{model} may name two people's different models: the runs of {_users(runs)} "
                    f"differ in {described(differing(marks))}. To keep them apart, add "
                    f"{_model_named_by(runs, [_USER])}. If they are one model, add "
                    f'`ignore="{_USER}"`.'
                )


def _open_gaps(gaps: pd.DataFrame, scored: pd.DataFrame) -> pd.DataFrame:
    """Return the failures of the chosen configurations that no finished run has made good."""
    for column, keys in {**COMPARED_WITHIN, "version": ["task", "dataset"]}.items():
        if column in gaps and column in scored:
            chosen = gaps[keys].join(scored.groupby(keys)[column].first(), on=keys)[column]
            gaps = gaps[chosen.isna() | gaps[column].isna() | (gaps[column] == chosen)]
    if "logged_params" in gaps:
        known = scored.dropna(subset="logged_params").groupby(_CELL)["logged_params"].agg(set)
        cells = zip(*(gaps[name] for name in _CELL), strict=True)
        pairs = zip(gaps["logged_params"], cells, strict=True)
        gaps = gaps.loc[[_may_be_among(text, known.get(cell)) for text, cell in pairs]]
    keys = [name for name in (*_CELL, "train_fraction", *REPEAT_COLUMNS) if name in gaps]
    repaired = pd.concat([scored[keys], gaps[keys]]).duplicated().to_numpy()[len(scored) :]
    return gaps[~repaired]


def _may_be_among(params: object, chosen: set[str] | None) -> bool:
    """A run that crashed may have logged only some of its params."""
    if not isinstance(params, str) or not chosen:
        return True
    logged = json.loads(params).items()
    return any(
        all(settings.get(name, value) == value for name, value in logged)
        for settings in map(json.loads, chosen)
    )


def _users(rows: pd.DataFrame) -> str:
    return listing(rows["logged_by"].unique(), limit=4)


def _model_named_by(rows: pd.DataFrame, fields: Sequence[str]) -> str:
    """Return the option that adds these fields to the names of the rows' models."""
    places = ",".join([rows["model_field"].iloc[0], *fields])
    return f"`model={places!r}`"


def _keep_one_test_set(table: pd.DataFrame, ranked: Collection[str], missing: str) -> pd.DataFrame:
    """Refuse models that were tested on different examples, or make their cells gaps.

    Seeds and folds may have test sets of their own, if every model has the same ones.
    """
    for column, cause in _CAUSES.items():
        if column not in table:
            continue
        rows = table.reset_index(drop=True)
        rows = rows[rows["model"].isin(ranked) & rows[column].notna() & _is_whole(rows)]
        # Under two keys, one person would pass for two, even in other seeds or folds.
        is_key = column == "pseudonym_key"
        parts = _DATASET if is_key or "fold" not in rows else [*_DATASET, "fold"]
        varies = rows.groupby(parts, dropna=False)[column].transform("nunique") > 1
        suspect = varies.groupby([rows[name] for name in _DATASET]).transform("any")
        n_datasets = len(table.drop_duplicates(_DATASET))
        for (task, dataset), runs in rows[suspect].groupby(_DATASET):
            groups = _models_by_test_set(runs, column)
            if len(groups) < 2 and not is_key:
                continue
            standard = _standard(groups, runs)
            if is_key and runs.loc[runs["model"].isin(standard), column].nunique() > 1:
                standard = []
            if missing == "raise" or (not standard and n_datasets == 1):
                remedy = _SHARE_A_KEY if is_key else "Test all on the same data"
                if len(groups) > 1:
                    remedy += ". Or rank one group with `models`"
                if standard:
                    remedy += ', or go on with `missing="drop-models"` or drop-datasets'
                sides = (listing(models, limit=4) for models in groups)
                raise MixedProtocolsError(
                    f"On {dataset}, models were tested {cause}: "
                    f"{listing(sides, limit=4, separator=' against ')}. {remedy}."
                )
            odd = table["model"].isin(set(runs["model"]) - set(standard))
            odd &= (table["task"] == task) & (table["dataset"] == dataset)
            reason = f"and the other models were tested {cause}"
            if is_key:
                reason += " (share CORTALLY_PSEUDONYM_KEY, and log the runs again)"
            reasons = table.get("missing_because", pd.Series(None, table.index, object))
            table = table.assign(missing_because=reasons.astype(object).mask(odd, reason))
    return table


def _is_whole(rows: pd.DataFrame) -> pd.Series:
    """A cell that is a gap already has its own reason."""
    if "missing_because" not in rows:
        return pd.Series(True, rows.index)
    return rows.groupby(["model", *_DATASET])["missing_because"].transform("count") == 0


def _models_by_test_set(runs: pd.DataFrame, column: str) -> list[list[str]]:
    """Group the models whose runs are spread alike over the same test sets."""
    groups: dict[Hashable, list[str]] = {}
    for model, values in runs.groupby("model")[column]:
        shares = frozenset((v, Fraction(n, len(values))) for v, n in Counter(values).items())
        groups.setdefault(shares, []).append(model)
    return list(groups.values())


def _standard(groups: list[list[str]], runs: pd.DataFrame) -> list[str]:
    """Return the group that no other beats in models or in test examples, if there is just one."""
    sizes = [0] * len(groups)
    if "test_targets" in runs and runs["test_targets"].notna().all():
        n_examples = pd.to_numeric(runs["test_targets"].str.partition(":")[0], errors="coerce")
        sizes = [n_examples[runs["model"].isin(models)].fillna(0).mean() for models in groups]
    most_models = max(map(len, groups))
    best = [
        models
        for models, size in zip(groups, sizes, strict=True)
        if len(models) == most_models and size == max(sizes)
    ]
    return best[0] if len(best) == 1 else []

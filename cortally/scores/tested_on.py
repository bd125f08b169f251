"""Holds the models on a dataset to one test set."""

from collections import Counter
from collections.abc import Collection, Hashable
from fractions import Fraction

import pandas as pd

from cortally.base.errors import MixedProtocolsError
from cortally.base.phrases import listing

_DATASET = ["task", "dataset"]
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


def keep_one_test_set(table: pd.DataFrame, ranked: Collection[str], missing: str) -> pd.DataFrame:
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
                    remedy += ". Or rank one group with -m"
                if standard:
                    remedy += ", or go on with --missing drop-models or drop-datasets"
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

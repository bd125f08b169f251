"""Keeps one version of each benchmark, since a new version means that scores changed."""

import re
from collections.abc import Sequence

import pandas as pd

from cortally.base.errors import MixedProtocolsError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing

_DATASET = ["task", "dataset"]


def keep_one_version(table: pd.DataFrame, choices: Sequence[str] = ()) -> pd.DataFrame:
    """Keep each dataset's highest version, or the one whose protocol is among ``choices``.

    A row without a version has that of its protocol, or else is taken on trust, with a warning.
    """
    if "version" not in table or table["version"].isna().all():
        return table
    table = table.assign(version=table["version"].map(_spelt, "ignore").astype(object))
    if "protocol" in table:
        same = table.groupby([*_DATASET, "protocol"])["version"]
        known = same.transform("first").where(same.transform("nunique") == 1)
        table["version"] = table["version"].where(table["version"].notna(), known)
    versions = table.groupby(_DATASET)["version"].transform("nunique")
    if (trusted := (versions > 0) & table["version"].isna()).any():
        warn(
            f"The scores of {listing(table.loc[trusted, 'model'].unique())} on "
            f"{listing(table.loc[trusted, 'dataset'].unique(), limit=4)} state no version, so it "
            "is unchecked that they are of the same version as the others."
        )
    dropped = []
    for (_, dataset), rows in table[(versions > 1) & ~trusted].groupby(_DATASET):
        hashes = rows.get("protocol", pd.Series("", rows.index)).fillna("").astype(str)
        chosen = rows.loc[hashes.str.startswith(tuple(choices)), "version"].unique()
        version = _highest(list(chosen if len(chosen) else rows["version"].unique()), dataset)
        old = rows[rows["version"] != version]
        lost = sorted(set(old["model"]) - set(rows.loc[rows["version"] == version, "model"]))
        warn(
            f"Only version {version} of {dataset} is used, and not {counted(len(old), 'score')} of "
            f"version {listing(sorted(old['version'].unique()))}."
            + f" That leaves no score of {listing(lost)} there."
            * bool(lost)
        )
        dropped += list(old.index)
    return table.drop(index=dropped)


def _spelt(version: object) -> str:
    """Spell 2, 2.0 and v2 alike."""
    return re.sub(r"^[vV]?0*([0-9]+)(\.0+)*$", r"\1", str(version).strip())


def _highest(versions: list[str], dataset: str) -> str:
    if len(versions) == 1:
        return versions[0]
    if not all(re.fullmatch(r"[vV]?[0-9]{1,18}(\.[0-9]{1,18})*", own) for own in versions):
        raise MixedProtocolsError(
            f"{dataset} has the versions {listing(map(repr, sorted(versions)))}, which have no "
            "order. Number them, or keep the scores of one."
        )
    return max(versions, key=lambda own: ([*map(int, own.lstrip("vV").split("."))], own))

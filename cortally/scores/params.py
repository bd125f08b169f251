"""Tells seeds from other configurations, by the params that their runs logged."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal

import pandas as pd

from cortally.base.errors import MixedProtocolsError
from cortally.base.phrases import listing
from cortally.scores.repeats import PARTS
from cortally.tracking.schema import PARAM_PREFIX

Role = Literal["setting", "seed", "path", "label"]
ParamValues = dict[str, list[str]]
"""The values that each param takes among some runs."""
Remedy = Callable[[ParamValues], str]

# The seeds of a model are its runs on one part of a dataset.
_CELL = ["model", "task", "dataset", "metric", "condition", "modality", "train_fraction"]
_SHORT = 20

# These match a param's name as lower-case words, joined by spaces.
_SEED_NAME = re.compile(r"seed|\b(random state|rng)$")
_PATH_NAME = re.compile(
    r"(path|dir|directory|folder|filename)s?$|\b(file|root|uri|url)$|^out(put)?$"
)
_TIME_NAME = re.compile(
    r"\b(timestamp|date|datetime|elapsed|runtime|walltime|created|(started|finished|ended) at)\b"
    r"|\b(train|training|fit|run|total|wall|eval|inference) (time|duration|seconds)\b"
)
_ID_NAME = re.compile(
    r"\b(id|uuid|guid|pid|jobid|runid|host|hostname|username|author)$|^(node|gpu)$|\bslurm\b"
    r"|\b(run|job|exp|experiment|host|node) name$"
)
_MACHINE_NAME = re.compile(r"\b((n|num) (jobs|workers)|verbose)$")
# An ID of one of these says what was trained or tested.
_MEANINGFUL_ID = re.compile(
    r"\b(model|arch|architecture|config|data|dataset|sub|subj|subject|participant|patient|session"
    r"|recording|split|fold) id$"
)
_PATH = re.compile(r"(/|\.\.?[/\\]|~/|[A-Za-z]:[/\\]|\\\\|[a-z0-9+]+://).*|\S+[/\\]\S+\.[a-z]{2,7}")
_TIME = re.compile(
    r"(19|20)\d\d[-/_.][01]\d[-/_.][0-3]\d|20\d{6}[-_T]\d{4}|\b\d\d?:\d\d:\d\d\b"
    r"|^1[3-9]\d{8}(\d{3})?(\.\d+)?$"
)
_ID = re.compile(
    r"[0-9a-f]{32,64}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(cpu|cuda|mps|xpu)(:\d+)?"
)
# Autologging writes whole objects, as in SVC(random_state=3) or <function f at 0x7f8e>.
_INSIDE_A_REPR = re.compile(r"""((?:seed|random_state)['"]?\s?[=:]\s?| at 0x)[0-9a-fA-F]+""")


@lru_cache(maxsize=100_000)
def role(name: str, value: str) -> Role:
    """Say what a param is. A ``label`` is a time, an ID or a detail of the machine."""
    bare = name.removeprefix("params.").removeprefix(PARAM_PREFIX)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare)
    words = " ".join(re.findall(r"[a-z0-9]+", spaced.casefold()))
    if _SEED_NAME.search(words):
        return "seed"
    if _PATH_NAME.search(words) or _PATH.fullmatch(value):
        return "path"
    if _MEANINGFUL_ID.search(words):
        return "setting"
    by_name = any(kind.search(words) for kind in (_TIME_NAME, _ID_NAME, _MACHINE_NAME))
    return "label" if by_name or _TIME.search(value) or _ID.fullmatch(value) else "setting"


def settings(params: Mapping[str, str]) -> dict[str, str]:
    """Return the params that are not seeds, paths, times or IDs, with numbers spelt alike."""
    return {
        name: spelt_value(value) for name, value in params.items() if role(name, value) == "setting"
    }


def as_text(values: Mapping[str, str]) -> str:
    """Return settings as JSON, which is equal exactly when they are."""
    return json.dumps(values, sort_keys=True, ensure_ascii=False)


def check_params(table: pd.DataFrame, params: pd.DataFrame, remedy: Remedy) -> None:
    """Refuse to take rows as seeds of one model if their params differ.

    Parameters
    ----------
    table : DataFrame
        Scores, under the standard column names.
    params : DataFrame
        The same rows, with a column for each param under the name that the user knows.
    remedy : callable
        Gives the message's last sentences, from the params that differ.
    """
    texts = [as_text(settings(_filled(row))) for row in params.to_dict("records")]
    if texts:
        check_settings(table.assign(params=texts), remedy)


def check_settings(table: pd.DataFrame, remedy: Remedy) -> None:
    """Do the same for a table whose column ``params`` has each row's settings as JSON."""
    keys = [name for name in (*_CELL, *PARTS) if name in table]
    rows = table[table["params"].notna()]
    mixed = rows[rows.groupby(keys, dropna=False)["params"].transform("nunique") > 1]
    if mixed.empty:
        return
    names: ParamValues = {}
    faults: dict[str, None] = {}
    for _, cell in mixed.groupby(keys, dropna=False):
        first, values = cell.iloc[0], differing(cell["params"])
        dataset = first.get("dataset", first.get("task"))
        where = first["model"] if dataset is None else f"{first['model']} on {dataset}"
        faults[f"  {where}: {described(values)}"] = None
        names |= values
    raise MixedProtocolsError(
        f"These runs differ in {listing(names)}, so they are not seeds of one model:\n"
        + listing(faults, limit=4, separator="\n")
        + "\n"
        + remedy(names)
    )


def differing(texts: Iterable[str]) -> ParamValues:
    """Return the values of each param on which some of these settings disagree."""
    each = [json.loads(text) for text in dict.fromkeys(texts)]
    values = {
        name: list(dict.fromkeys(one.get(name, "not set") for one in each))
        for name in sorted(set().union(*each))
    }
    return {name: seen for name, seen in values.items() if len(seen) > 1}


def without(text: str, names: Collection[str]) -> str:
    """Return the same settings, less these params."""
    return as_text({name: value for name, value in json.loads(text).items() if name not in names})


def fit_for_names(values: ParamValues) -> list[str]:
    """Return the params whose values are short enough for a model's name, or else all."""
    return [name for name, seen in values.items() if max(map(len, seen)) <= _SHORT] or [*values]


def described(values: ParamValues) -> str:
    """Return a phrase such as ``params.lr (0.001, 1)``."""
    phrases = (
        f"{name} ({listing((value[:40] for value in seen), limit=4)})"
        for name, seen in values.items()
    )
    return listing(phrases, limit=5, separator="; ")


def _filled(row: Mapping[Any, Any]) -> dict[str, str]:
    texts = {str(name): str(value).strip() for name, value in row.items() if value is not None}
    return {name: text for name, text in texts.items() if text not in ("", "nan", "<NA>", "NaT")}


@lru_cache(maxsize=100_000)
def spelt_value(value: str) -> str:
    """Spell 0.001 and 1e-3 alike, and so two objects that differ only in a seed or an address."""
    if "_" not in value:  # float would take 64_32 for a number.
        with suppress(ValueError):
            return f"{float(value):.15g}"
    return _INSIDE_A_REPR.sub(r"\1...", " ".join(value.split()))

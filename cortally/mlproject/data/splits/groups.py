"""The value of each window in any column that a split can name."""

import re

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.names import natural
from cortally.base.phrases import unknown
from cortally.catalog import DataSpec
from cortally.catalog.conditions import Condition, matches_loosely, tidy, without_point
from cortally.mlproject.data.conditions import check_values, unknown_name
from cortally.mlproject.data.examples import BUILT_IN_GROUPS, CLUSTER_SUFFIX, Examples
from cortally.mlproject.data.examples.selection import keeps_order

_WHOLE = re.compile(r"[0-9]+(\.0+)?")
_MAX_TERMS = 5000
_MAX_DISTANCE = 0.7


def groups_of(examples: Examples, column: str) -> pd.Categorical:
    """Return each window's group. The categories are in the order that splits start from.

    That is the order of first appearance, but numeric order for a column of sorted recordings.
    """
    groups = _groups(examples, column)
    if examples.spec.folder:
        _check_conditions(examples.spec, column, list(groups.categories))
    return groups


def _check_conditions(spec: DataSpec, column: str, groups: list[str]) -> None:
    """Check what ``test`` and ``val`` ask of this column. A split looks up ``only`` itself."""
    rule = spec.split
    for part, by in (("test", rule.unit), ("val", rule.val_by or rule.unit)):
        condition, key = getattr(rule, part), f"'split: {part}'"
        if by == column and isinstance(condition, Condition) and not spec.trained_on:
            for name in condition.without:
                if not any(matches_loosely(name, group) for group in groups):
                    raise unknown_name(key, column, name, groups)
            check_values(key, column, condition, groups, "some windows")


def _groups(examples: Examples, column: str) -> pd.Categorical:
    recordings = examples.recordings
    if column in ("example", "window"):
        return _by_appearance(examples.events if column == "example" else np.arange(len(examples)))
    if column == "item":
        if examples.stimuli:
            items = np.array([stimulus.item for stimulus in examples.stimuli], object)
            _check_spellings(column, set(items), by_case=False)
            items = _with_one_spelling(items) if examples.spec.folder else items
            return _by_appearance(items[examples.targets])
        return _by_appearance(examples.labels)
    in_events = column in examples.columns and examples.columns[column].any()
    if in_events:
        values = examples.columns[column].to_numpy()
    elif any(column in selected.recording.facts for selected in recordings):
        of_recordings = np.array(
            [selected.recording.facts.get(column, "") for selected in recordings], object
        )
        values = of_recordings[examples.origins]
    elif column.endswith(CLUSTER_SUFFIX):
        texts = groups_of(examples, column.removesuffix(CLUSTER_SUFFIX))
        return _by_appearance(text_clusters(list(texts.categories))[texts.codes])
    else:
        known = {
            *BUILT_IN_GROUPS,
            *(name for selected in recordings for name in selected.recording.facts),
        }
        raise InputError(
            f"{unknown('column to split by', column, known)} A column of the events will also do."
        )
    empty = values == ""
    if empty.any():
        raise InputError(
            f"{recordings[examples.origins[empty.argmax()]].recording.name} has no {column}, which "
            f"the split needs. Give it one, as with {{{column}}} in the pattern or a column of "
            "that name, or leave it out with 'where'."
        )
    if examples.spec.folder and column != "recording":
        values = _with_one_spelling(values)
    _check_spellings(column, set(values), by_case=not in_events or column == "split")
    if in_events or column == "recording" or keeps_order(examples.spec):
        return _by_appearance(values)
    return pd.Categorical(values, sorted(set(values), key=natural))


def _with_one_spelling(values: np.ndarray) -> np.ndarray:
    """Join the values that differ only in how their spaces and accents are encoded."""
    codes, spellings = pd.factorize(values)
    first: dict[str, str] = {}
    return np.array([first.setdefault(tidy(text), text) for text in spellings], object)[codes]


def _check_spellings(column: str, values: set[str], *, by_case: bool) -> None:
    """One group under two spellings could land on both sides of a split."""
    if column in ("subject", "session", "run", "recording"):
        return  # These are checked as the recordings are chosen.
    first: dict[str, str] = {}
    for value in sorted(values):
        plain = without_point(value).lstrip("0") if _WHOLE.fullmatch(value) else value
        twin = first.setdefault(plain.casefold() if by_case else plain, value)
        if twin != value:
            raise InputError(
                f"The {column} is {twin!r} in some places and {value!r} in others. Spell it alike."
            )


def text_clusters(texts: list[str]) -> np.ndarray:
    """Give texts that share most of their words the same number."""
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import scale

    try:
        vectors = scale(
            TfidfVectorizer(max_features=_MAX_TERMS).fit_transform(texts).toarray(), axis=1
        )
        clusters = AgglomerativeClustering(
            None, metric="cosine", linkage="complete", distance_threshold=_MAX_DISTANCE
        )
        return clusters.fit_predict(vectors)
    except ValueError as error:
        raise InputError(
            "Clusters need two or more texts, each with a word of two letters or more. Split by "
            "the column itself."
        ) from error


def _by_appearance(values: np.ndarray) -> pd.Categorical:
    codes, distinct = pd.factorize(values)
    return pd.Categorical.from_codes(codes, [str(value) for value in distinct])

"""Applies a task's conditions to people and events, and refuses where it would have to guess."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from cortally.base.errors import RecordingError
from cortally.base.phrases import listing, unknown
from cortally.catalog import DataSpec
from cortally.catalog.conditions import (
    Condition,
    as_number,
    matches,
    matches_loosely,
    number_range,
)
from cortally.mlproject.data.recording import OWN_COLUMNS, LeftOut, plain_name

Facts = Mapping[str, str]

NAME_COLUMNS = (*OWN_COLUMNS, "recording")
# BIDS allows either spelling of sex and handedness, and spreadsheets write truth in three ways.
_SYNONYMS = {"female": "f", "male": "m", "other": "o", "left": "l", "right": "r"}
_SYNONYMS |= {"ambidextrous": "a", "yes": "y", "true": "y", "no": "n", "false": "n"}
_SYNONYMS |= {"lefthanded": "l", "righthanded": "r"}
_TRUTHS = ({"y", "1"}, {"n", "0"})
_REMARK = re.compile(r"\s*[(\[?!,;:]|\*|\s-\s")
_SHORTEST_SLIP, _SHORTEST_VOWEL_SLIP = 5, 7


@lru_cache(maxsize=2**16)
def as_named(value: str, names: tuple[str, ...]) -> str:
    """Return what is known of a person as the task file spells it, as ``F`` for ``female``."""
    if not value:
        return value
    literal = [name for name in names if "*" not in name]
    for candidates in (literal, names):
        if any(matches(name, value) for name in candidates):
            break
        same = {
            n for n in candidates if matches_loosely(n, value) or _meaning(n) == _meaning(value)
        }
        if same:
            return same.pop() if len(same) == 1 else value
    return value


def _meaning(value: str) -> str:
    return _SYNONYMS.get(plain_name(value), plain_name(value))


def failed_columns(spec: DataSpec, facts: Facts, columns: Collection[str]) -> list[str]:
    """Name those of ``columns`` for which ``where`` surely leaves a recording out."""
    return [
        column
        for column, condition in spec.dataset.where.items()
        if column in columns
        and condition.verdict(as_named(facts.get(column, ""), condition.names)) is False
    ]


def left_by_where(
    spec: DataSpec, name: str, facts: Facts, columns: Collection[str]
) -> LeftOut | None:
    """Return why ``where`` leaves a recording out, if its conditions on ``columns`` do."""
    facts = {**facts, "recording": name}
    failed = failed_columns(spec, facts, columns)
    if not failed:
        return None
    reason = f"left out by 'where: {failed[0]}'" + ("" if facts.get(failed[0]) else ", being empty")
    return LeftOut(name, reason, facts.get("subject", ""), facts)


def is_left_by_where(entry: LeftOut) -> bool:
    """Whether :func:`left_by_where` made it."""
    return entry.reason.startswith("left out by 'where: ")


def filled_columns(rows: Iterable[Facts]) -> set[str]:
    """Name the columns that have a value in some row."""
    return {column for facts in rows for column, value in facts.items() if value}


def unknown_name(key: str, column: str, name: str, values: Iterable[str]) -> RecordingError:
    """A misspelt name would keep what was to be left out, or the reverse."""
    return RecordingError(
        f"Under {key}: {unknown(column, name, filter(None, values))} Correct it, or remove it if "
        "it is no longer needed."
    )


def check_number(key: str, column: str, condition: Condition, value: str, place: str) -> None:
    """Refuse a value of which it cannot be said whether it is within ``min`` and ``max``."""
    if not value or (condition.min is None and condition.max is None):
        return
    if condition.model_copy(update={"min": None, "max": None}).verdict(value) is False:
        return
    if not number_range(value) or has_foreign_unit(column, value):
        fault = f"is not a plain number, which {key} needs"
    elif condition.verdict(value) is None:
        fault = f"may or may not be within the limits of {key}"
    else:
        return
    raise RecordingError(
        f"The {column} {value!r} of {place} {fault}. Write a number there, or leave it out by "
        f"adding \"without: ['{value}']\" to that condition."
    )


def has_foreign_unit(column: str, value: str) -> bool:
    """Whether it counts years in a column that is named for a shorter unit."""
    is_short = re.search(r"month|week|day|(^|_)(mos?|wks?|m|w|d)($|_)", column)
    return bool(is_short) and "y" in value.casefold()


def exact_number(column: str, value: str) -> str:
    """Spell ``71 y`` as a number. Any other value is returned as it is."""
    bounds = number_range(value) if math.isnan(as_number(value)) else None
    is_exact = bounds and bounds[0] == bounds[1] and not has_foreign_unit(column, value)
    return str(bounds[0]) if bounds and is_exact else value


def check_slip(key: str, column: str, names: tuple[str, ...], value: str, place: str) -> None:
    """Refuse a value such as ``contorl`` or ``controls`` where the task file names ``control``."""
    if column in NAME_COLUMNS or any(matches(name, value) for name in names if "*" not in name):
        return
    is_named = any(matches(name, as_named(value, names)) for name in names)
    for name in names:
        # The case of AA and Aa tells genotypes apart.
        is_genotype = name.lower() == value.lower() and re.fullmatch(r"(?i)([a-z])\1", name)
        if is_genotype or (not is_named and _may_mean(name, value)):
            raise RecordingError(
                f"The {column} {value!r} of {place} is nearly {name!r}, which {key} names. Spell "
                "them alike if they are the same. If not, list it too among the values to keep, "
                f'or leave it out with "where: {{{column}: {{without: [{value!r}]}}}}".'
            )


def _may_mean(name: str, value: str) -> bool:
    """Whether the value is the name with a slip or a remark, as ``bad (noisy)``, or 1 for yes."""
    bare = _REMARK.split(value)[0]
    return (
        (bare != value and plain_name(bare) == plain_name(name))
        or {_meaning(name), _meaning(value)} in _TRUTHS
        or _is_slip(plain_name(name), plain_name(value))
    )


def _is_slip(first: str, second: str) -> bool:
    """Whether two words differ by an ending, an inner vowel, or a missed or swapped inner letter.

    A changed consonant or a prefix more often makes another word, as ``site_b`` or ``atypical``.
    """
    short, long = sorted((first, second), key=len)
    if len(long) < _SHORTEST_SLIP or not long.isalpha() or long.endswith("ii"):
        return False
    inner = range(1, len(long) - 1)
    missed = {long[:i] + long[i + 1 :] for i in inner}
    swapped = {long[:i] + long[i + 1] + long[i] + long[i + 2 :] for i in inner}
    vowels = [i for i in inner if long[i] in "aeiou" and len(long) >= _SHORTEST_VOWEL_SLIP]
    changed = {long[:i] + vowel + long[i + 1 :] for i in vowels for vowel in "aeiou"}
    stems = {long.removesuffix(ending) for ending in ("s", "e", "d", "ed")}
    return short != long and short in missed | swapped | changed | stems


def check_values(
    key: str, column: str, condition: Condition, values: Collection[str], place: str
) -> None:
    """Check a condition on events or groups, whose values may differ in case on purpose."""
    for value in sorted(values):
        check_number(key, column, condition, value, place)
    names = [name for name in condition.names if name != "*"]
    unnamed = [value for value in sorted(values) if not any(matches(name, value) for name in names)]
    for name in names:
        near = [value for value in unnamed if matches_loosely(name, value)]
        if near and any(matches(name, value) for value in values):
            raise RecordingError(
                f"{key} names {name!r}, and the {column} of {place} is also spelt "
                f"{listing(map(repr, near))}. List each spelling: together if they mean the same, "
                "or else one under 'only' and the other under 'without'."
            )


def check_event_condition(spec: DataSpec, column: str, values: Collection[str]) -> None:
    """Check a user's ``where`` against all values that events have in one of its columns."""
    if spec.folder:
        condition, key = spec.dataset.where[column], f"'where: {column}'"
        place = f"some events of {spec.dataset_name!r}"
        for name in condition.names:
            if not any(matches_loosely(name, value) for value in values):
                raise unknown_name(key, column, name, values)
        check_values(key, column, condition, values, place)

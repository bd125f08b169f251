"""Reads what MLflow, Weights & Biases and MOABB export, as they export it."""

import ast
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing, unknown
from cortally.metrics.lookup import is_plain_score, metric_info
from cortally.scores.files.cells import GAPS, text_of
from cortally.scores.files.sheet import Headings, Sheet, key
from cortally.scores.table import REPEAT_COLUMNS, spelt

MAX_NESTED_KEYS = 10_000
_FINISHED = "finished|completed?|succeeded|success(?:ful)?|done|ok"
_FAILED = (
    "(?:node_)?fail(?:ed|ure)?|crash(?:ed)?|killed|error(?:ed)?|diverged|pruned|preempted|aborted"
    "|cancell?ed|interrupted|timed?[ _]?out|oom|out[ _]of[ _]memory"
)
_GOING_ON = "running|scheduled|pending|queued|waiting|in[ _]progress|unfinished|incomplete"
_CELL = ("model", "task", "dataset")
_PREFIX = re.compile(r"^(metrics|params|tags|summary|config)\.")
# The columns that the tools add to every run, as ``key`` spells them.
_ATTRIBUTES = {
    *("runid", "experimentid", "status", "artifacturi", "starttime", "endtime", "duration"),
    *("name", "sourcetype", "sourcename", "user"),
    *("state", "notes", "tags", "created", "updated", "runtime", "sweep", "id", "group"),
    *("jobtype", "hostname", "description", "commit", "github", "gpucount", "gputype"),
}
_OF_WEB_PAGES = {"start time", "run id", "source type", "name", "runtime"}
# The usual params for each standard column. Other params are never standard columns.
_USUAL = {
    "model": ("model", "modelname", "modeltype", "arch", "architecture"),
    "task": ("task", "taskname"),
    "dataset": ("dataset", "datasetname"),
    "seed": ("seed", "randomseed", "randomstate"),
    **{name: (name,) for name in ("fold", "subject", "recording", "cohort")},
    **{name: (name,) for name in ("perfect", "overlap", "failed_seeds")},
    "run_id": ("runid",),
}
_PROGRESS = re.compile(
    r"(?i)^_|^(train|val|valid|test|eval|best)/|^time$"
    r"|^(?!(max|min|n|num|warmup)_).*(epoch|step)$"
)
_TUNED = re.compile(r"(?i)(^|[\W_])(lr|rate|decay|wd|dropout|momentum|alpha|beta|gamma|lambda|c)$")
_MOABB = {"pipeline", "dataset", "subject", "session"}


@dataclass(frozen=True)
class Export:
    """The rows that count, where their standard columns are, and any params of their runs.

    ``failed`` has the same columns, for the runs that ended without a score.
    """

    sheet: Sheet
    headings: Headings
    failed: Sheet
    params: pd.DataFrame | None = None


def read_export(sheet: Sheet, headings: Headings) -> Export:
    """Keep a table's finished runs, and find the columns of a tool's export."""
    sheet = _flattened(sheet)
    states = _states(sheet)
    sheet, failed = _finished(sheet, states)
    keys = set(map(key, sheet.header))
    is_prefixed = any(heading.startswith(("metrics.", "summary.")) for heading in sheet.header)
    if is_prefixed or (states is not None and _is_of_web_page(sheet.header, headings)):
        return _of_runs(sheet, failed, headings.explicit, is_prefixed=is_prefixed)
    if keys >= _MOABB and "model" not in keys:
        return Export(sheet, _of_moabb(keys, headings.explicit), failed)
    return Export(sheet, headings, failed)


def _is_of_web_page(header: Sequence[str], headings: Headings) -> bool:
    """A table in cortally's own columns may have a status too, and ``run_id`` or ``start_time``."""
    keys = set(map(key, header))
    if all(key(headings.explicit.get(name, name)) in keys for name in ("model", "metric", "score")):
        return False
    if keys.isdisjoint(["model", key(headings.explicit.get("model", "model"))]):
        return not keys.isdisjoint(map(key, _OF_WEB_PAGES))
    return not _OF_WEB_PAGES.isdisjoint(spelt(heading).casefold() for heading in header)


def _of_moabb(keys: set[str], explicit: Mapping[str, str]) -> Headings:
    """MOABB numbers each dataset's people from 1, so a dataset is a cohort."""
    columns = {"model": "pipeline", "dataset": "dataset", "recording": "session"}
    columns |= {"cohort": "dataset"}
    taken = set(map(key, explicit.values())) - {"dataset"}
    usual = {name: h for name, h in columns.items() if h not in taken and name not in keys - {h}}
    return Headings(usual | dict(explicit))


def _flattened(sheet: Sheet) -> Sheet:
    """The export script of Weights & Biases keeps each run's summary and config in one cell."""
    nested = ["summary", "config"]
    if any(sheet.header.count(name) != 1 for name in nested):
        return sheet
    parts = [sheet.cells.drop(columns=nested)]
    for name in nested:
        records = [_record(cell) for cell in sheet.cells[name]]
        if None in records:
            if name == "summary" and not any(records):
                return sheet
            raise InputError(
                f"{sheet.place(records.index(None), name)}: the cell is no dictionary of plain "
                "values. Export the runs as CSV from the table of runs."
            )
        if len({field for record in records for field in record or ()}) > MAX_NESTED_KEYS:
            raise InputError(
                f"{sheet.name} has over {MAX_NESTED_KEYS:,} keys in the column {name!r}. Export "
                "only those that are needed."
            )
        parts.append(pd.DataFrame(records, sheet.cells.index, dtype=object).add_prefix(f"{name}."))
    if not {"state", "status"} & set(map(key, sheet.header)):
        warn(f"{sheet.name} has no column 'state', so all its runs are taken as finished.")
    return replace(sheet, cells=pd.concat(parts, axis="columns"))


def _record(cell: Any) -> dict[Any, Any] | None:
    if isinstance(cell, str):
        for parse in (json.loads, ast.literal_eval):
            try:
                cell = parse(cell)
                break
            except (ValueError, SyntaxError, TypeError, RecursionError):
                continue
    return cell if isinstance(cell, dict) else None


def _states(sheet: Sheet) -> pd.Series | None:
    """A column ``state`` is that of runs only if it holds a run's states, and not ``awake``."""
    for position, heading in enumerate(sheet.header):
        if key(heading) in ("status", "state"):
            states = sheet.column(position).map(text_of).astype(str).str.casefold()
            if states.str.fullmatch(f"{_FINISHED}|{_FAILED}|{_GOING_ON}").any():
                return states
    return None


def _finished(sheet: Sheet, states: pd.Series | None) -> tuple[Sheet, Sheet]:
    """Return the finished runs and the failed ones. A run counts unless it is marked otherwise."""
    if states is None:
        return sheet, replace(sheet, cells=sheet.cells[:0])
    failed = states.str.fullmatch(_FAILED).to_numpy()
    done = ~failed & ~states.str.fullmatch(_GOING_ON).to_numpy()
    counts = Counter(states[~done])
    summary = listing(f"{count:,} {state[:20]}" for state, count in counts.items())
    if not done.any():
        raise InputError(f"{sheet.name} has no finished run, only {summary}. Export it again.")
    if counts:
        warn(
            f"{sheet.name}: left out {counted(counts.total(), 'unfinished run')} ({summary}), "
            f"in {_rows(sheet, ~done)}."
        )
    other = states[done & ~states.str.fullmatch(_FINISHED).to_numpy() & ~states.isin(GAPS)]
    if len(other):
        names = listing((repr(state[:20]) for state in other.unique()), limit=4)
        warn(f"{sheet.name}: runs whose state is {names} are taken as finished.")
    return replace(sheet, cells=sheet.cells[done]), replace(sheet, cells=sheet.cells[failed])


def _of_runs(
    sheet: Sheet, failed: Sheet, explicit: Mapping[str, str], *, is_prefixed: bool
) -> Export:
    header = sheet.header
    chosen = {name: _named(sheet, name, text) for name, text in explicit.items()}
    taken = {i for name, positions in chosen.items() if name != "condition" for i in positions}
    for name, spellings in _USUAL.items():
        usual = [i for s in spellings for i in _like(header, s, name) if i not in taken]
        if name not in chosen and usual:
            chosen[name] = usual[:1]
    if "model" not in chosen:
        names = [h for h in header if key(h) in ("name", "tags.mlflow.runname")]
        choices = listing(map(repr, [*names, *_settings(sheet, is_prefixed)] or header), limit=20)
        raise InputError(
            f"{sheet.name} does not say which column names the models. Choose one with `model`: "
            f"{choices}."
        )
    if "score" not in chosen:
        chosen["score"] = [_only_metric(sheet, is_prefixed)]
    if "metric" not in chosen and is_plain_score(header[chosen["score"][0]]):
        # A param of this name may also be a model's own, such as 'euclidean'.
        for i in _like(header, "metric", "metric"):
            if any(map(metric_info, sheet.column(i).map(text_of).unique())):
                chosen.setdefault("metric", [i])
    sheet, unscored = _scored(sheet, chosen["model"][0], chosen["score"][0])
    used = {header[i] for positions in chosen.values() for i in positions}
    names = [name for name in _settings(sheet, is_prefixed) if name not in used]
    params = {name: sheet.column(header.index(name)).map(_setting).tolist() for name in names}

    def standard(rows: pd.DataFrame) -> Sheet:
        columns = (_joined(replace(sheet, cells=rows), at) for at in chosen.values())
        return replace(sheet, cells=pd.concat({c.name: c for c in columns}, axis="columns"))

    return Export(
        standard(sheet.cells),
        Headings({name: ",".join(header[i] for i in at) for name, at in chosen.items()}),
        standard(pd.concat([failed.cells, unscored])),
        pd.DataFrame(params, range(len(sheet.cells))),
    )


def failed_seeds(table: pd.DataFrame, export: Export) -> pd.Series:
    """Name, for each row that was read, the seeds of its cell that failed and never succeeded."""
    positions = export.headings.match(export.failed.header, export.failed.name)
    keys = [name for name in (*_CELL, *REPEAT_COLUMNS) if name in positions and name in table]
    cell = [name for name in _CELL if name in keys]
    if "seed" not in keys or not cell or export.failed.cells.empty:
        return pd.Series(None, table.index, object)

    def spelling(cell: Any) -> str:
        return spelt(re.sub(r"^(\d+)\.0+$", r"\1", text_of(cell)))

    scored = table[keys].map(spelling)
    failed = export.failed.cells.iloc[:, [positions[name] for name in keys]].map(spelling)
    failed = failed.set_axis(keys, axis="columns").merge(scored, how="left", indicator=True)
    lost = failed[(failed["_merge"] == "left_only") & (failed["seed"] != "")]
    seeds = lost.groupby(cell)["seed"].agg(lambda seeds: listing(seeds.unique()))
    return scored.join(seeds.rename("failed"), on=cell)["failed"]


def _like(header: Sequence[str], wanted: str, name: str) -> list[int]:
    """Match with or without a prefix. A param comes before a tag, and a score is a metric."""
    kinds = ("metrics.", "summary.") if name == "score" else ("params.", "config.", "tags.")
    keys = [key(heading) for heading in header]
    spellings = [key(prefix + wanted) for prefix in ("", *kinds)] + [key(_PREFIX.sub("", wanted))]
    return [i for spelling in spellings for i, other in enumerate(keys) if other == spelling]


def _named(sheet: Sheet, name: str, text: str) -> list[int]:
    """A model or a dataset may be named by several columns, as in ``arch,lr``."""
    header = sheet.header
    is_list = name in ("model", "dataset") and not _like(header, text, name)
    headings = text.split(",") if is_list else [text]
    positions = []
    for wanted in headings:
        matches = _like(header, wanted.strip(), name)
        if not matches:
            raise InputError(f"{sheet.name}: {unknown('column', wanted, filter(None, header))}")
        if name == "score":  # MLflow's page gives a param and a metric of one name two columns.
            matches = [i for i in matches if len(_numbers(sheet.column(i)))] or matches
        positions.append(matches[0])
    return positions


def _joined(sheet: Sheet, positions: list[int]) -> pd.Series:
    """Return one column, or names such as ``eegnet (lr=0.001)`` from several."""
    first, *others = (sheet.column(position) for position in positions)
    if not others:
        return first
    labels = [_PREFIX.sub("", str(column.name)) for column in others]
    names = []
    for stem, *values in zip(first, *others, strict=True):
        pairs = zip(labels, map(_setting, values), strict=True)
        stated = ", ".join(f"{label}={value}" for label, value in pairs if value)
        names.append(f"{text_of(stem)} ({stated})" if stated else text_of(stem))
    heading = ",".join(sheet.header[position] for position in positions)
    return pd.Series(names, first.index, dtype=object, name=heading)


def _only_metric(sheet: Sheet, is_prefixed: bool) -> int:
    header = sheet.header
    metrics = [i for i, heading in enumerate(header) if _is_metric(heading, is_prefixed)]
    metrics = [i for i in metrics if len(_numbers(sheet.column(i)))]
    plain = [i for i in metrics if key(_PREFIX.sub("", header[i])) == "score"]
    if len(plain or metrics) == 1:
        return (plain or metrics)[0]
    choices = [header[i] for i in metrics] or [heading for heading in header if heading]
    raise InputError(
        f"{sheet.name} does not say which metric to rank by. Choose one with `score`: "
        f"{listing(map(repr, choices), limit=20)}."
    )


def _is_metric(heading: str, is_prefixed: bool) -> bool:
    if is_prefixed:
        return heading.startswith(("metrics.", "summary.")) and not heading.startswith("summary._")
    return metric_info(heading) is not None or is_plain_score(heading)


def _scored(sheet: Sheet, model: int, score: int) -> tuple[Sheet, pd.DataFrame]:
    """A parent run, or one that only prepared data, has no model or no score. Those come second."""
    has_model, has_score = (sheet.column(i).map(text_of).to_numpy() != "" for i in (model, score))
    kept = has_model & has_score
    needed = f"{sheet.header[model]!r} or {sheet.header[score]!r}"
    if not kept.any():
        raise InputError(f"{sheet.name}: every finished run lacks {needed}. Name other columns.")
    if not kept.all():
        warn(
            f"{sheet.name}: left out {counted(int((~kept).sum()), 'run')} without {needed}, in "
            f"{_rows(sheet, ~kept)}."
        )
    return replace(sheet, cells=sheet.cells[kept]), sheet.cells[~kept]


def _settings(sheet: Sheet, is_prefixed: bool) -> list[str]:
    """Return the headings of the params. Without prefixes, their names and values must tell."""
    if is_prefixed:
        return [h for h in sheet.header if h.startswith(("params.", "config."))]
    return [
        heading
        for position, heading in enumerate(sheet.header)
        if heading
        and key(heading) not in _ATTRIBUTES
        and not heading.startswith(("mlflow.", "Unnamed: "))
        and not is_measured(heading, sheet.column(position))
    ]


def is_measured(heading: str, cells: pd.Series) -> bool:
    """A measurement is a number that few runs share, while a setting is one of a few round ones."""
    numbers = _numbers(cells)
    if numbers.empty:
        return False
    if _PROGRESS.search(heading) or _is_metric(heading, is_prefixed=False):
        return True
    is_varied = numbers.nunique() > max(len(numbers) / 2, 1)
    is_round = all(x % 1 == 0 or x == float(f"{x:.2g}") for x in numbers)
    return is_varied and not is_round and not _TUNED.search(heading)


def _numbers(cells: pd.Series) -> pd.Series:
    texts = cells.map(text_of).astype(str).str.replace(",", ".").str.rstrip("% ")
    return pd.to_numeric(texts, errors="coerce").dropna()


def _setting(cell: Any) -> str:
    text = text_of(cell)
    return "" if text == "-" else text


def _rows(sheet: Sheet, rows: Any) -> str:
    index = sheet.cells.index
    return listing((f"{index.name or 'row'} {number}" for number in index[rows]), limit=4)

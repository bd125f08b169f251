"""A score table made ready for analysis: comparable, without gaps, and with a scale."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from cortally.analyses.naming import ModelNames
from cortally.analyses.options import TableOptions
from cortally.analyses.scores import Scores, explain_ranks, not_pooled
from cortally.base.errors import InputError, RunChoiceError
from cortally.base.notes import Note, collect_notes, for_report, warn
from cortally.base.phrases import listing, unknown
from cortally.scores.checkpoint_names import tell_apart
from cortally.scores.comparable import ABOUT_LOGGING, check_choices, hashes, keep_comparable
from cortally.scores.files.layouts import dataset_metrics
from cortally.scores.gaps import settle_gaps
from cortally.scores.grid import dataset_labels, make_grid, positions
from cortally.scores.model_variants import EVERY_MODEL, checkpoints, non_references
from cortally.scores.partitions import split_fractions, split_modalities
from cortally.scores.published import join_published
from cortally.scores.repeats import PARTS
from cortally.scores.scales import as_fractions, check_one_scale, names_metric
from cortally.scores.table import base_name, tidy
from cortally.stats.normalization import find_anchors, metric_bounds
from cortally.tracking.schema import FLOOR_MODELS

_DATASET = ["task", "dataset"]


def prepare(frame: pd.DataFrame, options: TableOptions, notes: tuple[str, ...] = ()) -> Scores:
    """Check a table and apply the options. ``notes`` are those of whatever read the table."""
    if "perfect" in frame and options.norm_ref_high == 100:
        raise InputError("The column 'perfect' makes all scores fractions, so give bounds as such.")
    with collect_notes(quiet=True) as new_notes:
        table = tell_apart(tidy(frame), options.protocol)
        options = ModelNames(table).in_options(options)
        table = join_published(as_fractions(table), options.models)
        tables = split_modalities(table, options.modality)
        if len(tables) == 1:
            scores = _one_ranking(next(iter(tables.values())), options)
        else:
            check_choices(hashes(table), options.protocol)
            scores = _by_modality(tables, options, [*notes, *new_notes])
    every = _distinct([*notes, *new_notes, *scores.notes])
    for note in every:
        if note not in notes:
            warn(note)
    return replace(scores, notes=every)


def _distinct(notes: Iterable[str]) -> tuple[Note, ...]:
    """A replay is given the notes as its report worded them, and makes some of them again."""
    by_wording: dict[str, Note] = {}
    for note in notes:
        by_wording.setdefault(for_report(note), Note(note))
    return tuple(by_wording.values())


def ranked_models(table: pd.DataFrame, options: TableOptions) -> tuple[str, ...] | None:
    """By default all models are ranked, except floors that nobody named."""
    named = sorted(set(options.reference_models).intersection(table["model"].unique()))
    if options.models is not None or "floor_only" not in table:
        return options.models and (*options.models, *named)
    unnamed = table["floor_only"].eq(True).groupby(table["model"]).any()
    unnamed &= ~unnamed.index.isin(named)
    if unnamed.all() or not unnamed.any():
        return None
    warn(f"Used as the floor, and ranked only if named: {listing(unnamed.index[unnamed])}.")
    return tuple(unnamed.index[~unnamed])


def _one_ranking(table: pd.DataFrame, options: TableOptions) -> Scores:
    low, high = options.norm_ref_low, options.norm_ref_high
    table, other_fractions = split_fractions(table, options.models)
    check_choices(hashes(table), options.protocol)
    known = sorted(table["model"].unique())
    ranked = tuple(known[i] for i in positions("model", ranked_models(table, options), known))
    own_scales = options.normalization == "minmax" or isinstance(high, dict | str)

    def comparable(rows: pd.DataFrame) -> pd.DataFrame:
        rows = keep_comparable(rows, options.protocol, ranked, options.missing)
        check_one_scale(rows, across_datasets=not own_scales)
        return rows

    def analysable(rows: pd.DataFrame) -> pd.DataFrame:
        rows = comparable(rows)
        make_grid(rows, options.metric_direction)
        checkpoints(rows)
        return rows

    asked, others = split_asked(table, ranked, options)
    asked = comparable(asked)
    lost = sorted(set(ranked).difference(asked["model"].unique()))
    if lost and options.models:
        raise RunChoiceError(
            f"No score of {listing(lost)} has the protocol and version that count. Choose others "
            "with `protocol=HASH`, run those models again, or leave them out of `models`."
        )
    options = without_unused_choices(options, table, asked)
    table = with_compatible(asked, others, analysable)
    if "missing_because" in table or len(others):
        table = tidy(table)
    other_fractions = other_fractions[needed_rows(other_fractions, options)]
    other_fractions = other_fractions.drop(columns=ABOUT_LOGGING, errors="ignore")
    whole = make_grid(table, options.metric_direction)
    grid = whole.select(ranked if options.models else set(ranked).intersection(whole.models))
    grid = replace(
        grid, non_references=non_references(table, grid.models, options.reference_models)
    )
    grid = settle_gaps(grid, table, options.missing)
    if options.metric_type_bounds is not None:
        low, high = metric_bounds(grid, options.metric_type_bounds)
    scaled = whole.select(datasets=grid.labels)
    anchors = find_anchors(scaled, grid.scale_models, options.normalization, low, high)
    grid = grid.select(options.keep_models, options.keep_datasets)
    explain_ranks(grid)
    anchors = {label: anchors[label] for label in grid.labels}
    models = tuple(dict.fromkeys([*table["model"].unique(), *other_fractions["model"].unique()]))
    return Scores(table, other_fractions, options, grid, whole, anchors, all_models=models)


def _by_modality(
    tables: Mapping[Any, pd.DataFrame], options: TableOptions, notes: list[str]
) -> Scores:
    """In the whole's notes, a modality's own begin with its name."""
    parts, marked = {}, []
    shared = [note for note in notes if note.partition(": ")[0] not in tables]
    for name, narrowed in options_by_modality(tables, options).items():
        with collect_notes(quiet=True) as part_notes:
            part_notes += [
                note.removeprefix(f"{name}: ") for note in notes if note.startswith(f"{name}: ")
            ]
            part = _one_ranking(tables[name], narrowed)
        parts[name] = replace(part, notes=_distinct([*shared, *part_notes]))
        marked += [f"{name}: {note}" for note in part_notes]
    if len(parts) == 1:
        return next(iter(parts.values()))
    table, other_fractions = (
        pd.concat([getattr(part, rows) for part in parts.values()], ignore_index=True)
        for rows in ("table", "other_fractions")
    )
    models = tuple(sorted({model for part in parts.values() for model in part.all_models}))
    parts = {name: replace(part, all_models=models) for name, part in parts.items()}
    return Scores(table, other_fractions, options, notes=tuple(map(Note, marked)), parts=parts)


def prepare_matrix(
    matrix: pd.DataFrame,
    runs: pd.DataFrame | None,
    metrics: Mapping[str, str] | None,
    options: dict[str, Any],
) -> Scores:
    """Take the scores from ``runs`` if they are given, and else from the matrix."""
    if not isinstance(matrix, pd.DataFrame) or {"model", "score"} <= set(matrix):
        raise InputError(
            "Benchmark takes a DataFrame of models by datasets. For a table with a row for each "
            "score, use cortally.load_df."
        )
    if runs is None:
        cells = matrix.rename_axis(index="model", columns="dataset").reset_index()
        rows = cells.melt("model", value_name="score").dropna(subset="score")
    else:
        rows = runs[runs["model"].isin(matrix.index) & runs["dataset"].isin(matrix.columns)]
    if metrics is not None:
        rows = rows.assign(metric=rows["dataset"].map(metrics).fillna("score"))
    elif "metric" not in rows:
        for column, values in dataset_metrics(list(map(str, matrix))).items():
            rows = rows.assign(
                **{column: rows["dataset"].map(dict(zip(matrix, values, strict=True)))}
            )
    checked = TableOptions.for_tables(options | {"missing": "ignore"})
    return prepare(rows.reset_index(drop=True), checked)


def is_needed(model: str, options: TableOptions) -> bool:
    """Whether a model is ranked, or may set the scale."""
    if options.models is None or base_name(model) in FLOOR_MODELS:
        return True
    references = set(options.reference_models) - {EVERY_MODEL}
    return model in options.models or model in references or model in bounding_models(options)


def bounding_models(options: TableOptions) -> list[str]:
    """Return the models whose scores are named as bounds of the scale."""
    bounds = [options.norm_ref_low, options.norm_ref_high]
    bounds += [x for bound in bounds if isinstance(bound, dict) for x in bound.values()]
    bounds += [x for pair in (options.metric_type_bounds or {}).values() for x in pair]
    return [bound for bound in bounds if isinstance(bound, str)]


def needed_rows(table: pd.DataFrame, options: TableOptions) -> pd.Series:
    """Say of each row whether its model is needed."""
    return table["model"].isin([m for m in table["model"].unique() if is_needed(m, options)])


def split_asked(
    table: pd.DataFrame, ranked: tuple[str, ...], options: TableOptions
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows that the ranking needs, and those of the other models.

    A floor is needed only on the ranked models' datasets, and under their protocols.
    """
    is_ranked = table["model"].isin(ranked)
    if options.models is None or is_ranked.all():
        return table, table[:0]
    beside = _agrees(table, table[is_ranked], ["protocol"])
    elsewhere = ~_agrees(table, table[is_ranked], [])
    if elsewhere.any():
        datasets = table.loc[elsewhere, "dataset"].unique()
        warn(f"Left out, since none of the named models was run there: {listing(datasets)}.")
    needed = needed_rows(table, options)
    # A floor under another protocol alone is a conflict to report, and not a floor to lose.
    lost = ~beside.groupby([table[name] for name in ("model", *_DATASET)]).transform("any")
    return table[needed & (beside | (lost & ~elsewhere))], table[~needed & beside]


def with_compatible(
    asked: pd.DataFrame, others: pd.DataFrame, settle: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    """Add the other models' rows, so that their ranks can be estimated, unless they conflict.

    ``settle`` returns the comparable rows of a table, or refuses it.
    """
    others = others[_agrees(others, asked, ["protocol", "version", "metric", *PARTS])]

    def compatible(models: list[str]) -> list[pd.DataFrame]:
        with suppress(InputError), collect_notes(quiet=True):
            rows = settle(pd.concat([asked, others[others["model"].isin(models)]]))
            theirs = rows["model"].isin(models)
            if (~theirs).sum() == len(asked):
                return [rows[theirs]]
        half = len(models) // 2
        return [*compatible(models[:half]), *compatible(models[half:])] if half else []

    if others.empty:
        return asked
    return pd.concat([asked, *compatible(list(others["model"].unique()))])


def _agrees(rows: pd.DataFrame, asked: pd.DataFrame, columns: list[str]) -> pd.Series:
    """Say of each row whether ``asked`` has its dataset, and there any value that both state."""

    def among(known: pd.DataFrame, keys: list[str]) -> pd.Series:
        pairs = pd.MultiIndex.from_frame(rows[keys].astype(str))
        return pd.Series(pairs.isin(pd.MultiIndex.from_frame(known[keys].astype(str))), rows.index)

    agrees = among(asked, _DATASET)
    for column in asked.columns.intersection(columns):
        stated = asked.dropna(subset=column)
        is_free = rows[column].isna()
        if column not in PARTS:  # One more fold or subject would be lacking in the asked models.
            is_free |= ~among(stated, _DATASET)
        agrees &= is_free | among(stated, [*_DATASET, column])
    return agrees


def options_by_modality(
    tables: Mapping[str, pd.DataFrame], options: TableOptions
) -> dict[str, TableOptions]:
    """Return each modality's options. One in which no named model has a score is left out."""
    if options.keep_models or options.keep_datasets:
        raise not_pooled(tables)
    whole = pd.concat(tables.values(), ignore_index=True)
    models = options.models or ()
    positions("model", options.models, sorted(set(whole["model"])))
    references = options.reference_models
    if references:
        positions("reference model", references, [*sorted(set(whole["model"])), EVERY_MODEL])
    spellings = {name: _spellings(table) for name, table in tables.items()}
    known = {spelling for of_modality in spellings.values() for spelling in of_modality}
    strange = sorted(options.metric_direction.keys() - known - _of_metrics(whole, options).keys())
    if strange:
        fault = unknown("dataset or metric", strange[0], {*known, *whole["metric"]})
        raise InputError(f"In the metric directions: {fault}")
    narrowed = {}
    for name, table in tables.items():
        present = set(table["model"])
        if models and not present.intersection(models):
            warn(f"Left out {name}, in which none of the named models has a score.")
            continue
        absent = sorted(set(models or whole["model"]) - present)
        if absent:
            warn(f"Not ranked in {name}, having no score there: {listing(absent)}.")
        kept = tuple(model for model in references if model in (*present, EVERY_MODEL))
        if references and not kept:
            warn(f"No named reference model has a score in {name}, so it has the default ones.")
        known_hashes = hashes(table)
        changes: dict[str, Any] = {
            "modality": name,
            "models": tuple(model for model in models if model in present) or None,
            "reference_models": kept,
            "protocol": tuple(
                choice
                for choice in options.protocol
                if choice == "latest" or any(h.startswith(choice) for h in known_hashes)
            ),
        }
        for field in ("metric_direction", "norm_ref_low", "norm_ref_high"):
            given = getattr(options, field)
            if isinstance(given, dict):
                labels = spellings[name]
                changes[field] = {labels[key]: x for key, x in given.items() if key in labels}
        changes["metric_direction"] |= _of_metrics(table, options)
        narrowed[name] = options.model_copy(update=changes)
    return narrowed


def without_unused_choices(
    options: TableOptions, before: pd.DataFrame, after: pd.DataFrame
) -> TableOptions:
    """Drop the choices that concern only rows which were left out. A replay would refuse them."""
    left = hashes(after)
    choices = [c for c in options.protocol if c == "latest" or any(h.startswith(c) for h in left)]
    directions = options.metric_direction
    if directions and len(after) < len(before):
        kept, known = _spellings(after), _spellings(before)
        unused = (known.keys() | _of_metrics(before, options)) - kept.keys()
        unused -= _of_metrics(after, options).keys()
        directions = {
            kept.get(name, name): way for name, way in directions.items() if name not in unused
        }
    return options.model_copy(update={"protocol": tuple(choices), "metric_direction": directions})


def _of_metrics(table: pd.DataFrame, options: TableOptions) -> dict[str, str]:
    """Return the directions that name one of the table's metrics."""
    metrics = table["metric"].unique()
    return {
        name: way
        for name, way in options.metric_direction.items()
        if any(names_metric(name, metric) for metric in metrics)
    }


def _spellings(table: pd.DataFrame) -> dict[str, str]:
    """A dataset that two modalities share goes by its task in the whole table, and not in one."""
    rows = table.assign(label=dataset_labels(table)).drop_duplicates("label")
    return {
        spelling: meant
        for row in rows.itertuples()
        for spelling, meant in (
            (row.dataset, row.dataset),
            (row.label, row.label),
            (f"{row.task}/{row.dataset}", row.label),
        )
    }

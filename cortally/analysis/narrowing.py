"""The options of a whole table, as they apply to one of its modalities."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from cortally.analysis.options import TableOptions
from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.scores.comparable import hashes
from cortally.scores.grid import dataset_labels, positions
from cortally.scores.model_variants import EVERY_MODEL
from cortally.scores.scales import names_metric


def options_by_modality(
    tables: Mapping[str, pd.DataFrame], options: TableOptions
) -> dict[str, TableOptions]:
    """Return each modality's options. One in which no named model has a score is left out."""
    if options.keep_models or options.keep_datasets:
        raise not_pooled(tables)
    whole = pd.concat(tables.values(), ignore_index=True)
    models = options.models or ()
    positions("model", options.models, sorted(set(whole["model"])))
    if references := options.reference_models:
        positions("reference model", references, [*sorted(set(whole["model"])), EVERY_MODEL])
    spellings = {name: _spellings(table) for name, table in tables.items()}
    known = {spelling for own in spellings.values() for spelling in own}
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
        if absent := sorted(set(models or whole["model"]) - present):
            warn(f"Not ranked in {name}, having no score there: {listing(absent)}.")
        kept = tuple(model for model in references if model in (*present, EVERY_MODEL))
        if references and not kept:
            warn(f"No named reference model has a score in {name}, so it has the default ones.")
        own = hashes(table)
        changes: dict[str, Any] = {
            "modality": name,
            "models": tuple(model for model in models if model in present) or None,
            "reference_models": kept,
            "protocol": tuple(
                choice
                for choice in options.protocol
                if choice == "latest" or any(h.startswith(choice) for h in own)
            ),
        }
        for field in ("metric_direction", "norm_ref_low", "norm_ref_high"):
            if isinstance(given := getattr(options, field), dict):
                labels = spellings[name]
                changes[field] = {labels[key]: x for key, x in given.items() if key in labels}
        changes["metric_direction"] |= _of_metrics(table, options)
        narrowed[name] = options.model_copy(update=changes)
    return narrowed


def not_pooled(names: Mapping[str, object]) -> InputError:
    """Return the error for whatever would rank several modalities as one."""
    first = next(iter(names))
    return InputError(
        f"The modalities {listing(names)} are ranked separately. Choose one with --modality "
        f"{first}, or in Python with select_modality({first!r}). To rank them as one, give the "
        "modality 'pooled' when loading."
    )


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

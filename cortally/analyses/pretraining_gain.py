"""Whether pretraining helped: each checkpoint's score less that of its twin with random weights."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from cortally.analyses.choice import Choice, choices
from cortally.analyses.declaration import define_analysis
from cortally.analyses.error_model import MOST_MODELS, ErrorModel, error_model
from cortally.analyses.gain_figure import gain_drawing
from cortally.analyses.intervals import confidence, interval_text, signed_text
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.analyses.twin_pairs import TwinPairs, expects_pairs, twin_pairs
from cortally.base.errors import TooFewScoresError
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing
from cortally.scores.model_variants import with_curves
from cortally.scores.partitions import percent
from cortally.stats.common import check_alpha
from cortally.stats.normalization import Anchors
from cortally.stats.standings import Differences
from cortally.stats.units import Unit, group_datasets
from cortally.stats.variance_components import Level
from cortally.tracking.schema import Stage

OVERALL = "overall"
_COLUMNS = [
    *("model", "twin", "family", "step", "train_fraction", "task", "dataset", "n_datasets"),
    *("metric", "score", "twin_score", "gain", "CI_low", "CI_high", "p_value", "level", "overlap"),
    *("tested", "CI_low_corrected", "CI_high_corrected", "p_value_corrected", "significant"),
]
_SHOWN = ["model", "train_fraction", "dataset", "metric", "score", "twin_score", "gain"]
_MOST_SPELT = 4


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GainResult(Result):
    """A row for each pair and fraction, overall and on each dataset. A positive gain is better.

    ``sentence`` answers whether pretraining helped, from the rows that are ``tested``.
    """

    sentence: str

    @property
    def verdicts(self) -> pd.DataFrame:
        """The main columns."""
        marks = ["overlap"] if self.table["overlap"].any() else []
        return self.table[[*_SHOWN, "CI_low", "CI_high", *marks, "significant"]]

    def __repr__(self) -> str:
        return f"{Result.__repr__(replace(self, table=self.verdicts))}\n{self.sentence}"


@dataclass(frozen=True)
class _Group:
    """Checkpoints that have one twin, and share the same datasets with it."""

    scores: Scores
    models: list[str]
    twin: str
    labels: tuple[str, ...]


@define_analysis(when=lambda report: expects_pairs(report.scores), needs_errors=True)
def pretraining_gain(
    scores: Scores, *, level: Level | None = None, alpha: float = 0.05, unit: Unit | None = None
) -> GainResult:
    """Give each checkpoint's lead over its twin with random weights, by step and by fraction.

    Overall rows are normalised, on the scale of the ranked fraction. A dataset's rows are in its
    own metric. ``CI_low`` and ``CI_high`` hold for one row, and the corrected ones for all that
    are ``tested``.
    """
    check_alpha(alpha)
    unit = group_datasets(scores.grid.datasets, unit)[0]
    with collect_notes(quiet=True) as reasons:
        pairs = twin_pairs(scores)
    means = [group for of_fraction in pairs for group in _over_datasets(of_fraction)]
    if not pairs:
        raise TooFewScoresError(
            " ".join(reasons)
            or "No checkpoint is ranked together with its twin with random weights. Train with "
            "`from_scratch=True`, or name each checkpoint's twin in the column 'twin'."
        )
    if not means:
        raise TooFewScoresError(
            "No dataset of a checkpoint and its twin has a scale. Choose the normalization 'auto', "
            "or give bounds."
        )
    for reason in reasons:
        warn(reason)
    paired = [model for group in means for model in group.models]
    made = [choice for choice in choices(scores, unit) if choice.chosen in paired]
    passed_over = {model for choice in made for model in choice.passed_over}
    tries = _tries(scores, made, level, unit)
    n_tests = sum(tries.get(model, 1) for model in paired if model not in passed_over)
    # The gains of a single dataset cannot hold for new tasks, but they can for new people.
    within = None if level == "tasks" else level
    with collect_notes(quiet=True):
        overall = pd.concat(_overall(group, level, unit, alpha, n_tests) for group in means)
        each = [_on_dataset(group, within, alpha) for p in pairs for group in _by_dataset(p)]
    overall["tested"] = ~overall["model"].isin(passed_over)
    rows = _with_steps(pd.concat([overall, *each], ignore_index=True), scores)
    tested = rows[rows["tested"]]
    sentence = _answer(tested, made, n_tests, alpha, rows["n_datasets"].max())
    if scores.rows()["metric"].str.startswith(f"{Stage.VAL}/").all():
        sentence = f"{sentence} These are validation scores."
    return GainResult(
        title="Gain from pretraining",
        method=_method(rows, n_tests, alpha, bool(made)),
        table=rows[_COLUMNS],
        sentence=sentence,
        scope=pairs[0].scores.scope if len(pairs) == 1 else scores.options.modality or "",
        settings={
            "alpha": alpha,
            "n_tests": n_tests,
            "unit": unit,
            "chosen": [choice.chosen for choice in made],
            "train_fractions": [of_fraction.scores.fraction for of_fraction in pairs],
        },
        drawing=partial(gain_drawing, rows, confidence(alpha)),
    )


def _tries(
    scores: Scores, made: Sequence[Choice], level: Level | None, unit: Unit
) -> dict[str, float]:
    """A chosen row counts as several tests, as far as validation shares the test's luck."""
    if not made:
        return {}
    with collect_notes(quiet=True):
        tries = error_model(scores, level, unit, of_pairs=False).tries
    return {choice.chosen: float(tries[choice.chosen]) for choice in made}


def _over_datasets(pairs: TwinPairs) -> Iterator[_Group]:
    anchors = pairs.scores.anchors
    cells = pairs.cells.loc[[anchors[label].usable for label in pairs.cells["label"]]]
    shared = cells.groupby(["twin", "model"])["label"].agg(lambda labels: tuple(sorted(labels)))
    for (twin, labels), same in shared.reset_index().groupby(["twin", "label"]):
        yield from _groups(pairs.scores, list(same["model"]), twin, labels)


def _by_dataset(pairs: TwinPairs) -> Iterator[_Group]:
    for (twin, label), models in pairs.cells.groupby(["twin", "label"])["model"]:
        yield from _groups(pairs.scores, list(models), twin, (label,))


def _groups(
    scores: Scores, models: list[str], twin: str, labels: tuple[str, ...]
) -> Iterator[_Group]:
    for start in range(0, len(models), MOST_MODELS - 1):
        yield _Group(scores, models[start : start + MOST_MODELS - 1], twin, labels)


def _overall(
    group: _Group, level: Level | None, unit: Unit, alpha: float, n_tests: float
) -> pd.DataFrame:
    errors, gaps, rows = _gains(group, level, unit, alpha)
    corrected = gaps.columns(alpha, n_tests)
    is_one_draw = _is_one_draw(group, errors)
    return rows.assign(
        dataset=OVERALL,
        metric="normalized",
        CI_low_corrected=corrected["CI_low"],
        CI_high_corrected=corrected["CI_high"],
        p_value_corrected=corrected["p_value_corrected"],
        significant=corrected["significant"] & (not is_one_draw),
        one_draw=is_one_draw,
        covers=errors.covers,
        obstacle=errors.obstacle,
        errors_from=errors.method if errors.components.level else "",
    )


def _is_one_draw(group: _Group, errors: ErrorModel) -> bool:
    """Whether the twin has one seed. Its luck is then shared by all people, folds and datasets."""
    table = group.scores.table
    return group.twin in errors.lone and table["seed"][table["model"] == group.twin].notna().any()


def _on_dataset(group: _Group, level: Level | None, alpha: float) -> pd.DataFrame:
    """Raw scores are put on a scale that only turns those round of which less is better."""
    (dataset,) = group.scores.grid.select(datasets=group.labels).datasets
    sign = 1 if dataset.higher_is_better else -1
    anchors = {dataset.label: Anchors(0, sign, "raw", usable=True)}
    raw = replace(group, scores=replace(group.scores, anchors=anchors))
    rows = _gains(raw, level, "dataset", alpha)[2]
    rows[["score", "twin_score"]] *= sign
    return rows.assign(
        task=dataset.task, dataset=dataset.label, metric=dataset.metric, tested=False
    )


def _gains(
    group: _Group, level: Level | None, unit: Unit, alpha: float
) -> tuple[ErrorModel, Differences, pd.DataFrame]:
    grid = group.scores.grid.select([*group.models, group.twin], group.labels)
    # Without these columns, the error model makes no choice among the checkpoints again.
    table = group.scores.table.drop(columns=["val_score", "family", "layer"], errors="ignore")
    errors = error_model(replace(group.scores, table=table).with_grid(grid), level, unit)
    components = errors.components
    twin = components.models.index(group.twin)
    own = [components.models.index(model) for model in group.models]
    gaps = Differences.of(components, [(place, twin) for place in own])
    low, high = gaps.interval(alpha)
    # With no dataset left that could bound it, a row has the plain interval of its difference.
    gain, half = gaps.whole.mean, gaps.whole.half_width(alpha)
    columns = {
        "model": group.models,
        "twin": group.twin,
        "train_fraction": group.scores.fraction,
        "n_datasets": len(group.labels),
        "score": components.means[own],
        "twin_score": components.means[twin],
        "gain": gain,
        "CI_low": np.where(np.isinf(low), gain - half, low),
        "CI_high": np.where(np.isinf(high), gain + half, high),
        "p_value": gaps.p_values,
        "level": components.level,
        "overlap": errors.seen[own].any(axis=1),
        "seen": [listing(np.array(grid.labels)[seen], limit=3) for seen in errors.seen[own]],
    }
    return errors, gaps, pd.DataFrame(columns)


def _with_steps(rows: pd.DataFrame, scores: Scores) -> pd.DataFrame:
    """Add each checkpoint's place in its pretraining, and put the overall rows first."""
    table = scores.all_rows
    points = with_curves(table[table["model"].isin(rows["model"])])
    points = points.sort_values(["curve", "step", "version"])
    rows = rows.join(points[["family", "step", "curve"]], on="model")
    places = {model: place for place, model in enumerate(points.index)}
    rows["place"] = [places.get(model, len(places)) for model in rows["model"]]
    order = ["task", "dataset", "place", "model", "train_fraction"]
    rows = rows.sort_values(order, na_position="first", ignore_index=True)
    corrected = ["CI_low_corrected", "CI_high_corrected", "p_value_corrected", "significant"]
    rows = rows.astype({"tested": bool, "significant": "boolean"})
    rows[corrected] = rows[corrected].where(rows["tested"])
    return rows


def _answer(
    tested: pd.DataFrame, made: Sequence[Choice], n_tests: float, alpha: float, n_datasets: int
) -> str:
    """Say whether it helped, by how much, and what that holds for."""
    shown = tested
    if tested["model"].nunique() > 1 or len(tested) > _MOST_SPELT:
        shown = tested.loc[[_clearest(tested)]]
    first = shown.iloc[0]
    among = {choice.chosen: f", chosen on validation among {choice.among}," for choice in made}
    by_fraction = len(tested) > 1 or first["train_fraction"] < 1
    gains = [_gain_text(row, by_fraction, n_datasets) for _, row in shown.iterrows()]
    gains[1:] = [gain.replace(" of the labels", "") for gain in gains[1:]]
    subject = f"{first['model']}{among.get(first['model'], '')}"
    opening = "The" if len(shown) == len(tested) else "In the clearest case, the"
    words = [
        _claim(tested),
        f"{opening} normalised gain of {subject} over its twin with random weights is "
        f"{_joined(gains)}.",
    ]
    if np.isfinite(shown["CI_low_corrected"]).any():
        several = len(shown) > 1
        corrected = f", corrected for {_corrections(tested, n_tests)}" if n_tests > 1 else ""
        words.append(
            f"{'These are' if several else 'That is a'} {confidence(alpha)} "
            f"interval{'s' if several else ''} for {_joined(list(shown['covers'].unique()))}"
            f"{corrected}."
        )
    elif first["obstacle"]:
        words.append(first["obstacle"])
    if tested["one_draw"].any():
        words.append(
            "A twin with one seed is one draw of random weights, and others may score otherwise, "
            "so train it with more seeds."
        )
    if first["overlap"]:
        words.append(
            f"The checkpoint saw {first['seen']} in pretraining, so a gain counts only if other "
            "datasets show it too."
        )
    return " ".join(words)


def _corrections(tested: pd.DataFrame, n_tests: float) -> str:
    comparisons = [counted(len(tested), "comparison")] if len(tested) > 1 else []
    return " and ".join(comparisons + (["the choice"] if n_tests > len(tested) else []))


def _claim(tested: pd.DataFrame) -> str:
    low, high = _decisive(tested)
    helped, hurt = low > 0, high < 0
    if not (helped | hurt).any():
        if np.isfinite(low).any():
            return "These data do not show that pretraining helped."
        return "These data cannot tell whether pretraining helped."
    if len(tested) == 1:
        return f"Pretraining {'helped' if helped.all() else 'hurt'}."

    outcomes = {"helped": helped, "hurt": hurt}
    undecided = ~(helped | hurt)
    if tested["model"].nunique() > 1:
        found = [f"{verb} in {rows.sum()}" for verb, rows in outcomes.items() if rows.any()]
        return f"Pretraining {' and '.join(found)} of {len(tested)} comparisons" + (
            ", and these data leave the rest open." if undecided.any() else "."
        )
    shares = tested["train_fraction"]
    found = [
        f"{verb} {_with_labels(shares[rows])}" for verb, rows in outcomes.items() if rows.any()
    ]
    return f"Pretraining {' but '.join(found)}" + (
        f", and {_with_labels(shares[undecided])} these data leave it open."
        if undecided.any()
        else "."
    )


def _decisive(tested: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return the ends of the intervals that hold against random weights at large."""
    rows = tested.mask(tested["one_draw"].eq(True))
    return rows["CI_low_corrected"], rows["CI_high_corrected"]


def _clearest(tested: pd.DataFrame) -> int:
    """Simultaneous intervals hold for whichever row is picked."""
    low, high = _decisive(tested)
    if (high < 0).any() and not (low > 0).any():
        return int(high.idxmin())
    return int((low if np.isfinite(low).any() else tested["gain"]).idxmax())


def _gain_text(row: pd.Series, by_fraction: bool, n_datasets: int) -> str:
    low, high = row[["CI_low_corrected", "CI_high_corrected"]]
    words = signed_text(row["gain"])
    if np.isfinite(low):
        words += f" ({interval_text(low, high)})"
    elif np.isnan(low):
        words += " (error unknown)"
    if by_fraction:
        words += f" {_with_labels([row['train_fraction']])}"
    if row["n_datasets"] < n_datasets:
        words += f" on {row['n_datasets']} of the {n_datasets} datasets"
    return words


def _with_labels(fractions: Iterable[float]) -> str:
    return f"with {_joined([percent(x) if x < 1 else 'all' for x in fractions])} of the labels"


def _joined(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _method(rows: pd.DataFrame, n_tests: float, alpha: float, has_choice: bool) -> str:
    claimed = "the checkpoints chosen on validation" if has_choice else "all pairs"
    corrections = _corrections(rows[rows["tested"]], n_tests)
    words = [
        "The gain from pretraining is a checkpoint's score less that of its twin, the same model "
        "trained from random weights.",
        "Overall gains are normalised, on one scale for all fractions of the labels, and a "
        "dataset's gain is in its own metric.",
        f"Each gain has its own {confidence(alpha)} interval, from the scores of its fraction.",
        *rows["errors_from"].dropna().unique(),
        f"Whether pretraining helped is decided by the overall gains of {claimed}"
        + (f", with Bonferroni's correction for {corrections}." if corrections else "."),
    ]
    if rows["overlap"].any():
        words.append(
            "A hollow marker is a score on a dataset that the model saw in pretraining, and a "
            "gain counts only if it also holds without those datasets."
        )
    return " ".join(filter(None, words))

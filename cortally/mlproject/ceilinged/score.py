"""A score with its error, and its division by a ceiling."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self, get_args

import numpy as np

from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.metrics.lookup import CeilingKind

CeilingForm = Literal["squared", "root", "ratio"]
ErrorScale = Literal["raw", "scaled", "propagated"]
_AGGREGATION = ("center", "error")


class Score(float):
    """A number that keeps its error, and what it was made from.

    Brain-Score's ``Score([0.6, 0.02], coords={"aggregation": ["center", "error"]})`` is read too.

    Parameters
    ----------
    center, error : float
        The value, and its standard error, which is NaN if it is not known.
    **attrs
        Kept in ``attrs``, and readable as attributes: ``raw`` (what was aggregated or divided),
        ``ceiling``, ``metric``, ``error_over`` (what was resampled), ``draws`` (the value in each
        resample), and for a ceiling ``bounds`` (``variance``, ``correlation`` or ``score``).
    """

    RAW_VALUES_KEY = "raw"
    attrs: dict[str, Any]

    def __new__(
        cls,
        center: Any,
        error: float = math.nan,
        *,
        coords: Mapping[str, Any] | None = None,
        dims: Any = None,
        attrs: Mapping[str, Any] | None = None,
        **more: Any,
    ) -> Self:
        values = np.ravel(center)
        names = list((coords or {}).get("aggregation", _AGGREGATION[: len(values)]))
        if len(names) != len(values) or "center" not in names or values.dtype.kind not in "biuf":
            raise InputError(
                f"A score is a number, or a centre and an error; got {type(center).__name__} of "
                f"shape {np.shape(center)}. Aggregate it, and keep the parts as 'raw'."
            )
        if more.get("bounds") not in (None, *get_args(CeilingKind)):
            raise InputError(unknown("kind of ceiling", more["bounds"], get_args(CeilingKind)))
        named = dict(zip(names, values.tolist(), strict=True))
        score = super().__new__(cls, named["center"])
        score.attrs = {"error": float(named.get("error", error)), **(attrs or {}), **more}
        return score

    @property
    def center(self) -> float:
        """The value."""
        return float(self)

    @property
    def error(self) -> float:
        """The standard error; NaN if it is not known."""
        error = self.attrs.get("error")
        return float(error) if error is not None and not np.ndim(error) else math.nan

    @property
    def values(self) -> np.ndarray:
        """The value, as Brain-Score's code reads it."""
        return np.array(self.center)

    def item(self) -> float:
        """Return the value."""
        return self.center

    def sel(self, *, aggregation: str) -> "Score":
        """Return the ``center`` or the ``error``."""
        if aggregation not in _AGGREGATION:
            raise InputError(unknown("aggregation", aggregation, _AGGREGATION))
        return Score(getattr(self, aggregation))

    def __getattr__(self, name: str) -> Any:
        attrs = vars(self).get("attrs", {})
        if name in attrs or name in ("raw", "ceiling", "bounds", "metric", "draws"):
            return attrs.get(name)
        raise AttributeError(f"This score has no {name!r}")

    def __truediv__(self, other: float) -> "Score":
        return Score(self.center / float(other))

    def __repr__(self) -> str:
        return f"Score({self:.6g}{'' if math.isnan(self.error) else f' ± {self.error:.3g}'})"

    def __str__(self) -> str:
        return str(self.center)


def resampled(values: np.ndarray, **attrs: Any) -> Score:
    """Return the score ``values[0]``, whose bootstrap resamples are the other values."""
    draws = np.asarray(values[1:], float)
    usable = draws[np.isfinite(draws)]
    error = usable.std(ddof=1) if len(usable) > 1 else math.nan
    return Score(values[0], error, draws=draws, error_over="stimuli", **attrs)


def over_splits(values: np.ndarray, **attrs: Any) -> Score:
    """Return the mean with Brain-Score's error. Splits overlap, so that is no sampling error."""
    error = values.std() / math.sqrt(len(values))
    return Score(values.mean(), error, error_over="splits", **attrs)


def mean_score(parts: Mapping[str, Score], **attrs: Any) -> Score:
    """Average scores that share their resamples, and keep them as ``raw``."""
    if any(part.draws is None for part in parts.values()):
        return Score(np.mean(list(parts.values())), raw=dict(parts), **attrs)
    values = np.mean([[part, *part.draws] for part in parts.values()], axis=0)
    return resampled(values, raw=dict(parts), **attrs)


def as_score(value: Any) -> Score:
    """Read a number, or a score of brainscore_core in either of its layouts."""
    if isinstance(value, Score):
        return value
    labels = getattr(value, "coords", {})
    coords = {"aggregation": np.ravel(labels["aggregation"])} if "aggregation" in labels else None
    return Score(np.asarray(value), coords=coords, attrs=getattr(value, "attrs", None))


def check_ceiling(ceiling: float, whose: str = "The ceiling") -> None:
    """Refuse a ceiling by which nothing can be divided."""
    if not 0 < ceiling < math.inf:
        raise InputError(
            f"{whose} is {ceiling:.3g}, and only one above zero can divide a score: the responses "
            "are not reliable. Use more repetitions or subjects, or only the reliable units."
        )


def ceil_score(
    score: Any,
    ceiling: Any,
    *,
    form: CeilingForm | None = None,
    error: ErrorScale = "raw",
    signed: bool = True,
) -> Score:
    """Divide a score by its ceiling, without clipping. The result keeps both.

    Parameters
    ----------
    score, ceiling : Score or float
        A ceiling at or below zero is refused.
    form : {"squared", "root", "ratio"}, optional
        r²/ρ, r/√ρ or r/c. The default is r²/ρ if the ceiling bounds variance, and else r/c.
    error : {"raw", "scaled", "propagated"}
        Keep the score's error, as Brain-Score does; put it on the result's scale; or add the
        ceiling's error too.
    signed : bool
        Whether r² keeps the sign of r. Brain-Score's does not, and so rewards a negative r.

    Examples
    --------
    >>> ceil_score(Score(0.6, 0.02), Score(0.8, 0.05), error="propagated")
    Score(0.75 ± 0.0531)
    """
    score, ceiling = as_score(score), as_score(ceiling)
    check_ceiling(ceiling)
    form = form or ("squared" if ceiling.bounds == "variance" else "ratio")
    for what, name, kind in (("form", form, CeilingForm), ("error", error, ErrorScale)):
        if name not in get_args(kind):
            raise InputError(unknown(what, name, get_args(kind)))
    power = 0.5 if form == "root" else 1.0

    def divided(r: Any) -> Any:
        top = r * (abs(r) if signed else r) if form == "squared" else r
        return top / ceiling.center**power

    r, center = score.center, divided(score.center)
    slope = -power * center / ceiling.center
    kept = {"raw": score, "ceiling": ceiling}
    if error == "propagated" and score.draws is not None and _paired(score, ceiling):
        # To first order in the ceiling, which in a resample may come near zero.
        draws = divided(score.draws) + slope * (ceiling.draws - ceiling.center)
        return resampled(np.r_[center, draws], **kept)
    if error == "raw":
        return Score(center, score.error, **kept)
    scaled = score.error * (2 * abs(r) if form == "squared" else 1) / ceiling.center**power
    added = slope * np.nan_to_num(ceiling.error) if error == "propagated" else 0
    return Score(center, math.hypot(scaled, added), **kept)


def _paired(score: Score, ceiling: Score) -> bool:
    return np.shape(score.draws) == np.shape(ceiling.draws)

"""What a run of the kind ``score`` records about its benchmark and its result."""

import math
from dataclasses import dataclass
from typing import get_args

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import unknown
from cortally.metrics.lookup import CEILED, CeilingKind
from cortally.tracking import schema
from cortally.tracking.schema import Stage, Tag, named_key

PARENT_SEPARATOR = " > "
_MAX_TAG = 8000


@dataclass(frozen=True, kw_only=True)
class ScoreRecord:
    """One candidate's result on one benchmark.

    Attributes
    ----------
    parents : tuple of str
        The nodes above the benchmark, from the top down. The upper ones may be left out.
    metric, raw : str, float or None
        The name and value of the score before any ceiling, such as ``pearsonr``.
    ceiled : float or None
        The score divided by the ceiling, unclipped. Without it, ``raw`` is the headline.
    error : float or None
        The error of the headline, on its scale.
    citation, model_citation : str
        BibTeX entries, or else a reference on each line.
    """

    identifier: str
    version: int | str
    parents: tuple[str, ...] = ()
    metric: str = "raw"
    raw: float | None = None
    ceiled: float | None = None
    error: float | None = None
    ceiling: float | None = None
    ceiling_error: float | None = None
    ceiling_kind: CeilingKind = "score"
    citation: str = ""
    model_citation: str = ""

    def __post_init__(self) -> None:
        if self.ceiling_kind not in get_args(CeilingKind):
            raise InputError(unknown("kind of ceiling", self.ceiling_kind, get_args(CeilingKind)))
        if self.ceiling is not None and not 0 < self.ceiling < math.inf:
            raise InputError(
                f"The ceiling of {self.identifier} is {self.ceiling:g}, so no score can be divided "
                "by it. Use more repetitions, or only the reliable units."
            )
        headline = self.raw if self.ceiled is None else self.ceiled
        if headline is None or not math.isfinite(headline):
            raise InputError(
                f"The score on {self.identifier} is {headline}. Check the candidate's output."
            )

    @property
    def headline(self) -> str:
        """The key to complete the run with."""
        return named_key(Stage.TEST, self.metric if self.ceiled is None else CEILED)

    def tags(self) -> dict[Tag, object]:
        """Return the tags to open the run with, beside its task, model, seed and hashes."""
        return {
            Tag.VERSION: self.version,
            Tag.PARENTS: PARENT_SEPARATOR.join(self.parents) or None,
            Tag.CEILING_KIND: None if self.ceiling is None else self.ceiling_kind,
            Tag.CITATION: citation_tag(self.citation, self.identifier),
            Tag.MODEL_CITATION: citation_tag(self.model_citation, "the model"),
        }

    def metrics(self) -> dict[str, float]:
        """Return the numbers to log. An error that is not known is left out."""
        values = {
            named_key(Stage.TEST, self.metric): self.raw,
            named_key(Stage.TEST, CEILED): self.ceiled,
            schema.RAW: self.raw,
            schema.ERROR: self.error,
            schema.CEILING: self.ceiling,
            schema.CEILING_ERROR: self.ceiling_error,
        }
        return {key: float(x) for key, x in values.items() if x is not None and math.isfinite(x)}


def citation_tag(text: str | None, whose: str) -> str | None:
    """Return a citation as a tag can hold it. Half a BibTeX entry would be worse than none."""
    text = (text or "").strip()
    if len(text) > _MAX_TAG:
        warn(f"The citation of {whose} is not recorded: shorten it to {_MAX_TAG:,} characters.")
        return None
    return text or None

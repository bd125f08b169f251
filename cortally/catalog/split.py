"""How a dataset's examples are divided into train, validation and test."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cortally.base.options import as_list
from cortally.catalog.conditions import Column, Condition, as_condition
from cortally.catalog.settings import Share, Spec

_DEFAULT_UNITS = {
    "cross_subject": "subject",
    "within_subject": "recording",
    "leave_concept_out": "item",
    "random": "example",
    "predefined": "split",
}


def _as_part(value: Any) -> Any:
    return value if isinstance(value, int | float) else as_condition(value)


Part = Annotated[Share | Condition, BeforeValidator(_as_part)]


class SplitRule(Spec):
    """Groups of examples, which share a value of the column ``by``, go to one part as a whole.

    ``test`` and ``val`` are shares of all groups, or name groups. After named test groups or
    ``folds``, a ``val`` share is of the remainder.

    Attributes
    ----------
    pool : {"windows", "events"}
        With ``events``, groups are drawn from the values of ``by`` in all events, including
        those that give no window.
    val_by : str
        The column whose groups make the validation part of a predefined split.
    val_outside_test : bool
        Draw validation only from groups that have nothing in the test part.
    folds, repeats : int
        Test every group once in this many folds, and draw the split this many times.
    overlap : {"refuse", "drop"}
        What to do about windows that share samples with a window of a later part.
    disjoint : list of str
        More columns whose values must never be in both train and test.
    """

    kind: Literal[
        "cross_subject", "within_subject", "leave_concept_out", "random", "predefined"
    ] = "cross_subject"
    by: Column | None = None
    test: Part = 0.2
    val: Part = 0.2
    pool: Literal["windows", "events"] = "windows"
    val_by: Column | None = None
    val_outside_test: bool = False
    stratify: bool = False
    folds: Annotated[int, Field(ge=2, le=1000)] | None = None
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    overlap: Literal["refuse", "drop"] = "refuse"
    disjoint: Annotated[tuple[Column, ...], BeforeValidator(as_list)] = ()

    @property
    def unit(self) -> str:
        """The column whose groups are held out for the test."""
        return self.by or _DEFAULT_UNITS[self.kind]

    @property
    def n_splits(self) -> int:
        """How many different splits the rule makes."""
        return (self.folds or 1) * self.repeats

    @model_validator(mode="after")
    def _check_units(self) -> Self:
        if self.kind == "cross_subject" and self.unit != "subject":
            raise ValueError("'by' needs another 'kind' than cross_subject")
        if self.kind == "within_subject" and self.unit == "subject":
            raise ValueError("to hold out subjects, write 'kind: cross_subject'")
        if self.kind == "random" and self.unit not in ("example", "window"):
            raise ValueError("a random split is 'by' example or window")
        if (self.val_by or self.val_outside_test) and self.kind != "predefined":
            raise ValueError("'val_by' and 'val_outside_test' apply only to 'kind: predefined'")
        if self.pool == "events" and (self.kind != "leave_concept_out" or not self.by):
            raise ValueError("'pool: events' takes 'kind: leave_concept_out', and a column as 'by'")
        if self.pool == "events" and self.stratify:
            raise ValueError("an event without a window has no class to 'stratify' by")
        if self.unit == "time" and not (
            self.kind == "within_subject"
            and isinstance(self.test, float)
            and (self.repeats, self.stratify) == (1, False)
        ):
            raise ValueError("'by: time' takes 'kind: within_subject', and only shares or folds")
        return self

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if isinstance(self.test, Condition):
            if self.n_splits > 1:
                raise ValueError("'test' names its groups, so there are no folds or repeats")
        elif self.kind == "predefined":
            raise ValueError("a predefined split names its test groups, as in 'test: [eval]'")
        elif isinstance(self.val, Condition):
            raise ValueError("val lists groups, so test must list groups too")
        elif not self.folds and self.test + self.val >= 1:
            raise ValueError("test and val leave nothing to train on; lower them")
        return self

"""What the user tells ``init``, and what it has to ask."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cortally.base.errors import InputError


@dataclass(frozen=True, kw_only=True)
class InitOptions:
    """The flags of ``cortally init``. ``classes`` maps each code or value to its class."""

    folder: Path
    output: Path
    classes: Mapping[str, str] = field(default_factory=dict)
    column: str | None = None
    window: Sequence[float] | None = None
    stride: float | None = None
    pattern: str | None = None
    subject: Sequence[str] = ()
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    keep: Sequence[str] = ()
    triggers: Mapping[str, Any] = field(default_factory=dict)
    modality: str | None = None
    unit: str | None = None
    sfreq: float | None = None
    tr: float | None = None


class Question(NamedTuple):
    """Something that the files do not tell, and the flag that does."""

    flag: str
    text: str


class UnansweredError(InputError):
    """No task can be written before these questions are answered."""

    def __init__(self, questions: Sequence[Question]) -> None:
        super().__init__("\n".join(question.text for question in questions))
        self.questions = questions

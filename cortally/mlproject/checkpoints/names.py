"""A checkpoint's family and step, read from its own path and from nothing else."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.base.phrases import listing
from cortally.mlproject.checkpoints.files import FoundCheckpoint

_NUMBER = r"([0-9]{1,12}(?:\.[0-9]+(?=[km]))?[km]?)"
_STEP = r"(?:global[_-]?)?(?:steps?|iters?|iterations?|updates?)"


def _counter(word: str) -> re.Pattern[str]:
    after = rf"(?<![a-z]){word}[-_=. ]?{_NUMBER}(?![a-z0-9])"
    return re.compile(rf"{after}|(?<![a-z0-9]){_NUMBER}{word}(?![a-z])", re.IGNORECASE)


# The first that a name has gives its step.
_COUNTERS = {
    "step": _counter(_STEP),
    "checkpoint": re.compile(rf"(?<![a-z])(?:checkpoint|ckpt)[-_=. ]?{_NUMBER}(?![a-z0-9])", re.I),
    "epoch": _counter("(?:epochs?|ep)"),
}
_BARE = re.compile(rf"(?:model|weights)?[-_]?{_NUMBER}", re.IGNORECASE)
# Lightning writes the monitored value into each file's name.
_MONITORED = re.compile(
    r"(?<![a-z])(?:(?:val|valid|train)[a-z_]*|loss|acc|accuracy|auc|f1)[=_-]?-?[0-9]+\.[0-9]+",
    re.IGNORECASE,
)
_PLAIN = {"model", "models", "pytorch", "weights", "state", "dict", "checkpoint", "checkpoints"}
_PLAIN |= {"ckpt", "ckpts", "artifacts"}
_ROLES = {"best", "last", "latest", "final"}
_MAX_LETTERS = 80


@dataclass(frozen=True)
class CheckpointName:
    """``home`` is where the family is kept: two homes are two pretrainings.

    ``version`` is its number in MLflow's registry.
    """

    family: str
    step: int | None
    in_epochs: bool
    home: tuple[str, ...]
    version: int | None = None

    def __str__(self) -> str:
        version = "" if self.version is None else f"-v{self.version}"
        return self.family + version + ("" if self.step is None else f":{self.step}")


def naming(
    checkpoint: FoundCheckpoint, model: str, family: str | None, step: int | None
) -> CheckpointName:
    """Infer whichever of ``family`` and ``step`` is not given.

    The path is read from its end, past words such as ``checkpoints``, to the first real name.
    A version has the name of its registered model.
    """
    version = checkpoint.checkpoint.version
    if version is not None:
        name = _spelt(family) if family else _spelt_apart(checkpoint.parts[0])
        return CheckpointName(name, checkpoint.step if step is None else step, False, (), version)
    parts, names = list(checkpoint.parts), list[str]()
    counted: tuple[int, bool] | None = None
    plain = _PLAIN | set(_words(model))
    while parts:
        is_file, part = len(parts) == len(checkpoint.parts), parts.pop()
        if counted is None:
            counted, part = _take_step(part, checkpoint.source, is_file, strict=step is None)
        words = set(_words(part))
        names = [part, *names] if words - plain else names
        in_step_folder = not counted and parts and _has_step(parts[-1])
        if words - plain - _ROLES and not in_step_folder:
            break
    number, in_epochs = counted or (None, False)
    if step is not None or (checkpoint.step is not None and (number is None or in_epochs)):
        number, in_epochs = checkpoint.step if step is None else step, False
    if family:
        return CheckpointName(_spelt(family), number, in_epochs, ())
    name = _spelt("-".join(names) or "checkpoint")
    if in_epochs:
        name += "-epoch"
    # Each night's model is logged by a run of its own.
    home = () if checkpoint.is_logged_alone else (checkpoint.place, *parts)
    return CheckpointName(name, number, in_epochs, home)


def _has_step(part: str) -> bool:
    return any(pattern.search(part) for pattern in _COUNTERS.values())


def _take_step(
    part: str, source: str, is_file: bool, *, strict: bool
) -> tuple[tuple[int, bool] | None, str]:
    """Return the step and whether it counts epochs, and the rest of the name."""
    if is_file and (bare := _BARE.fullmatch(part)):
        return (_whole(bare[1]), False), ""
    counted, part = None, _MONITORED.sub("-", part) if _has_step(part) else part
    for unit, pattern in _COUNTERS.items():
        numbers = sorted({_whole(match[match.lastindex or 0]) for match in pattern.finditer(part)})
        if len(numbers) > 1 and not counted and strict:
            example = f"@FAMILY:{numbers[-1]}={source}"
            raise InputError(
                f"The name of {source} has several steps: {listing(numbers)}. Say which it is, "
                f"as in `checkpoints={example!r}`."
            )
        counted = counted or ((numbers[0], unit == "epoch") if numbers else None)
        part = pattern.sub("-", part)
    return counted, part


def _whole(text: str) -> int:
    return int(Decimal(text.rstrip("kmKM")) * {"k": 10**3, "m": 10**6}.get(text[-1].lower(), 1))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _spelt_apart(name: str) -> str:
    """Add a hash to a name that had to be respelt, since another may be respelt alike."""
    safe = _spelt(name)
    return name if safe == name else f"{safe}-{hash_json(name)[:6]}"


def _spelt(name: str) -> str:
    """Keep what is safe in filters and lists, and cannot be taken for a label's own marks."""
    safe = re.sub(r"[^\w.=]", "-", unicodedata.normalize("NFC", name))
    return re.sub(r"[-_.]{2,}", "-", safe)[:_MAX_LETTERS].strip("-_.=") or "checkpoint"

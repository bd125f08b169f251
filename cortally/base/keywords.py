"""How a message names an option: as a keyword for Python callers, and as a flag for commands.

A message is written once, with the option in backticks as Python takes it: `force=True`,
`missing="drop-models"` or `train_fractions`. A value in capitals, as in `protocol=HASH`, stands
for one that the reader chooses.
"""

import ast
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

_IN_QUOTES = r"""(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
# Quoted text is a user's name or value. It is matched too, so that nothing within it is.
_KEYWORD = re.compile(
    rf"(?<!\w){_IN_QUOTES}(?!\w)"
    rf"""|(?<![^\s(])`(?P<name>[a-z_]+)(?:=(?P<value>(?:{_IN_QUOTES}|[^`'"\n])+))?`(?![\w`])"""
)
_FIELD_OF_RUNS = re.compile(r"(params|tags|metrics|attributes)\.")

IN_REPORTS = {
    "checkpoints": "-c",
    "data": "--data",
    "download": "--download",
    "edition": "--edition",
    "filter": "--filter",
    "force": "--force",
    "level": "--level",
    "metric": "--metric",
    "metric_direction": "--metric-direction",
    "missing": "--missing",
    "modality": "--modality",
    "models": "-m",
    "normalization": "--normalization",
    "protocol": "--protocol",
    "reference_models": "--reference-models",
    "split": "--split",
    "train_fractions": "--train-fraction",
    "unit": "--unit",
}
"""The options that a report's notes name. Its files name flags, whoever asked for it."""

_flags: dict[str, str] = {}


@contextmanager
def naming_flags(flags: Mapping[str, str]) -> Iterator[None]:
    """Have :func:`for_terminal` name these flags while a command runs, in all of its threads."""
    _flags.update(flags)
    try:
        yield
    finally:
        _flags.clear()


def for_terminal(message: str) -> str:
    """Word a message as it is printed: with flags under a command, and otherwise as it is."""
    return as_flags(message, _flags) if _flags else message


def as_flags(message: str, flags: Mapping[str, str]) -> str:
    """Replace the keywords that ``flags`` knows, and leave all other text as it is.

    A key of ``flags`` is a keyword, or ``keyword=value`` for a flag that stands for one value.
    """

    def reworded(match: re.Match[str]) -> str:
        name, written = match["name"], match["value"]
        if name is None or written is None:
            return flags.get(name, match[0])
        try:
            value = ast.literal_eval(written)
        except (ValueError, SyntaxError):
            return f"{flags[name]} {written}" if name in flags else match[0]
        return _with_value(name, value, flags) or match[0]

    return _KEYWORD.sub(reworded, message)


def without_keywords(text: str) -> str:
    """Put quotes for the backticks of another program, whose options are not cortally's."""
    return _KEYWORD.sub(lambda match: f"'{match[0][1:-1]}'" if match["name"] else match[0], text)


def _with_value(name: str, value: Any, flags: Mapping[str, str]) -> str | None:
    items = [str(item) for item in value] if isinstance(value, list | tuple) else [str(value)]
    if items and (name == "ignore" or (name != "filter" and _FIELD_OF_RUNS.match(items[0]))):
        return f"--map {name}={shlex.quote(','.join(items))}"
    if name not in flags or f"{name}={value}" in flags:
        return flags.get(f"{name}={value}")
    flag = flags[name]
    if isinstance(value, bool):
        return flag if value != flag.startswith("--no-") else f"{flag} false"
    if isinstance(value, dict):
        return " ".join(f"{flag} {_quoted(f'{key}:{item}')}" for key, item in value.items())
    return " ".join([flag, *map(_quoted, items)])


def _quoted(word: str) -> str:
    """Quote for a shell, in the way that is easiest to read."""
    if re.fullmatch(r"[\w.,:/+-]+", word):
        return word
    if "'" not in word:
        return f"'{word}'"
    return shlex.quote(word) if re.search(r'["$`\\]|![^=]', word) else f'"{word}"'

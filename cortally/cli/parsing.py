"""A parser whose every flag can also be given once, with one value, as ``mlflow run`` gives it.

Commands declare their flags as usual. A switch then also takes ``true`` or ``false``, and a flag
with several values also takes them as one list.
"""

import argparse
import ast
import copy
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

_TRUTHS = ("true", "false")
_ANSWERS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# It stands where a switch was turned off, and so still ends the values of the flag before it.
_NOTHING = "--switched-off"


class Parser(argparse.ArgumentParser):
    """The parser of the program and, through ``add_subparsers``, of each of its commands."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        self.add_argument(
            _NOTHING, action="store_true", default=argparse.SUPPRESS, help=argparse.SUPPRESS
        )

    def parse_known_args(  # type: ignore[override]
        self, args: Sequence[str], namespace: argparse.Namespace | None = None
    ) -> tuple[argparse.Namespace, list[str]]:
        """Parse the words. A list that was not given is empty."""
        parsed, unknown = super().parse_known_args(self._plain(args), copy.copy(namespace))
        if unknown:  # A word that follows a switch, and is no positional, was meant as its value.
            parsed, unknown = super().parse_known_args(self._plain(args, unknown), namespace)
        for action in filter(takes_list, self._actions):
            setattr(parsed, action.dest, _items(action, getattr(parsed, action.dest) or []))
        return parsed, unknown

    def _plain(self, args: Sequence[str], unknown: Sequence[str] = ()) -> list[str]:
        """Return the same words as argparse takes them. Of a repeated switch, the last counts."""
        flags = {flag: action for action in self._actions for flag in action.option_strings}
        commands = [
            name
            for action in self._actions
            if action.nargs == argparse.PARSER
            for name in action.choices or ()
        ]
        rest = list(args)
        plain: list[str] = []
        places: dict[argparse.Action, int] = {}
        while rest and rest[0] not in ("--", *commands):
            word = rest.pop(0)
            flag, equals, value = word.partition("=")
            action, following = flags.get(flag), rest[0] if rest and not equals else None
            if action and is_switch(action):
                if following is not None and _is_answer(following, unknown):
                    equals, value = "=", rest.pop(0)
                if action in places:
                    plain[places[action]] = _NOTHING
                places[action] = len(plain)
                plain.append(flag if not equals or self._answer(flag, value) else _NOTHING)
            elif action and action.nargs == "?" and (following or value).lower() in _TRUTHS:
                is_on = self._answer(flag, value or rest.pop(0))
                plain += [flag, _NOTHING] if is_on else [_NOTHING]
            elif action and isinstance(action.nargs, int) and action.nargs > 1:
                given = [value] if equals else [rest.pop(0)] if rest else []
                plain += [flag, *(item for text in given for item in split(text))]
            elif (
                action and following and re.match("-[^-]", following) and following[:2] not in flags
            ):
                # argparse would take a value such as -5e-2 for a flag.
                takes_one = action.nargs is None
                plain.append(f"{flag}={rest.pop(0)}" if takes_one or "," in following else word)
            else:
                plain.append(word)
        return [*plain, *rest]

    def _answer(self, flag: str, text: str) -> bool:
        if text and text.lower() not in _ANSWERS:
            self.error(f"{flag} takes true, false or no value; got {text!r}.")
        return _ANSWERS.get(text.lower(), False)


def is_switch(action: argparse.Action) -> bool:
    """Whether a flag needs no value."""
    return action.nargs == 0 and action.dest not in ("help", "version")


def takes_list(action: argparse.Action) -> bool:
    """Whether a flag or positional takes any number of values."""
    return action.nargs in ("+", "*") or _may_be_repeated(action)


def flags_by_keyword(parser: argparse.ArgumentParser, command: str) -> dict[str, str]:
    """Return the flag of each keyword: the command's own, or else that of the first to have one."""
    (commands,) = (a.choices for a in parser._actions if isinstance(a, argparse._SubParsersAction))
    flags: dict[str, str] = {}
    for name in (command, *commands):
        for action in commands[name]._actions:
            if not action.option_strings or action.default == argparse.SUPPRESS:
                continue
            # The short flags of lists, -m, -c and -w, are how people write them.
            usual = [f for f in action.option_strings if f.startswith("--") or takes_list(action)]
            is_one_value = isinstance(action.const, str) and is_switch(action)
            keyword = f"{action.dest}={action.const}" if is_one_value else action.dest
            flags.setdefault(keyword, usual[0])
    return flags


def switched_off(words: Sequence[str], flag: str) -> list[str]:
    """Return a command's words with a switch turned off, however it was turned on."""
    end = words.index("--") if "--" in words else len(words)
    return [*words[:end], f"{flag}=false", *words[end:]]


def split(text: str, separator: str = ",") -> list[str]:
    """Return the items of ``a,b`` or of ``["a", "b"]``. A path that exists stays whole."""
    items = _bracketed(text)
    if items is not None:
        return items
    parts = re.split(separator, text)
    if len(parts) == 1:
        return [text] if text.strip() else []
    items = []
    while parts:
        n_parts = next(n for n in range(len(parts), 0, -1) if n == 1 or _is_path(parts[:n]))
        items.append(",".join(parts[:n_parts]).strip())
        del parts[:n_parts]
    return [item for item in items if item]


def _items(action: argparse.Action, values: Sequence[str]) -> list[str]:
    if len(values) > 1 and action.option_strings and not _may_be_repeated(action):
        return list(values)  # Event codes and channel names may hold commas.
    return [item for value in values for item in split(value, _separator(str(action.metavar)))]


def _separator(metavar: str) -> str:
    """Return the pattern of the commas that part two values of this form."""
    if "=" in metavar:  # As in run=4,8,session=1.
        return r",(?=[^,=]+=)"
    if metavar.endswith(":min|max"):
        return r"(?<=:min|:max),"
    return ","


def _bracketed(text: str) -> list[str] | None:
    """Read JSON's list, or Python's, which is what ``mlflow.projects.run`` makes of a list."""
    if not (text.startswith("[") and text.endswith("]")):
        return None
    try:
        items = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return None
    return [str(item) for item in items] if isinstance(items, list) else None


def _is_path(parts: Iterable[str]) -> bool:
    """Whether all the commas between these parts lie in the names of files or folders."""
    *first, last = parts
    name, slash, _ = last.partition("/")
    whole = ",".join([*first, name])
    paths = map(os.path.expanduser, (whole, re.sub("^[^=/,]*=", "", whole)))
    return any(map(os.path.exists if slash or "/" in whole else os.path.isfile, paths))


def _is_answer(word: str, unknown: Sequence[str]) -> bool:
    return word.lower() in (*_TRUTHS, "") or (word in unknown and not word.startswith("-"))


def _may_be_repeated(action: argparse.Action) -> bool:
    return isinstance(action, argparse._AppendAction)

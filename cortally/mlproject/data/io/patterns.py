"""File patterns: a glob in which ``{subject}`` and its like also capture a part of the path."""

import difflib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from cortally.base.errors import InputError, RecordingError
from cortally.base.phrases import unknown
from cortally.catalog.conditions import tidy

FIELDS = ("subject", "session", "run", "label")
_FOLDER_FORMATS = (".ds", ".mff")
_WILDCARDS = {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]"}
_TOKEN = re.compile(r"\*\*/|\*+|\?|\{[^{}]*\}|.")


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Translate a pattern to an expression for whole relative paths, in any letter case."""
    text = pattern.replace("\\", "/").removeprefix("./")
    if re.match(r"/|~|[A-Za-z]:/", text) or ".." in text.split("/"):
        raise InputError(
            f"The pattern {pattern!r} leaves the data folder. Give the folder as 'root' or with "
            "`data`, and keep only the part below it in the pattern."
        )
    if re.search(r"\}[*{]|\*\{", text):
        raise InputError(
            f"In the pattern {pattern!r}, a field touches a * or another field, so it is unclear "
            "where it ends. Put the text that separates them in between, as in {subject}_*."
        )
    parts, seen = [], set()
    for token in _TOKEN.findall(text):
        if len(token) > 1 and token.startswith("{"):
            field = token[1:-1]
            _check_field(field)
            parts.append(f"(?P={field})" if field in seen else f"(?P<{field}>[^/]+?)")
            seen.add(field)
        else:
            parts.append(_WILDCARDS.get(token) or _WILDCARDS.get(token[0]) or re.escape(token))
    return re.compile("".join(parts), re.IGNORECASE)


def _check_field(field: str) -> None:
    """Any name makes a column, but one that is nearly a built-in one is a slip."""
    near = difflib.get_close_matches(field.casefold(), FIELDS, n=1, cutoff=0.75)
    if field not in FIELDS and (near or not re.fullmatch("[a-z][a-z0-9_]*", field)):
        raise InputError(
            f"{unknown('pattern field', field, FIELDS)} Any other word in lower case names a "
            "column of your own."
        )


def match_files(folder: Path, pattern: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the relative path and the fields of every file below ``folder`` that matches."""
    expression = compile_pattern(pattern)
    tidied = compile_pattern(tidy(pattern))
    for name in walk(folder, depth_of(pattern)):
        if match := expression.fullmatch(name) or tidied.fullmatch(tidy(name)):
            yield name, match.groupdict()


def stem_of(name: str | Path) -> str:
    """Return a file's name without its ending, of which ``.nii.gz`` is one."""
    return Path(Path(name).name.removesuffix(".gz")).stem


def depth_of(pattern: str) -> int | None:
    """Count the folders above a file that matches, or return None if there can be any number."""
    return None if "**" in pattern else len(re.findall(r"[/\\]", pattern))


def walk(folder: Path, depth: int | None = None, *, strict: bool = True) -> Iterator[str]:
    """Yield relative paths of files, following links and passing over hidden names.

    Unless ``strict``, a folder that cannot be listed is passed over too.
    """
    seen = set()
    for parent, folders, files in os.walk(
        folder, followlinks=True, onerror=_refuse if strict else None
    ):
        relative = Path(parent).relative_to(folder)
        real = Path(parent).resolve()
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        at_bottom = depth is not None and len(relative.parts) >= depth
        # Such a folder is one recording. The .ds folders in CTF's only measure the head's position.
        files += [name for name in folders if name.lower().endswith(_FOLDER_FORMATS)]
        folders[:] = [] if at_bottom else sorted(filter(_is_data, set(folders) - set(files)))
        yield from ((relative / name).as_posix() for name in sorted(files) if _is_data(name))


def _is_data(name: str) -> bool:
    return not name.startswith((".", "~$")) and name not in ("__MACOSX", "lost+found")


def _refuse(error: OSError) -> None:
    raise RecordingError(
        f"Cannot list {error.filename}: {error.strerror}. Point `data` at a folder of "
        "recordings that you may read."
    ) from error

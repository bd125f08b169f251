"""Writes a draft as a commented task file."""

import hashlib
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cortally.base.atomic import replace_together
from cortally.base.errors import InputError
from cortally.base.names import printable
from cortally.base.phrases import listing
from cortally.base.shortages import raise_if_shortage
from cortally.catalog.yaml_files import MAX_BYTES, yaml_line
from cortally.mlproject.drafting.choosing import Draft

_WIDTH = 100
_UNFINISHED = "# Unfinished: 'cortally init' replaces this file as long as it is not edited. "
_TASK_KEYS = ("objective", "window", "split", "preprocessing", "handcrafted", "models", "training")


def manifest_path(output: Path) -> Path:
    """Return where the manifest of this task file goes."""
    return output.with_name(f"{output.stem}-files.csv")


def refuse_to_replace(output: Path, *, force: bool) -> None:
    """Refuse a task file that exists, unless it is an unfinished one that nobody has edited."""
    if output.suffix.lower() not in (".yaml", ".yml") or output.is_dir():
        raise InputError(f"--output names the task file, and ends in .yaml; got {output}.")
    if (output.exists() or output.is_symlink()) and not force and not _is_unfinished(output):
        raise InputError(f"{output} exists. Choose another --output, or replace it with --force.")


def write_draft(draft: Draft, *, force: bool) -> list[Path]:
    """Write the task file, and its manifest if it needs one. Return their paths."""
    output, manifest = draft.contents.options.output, draft.contents.files.manifest
    table = manifest_path(output)
    refuse_to_replace(output, force=force)
    is_taken = table.exists() or table.is_symlink()
    if manifest and is_taken and not (force or _is_unfinished(output) or _text(table) == manifest):
        raise InputError(f"{table} exists. Choose another --output, or replace it with --force.")
    text = "\n".join(_lines(draft, table.name)) + "\n"
    if draft.errors or not draft.is_finished:
        text += f"{_UNFINISHED}{_digest(text, manifest or _text(table))}\n"
    texts = {output: text} | ({table: manifest} if manifest else {})
    try:
        replace_together({path.resolve(): content.encode() for path, content in texts.items()})
    except OSError as error:
        raise_if_shortage(error, f"write {output}", "choose an --output on another disk")
        raise InputError(
            f"Cannot write {output}: {error.strerror}. Choose another --output."
        ) from error
    return list(texts)


def _is_unfinished(output: Path) -> bool:
    if not output.is_file() or output.stat().st_size > MAX_BYTES:
        return False
    text, _, digest = _text(output).rpartition(_UNFINISHED)
    return digest.strip() == _digest(text, _text(manifest_path(output)))


def _text(path: Path) -> str:
    return path.read_bytes().decode(errors="replace") if path.is_file() else ""


def _digest(*texts: str) -> str:
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:12]


def _lines(draft: Draft, manifest: str) -> Iterator[str]:
    contents, reasons = draft.contents, draft.reasons
    yield "# Written by 'cortally init'. 'cortally check' on this file describes what it selects."
    stem = contents.options.output.stem
    yield yaml_line("name", contents.name if stem == "task" else stem)
    yield yaml_line("modality", contents.modality)
    for key in _TASK_KEYS:
        if key in draft.task:
            yield from _entry(key, draft.task[key], reasons.get(key, ""), 0)
    yield "datasets:"
    yield "  " + yaml_line(contents.name, {}).removesuffix(" {}")
    dataset = contents.dataset() | draft.dataset
    source, labels = dict(dataset.pop("source")), dataset.pop("labels")
    excluded = source.pop("exclude", [])
    yield "    source:"
    people = f"People: {contents.files.people}." if contents.files.people else ""
    for key, value in source.items():
        about = people if key in ("pattern", "manifest") else ""
        yield from _entry(
            key, manifest if key == "manifest" and contents.files.manifest else value, about, 6
        )
    if excluded:
        yield "      exclude:"
    for name, reason in zip(excluded, contents.files.excluded.values(), strict=True):
        yield from _comment(f"{reason[0].upper()}{reason[1:].rstrip('.')}.", 8)
        yield f"        - {yaml_line('item', name).removeprefix('item: ')}"
    yield from _labels(draft, labels)
    for key, value in dataset.items():
        yield from _entry(key, value, reasons.get(key, ""), 4)


def _labels(draft: Draft, labels: dict[str, Any]) -> Iterator[str]:
    yield "    labels:"
    key = "events" if "events" in labels else "classes"
    if "column" in labels:
        yield from _entry("column", labels["column"], "", 6)
    if not draft.is_finished:
        about = (
            "TO DO: name the classes, as [a, b] or as {a: left, b: right}, or run init again with "
            f"--classes. The files have: {listing(labels.get(key, ()), limit=40) or 'no events'}."
        )
        yield from _entry(key, [], about, 6)
    elif key in labels:
        yield from _entry(key, labels[key], "", 6)


def _entry(key: str, value: Any, about: str, indent: int) -> Iterator[str]:
    yield from _comment(about, indent)
    yield " " * indent + yaml_line(key, value)


def _comment(text: str, indent: int) -> list[str]:
    lines = textwrap.wrap(
        printable(text), _WIDTH - indent - 2, break_long_words=False, break_on_hyphens=False
    )
    return [f"{' ' * indent}# {line}" for line in lines]

"""Reads a YAML file into a spec, and names the line of whatever is wrong with it. Writes YAML."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from cortally.base.errors import InputError
from cortally.base.phrases import listing, unknown
from cortally.base.text import read_text
from cortally.base.validation import fault_text

MAX_BYTES = 2**20
MAX_DEPTH = 20
MAX_NODES = 100_000
MAX_CHARACTERS = 10 * MAX_BYTES

SpecT = TypeVar("SpecT", bound=BaseModel)


class _Loader(yaml.SafeLoader):
    """Reads plain values as people mean them: ``1e-3`` is a number; ``007`` and ``no`` are text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


class _Dumper(yaml.SafeDumper):
    """Quotes text that either PyYAML or the loader above would take for another type."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_STANDARD = "tag:yaml.org,2002:"
_PLAIN = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,17})",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}
for _tag, _pattern in _PLAIN.items():
    for _kind in (_Loader, _Dumper):
        _kind.add_implicit_resolver(f"{_STANDARD}{_tag}", re.compile(f"^({_pattern})$"), None)


def read_spec(path: Path, kind: type[SpecT], *, defaults: dict[str, Any]) -> SpecT:
    """Read and validate one YAML file. ``defaults`` fills top-level keys that it leaves out."""
    text = read_text(path, max_bytes=MAX_BYTES).replace("\N{NO-BREAK SPACE}", " ")
    try:
        _check_nesting(text)
        loader = _Loader(text)
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path} holds no settings. Write them as 'key: value' lines.")
        _check_nodes(root)
        values = loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line}: {error.problem}. Indent with spaces, and put quotes around a value "
            "that starts with one of * { [ & ! % @ or holds ': '."
        ) from error
    except _RefusedError as error:
        raise InputError(f"{path}, {error}") from error
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    try:
        return kind.model_validate(defaults | values)
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        lines = dict.fromkeys(_explain(fault, path, root, kind) for fault in faults)
        raise InputError(listing(lines, limit=5, separator="\n")) from error


def yaml_line(key: str, value: Any) -> str:
    """Return ``key: value`` on one line, as text that reads back as the same value."""
    style: dict[str, Any] = {"default_flow_style": True, "allow_unicode": True, "width": math.inf}
    return str(yaml.dump({key: value}, Dumper=_Dumper, sort_keys=False, **style)).strip()[1:-1]


def top_keys(path: Path) -> set[str]:
    """Return the keys at the top of a YAML file."""
    return set(read_spec(path, _Anything, defaults={}).model_extra or ())


class _Anything(BaseModel, extra="allow"):
    pass


class _RefusedError(Exception):
    def __init__(self, mark: Any, message: str) -> None:
        super().__init__(f"line {mark.line + 1}: {message}")


def _check_nesting(text: str) -> None:
    """Refuse, before anything is built, what would take long or overflow the stack."""
    depth = n_values = 0
    for event in yaml.parse(text, Loader=_Loader):
        n_values += isinstance(event, yaml.NodeEvent)
        if n_values > 2 * MAX_NODES:  # Each value may have a key.
            raise _RefusedError(event.start_mark, f"over {MAX_NODES:,} values. Split the file.")
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _RefusedError(event.start_mark, f"nested over {MAX_DEPTH} levels. Flatten it.")


def _check_nodes(root: yaml.Node) -> None:
    """Refuse repeated keys and runaway aliases, and make every key text, as it was typed."""
    pending, n_seen, n_characters = [(root, 0)], 0, 0
    while pending:
        node, depth = pending.pop()
        n_seen += 1
        if n_seen > MAX_NODES or depth > MAX_DEPTH:
            raise _RefusedError(
                node.start_mark,
                f"expands to over {MAX_NODES:,} values or {MAX_DEPTH} levels. Use fewer aliases.",
            )
        if n_characters > MAX_CHARACTERS:
            raise _RefusedError(
                node.start_mark,
                f"expands to over {MAX_CHARACTERS / 2**20:g} MiB of text. Use fewer aliases.",
            )
        if isinstance(node, yaml.ScalarNode):
            n_characters += len(node.value)
            _check_scalar(node)
        elif isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            keys = set()
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise _RefusedError(key.start_mark, "a key must be plain text. Quote it.")
                if key.value in keys:
                    raise _RefusedError(key.start_mark, f"{key.value!r} is given twice. Keep one.")
                keys.add(key.value)
                n_characters += len(key.value)
                if key.value != "<<":
                    key.tag = f"{_STANDARD}str"
                pending.append((value, depth + 1))


def _check_scalar(node: yaml.ScalarNode) -> None:
    """PyYAML trusts a tag such as ``!!bool``, and fails in any way on text that does not fit."""
    kind = node.tag.removeprefix(_STANDARD)
    forms = [_PLAIN[name] for name in (kind, "int" if kind == "float" else "") if name in _PLAIN]
    if kind != "str" and not any(re.fullmatch(form, node.value) for form in forms):
        tag = node.tag.replace(_STANDARD, "!!")
        raise _RefusedError(
            node.start_mark,
            f"{node.value!r:.60} cannot be read as {tag:.60}. Remove the tag, or put quotes around "
            "a value that starts with '!'.",
        )


def _explain(fault: ErrorDetails, path: Path, root: yaml.Node, kind: type[BaseModel]) -> str:
    node, line, keys = root, 1, []
    # A location also holds the names of union members, which are not in the file.
    for step in fault["loc"]:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == step:
                    node, line = value, key.start_mark.line + 1
                    keys.append(str(step))
                    break
    where = f"{path}, line {line}"
    if fault["type"] == "extra_forbidden":
        known = _keys_at(kind, fault["loc"][:-1])
        return f"{where}: {unknown('key', str(fault['loc'][-1]), known)}"
    if fault["type"] == "missing" and isinstance(fault["loc"][-1], str):
        under = f" under {'.'.join(keys)!r}" if keys else ""
        return f"{where}: {fault['loc'][-1]!r} is missing{under}. Add it."
    return f"{where}: {'.'.join(keys) or 'the file'}: {fault_text(fault)}."


def _keys_at(kind: type[BaseModel], location: tuple[int | str, ...]) -> list[str]:
    candidates = [kind]
    for step in location:
        fields = [spec.model_fields[str(step)] for spec in candidates if step in spec.model_fields]
        tagged = [
            spec
            for spec in _with_subclasses(candidates)
            if "kind" in spec.model_fields
            and step in get_args(spec.model_fields["kind"].annotation)
        ]
        inner = [spec for field in fields for spec in _specs_in(field.annotation)]
        candidates = inner or tagged or candidates
    return [name for spec in candidates for name in spec.model_fields]


def _with_subclasses(specs: list[type[BaseModel]]) -> Iterator[type[BaseModel]]:
    for spec in specs:
        yield spec
        yield from _with_subclasses(spec.__subclasses__())


def _specs_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _specs_in(argument)

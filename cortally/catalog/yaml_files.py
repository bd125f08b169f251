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
MAX_UNPACKED_BYTES = 4 * 2**20
MAX_DEPTH = 20
_VALUE_BYTES = 32

SpecT = TypeVar("SpecT", bound=BaseModel)


class _Loader(yaml.SafeLoader):
    """Reads plain values as people mean them: ``1e-3`` is a number; ``007`` and ``no`` are text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]
    depth = n_values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Stop reading at a limit, before the rest takes long or overflows the stack."""
        self.n_values += 1
        _check_limits(self.get_mark(), self.n_values * _VALUE_BYTES, self.depth)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        """Name the line of a tag that does not fit its value, on which PyYAML fails in any way."""
        try:
            return super().construct_object(node, deep)
        except Exception as error:
            raise _RefusedError(
                node.start_mark,
                f"{node.value!r:.60} cannot be read as {node.tag.replace(_STANDARD, '!!'):.60}. "
                "Remove the tag, or put quotes around a value that starts with '!'.",
            ) from error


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
# A tag cannot make a value that JSON lacks, such as bytes or a date.
_Loader.yaml_constructors = {
    tag: constructor
    for tag, constructor in yaml.SafeLoader.yaml_constructors.items()
    if tag is None or tag.removeprefix(_STANDARD) in (*_PLAIN, "str", "seq", "map")
}


def read_spec(path: Path, kind: type[SpecT], *, defaults: dict[str, Any]) -> SpecT:
    """Read and validate one YAML file. ``defaults`` fills top-level keys that it leaves out."""
    text = read_text(path, max_bytes=MAX_BYTES).replace("\N{NO-BREAK SPACE}", " ")
    try:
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


def _check_limits(mark: Any, n_bytes: int, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise _RefusedError(
            mark, f"nested over {MAX_DEPTH} levels. Flatten it, or use fewer aliases."
        )
    if n_bytes > MAX_UNPACKED_BYTES:
        raise _RefusedError(
            mark,
            f"unpacks to more than the limit of {MAX_UNPACKED_BYTES / 2**20:g} MiB. Split the "
            "file, or use fewer aliases.",
        )


def _check_nodes(root: yaml.Node) -> None:
    """Refuse repeated keys and runaway aliases, and make every key text, as it was typed."""
    pending, n_bytes = [(root, 0)], 0
    while pending:
        node, depth = pending.pop()
        n_bytes += _VALUE_BYTES + len(node.value)
        _check_limits(node.start_mark, n_bytes, depth)
        if isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            keys = set()
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise _RefusedError(key.start_mark, "a key must be plain text. Quote it.")
                if key.value in keys:
                    raise _RefusedError(key.start_mark, f"{key.value!r} is given twice. Keep one.")
                keys.add(key.value)
                if key.value != "<<":
                    key.tag = f"{_STANDARD}str"
                pending += [(key, depth + 1), (value, depth + 1)]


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

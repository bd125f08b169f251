"""All that users' programs can rely on, as one fact to a line.

An addition only adds lines. ``python -m tests.compatibility.surface`` records them, and removes
none.
"""

import argparse
import dataclasses
import inspect
import re
import sys
import tomllib
from enum import Enum
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Literal, get_args, get_origin

import yaml
from pydantic import BaseModel

import cortally
import cortally.benchmarks
import cortally.ibl
from cortally.analysis import options, outputs
from cortally.analysis.judgement import Judgement
from cortally.catalog import lookup
from cortally.catalog.benchmark import BenchmarkSpec
from cortally.catalog.labels import Objective
from cortally.catalog.model import ModelFile
from cortally.catalog.suite import SuiteSpec
from cortally.catalog.task import TaskSpec
from cortally.cli.program import make_parser
from cortally.metrics import Predictions
from cortally.metrics.names import metric_names
from cortally.mlproject.cluster.compute import SlurmSpec
from cortally.tracking import schema
from cortally.tracking.own_loop import Run
from cortally.workflows.tuning import TuningResult

RECORDED = Path(__file__).with_name("surface.txt")
ROOT = Path(__file__).parents[2]
# Users get these from public functions, and never import them.
RETURNED = {
    "run()": Judgement,
    "tune()": TuningResult,
    "start_run()": Run,
    "load_predictions()": Predictions,
}
KEYED = {
    "option table": options.TableOptions,
    "option report": options.ReportOptions,
    "file config": options.TableConfig,
    "file task": TaskSpec,
    "file model": ModelFile,
    "file suite": SuiteSpec,
    "file benchmark": BenchmarkSpec,
    "file slurm": SlurmSpec,
}


def shown(value):
    """Spell a default alike on every machine and Python."""
    if isinstance(value, Enum):
        return repr(value.value)
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, set | frozenset):
        return shown(sorted(value))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {shown(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, Path):
        return repr(value.as_posix())
    if isinstance(value, BaseModel):
        return shown(value.model_dump(exclude_unset=True))
    return repr(value) if isinstance(value, str | int | float | None) else "an object"


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").partition(".")[0] == "cortally"


def signature_facts(name, function, *, bound=False):
    parameters = list(inspect.signature(function).parameters.values())[bound:]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield f"{name}({', '.join(p.name for p in named if p.default is p.empty)})"
    for position, p in enumerate(parameters, start=1):
        if p not in named:
            yield f"{name} takes any {'keyword' if p.kind == p.VAR_KEYWORD else 'positional'}"
        elif p.default is not p.empty:
            yield f"{name} takes {p.name} = {shown(p.default)}"
        if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD):
            yield f"{name} argument {position} is {p.name}"


def class_facts(name, kind):
    yield f"{name} is a class"
    for base in kind.__mro__[1:-1]:
        if base.__module__ == "builtins" or base.__name__ in PUBLIC_NAMES:
            yield f"{name} is a {base.__name__}"
    members, attributes = {}, set()
    for base in filter(is_ours, reversed(kind.__mro__)):
        members |= vars(base)
        attributes |= set(inspect.get_annotations(base))
    for key, member in members.items():
        function = getattr(member, "__func__", member)
        # What dataclasses generate differs between Pythons, and has no file.
        written = inspect.isfunction(function) and is_ours(function)
        written = written and Path(inspect.unwrap(function).__code__.co_filename).is_file()
        if key in ("__init__", "__new__"):
            if written:
                attributes |= set(
                    re.findall(r"\bself\.(\w+)(?!\w|\()", inspect.getsource(function))
                )
            if name.rpartition(".")[2] in PUBLIC_NAMES and (written or is_built_by_users(kind)):
                yield from signature_facts(name, function, bound=True)
        elif written and (not key.startswith("_") or key in OPERATORS):
            bound = not isinstance(member, staticmethod)
            yield from signature_facts(f"{name}.{key}", function, bound=bound)
        elif isinstance(member, property | cached_property) or not callable(member):
            attributes.add(key)
    yield from (f"{name}.{key}" for key in attributes if not key.startswith("_"))


def is_built_by_users(kind):
    return dataclasses.is_dataclass(kind) and not issubclass(kind, cortally.Result)


OPERATORS = {f"__{name}__" for name in ("call", "getitem", "iter", "len", "contains")}
PUBLIC_NAMES = {*cortally.__all__, *cortally.benchmarks.__all__}


def python_facts(name, thing):
    if isinstance(thing, ModuleType):
        own = [k for k, v in vars(thing).items() if getattr(v, "__module__", "") == thing.__name__]
        for key in getattr(thing, "__all__", own):
            if not key.startswith("_"):
                yield from python_facts(f"{name}.{key}", getattr(thing, key))
    elif inspect.isclass(thing):
        yield from class_facts(name, thing)
    elif callable(thing):
        yield from signature_facts(name, thing)
    elif isinstance(thing, dict):
        yield from (f"{name}[{key}] = {shown(value)}" for key, value in thing.items())
    else:
        yield f"{name} = {shown(thing)}"


def leaves(annotation):
    if get_origin(annotation) is Literal or not get_args(annotation):
        yield annotation
    else:
        for argument in get_args(annotation):
            yield from leaves(argument)


def key_facts(name, kind):
    fields = kind.model_fields
    yield f"{name} requires [{', '.join(sorted(k for k in fields if fields[k].is_required()))}]"
    for key, field in fields.items():
        default = field.default_factory() if field.default_factory else field.default
        yield f"{name}.{key}" if field.is_required() else f"{name}.{key} = {shown(default)}"
        parts = list(leaves(field.annotation))
        inner = [part for part in parts if inspect.isclass(part) and issubclass(part, BaseModel)]
        for part in inner:
            tag = part.model_fields.get("kind") if len(inner) > 1 else None
            label = f"({get_args(tag.annotation)[0]})" if tag else ""
            yield from key_facts(f"{name}.{key}{label}", part)
        for part in parts:
            yield from (f"{name}.{key} may be {choice}" for choice in get_args(part))


def command_facts(name, parser):
    actions = [action for action in parser._actions if action.dest != "help"]
    positionals = [action for action in actions if not action.option_strings]
    required = sorted(a.option_strings[-1] for a in actions if a.option_strings and a.required)
    yield f"{name} requires [{', '.join(required)}]"
    for action in actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, command in action.choices.items():
                yield from command_facts(f"{name} {word}", command)
            continue
        count = {None: 1}.get(action.nargs, action.nargs)
        given = action.default not in (None, argparse.SUPPRESS) and count != 0
        default = f", default {shown(action.default)}" if given else ""
        for flag in action.option_strings or [f"argument {positionals.index(action) + 1}"]:
            yield f"{name} {flag} takes {count}{default}"
            yield from (f"{name} {flag} may be {choice}" for choice in action.choices or ())


def entry_point_facts():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    yield from (f"entry script {name}" for name in project["scripts"])
    yield from (f"entry extra {name}" for name in project["optional-dependencies"] if name != "dev")
    for group, points in project["entry-points"].items():
        yield from (f"entry {group} {name}" for name in points)
    points = yaml.safe_load((ROOT / "MLproject").read_text(encoding="utf-8"))["entry_points"]
    for name, point in points.items():
        given = {
            k: {"type": v} if isinstance(v, str) else v for k, v in point["parameters"].items()
        }
        required = sorted(key for key in given if "default" not in given[key])
        yield f"entry MLproject {name} requires [{', '.join(required)}]"
        yield from (f"entry MLproject {name} {key} {shown(about)}" for key, about in given.items())


def stored_name_facts():
    enums = {"tag": schema.Tag, "kind": schema.Kind, "artifact": schema.Artifact}
    for word, names in (enums | {"stage": schema.Stage, "trial_state": schema.TrialEnd}).items():
        yield from (f"run {word} {name}" for name in names)
    yield from (f"run tag {tag}" for tag in schema.rescoring_tags("NAME"))
    yield from (f"run metric {key}" for key in (*schema.NUMBER_METRICS, schema.SHARE_LOADED))
    for objective in get_args(Objective):
        for vectors in (False, True):
            for metric in metric_names(objective, positive=True, vectors=vectors):
                yield f"run metric {schema.metric_key(schema.Stage.TEST, metric)} of {objective}"
    for name in ("REPORT", "INPUTS", "SCORES", "LEADERBOARD", "SUMMARY", "REFERENCES"):
        yield f"run artifact {getattr(outputs, name)}"
    yield f"run experiment {schema.DEFAULT_EXPERIMENT}"
    yield f"run model_type {schema.MODEL_TYPE}"


def facts():
    found = {*entry_point_facts(), *stored_name_facts()}
    found |= set(command_facts("command cortally", make_parser()[0]))
    for module in (cortally, cortally.ibl, cortally.benchmarks):
        found |= set(python_facts(f"python {module.__name__}", module))
    for name, kind in RETURNED.items():
        found |= set(class_facts(f"python cortally.{name}", kind))
    for name, kind in KEYED.items():
        found |= set(key_facts(name, kind))
    for what in ("tasks", "models", "suites", "benchmarks"):
        found |= {f"catalogue {what} {name}" for name in getattr(lookup, f"list_{what}")()}
    return found


def recorded():
    return set(RECORDED.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    now, before = facts(), recorded()
    RECORDED.write_text("".join(f"{line}\n" for line in sorted(now | before)), encoding="utf-8")
    print(f"Recorded {len(now - before)} additions.")
    if lost := sorted(before - now):
        sys.exit("These no longer hold, and stay recorded:\n" + "\n".join(lost))

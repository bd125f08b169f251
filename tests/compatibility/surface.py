"""The documented interface: what ``--help`` lists, and what the manual's pages show as code.

``python -m tests.compatibility.surface`` adds this checkout's to ``surface.yaml``, and removes
nothing. In that file ``2:seed`` is a second argument, and a flag's entry names all its commands.
"""

import argparse
import dataclasses
import inspect
import re
import tomllib
from collections import defaultdict
from enum import Enum
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Literal, NamedTuple, get_args, get_origin

import yaml
from pydantic import BaseModel

import cortally
import cortally.benchmarks
import cortally.ibl
from cortally.analyses import options
from cortally.benchmark import Judgement
from cortally.catalog import lookup
from cortally.catalog.benchmark import BenchmarkSpec
from cortally.catalog.labels import Objective
from cortally.catalog.model import ModelFile
from cortally.catalog.sources import BUILT_IN_SOURCES, Source
from cortally.catalog.task import SuiteSpec, TaskSpec
from cortally.cli.program import make_parser
from cortally.metrics import Predictions
from cortally.metrics.registry import metric_names
from cortally.mlproject.cluster.resources import SlurmSpec
from cortally.report import files as outputs
from cortally.tracking import schema
from cortally.tracking.own_loop import Run
from cortally.workflows.tuning import TuningResult

RECORDED = Path(__file__).with_name("surface.yaml")
ROOT = Path(cortally.__file__).parents[1]
# Users get these from public functions, and never import them.
RETURNED = {
    "run()": Judgement,
    "tune()": TuningResult,
    "start_run()": Run,
    "load_predictions()": Predictions,
}
KEYED = {
    "options.table": options.TableOptions,
    "options.report": options.ReportOptions,
    "config": options.TableConfig,
    "task": TaskSpec,
    "model": ModelFile,
    "suite": SuiteSpec,
    "benchmark": BenchmarkSpec,
    "slurm": SlurmSpec,
}
OPERATORS = {f"__{name}__" for name in ("call", "getitem", "iter", "len", "contains")}
PUBLIC_NAMES = {*cortally.__all__, *cortally.benchmarks.__all__}
REQUIRES = "requires "


class Fact(NamedTuple):
    """Something true of a command, function, class or file.

    A page documents it by showing all of ``words``. They are None if it repeats another fact.
    """

    owner: str
    text: str
    words: tuple[str, ...] | None = ()


def requirements(owner, names):
    return (Fact(owner, REQUIRES + name, None) for name in names)


def shown(value):
    """Spell a default alike on every machine and Python."""
    if isinstance(value, Enum):
        return shown(value.value)
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, Path):
        return value.as_posix()
    return str(value) if isinstance(value, str | int | float | None) else "an object"


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").partition(".")[0] == "cortally"


def signature_facts(owner, function, words, *, bound=False):
    yield Fact(owner, "()", words)
    parameters = list(inspect.signature(function).parameters.values())[bound:]
    for position, p in enumerate(parameters, start=1):
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            yield Fact(owner, "any keyword" if p.kind == p.VAR_KEYWORD else "any position", words)
            continue
        needed = words if p.default is p.empty else (*words, p.name)
        if p.kind == p.KEYWORD_ONLY:
            yield Fact(owner, p.name, needed)
        else:
            yield Fact(owner, p.name, None)
            yield Fact(owner, f"{position}:{p.name}", needed)
        if p.default is p.empty:
            yield from requirements(owner, [p.name])
        else:
            default = f"{p.name}={shown(p.default)}"
            yield Fact(owner, default, (*needed, default))


def class_facts(owner, kind):
    name = owner.rpartition(".")[2]
    # The manual shows the members of what functions return, and seldom names its class.
    is_returned = name in RETURNED or issubclass(kind, cortally.Result | cortally.Benchmark)
    for base in kind.__mro__[1:-1]:
        if base.__module__ == "builtins" or base.__name__ in PUBLIC_NAMES:
            yield Fact(owner, f"is a {base.__name__}", (name, base.__name__))
    members, attributes = {}, set()
    for base in filter(is_ours, reversed(kind.__mro__)):
        members |= vars(base)
        attributes |= set(inspect.get_annotations(base))
    inherited = {
        key
        for base in kind.__mro__[1:]
        if base.__name__ in PUBLIC_NAMES
        for key in (*vars(base), *inspect.get_annotations(base))
    }
    # What a result inherits counts for it only on a page that names its class.
    words = {
        key: (key,) if is_returned and key not in inherited else (name, key)
        for key in (*members, *attributes)
    }
    for key, member in members.items():
        function = getattr(member, "__func__", member)
        # What dataclasses generate differs between Pythons, and has no file.
        written = inspect.isfunction(function) and is_ours(function)
        written = written and Path(inspect.unwrap(function).__code__.co_filename).is_file()
        if key in ("__init__", "__new__"):
            if written:
                source = inspect.getsource(function)
                attributes |= set(re.findall(r"\bself\.(\w+)(?!\w|\()", source))
            if name in PUBLIC_NAMES and (written or is_built_by_users(kind)):
                yield from signature_facts(owner, function, (name,), bound=True)
        elif written and (not key.startswith("_") or key in OPERATORS):
            needed = (name,) if key in OPERATORS else words[key]
            bound = not isinstance(member, staticmethod)
            yield from signature_facts(f"{owner}.{key}", function, needed, bound=bound)
        elif isinstance(member, property | cached_property) or not callable(member):
            attributes.add(key)
    for key in attributes:
        if not key.startswith("_"):
            yield Fact(owner, f".{key}", words.get(key, (name, key)))


def is_built_by_users(kind):
    return dataclasses.is_dataclass(kind) and not issubclass(kind, cortally.Result)


def module_facts(owner, module):
    defined = [
        k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
    ]
    for name in getattr(module, "__all__", defined):
        if name.startswith("_"):
            continue
        thing = getattr(module, name)
        yield Fact(owner, name, (name,))
        if isinstance(thing, ModuleType):
            yield from module_facts(f"{owner}.{name}", thing)
        elif inspect.isclass(thing):
            yield from class_facts(f"{owner}.{name}", thing)
        elif callable(thing):
            yield from signature_facts(f"{owner}.{name}", thing, (name,))


def leaves(annotation):
    if annotation is Source:
        yield from map(resolve_name, BUILT_IN_SOURCES.values())
    elif get_origin(annotation) is Literal or not get_args(annotation):
        yield annotation
    else:
        for argument in get_args(annotation):
            yield from leaves(argument)


def key_facts(owner, kind, parents=(), listed=None):
    """A block such as ``split`` stands in many places, and is recorded in the first."""
    fields, listed = kind.model_fields, set() if listed is None else listed
    is_repeat = kind in listed
    listed.add(kind)
    yield from requirements(owner, [key for key in fields if fields[key].is_required()])
    for key in sorted(fields, key=lambda key: key in ("datasets", "models")):
        words = (*parents, key)
        yield Fact(owner, key, None if is_repeat else words)
        parts = list(leaves(fields[key].annotation))
        inner = [part for part in parts if inspect.isclass(part) and issubclass(part, BaseModel)]
        for part in inner:
            tag = part.model_fields.get("kind") if len(inner) > 1 else None
            kinds = get_args(tag.annotation)[:1] if tag else ()
            yield from key_facts(".".join([owner, key, *kinds]), part, kinds, listed)
        for choice in (choice for part in parts for choice in get_args(part)):
            yield Fact(owner, f"{key} {choice}", None if is_repeat else (*words, str(choice)))


def command_facts(owner, parser):
    """All of these are in ``--help``, so none needs words in the manual."""
    actions = [a for a in parser._actions if a.dest != "help" and a.help != argparse.SUPPRESS]
    positionals = [action for action in actions if not action.option_strings]
    required = [a.option_strings[-1] for a in actions if a.option_strings and a.required]
    yield from requirements(owner, required)
    for action in actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, command in action.choices.items():
                yield from command_facts(f"{owner}.{word}".replace(" cortally.", " "), command)
            continue
        takes = {None: "", 0: " alone"}.get(action.nargs, f" {action.nargs}")
        has_default = action.default not in (None, argparse.SUPPRESS) and action.nargs != 0
        for flag in action.option_strings or [f"argument {positionals.index(action) + 1}"]:
            yield Fact(owner, f"{flag}{takes}")
            yield from (Fact(owner, f"{flag} {choice}") for choice in action.choices or ())
            if has_default and "default" in (action.help or ""):
                yield Fact(owner, f"{flag} defaults to {shown(action.default)}")


def entry_point_facts():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    groups = {"scripts": project["scripts"], "extras": project["optional-dependencies"]}
    for group, names in (groups | project["entry-points"]).items():
        yield from (Fact(f"package {group}", name, (name,)) for name in names)
    points = yaml.safe_load((ROOT / "MLproject").read_text(encoding="utf-8"))["entry_points"]
    for name, point in points.items():
        owner, given = f"MLproject {name}", point["parameters"]
        yield from requirements(owner, [key for key in given if "default" not in given[key]])
        yield from (Fact(owner, key, (name, key)) for key in given)


def stored_names():
    files = ("REPORT", "INPUTS", "SCORES", "LEADERBOARD", "SUMMARY", "REFERENCES")
    metrics = {*schema.NUMBER_METRICS, schema.SHARE_LOADED}
    for objective in get_args(Objective):
        for vectors in (False, True):
            metrics |= set(metric_names(objective, positive=True, vectors=vectors))
    return {
        "runs tags": schema.Tag,
        "runs kinds": schema.Kind,
        "runs stages": schema.Stage,
        "runs trial_states": schema.TrialEnd,
        "runs metrics": metrics,
        "runs artifacts": [*schema.Artifact, *(getattr(outputs, name) for name in files)],
        "runs experiment": [schema.DEFAULT_EXPERIMENT],
        "runs model_type": [schema.MODEL_TYPE],
        "catalogue tasks": lookup.list_tasks(),
        "catalogue models": lookup.list_models(),
        "catalogue suites": lookup.list_suites(),
        "catalogue benchmarks": lookup.list_benchmarks(),
    }


def facts():
    """Return all that is true of this checkout, documented or not."""
    true = {*entry_point_facts(), *command_facts("commands cortally", make_parser()[0])}
    for module in (cortally, cortally.ibl, cortally.benchmarks):
        true |= set(module_facts(f"python {module.__name__}", module))
    for name, kind in RETURNED.items():
        true |= set(class_facts(f"python cortally.{name}", kind))
    listed = set()
    for name, kind in KEYED.items():
        true |= set(key_facts(f"keys {name}", kind, listed=listed))
    for owner, names in stored_names().items():
        true |= {Fact(owner, str(name), tuple(re.findall(r"\w+", name))) for name in names}
    return true


def words_of(page):
    """Return the names in a page's code, and each ``keyword=value``."""
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", page, flags=re.DOTALL)).replace('"', "")
    return {*re.findall(r"\w+", code), *re.findall(r"\w+=[\w.-]+", code)}


def documented(true, pages):
    """Keep the facts of which one page shows every word, and what their owners require."""
    vocabularies = [words_of(page) for page in pages]
    kept = {
        (owner, text)
        for owner, text, words in true
        if words is not None and any(vocabulary.issuperset(words) for vocabulary in vocabularies)
    }
    return kept | required_of(kept, true)


def required_of(promised, true):
    owners = {owner for owner, _ in promised}
    return {(f.owner, f.text) for f in true if f.owner in owners and f.text.startswith(REQUIRES)}


def broken(promised, true):
    """Return the promises that no longer hold, and what is now required and was not."""
    lost = promised - {(fact.owner, fact.text) for fact in true}
    lost = {(owner, text) for owner, text in lost if not text.startswith(REQUIRES)}
    return sorted(
        f"{owner}: {text}" for owner, text in lost | required_of(promised, true) - promised
    )


def to_yaml(promised):
    """Commands share most of their flags, so each flag is listed once."""
    names_of, sections = defaultdict(list), defaultdict(lambda: defaultdict(list))
    for owner, text in sorted(promised):
        section, name = owner.split()
        names_of[section, text, "" if section == "commands" else name].append(name)
    for (section, text, _), names in names_of.items():
        sections[section][" ".join(names)].append(text)
    plain = {section: dict(entries) for section, entries in sections.items()}
    return yaml.safe_dump(plain, default_flow_style=None, width=100)


def from_yaml(written):
    return {
        (f"{section} {name}", text)
        for section, entries in yaml.safe_load(written).items()
        for names, texts in entries.items()
        for name in names.split()
        for text in texts
    }


def recorded():
    return from_yaml(RECORDED.read_text(encoding="utf-8"))


if __name__ == "__main__":
    paths = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    now = documented(facts(), [path.read_text(encoding="utf-8") for path in paths])
    before = recorded()
    RECORDED.write_text(to_yaml(now | before), encoding="utf-8")
    print(f"Recorded {len(now - before)} additions.")

"""A hash of what a class, function or instance would do: its code, and all that the code uses.

It is taken from the objects in memory, since those are what is trained: a notebook has no file,
and a file may have been edited since it was imported. Comments, docstrings, line numbers and the
names of the user's modules and folders are left out.
"""

import copyreg
import dis
import hashlib
import importlib.util
import io
import logging
import os
import secrets
import sys
import types
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, reduce
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from cortally.base.hashing import hash_file, hash_json
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.catalog.own.importing import is_installed

# Known by name alone, as they are for the built-in models.
_BY_NAME = {"cortally", "numpy", "pandas", "scipy", "sklearn", "torch", *sys.stdlib_module_names}
_BY_NAME_IF_INSTALLED = {"braindecode", "mne", "pyriemann"}
# Stored keys have each public name under the path that it first had, wherever it is now. The same
# holds for a helper of readers, and for the classes within a result of define_model or an encoder.
_FIRST_PATHS = {
    "Benchmark": "analysis.benchmark.Benchmark",
    "BenchmarkGroup": "analysis.group.BenchmarkGroup",
    "load_csv": "analysis.loading.load_csv",
    "load_df": "analysis.loading.load_df",
    "load_runs": "analysis.loading.load_runs",
    "BayesianResult": "analysis.results.BayesianResult",
    "ChangeResult": "analysis.results.ChangeResult",
    "CheckpointResult": "analysis.results.CheckpointResult",
    "EloResult": "analysis.results.EloResult",
    "EstimateResult": "analysis.results.EstimateResult",
    "FrequentistResult": "analysis.results.FrequentistResult",
    "GateResult": "analysis.results.GateResult",
    "ImprovabilityResult": "analysis.results.ImprovabilityResult",
    "ProfileResult": "analysis.results.ProfileResult",
    "RankSensitivityResult": "analysis.results.RankSensitivityResult",
    "Result": "analysis.results.Result",
    "StepDownResult": "analysis.results.StepDownResult",
    "SubjectTestResult": "analysis.results.SubjectTestResult",
    "check_model": "mlproject.contract.check_model",
    "task_from_arrays": "mlproject.data.saving.task_from_arrays",
    "task_from_epochs": "mlproject.data.saving.task_from_epochs",
    "run": "workflows.from_python.run",
    "score": "workflows.scoring.score",
    "tune": "workflows.tuning.tune",
    "content_of": "mlproject.data.file_hashes.content_of",
    "Recipe": "catalog.recipe.Recipe",
    "Weights": "catalog.weights.Weights",
    "BendrBackbone": "mlproject.models.foundation.backbones.Bendr",
    "BiotBackbone": "mlproject.models.foundation.backbones.Biot",
    "CbramodBackbone": "mlproject.models.foundation.backbones.Cbramod",
    "LabramBackbone": "mlproject.models.foundation.backbones.Labram",
    "LunaBackbone": "mlproject.models.foundation.backbones.Luna",
}
_DATA_FILES = (
    *(".pt", ".pth", ".ckpt", ".safetensors", ".bin", ".onnx", ".h5", ".mat", ".npy", ".npz"),
    *(".pkl", ".joblib", ".json", ".yaml", ".yml", ".toml", ".csv", ".tsv", ".txt"),
)
_BOOKKEEPING = {
    *("__module__", "__qualname__", "__doc__", "__dict__", "__weakref__", "__firstlineno__"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "__orig_bases__"),
    *("__parameters__", "__slotnames__", "__dataclass_fields__", "__dataclass_params__"),
    *("_abc_impl", "_sklearn_version"),
}


@dataclass(frozen=True)
class Fingerprint:
    """The hash, whether a model's instance is in it, and the libraries that it names."""

    sha256: str
    holds_instance: bool
    libraries: frozenset[str]


def fingerprint(value: Any, name: str, folder: Path | None = None) -> Fingerprint:
    """Hash the model ``name``. A file of weights that it names is also sought in ``folder``."""
    walk = _Walk(folder)
    try:
        digest = walk.digest(value)
    except RecursionError:
        digest, walk.opaque = "", {"deeply nested objects"}
    if walk.opaque:
        digest = secrets.token_hex(32)
        warn(
            f"{name} is trained anew each time, since a change in {listing(sorted(walk.opaque))} "
            "cannot be seen. Create that within the model's constructor."
        )
    edited = [path.name for path, codes in walk.codes.items() if _was_edited(path, codes)]
    if edited:
        warn(
            f"{listing(edited)} changed after Python imported it, so {name} is the model as it was "
            "before. Reload the module, or start Python again."
        )
    return Fingerprint(digest, walk.holds_instance, frozenset(walk.libraries))


def named_files(value: Any, folder: Path | None) -> list[str]:
    """Hash each file that an argument names, and the weights and settings in each such folder."""
    if isinstance(value, dict | list | tuple):
        parts = [value[key] for key in sorted(value)] if isinstance(value, dict) else value
        return [digest for part in parts for digest in named_files(part, folder)]
    if not isinstance(value, str):
        return []
    files: list[Path] = []
    for home in {Path().absolute(), folder or Path().absolute()}:
        with suppress(OSError, ValueError, RuntimeError):
            path = home / Path(value).expanduser()
            if path.is_file():
                files.append(path)
            elif path != home:
                files += [file for file in path.glob("*") if file.name.endswith(_DATA_FILES)]
    return sorted({hash_file(file) for file in files if file.is_file()})


def is_module(value: Any) -> bool:
    """Whether it is an instance of ``torch.nn.Module``. PyTorch is not imported to tell."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)


def is_found_by_name(value: Any) -> bool:
    """Whether importing the object's module and name gives this very object."""
    with suppress(AttributeError, KeyError, TypeError):
        return (
            reduce(getattr, value.__qualname__.split("."), sys.modules[value.__module__]) is value
        )
    return False


@dataclass
class _Walk:
    folder: Path | None
    codes: dict[Path, list[types.CodeType]] = field(default_factory=dict)
    opaque: set[str] = field(default_factory=set)
    holds_instance: bool = False
    libraries: set[str] = field(default_factory=set)
    seen: dict[int, tuple[int, Any]] = field(default_factory=dict)

    def digest(self, value: Any) -> str:
        return hash_json(self.form(value))

    def form(self, value: Any) -> Any:
        """Return JSON that differs whenever two values may behave differently."""
        kind = type(value)
        if value is None or kind in (bool, int):
            return value
        if kind is str:
            return self._file(value) if value.endswith(_DATA_FILES) else value
        if kind is float:
            return ["float", value.hex()]
        if kind in (bytes, bytearray):
            return ["bytes", hashlib.sha256(value).hexdigest()]
        if kind is tuple:
            return ["tuple", *map(self.form, value)]
        if kind in (set, frozenset):
            return ["set", *sorted(self._apart(item) for item in value)]
        if isinstance(value, PurePath):
            return self._file(value)
        if isinstance(value, np.dtype):
            return ["dtype", value.descr]
        if isinstance(value, np.generic):
            return self._array(np.asarray(value))
        if kind is types.CodeType:
            return ["code", *_signature(value), *map(self.form, _steps(value))]
        if kind is types.MethodType:
            return _library_name(value) or self.form(("method", value.__func__, value.__self__))
        name = _library_name(value)
        if name:
            module = name[1] if isinstance(value, types.ModuleType) else name[0]
            self.libraries.add(module.partition(".")[0])
            return name
        if isinstance(value, types.ModuleType):
            return "module"  # Its members are taken by the function that uses it.
        if id(value) in self.seen:
            return ["again", self.seen[id(value)][0]]
        self.seen[id(value)] = len(self.seen), value
        return self._compound(value)

    def _apart(self, value: Any) -> str:
        """Hash a member of a set, whose order must not number the objects that are seen."""
        return _Walk(self.folder, self.codes, self.opaque, seen=dict(self.seen)).digest(value)

    def _compound(self, value: Any) -> Any:
        kind, torch = type(value), sys.modules.get("torch")
        if kind is list:
            return ["list", *map(self.form, value)]
        if kind in (dict, types.MappingProxyType):
            return ["dict", *map(self.form, value.items())]
        if kind is types.FunctionType:
            return self._function(value)
        if isinstance(value, type):
            members = {} if _library(value.__module__) else _without_bookkeeping(vars(value))
            return ["class", value.__name__, self.form(value.__bases__), self.form(members)]
        if isinstance(value, property):
            return self.form(("property", value.fget, value.fset))
        if isinstance(value, cached_property):
            return self.form(("cached", value.func))
        if isinstance(value, np.ndarray):
            return self._array(value)
        if torch and isinstance(value, torch.Tensor):
            return self._tensor(value, torch)
        if torch and isinstance(value, torch.jit.ScriptFunction):
            return ["script", value.code]
        if is_module(value):
            self.holds_instance = True
            # Hooks are filed under a count of all that the process has registered.
            state = {
                name: list(held.values()) if "_hooks" in name and isinstance(held, dict) else held
                for name, held in vars(value).items()
                if name != "training"
            }
            return self.form((kind, state))
        if kind.__module__ in ("builtins", "functools") and hasattr(value, "__wrapped__"):
            return self.form((kind.__name__, value.__wrapped__))
        if isinstance(value, io.IOBase | logging.Logger) or kind.__module__ in ("_thread", "os"):
            return kind.__name__
        return self._instance(value)

    def _instance(self, value: Any) -> Any:
        """Take an object apart as ``copy`` does."""
        kind = type(value)
        self.holds_instance |= hasattr(kind, "fit")
        try:
            reducer = copyreg.dispatch_table.get(kind)
            parts = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:  # Each class refuses in its own way.
            self.opaque.add(f"its {kind.__name__}")
            return None
        if isinstance(parts, str):
            return ["global", kind.__name__, parts]
        maker, arguments, state, items, pairs = (*parts, None, None, None)[:5]
        if type(state) is dict:
            state = _without_bookkeeping(state)
        return self.form((maker, arguments, state, list(items or ()), list(pairs or ())))

    def _function(self, function: types.FunctionType) -> Any:
        cells = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # It is empty.
                cells.append(cell.cell_contents)
        given = (function.__defaults__, function.__kwdefaults__, cells)
        code, scope = function.__code__, function.__globals__
        library = _library(scope.get("__name__"))
        if library:  # A decorator's wrapper, or a lambda.
            return [library, code.co_qualname, self.form(given)]
        if Path(code.co_filename).is_file():
            self.codes.setdefault(Path(code.co_filename), []).append(code)
        nested = list(_nested(code))
        names = {name for each in nested for name in each.co_names}
        loads = [i for each in nested for i in dis.get_instructions(each)]
        read = {i.argval for i in loads if i.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = _members(scope, scope if read & {"globals", "eval"} else read)
        imported = [module for each in nested for module in _imports(each, scope)]
        modules = [self._module(each, names, set()) for each in (*used.values(), *cells, *imported)]
        return self.form(("function", code, given, used, vars(function), modules))

    def _module(self, module: Any, names: set[str], passed: set[str]) -> Any:
        """Return all that a user's module defines, with those of its modules that are named."""
        if not isinstance(module, types.ModuleType) or module.__name__ in passed:
            return None
        library = _library(module.__name__)
        if library:
            return library
        passed.add(module.__name__)
        return {
            name: self._module(member, names, passed)
            if isinstance(member, types.ModuleType)
            else member
            for name, member in _members(vars(module), vars(module)).items()
            if name in names or not isinstance(member, types.ModuleType)
        }

    def _array(self, array: np.ndarray) -> Any:
        if array.dtype.hasobject:
            return ["objects", self.form(array.tolist())]
        return ["array", array.dtype.descr, array.shape, self.form(array.tobytes())]

    def _tensor(self, tensor: Any, torch: Any) -> Any:
        if torch.nn.parameter.is_lazy(tensor):
            return "lazy"
        self.holds_instance |= tensor.requires_grad
        flat = tensor.detach().cpu().to_dense().contiguous().flatten()
        content = hashlib.sha256(flat.view(torch.uint8).numpy()).hexdigest() if len(flat) else ""
        return ["tensor", self.form(tensor.dtype), [*tensor.shape], tensor.requires_grad, content]

    def _file(self, path: str | PurePath) -> Any:
        """A file is known by its content, and any other path by its way from the code."""
        homes = [*(file.parent for file in self.codes), *filter(None, [self.folder])]
        with suppress(OSError, ValueError):
            files = [home / path for home in (Path(), *homes) if (home / path).is_file()]
            if files:
                return ["file", *sorted({hash_file(file) for file in files})]
            if homes and Path(path).is_absolute():
                return ["path", Path(os.path.relpath(path, homes[0])).as_posix()]
        return ["path", PurePath(path).as_posix()]


def _library(module: Any) -> str | None:
    """Return what stands for a library's module in a hash, or None if it is the user's own."""
    top = str(module).partition(".")[0]
    if top == "__main__":  # Its file may be that of a profiler, which runs the user's script.
        return None
    about = getattr(sys.modules.get(top), "__dict__", {})
    place = about.get("__file__") or next(iter(about.get("__path__", ())), "")
    if top in _BY_NAME or (is_installed(place) and top in _BY_NAME_IF_INSTALLED):
        return module
    if not is_installed(place):
        return None
    root = Path(place).parent if Path(place).stem == "__init__" else Path(place)
    return f"{module} {_package_hash(root)}"


@cache
def _package_hash(root: Path) -> str:
    """A package can be installed again with other code under the same version."""
    files = sorted(root.rglob("*.py")) if root.is_dir() else [root]
    return hash_json([hash_file(file) for file in files])


def _library_name(value: Any) -> list[str] | None:
    if isinstance(value, types.ModuleType):
        library = _library(value.__name__)
        return ["module", library] if library else None
    if isinstance(value, types.MemberDescriptorType | types.GetSetDescriptorType):
        return ["slot", value.__name__]
    name = getattr(value, "__name__", None) if callable(value) else None
    if not isinstance(name, str):
        return None
    # These are methods of a hidden generator, whose state is no part of a model.
    for module in ("random", "numpy.random"):
        if getattr(sys.modules.get(module), name, None) is value:
            return [module, name]
    library = _library(getattr(value, "__module__", None))
    if not library or not is_found_by_name(value):
        return None
    return _first_path(value) or [library, value.__qualname__]


def _first_path(value: Any) -> list[str] | None:
    """Return the module and name under which one of cortally's objects is hashed, if it moved."""
    name = value.__qualname__
    if not value.__module__.startswith("cortally.") or name not in _FIRST_PATHS:
        return None
    if getattr(sys.modules["cortally"], name, value) is not value:  # It only shares a public name.
        return None
    return f"cortally.{_FIRST_PATHS[name]}".rsplit(".", 1)


def _members(scope: Mapping[str, Any], names: Any) -> dict[str, Any]:
    return {name: scope[name] for name in sorted(names) if name in scope and name[:2] != "__"}


def _without_bookkeeping(members: Mapping[str, Any]) -> dict[str, Any]:
    return {name: members[name] for name in sorted(members, key=str) if name not in _BOOKKEEPING}


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _signature(code: types.CodeType) -> list[Any]:
    counts = [code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount]
    return [*counts, code.co_varnames, code.co_freevars, code.co_exceptiontable.hex()]


def _steps(code: types.CodeType) -> Iterator[tuple[str, Any]]:
    for step in dis.get_instructions(code):
        if step.opcode in dis.hasconst and step.arg is not None:
            yield step.opname, code.co_consts[step.arg]
        else:
            yield step.opname, step.argval if isinstance(step.argval, str) else step.arg


def _imports(code: types.CodeType, scope: Mapping[str, Any]) -> Iterator[types.ModuleType]:
    """Yield the modules that a function imports when it is called."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME" and (
            level.argval or step.argval.split(".")[0] not in _BY_NAME
        ):
            with suppress(Exception):  # The call will raise it again, if it gets that far.
                yield __import__(step.argval, dict(scope), None, members.argval, level.argval)


def _was_edited(path: Path, codes: list[types.CodeType]) -> bool:
    """Whether some function in memory is no longer in its file."""

    def plain(code: types.CodeType) -> Any:
        return tuple(
            (op, plain(a) if isinstance(a, types.CodeType) else a) for op, a in _steps(code)
        )

    try:
        source = importlib.util.decode_source(path.read_bytes())
        now = {plain(inner) for inner in _nested(compile(source, path, "exec", dont_inherit=True))}
    except (OSError, SyntaxError, ValueError):
        return True
    return any(plain(code) not in now for code in codes)

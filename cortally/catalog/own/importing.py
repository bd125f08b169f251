"""Imports ``module:name`` or ``file.py:name``, also from a folder that Python does not search."""

import importlib
import importlib.machinery
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from cortally.base.errors import InputError, describe
from cortally.base.hashing import hash_file
from cortally.base.imports import collector_paused
from cortally.base.phrases import unknown


@dataclass
class _Imported:
    """The modules that cortally imported from one folder, and their files' hashes then."""

    modules: dict[str, ModuleType] = field(default_factory=dict)
    hashes: dict[Path, str] = field(default_factory=dict)

    @property
    def edited(self) -> bool:
        return any(not p.is_file() or hash_file(p) != old for p, old in self.hashes.items())


_imported: dict[Path, _Imported] = {}


def locate(reference: str, beside: Path | None) -> tuple[str, Path | None]:
    """Return the reference as ``module:name``, and the folder that it is imported from, if any.

    The folder ``beside`` is searched first, and then the current one.
    """
    module, _, name = reference.rpartition(":")
    folders = [folder.resolve() for folder in (beside, Path()) if folder]
    if not module.endswith(".py"):
        top = module.partition(".")[0]
        return reference, next((folder for folder in folders if _holds(folder, top)), None)
    paths = [folder / Path(module.replace("\\", "/")).expanduser() for folder in folders]
    path = next((path.resolve() for path in paths if path.is_file()), None)
    if path is None:
        where = "beside the model file or in" if beside else "in"
        raise InputError(f"There is no file {module} {where} the current folder. Correct the path.")
    if "." in path.stem:
        raise InputError(f"Python cannot import {path.name}. Rename it without the first dot.")
    folder, parts = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (folder / "__init__.py").is_file():
        folder, parts = folder.parent, [folder.name, *parts]
    return f"{'.'.join(parts)}:{name}", folder


def import_object(reference: str, folder: Path | None) -> Any:
    """Return what ``module:name`` names. Call it within :func:`importing_from`."""
    module_name, _, name = reference.rpartition(":")
    try:
        with collector_paused():
            module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:  # A user's module can raise anything.
        absent = isinstance(error, ModuleNotFoundError)
        remedy = "Install its package, or correct the name" if absent else "Correct the module"
        if isinstance(error, SystemExit):
            remedy = "Put its script under 'if __name__ == \"__main__\":'"
        raise InputError(f"Cannot import {reference}: {describe(error)}. {remedy}.") from error
    if folder and not _lies_in(module, folder):
        raise InputError(
            f"Cannot import {reference}: Python already has another module called "
            f"{module_name.partition('.')[0]!r}. Rename yours."
        )
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError as error:
        public = {n: v for n, v in vars(module).items() if callable(v) and not n.startswith("_")}
        raise InputError(f"Cannot import {reference}: {unknown('name', name, public)}") from error


def import_named(reference: str) -> Any:
    """Import ``module:name``, also from the current folder."""
    reference, folder = locate(reference, None)
    with importing_from(folder, afresh=True):
        return import_object(reference, folder)


def import_made(reference: str, makes: Callable[[Any], bool] | None = None) -> Any:
    """Import ``module:name`` and return :func:`made`, while its folder is still searched."""
    plain, folder = locate(reference, None)
    with importing_from(folder, afresh=True):
        return made(import_object(plain, folder), reference, makes)


def made(target: Any, name: str, makes: Callable[[Any], bool] | None = None) -> Any:
    """Call a class or function, or whatever ``makes`` admits. Return anything else as it is."""
    if not (makes(target) if makes else inspect.isclass(target) or inspect.isfunction(target)):
        return target
    try:
        return target()
    except (InputError, MemoryError):
        raise
    except Exception as error:  # A user's code can raise anything.
        raise InputError(f"Cannot call {name} without arguments: {describe(error)}") from error


@contextmanager
def importing_from(folder: Path | None, *, afresh: bool = False) -> Iterator[None]:
    """Search ``folder`` first. With ``afresh``, what was edited there is imported again.

    Two folders may each have a ``model.py``. That of the last one used stays in ``sys.modules``.
    """
    if folder is None:
        yield
        return
    imported = _imported.setdefault(folder, _Imported())
    for other in _imported.values():
        for name, module in other.modules.items():
            if sys.modules.get(name) is module and _holds(folder, name.partition(".")[0]):
                del sys.modules[name]
    if afresh and imported.edited:
        imported = _imported[folder] = _Imported()
    sys.modules.update(imported.modules)
    before, setting = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    # Cached bytecode hides an edit that is made within a second and keeps the file's size.
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = setting
        sys.path.remove(str(folder))
        for name in sys.modules.keys() - before:
            module = sys.modules[name]
            if _lies_in(module, folder):
                imported.modules[name] = module
                file = vars(module).get("__file__")
                if file:
                    imported.hashes[Path(file)] = hash_file(Path(file))


@contextmanager
def importing_only_from(folder: Path) -> Iterator[None]:
    """Import the folder's own modules, whatever else of those names Python has, and forget them."""
    tops = {path.name.removesuffix(".py") for path in folder.glob("*")}

    def taken_out() -> dict[str, ModuleType]:
        return {n: sys.modules.pop(n) for n in list(sys.modules) if n.partition(".")[0] in tops}

    others, setting = taken_out(), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.dont_write_bytecode = setting
        sys.path.remove(str(folder))
        taken_out()
        sys.modules.update(others)


def imported_files(folder: Path) -> list[Path]:
    """Return the files that were imported within :func:`importing_from` that folder."""
    return list(_imported.get(folder, _Imported()).hashes)


def is_installed(file: str | Path) -> bool:
    """Whether an installer put this file there."""
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def _holds(folder: Path, top: str) -> bool:
    """As in Python, a folder with no ``__init__.py`` gives way to an installed package."""
    if (folder / f"{top}.py").is_file() or (folder / top / "__init__.py").is_file():
        return True
    if not (folder / top).is_dir():
        return False
    installed = importlib.machinery.PathFinder.find_spec(top)
    return not (installed and installed.origin)


def _lies_in(module: Any, folder: Path) -> bool:
    about = getattr(module, "__dict__", {})
    top = folder / str(about.get("__name__")).partition(".")[0]
    file = about.get("__file__")
    if not file:
        return "__path__" in about and top.is_dir()
    path = Path(file).resolve()
    return path.is_relative_to(top.resolve()) or path == Path(f"{top}.py").resolve()

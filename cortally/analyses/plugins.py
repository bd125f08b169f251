"""The analyses that packages add by the entry point group ``cortally.analyses``."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from typing import Any

import pandas as pd

from cortally.analyses.declaration import Analysis, Report
from cortally.analyses.registry import REPORTED
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, describe
from cortally.base.notes import warn
from cortally.base.phrases import unknown
from cortally.catalog import plugins

# A name is the stem of files, so it must not match another's where case is ignored.
_NAME = re.compile(r"[a-z][a-z0-9_]{0,59}")
_OTHER_FILES = ("leaderboard", "summary")


def plugin_analyses() -> list[str]:
    """Return the names that packages add, and warn of those that are taken."""
    taken = [*REPORTED, *_OTHER_FILES]
    plugins.warn_of_clashes("analysis", taken)
    return [name for name in plugins.plugin_names("analysis") if name not in taken]


def find_analysis(name: str) -> Analysis:
    """Return an analysis of reports, built in or from a plugin."""
    if name in REPORTED:
        return REPORTED[name]
    added = plugin_analyses()
    if name not in added:
        raise InputError(unknown("analysis", name, [*REPORTED, *added]))
    if not _NAME.fullmatch(name):
        cause = "its name must be up to 60 lower-case letters, digits and underscores"
        raise plugins.broken("analysis", name, cause)
    declared = plugins.load_plugin("analysis", name)
    if not isinstance(declared, Analysis):
        cause = "it is not declared with @cortally.define_analysis()"
        raise plugins.broken("analysis", name, cause)
    return _PluginAnalysis(**vars(replace(declared, name=name, required=False)))


class _PluginAnalysis(Analysis):
    """It works on copies, and whatever would fail in writing its files fails here instead."""

    def __call__(self, scores: Scores, /, *args: Any, **kwargs: Any) -> Result:
        result = self.function(scores, *args, **kwargs)
        _check(result)
        for note in result.notes:
            warn(note)
        package = plugins.origin("analysis", self.name)
        return replace(result, settings=result.settings | {"package": package})

    def belongs_in(self, report: Report) -> bool:
        with self._faults_named():
            return super().belongs_in(deepcopy(report))

    def run_for(self, report: Report) -> Result:
        with self._faults_named():
            result = super().run_for(deepcopy(report))
            if report.options.figures and result.drawing:
                result.figure().draw_without_rendering()
            return result

    @contextmanager
    def _faults_named(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (Exception, SystemExit) as error:  # A plugin can raise anything.
            package = plugins.origin("analysis", self.name)
            raise InputError(
                f"The analysis {self.name!r} of the package {package} failed: "
                f"{describe(error).rstrip('.')}. Repair or uninstall that package."
            ) from error


def _check(result: object) -> None:
    if not isinstance(result, Result):
        raise TypeError(f"it returned a {type(result).__name__}, and not a cortally.Result")
    if not (isinstance(result.title, str) and isinstance(result.method, str)):
        raise TypeError("its title and method must be text")
    if isinstance(result.notes, str) or not all(isinstance(note, str) for note in result.notes):
        raise TypeError("its notes must be a tuple of sentences")
    columns = list(result.table) if isinstance(result.table, pd.DataFrame) else []
    names = {name for name in columns if isinstance(name, str)}
    if not names or len(names) < len(columns):
        raise TypeError("its table must be a DataFrame whose columns each have a name of their own")
    json.dumps(result.settings)

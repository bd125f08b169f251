"""How each run was made: the fixes that it lacks, its task's settings, and its libraries.

Runs tag these. For a run of 0.1.0 they are worked out from its files, which are read only where
its tags leave room for a conflict.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.catalog import Recipe, list_models, read_model
from cortally.catalog.fixes import FIXES, Fix
from cortally.catalog.problem import stated_keys
from cortally.catalog.settings import settings_text
from cortally.scores.versions import parse_settings
from cortally.tracking.artifacts import read_record
from cortally.tracking.environment import defining_libraries, library_names, minor_versions
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import FLOOR_MODELS, N_SPLITS, PARAM_PREFIX, Artifact, Kind, Tag
from cortally.tracking.store import Store

_RECIPE_PARAMS = [f"{PARAM_PREFIX}{key}" for key in Recipe.model_fields]


class _Alike(NamedTuple):
    """What runs share that differ only in their seed or fold."""

    task: str
    dataset: str
    protocol: str | None
    model: str
    config: str | None
    is_trained: bool
    has_config: bool
    task_settings: str | None
    libraries: str | None
    fixes: tuple[str, ...]
    n_fixes_known: int
    metric: str
    kinds: tuple[str, ...]
    # These two only for runs without the tags above.
    sweep: str | None
    recipe: tuple[str, ...]


@dataclass
class Provenance:
    """Watches runs on their way into a score table, and then adds what it found to their rows.

    The columns are ``lacks_fix``, the summary of such a fix, ``task_settings`` and
    ``libraries``. An export has no ``store``, so only the tags of its runs are known.
    """

    store: Store | None
    _runs: dict[_Alike, list[str]] = field(default_factory=lambda: defaultdict(list))
    _judged_alone: set[str] = field(default_factory=set)
    _configs: dict[tuple[str | None, ...], dict[str, Any]] = field(default_factory=dict)

    def watch(self, runs: Iterable[StoredRun]) -> Iterator[StoredRun]:
        """Pass the runs on, and remember those that cortally trained or scored."""
        for run in runs:
            tags = run.tags
            is_trained = Tag.DEFINITION in tags
            is_scored = tags.get(Tag.KIND) == Kind.SCORE and Tag.PROTOCOL in tags
            if (is_trained or is_scored) and run.status == "FINISHED":
                self._runs[_alike(run, is_trained)].append(run.run_id)
                if (
                    Tag.AT_CHANCE in tags
                    and Tag.CHANCE_FOLDS not in tags
                    and run.value(N_SPLITS) > 1
                ):
                    self._judged_alone.add(run.run_id)
            yield run

    def complete(self, table: pd.DataFrame, needs: Callable[[str], bool]) -> pd.DataFrame:
        """Return the table of the watched runs with the added columns.

        ``needs`` says whether a model matters. The lost files of another only set it aside.
        """
        datasets: dict[tuple[str, str], list[_Alike]] = defaultdict(list)
        for group in self._runs:
            datasets[group.task, group.dataset].append(group)
        columns: dict[str, dict[_Alike, str | None]] = {
            "lacks_fix": {
                g: self._lacking(g, near, needs) for near in datasets.values() for g in near
            },
            "task_settings": {group: group.task_settings for group in self._runs},
            "libraries": {group: group.libraries for group in self._runs},
            "settings": {},
        }
        try:
            for groups in datasets.values():
                trained = [group for group in groups if group.is_trained]
                columns["libraries"] |= self._former_libraries(groups)
                for group, (of_task, of_model) in self._former_settings(trained).items():
                    columns["task_settings"][group] = json.dumps(of_task)
                    columns["settings"][group] = settings_text(of_model)
        except InputError as error:
            warn(f"It is unchecked that 0.1.0's runs share the others' settings. {error}")
        for name, values in columns.items():
            by_run = {run: text for g, text in values.items() if text for run in self._runs[g]}
            if by_run:
                added = table["run_id"].map(by_run)
                table = table.assign(
                    **{name: added.fillna(table[name]) if name in table else added}
                )
        if self._judged_alone and "at_chance" in table:  # One fold alone says too little.
            alone = table["run_id"].isin(self._judged_alone)
            table = table.assign(at_chance=table["at_chance"].mask(alone, False))
        return table

    def _lacking(
        self, group: _Alike, neighbours: list[_Alike], needs: Callable[[str], bool]
    ) -> str | None:
        """Return the summary of a later fix that affects these runs."""
        strange = sorted(set(group.fixes) - {fix.name for fix in FIXES})
        if strange:
            raise InputError(
                f"The run {self._runs[group][0]} has the fix {strange[0]!r} of a newer cortally, "
                "which may change other runs' scores too. Update cortally."
            )
        for number, fix in enumerate(FIXES):
            if number >= group.n_fixes_known:
                later = [other for other in neighbours if other.n_fixes_known > number]
                try:
                    if self._is_affected(group, fix, later):
                        return fix.summary
                except InputError:
                    if needs(group.model):
                        raise
                    return fix.summary
        return None

    def _is_affected(self, group: _Alike, fix: Fix, later: list[_Alike]) -> bool:
        """What a run did not record is taken from the dataset's runs since the fix."""
        is_seen = any(fix.name in other.fixes for other in later)
        if (fix.in_data and not is_seen) or fix.rules_out(_possible(group)):
            return False
        if group.has_config and self.store:
            config = self._config(group)
            tuned = {"tuned": group.model.endswith("+tuned")}
            return any(fix.meets(tuned | each) for each in config.get("datasets", [config]))
        if fix.stage == "settings":
            is_seen = any(other.protocol != group.protocol for other in later)
        names = {"task": {"name": group.task}, "model": {"name": group.model}}
        return is_seen and fix.meets(names, unknown=True)

    def _config(self, group: _Alike) -> dict[str, Any]:
        place = (group.task, group.dataset, group.protocol, group.model, group.config)
        if place not in self._configs:
            self._configs[place] = self._record(group, Artifact.CONFIG)
        return self._configs[place]

    def _record(self, group: _Alike, name: Artifact) -> dict[str, Any]:
        if self.store is None:
            raise InputError("An export lacks the files that would show it.")
        return read_record(self.store, self._runs[group][0], name)

    def _former_libraries(self, groups: list[_Alike]) -> dict[_Alike, str]:
        """Read the versions of untagged runs, in the cells that several sweeps have filled."""
        versions = {}
        for cell in _split(groups, lambda group: (group.protocol, group.model, group.config)):
            untagged = [group for group in cell if group.libraries is None]
            if len(cell) == 1 or not untagged:
                continue
            names = [name for group in cell for name in library_names(group.libraries or "")]
            if len(untagged) == len(cell) and cell[0].is_trained:
                model = self._config(cell[0])["model"]
                names = defining_libraries(model["factory"], model["kind"])
            if not names:
                continue
            for group in untagged:
                environment = self._record(group, Artifact.ENVIRONMENT)
                versions[group] = minor_versions(sorted(set(names)), environment)
        return versions

    def _former_settings(
        self, groups: list[_Alike]
    ) -> dict[_Alike, tuple[dict[str, Any], dict[str, Any]]]:
        """Divide the settings of untagged runs into the task's and the model's own.

        They record only the values in force. But floors state no settings, and are run with every
        sweep, so they show each edit of the task's preprocessing.
        """
        divided = {}
        for alike in _split(groups, lambda group: group.protocol):
            untagged = [group for group in alike if group.task_settings is None]
            floors = [group for group in untagged if group.model in FLOOR_MODELS]
            is_edited = len({(g.model, g.config) for g in floors}) > len({g.model for g in floors})
            recipes = {group.recipe for group in untagged if group.recipe}
            if len(untagged) == len(alike) and not is_edited and len(recipes) < 2:
                continue
            in_force = {group: _in_force(self._config(group)) for group in untagged}
            known = [parse_settings(group.task_settings) for group in alike if group.task_settings]
            known += [in_force[group] for group in floors]
            for group in untagged:
                config = self._config(group)
                # A label such as eegnet+tuned or eegnet (lr=0.01) stands for a recipe of its own.
                is_plain = group.model == config["model"]["name"]
                divided[group] = _divided(config, known, list(in_force.values()), is_plain)
        return divided


def _alike(run: StoredRun, is_trained: bool) -> _Alike:
    tags = run.tags
    is_tagged = Tag.LIBRARIES in tags
    n_known = tags.get(Tag.FIXES_KNOWN, "0")
    return _Alike(
        task=tags.get(Tag.TASK, ""),
        dataset=tags.get(Tag.DATASET, ""),
        protocol=tags.get(Tag.PROTOCOL),
        model=tags.get(Tag.MODEL, ""),
        config=tags.get(Tag.CONFIG),
        is_trained=is_trained,
        has_config=is_trained or is_tagged,
        task_settings=tags.get(Tag.TASK_SETTINGS),
        libraries=tags.get(Tag.LIBRARIES),
        fixes=tuple(tags.get(Tag.FIXES, "").split()),
        n_fixes_known=int(n_known) if n_known.isdecimal() else 0,
        metric=tags.get(Tag.METRIC, "").partition("/")[2],
        kinds=_kinds(run),
        sweep=None if is_tagged else tags.get(Tag.PARENT, run.run_id),
        recipe=() if is_tagged else tuple(filter(None, map(run.params.get, _RECIPE_PARAMS))),
    )


def _kinds(run: StoredRun) -> tuple[str, ...]:
    """Return the kinds that the run's model may be of. Only an encoder has an adaptation."""
    if Tag.ADAPTATION in run.tags:
        return ("encoder",)
    is_network = any(key in run.params for key in _RECIPE_PARAMS)
    return ("network",) if is_network else ("network", "untrained", "estimator")


def _possible(group: _Alike) -> dict[str, list[str]]:
    """Return what the tags and params tell of ``config.json``, which saves fetching it."""
    tagged = {"task.name": group.task, "dataset.name": group.dataset, "task.metric": group.metric}
    possible = {path: [value] for path, value in tagged.items() if group.is_trained and value}
    return possible | {"model.kind": list(group.kinds)}


def _split(groups: list[_Alike], by: Callable[[_Alike], object]) -> Iterable[list[_Alike]]:
    parts = defaultdict(list)
    for group in groups:
        parts[by(group)].append(group)
    return parts.values()


def _in_force(config: dict[str, Any]) -> dict[str, Any]:
    return (config.get("training") or {}) | config.get("preprocessing", {})


def _divided(
    config: dict[str, Any],
    known: list[dict[str, Any]],
    others: list[dict[str, Any]],
    is_plain: bool,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """``known`` are settings that runs took from the task, and ``others`` those in force."""
    stated = _stated_by_catalogue(config["model"]["name"], config["model"]["factory"])
    of_task, of_model = {}, {}
    for key, value in _in_force(config).items():
        of_others = [settings[key] for settings in known if key in settings]
        # No floor shows a recipe, so a built-in network is held to that of the newer runs.
        is_held = bool(of_others) and key in Recipe.model_fields and stated is not None
        if key not in (stated or ()) and (value in of_others or (is_held and is_plain)):
            of_task[key] = value
        elif value not in of_others and (
            of_others or any(settings.get(key, value) != value for settings in others)
        ):
            of_model[key] = value
    return of_task, of_model


@cache
def _stated_by_catalogue(name: str, factory: str) -> frozenset[str] | None:
    """Return the keys that a built-in model sets itself, or None for any other model."""
    if name not in list_models():
        return None
    spec = read_model(name)
    return frozenset(stated_keys(spec)) if spec.factory == factory else None

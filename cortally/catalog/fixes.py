"""The fixes that changed scores, and the runs that each affects.

A fix is stated once, as conditions on a run's ``config.json``. A planned run that meets them gets
a new key, and a stored run that meets them, and is older than the fix, is no longer ranked.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Config = Mapping[str, Any]
FixStage = Literal[
    "reading", "preprocessing", "windows", "split", "model", "fitting", "metric", "settings"
]

_ABSENT = object()
# The kinds of cache entry that hold the results of a stage, or of a later one.
_CACHED: dict[FixStage, set[str]] = {
    "reading": {"moabb", "timelines", "surveys", "signals", "windows", "features"},
    "preprocessing": {"signals", "windows", "features"},
    "model": {"features"},
    "metric": {"ceilings"},
}


@dataclass(frozen=True, kw_only=True)
class Fix:
    """A change to cortally after which some runs have another score.

    Attributes
    ----------
    name : str
        One word. It is hashed into keys, so it never changes.
    summary : str
        What was wrong, for messages.
    stage : str
        The code that changed, or ``settings`` for a default or a value of the catalogue. A
        setting is hashed already, so such a fix adds nothing to a key.
    when : mapping
        Conditions that must all hold, by their path in ``config.json``. Each is a value, a set
        of values, or a function of the value.
    in_data : callable, optional
        A further condition on the dataset's ``Examples``.
    former_defaults : mapping
        The value that each changed default had, as in ``{"Recipe.patience": 5}``.
    """

    name: str
    summary: str
    stage: FixStage
    when: Mapping[str, Any]
    in_data: Callable[[Any], bool] | None = None
    former_defaults: Mapping[str, Any] = field(default_factory=dict)

    def meets(self, config: Config, *, unknown: bool = False) -> bool:
        """Whether the run meets ``when``. A condition on an absent value counts as ``unknown``."""
        values = ((_value_at(config, path), wanted) for path, wanted in self.when.items())
        return all(
            unknown if value is _ABSENT else _is_wanted(value, wanted) for value, wanted in values
        )

    def rules_out(self, possible: Mapping[str, Iterable[Any]]) -> bool:
        """Whether a run fails ``when``, given the values that it may have at some paths."""
        return any(
            not any(_is_wanted(value, self.when[path]) for value in possible[path])
            for path in possible.keys() & self.when.keys()
        )


OWN_SOURCES = {"files", "manifest", "bids", "reader", "plugin"}
"""The kinds of source that read a user's own files."""

_PUBLIC_SOURCES = {"published", "bids", "moabb", "neuralfetch", "sleep_physionet"}
_RANKING = {"auroc", "auprc"}
_ENCODERS = "cortally.mlproject.models.foundation.encoders:"
_LABRAM = {"model.kind": "encoder", "model.factory": _ENCODERS + "Labram"}

FIXES: list[Fix] = [
    Fix(
        name="recorded-samples",
        summary="Unrecorded samples were scored, or a recording's breaks, timestamps or "
        "projectors were passed over.",
        stage="windows",
        when={
            "dataset.source": OWN_SOURCES,
            "task": lambda task: task.get("conventions") != "neuralbench",
        },
        in_data=lambda examples: examples.is_repaired,
    ),
    Fix(
        name="estimator-predict",
        summary="An estimator's class was its highest score, and not what it predicts.",
        stage="fitting",
        when={
            "model.kind": "estimator",
            "model.factory": lambda name: not name.startswith("cortally."),
            "task.objective": {"binary", "multiclass", "multilabel"},
        },
    ),
    Fix(
        name="logit-order",
        summary="Large logits lost their order.",
        stage="fitting",
        when={
            "task.metric": _RANKING,
            "model": lambda model: model.get("code") or "logistic" in model.get("factory", ""),
        },
    ),
    Fix(
        name="logit-order-monitor",
        summary="Large logits lost their order when the epoch was chosen.",
        stage="fitting",
        when={"training.monitor": _RANKING, "model.code": bool},
        # So few runs are affected that a ranking does not open every network's files to find them.
        in_data=lambda _: True,
    ),
    Fix(
        name="xdawn-rank",
        summary="xDAWN's filters were arbitrary on data that lack full rank.",
        stage="fitting",
        when={
            "model.kind": "estimator",
            "model.arguments.pipeline": "xdawn_ts_lr",
            "dataset.source": OWN_SOURCES,
        },
    ),
    Fix(
        name="fit-order",
        summary="An estimator was fitted on its windows in another order than NeuralBench's.",
        stage="fitting",
        when={
            "model.kind": "estimator",
            "model.factory": lambda name: "handcrafted" in name or not name.startswith("cortally."),
        },
        # The earlier scores are as valid, so they count until the dataset has newer ones.
        in_data=lambda _: True,
    ),
    Fix(
        name="authors-encoders",
        summary="The foundation model differed from its authors' in a layer, its dropout, or the "
        "positions of its channels.",
        stage="model",
        when={
            "model.kind": "encoder",
            "model.factory": {_ENCODERS + n for n in ("Bendr", "Biot", "Cbramod", "Luna", "Reve")},
        },
    ),
    Fix(
        name="labram-16-patches",
        summary="LaBraM's temporal embedding was stretched for a window that it covers.",
        stage="model",
        when={**_LABRAM, "window.duration": lambda s: 16 <= s < 17},
    ),
    Fix(
        name="labram-numbered-caps",
        summary="Sensors called E1, E2, ... counted as those of EGI's net of 128, wherever they "
        "lay.",
        stage="model",
        when={
            **_LABRAM,
            "dataset.source": OWN_SOURCES,
            "dataset.name": lambda name: name != "Shirazi2024Hbn",  # It was recorded with that net.
        },
        in_data=lambda examples: any(f"E{n}" in examples.channels for n in range(66, 130)),
    ),
    Fix(
        name="dataset-readers",
        summary="Some of the dataset's labels, subjects, runs or channels, or its sampling rate, "
        "were read wrongly.",
        stage="windows",
        when={
            "dataset.source": _PUBLIC_SOURCES,
            "dataset.name": {
                "Grootswagers2022Human",
                "Hebart2023ThingsBold",
                "Hinss2021Open",
                "Levy2026NoninvasiveMeg",
                "MartinezCagigal2023Dataset",
                "MartinezCagigal2024Dataset",
                "Mumtaz2018Machine",
                "Wei2022BeetlA",
                "Wei2022BeetlB",
            },
        },
    ),
    Fix(
        name="neuralbench-tasks",
        summary="The task's windows or its split were not NeuralBench's.",
        stage="windows",
        when={
            "task.name": {
                "eeg/artifact",
                "eeg/pathology",
                "eeg/reaction_time",
                "eeg/schizophrenia_diagnosis",
                "eeg/sentence",
                "eeg/sleep_stage",
                "eeg/word",
            }
        },
    ),
    Fix(
        name="recording-order",
        summary="The recordings were in another order than NeuralBench's.",
        stage="split",
        when={
            "task.name": lambda name: name.startswith(("eeg/", "meg/", "fmri/")),
            "dataset.source": {"published", "neuralfetch"},
        },
        in_data=lambda examples: not examples.is_sorted,
    ),
    Fix(
        name="public-copies",
        summary="A recording that is filed under several subjects was validated or tested twice.",
        stage="split",
        when={"dataset.source": _PUBLIC_SOURCES},
        in_data=lambda examples: examples.has_surplus,
    ),
    Fix(
        name="bids-other-sensors",
        summary="MEG sensors that channels.tsv calls OTHER were left out.",
        stage="windows",
        when={"dataset.source": "bids", "dataset.name": lambda name: name != "Hebart2023ThingsMeg"},
        in_data=lambda examples: examples.spec.modality == "meg",
    ),
    Fix(
        name="haaglanden-stages",
        summary="Each of Haaglanden's epochs was an event, where it is now each unbroken stage.",
        stage="windows",
        when={
            "dataset.name": "Alvarez2022Haaglanden",
            "dataset.source": "published",
            "dataset.labels.events": bool,
        },
    ),
    Fix(
        name="romani-window",
        summary="Romani2025Brainform's windows began 0.1 s before NeuralBench's.",
        stage="settings",
        when={"task.name": "eeg/p3", "dataset.name": "Romani2025Brainform", "window.start": -0.1},
    ),
    Fix(
        name="p3-baseline",
        summary="Foundation models lacked the baseline correction that NeuralBench gives them on "
        "all P300 datasets but the core one.",
        stage="settings",
        when={
            "task.name": "eeg/p3",
            "dataset.name": lambda name: name != "Schreuder2010New",
            "preprocessing.baseline": False,
        },
    ),
    Fix(
        name="labram-old-names",
        summary="LaBraM gave T3, T4, T5 and T6 the embeddings of T7, T8, P7 and P8.",
        stage="model",
        when=_LABRAM,
        in_data=lambda examples: bool(examples.old_names),
    ),
]
"""Oldest first. Runs record how many there were, so a fix is only ever appended."""


def hashed_fixes(configs: Iterable[Config], examples: Any = None) -> list[Fix]:
    """Return the fixes that are part of a run's key, given its config on each of its datasets.

    Without ``examples``, every condition on the data is taken to hold.
    """
    configs = list(configs)
    return [
        fix
        for fix in FIXES
        if fix.stage != "settings"
        and any(map(fix.meets, configs))
        and (examples is None or fix.in_data is None or fix.in_data(examples))
    ]


def cache_fixes(kind: str) -> list[str]:
    """Return the names of the fixes before which a cache entry of this kind may be wrong."""
    return [fix.name for fix in FIXES if kind in _CACHED.get(fix.stage, ())]


def first_defaults() -> dict[str, Any]:
    """Return the value that each default had at first, for those that have changed."""
    return {name: value for fix in reversed(FIXES) for name, value in fix.former_defaults.items()}


def _value_at(config: Config, path: str) -> Any:
    value: Any = config
    for step in path.split("."):
        value = value.get(step, _ABSENT) if isinstance(value, Mapping) else _ABSENT
    return value


def _is_wanted(value: Any, wanted: Any) -> bool:
    if callable(wanted):
        return bool(wanted(value))
    return value in (list(wanted) if isinstance(wanted, set) else [wanted])

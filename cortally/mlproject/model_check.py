"""Tries a model on a few windows, simulated or a task's own, and says what is wrong with it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from cortally.base.errors import InputError, describe
from cortally.base.hashing import hash_json
from cortally.base.notes import collect_notes
from cortally.base.phrases import listing, unknown
from cortally.base.shortages import raise_if_shortage, shortages_named
from cortally.catalog import ModelSetup, ModelSpec, Preprocessing, Recipe, read_model
from cortally.catalog.labels import Objective
from cortally.catalog.lookup import define_model, is_stored
from cortally.catalog.task import usual_pipeline
from cortally.mlproject.checks import is_built_in
from cortally.mlproject.data.splits import Split
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.devices import on_device
from cortally.mlproject.models import Fit, fit_model
from cortally.mlproject.models.repeatability import N_TRIED, UNSTEADY, spread_out
from cortally.mlproject.options import Selection

_CHANNELS = ("Fp1", "Fp2", "F7", "F8", "T7", "C3", "C4", "T8", "P7", "P8", "O1", "O2")
_SECONDS = 4
_N_OUTPUTS = {"binary": 2, "multiclass": 3, "multilabel": 3, "regression": 1, "retrieval": 8}
_RECIPE = Recipe(max_epochs=1, batch_size=16, lr=1e-3, precision="float32")
_TRIAL_BATCH = 4
_passed: set[str] = set()


@shortages_named()
def check_model(
    model: Any,
    *,
    objectives: Sequence[str] = (),
    channels: Sequence[str] | int | None = None,
    n_times: int | None = None,
    n_outputs: int | None = None,
    device: Any = None,
    tracking_uri: str | None = None,
    trust_code: bool = False,
) -> list[str]:
    """Raise an :class:`~cortally.InputError` that lists the model's faults, if it has any.

    Nothing is logged. A pretrained model is tried with random weights, so that none are
    downloaded. One that is named by its ``models:/`` URI is tried with its own.

    Parameters
    ----------
    model
        Whatever :func:`cortally.define_model` takes or returns.
    objectives
        By default all that the model is for.
    channels, n_times, n_outputs
        For a model of a fixed size. The defaults are 12 electrodes, 4 s and 1 to 8 outputs, or
        what a logged model's signature states.
    device
        Where a network is tried, such as ``"cpu"`` or ``"cuda:1"``.
    tracking_uri, trust_code
        The store of a ``models:/`` URI, and whether a pickled model may be loaded.

    Returns
    -------
    list of str
        The objectives that were tried.
    """
    checkpoint = None
    if is_stored(model):
        from cortally.mlproject.stored_models import fixed_sizes, read_stored

        selection = Selection(tracking_uri=tracking_uri, trust_code=trust_code)
        spec, checkpoint = read_stored(define_model(model), selection)
        n_chans, n_samples, width = fixed_sizes(checkpoint)
        channels, n_times = channels or n_chans, n_times or n_samples
        n_outputs = n_outputs or (width if spec.kind == "network" else None)
    else:
        spec = read_model(model)
    channels = _CHANNELS if channels is None else channels
    strange = [name for name in objectives if name not in get_args(Objective)]
    if strange:
        raise InputError(unknown("objective", strange[0], get_args(Objective)))
    chosen = [name for name in spec.objectives if name in (objectives or spec.objectives)]
    tried = [name for name in chosen if _can_have(name, n_outputs or _N_OUTPUTS[name])]
    if not tried:
        raise InputError(
            f"{spec.name} is for {listing(spec.objectives)}, which leaves nothing to try. "
            "Change 'objectives' or 'n_outputs'."
        )
    names = [f"E{k}" for k in range(channels)] if isinstance(channels, int) else channels
    faults: dict[str, list[str]] = {}
    for objective in tried:
        setup = replace(_setup(spec, objective), checkpoint=checkpoint)
        sfreq = setup.preprocessing.sfreq or 120.0
        shape = (len(names), n_times or round(_SECONDS * sfreq))
        windows = _simulated(objective, shape, n_outputs or _N_OUTPUTS[objective])
        with on_device(device), collect_notes(quiet=True):
            for fault in _faults(setup, replace(windows, channels=tuple(names), sfreq=sfreq)):
                faults.setdefault(fault, []).append(objective)
    if faults:
        lines = (f"\n  {listing(where)}: {fault}" for fault, where in faults.items())
        hint = "\nIf it is not meant for some of these, say what it is for under 'objectives'."
        partly = {name for where in faults.values() for name in where} != set(tried)
        raise InputError(f"{spec.name} has faults.{''.join(lines)}{hint if partly else ''}")
    return list(tried)


def needs_trial(spec: ModelSpec) -> bool:
    """Whether it is a user's network. An estimator is checked as it is fitted, at no cost."""
    return spec.kind != "estimator" and not is_built_in(spec)


def check_on_task(setup: ModelSetup, windows: Windows) -> None:
    """Refuse a user's network that would train without an error, and get a wrong score.

    A copy takes three steps on a few training windows. If that fails, the run itself tells why.
    """
    if not needs_trial(setup.spec):
        return
    from cortally.mlproject.models.faults import network_faults

    shape = [windows.samples.shape[1:], windows.n_outputs, windows.objective]
    key = hash_json([setup.spec.fingerprint, setup.arguments, *shape])
    if key in _passed:
        return
    train = spread_out(windows.split.train, N_TRIED)
    size = min(_TRIAL_BATCH, (setup.recipe or Recipe()).batch_size)
    trial = replace(windows, split=Split(train, train[:size], train[:size], train), identity=None)
    recipe = _RECIPE.overlaid(Recipe(batch_size=size, monitor="loss"))
    # A head that is solved on so few windows would magnify the encoder's rounding.
    way = setup.adaptation and setup.adaptation.model_copy(update={"solver": "gradient"})
    quick = replace(setup, recipe=setup.recipe and recipe, adaptation=way)
    faults = []
    with collect_notes(quiet=True), suppress(Exception):
        trained = fit_model(quick, trial, 33, lambda *_: None, fast=False).model
        for fault in network_faults(quick, trial, trained):
            faults.append(fault)
    if faults:
        lines = "".join(f"\n  {fault}" for fault in faults)
        raise InputError(f"{setup.spec.name} has faults, so its score would be wrong.{lines}")
    _passed.add(key)


def _can_have(objective: str, n_outputs: int) -> bool:
    if objective in ("regression", "multilabel"):
        return n_outputs >= 1
    return n_outputs == 2 if objective == "binary" else n_outputs >= 2


def _setup(spec: ModelSpec, objective: str) -> ModelSetup:
    return ModelSetup(
        spec,
        dict.fromkeys(spec.task_arguments, usual_pipeline(objective)) | spec.arguments,
        Preprocessing().overlaid(spec.preprocessing),
        _RECIPE if spec.kind in ("network", "encoder") else None,
    )


def _simulated(objective: Objective, shape: tuple[int, int], n_outputs: int) -> Windows:
    rng, n_classes = np.random.default_rng(0), n_outputs if objective == "multiclass" else 2
    part = max(16, 3 * n_classes)
    n_windows, vectors, classes = 4 * part, None, tuple(map(str, range(n_outputs)))
    targets: np.ndarray = np.arange(n_windows) % n_classes
    if objective == "multilabel":
        targets = rng.integers(2, size=(n_windows, n_outputs), dtype=np.uint8)
    elif objective == "regression" and n_outputs == 1:
        targets, classes = rng.normal(size=(n_windows, 1)), ()
    elif objective in ("regression", "retrieval"):
        vectors = rng.normal(size=(8, n_outputs)).astype(np.float32)
        targets, classes = np.arange(n_windows) % len(vectors), ()
    train, val, test = np.split(np.arange(n_windows), [2 * part, 3 * part])
    turns = np.linspace(0, 2 * np.pi, shape[0], endpoint=False)
    origins = (np.arange(n_windows) // part).astype(str)
    return Windows(
        samples=rng.normal(size=(n_windows, *shape)).astype(np.float32),
        targets=targets,
        subjects=origins,
        recordings=origins,
        split=Split(train, val, test, np.union1d(train, val)),
        classes=classes,
        channels=(),
        sfreq=0.0,
        objective=objective,
        vectors=vectors,
        items=None if vectors is None else targets,
        positions=0.07 * np.column_stack([np.cos(turns), np.sin(turns), np.ones(shape[0])]),
    )


def _faults(setup: ModelSetup, windows: Windows) -> Iterator[str]:
    def fitted(seed: int, on: Windows = windows) -> Fit:
        return fit_model(setup, on, seed, lambda *_: None, fast=False)

    def differ(one: Any, other: Any) -> bool:
        return not np.allclose(one, other, rtol=1e-3, atol=1e-5)

    try:
        first = fitted(33)
        scores = np.asarray(first.test.y_score)
        if differ(scores, fitted(33).test.y_score):
            yield (
                "One seed gives two results. Draw from PyTorch's generator, or in an estimator "
                "from its 'random_state', and keep nothing between runs."
            )
            return
        if setup.spec.deterministic and differ(scores, fitted(34).test.y_score):
            yield "Seeds change its result. Remove 'deterministic'."
        if not setup.spec.uses_samples:
            return
        half = windows.split.test[::2]
        apart = fitted(33, replace(windows, split=replace(windows.split, test=half)))
        if differ(scores[::2], apart.test.y_score):
            yield UNSTEADY
        elif setup.spec.kind != "estimator":
            from cortally.mlproject.models.faults import network_faults

            yield from network_faults(setup, windows, first.model)
    except Exception as error:  # A user's model can raise anything.
        raise_if_shortage(error, f"try the model {setup.name!r}")
        yield describe(error)

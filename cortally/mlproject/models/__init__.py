"""Models, and how each kind of them is fitted. PyTorch is imported only for networks."""

from dataclasses import replace
from pathlib import Path

from cortally.catalog import ModelSetup
from cortally.catalog.own.models import is_pretrained
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.models.costs import check_memory
from cortally.mlproject.models.fit import (
    Fit,
    Layout,
    OnEpoch,
    Targets,
    Validated,
    check_plugin_metrics,
)


def check_model_fits(setup: ModelSetup, windows: Windows, *, memory: bool = True) -> None:
    """Refuse a checkpoint or an encoder that cannot serve, and a fit that has no room here."""
    is_called_random = setup.is_twin or is_pretrained(setup.spec)
    if setup.checkpoint or setup.spec.kind == "encoder" or is_called_random:
        from cortally.mlproject.models.building import build_network, check_network
        from cortally.mlproject.models.frozen import frozen_network

        make = frozen_network if setup.is_closed_form else build_network
        check_network(setup, Layout.of(windows), make)
    if memory:
        check_memory(setup, windows)


def is_deterministic(setup: ModelSetup, windows: Windows) -> bool:
    """Whether no seed changes the model's fit."""
    if setup.is_closed_form:
        from cortally.mlproject.models.frozen import has_seedless_features

        return has_seedless_features(setup, Layout.of(windows))
    return setup.spec.deterministic


def fit_model(
    setup: ModelSetup,
    windows: Windows,
    seed: int,
    on_epoch: OnEpoch,
    *,
    fast: bool = True,
    snapshots: Path | None = None,
    headline: str | None = None,
) -> Fit:
    """Fit a fresh model, and predict the validation and test windows.

    A network keeps the state of its training in the folder ``snapshots``, and goes on from there.
    ``headline`` is the metric that will rank its validation predictions, if not its monitor.
    """
    check_plugin_metrics(setup)
    if setup.spec.kind == "estimator":
        from cortally.mlproject.models.estimators import fit_estimator

        return fit_estimator(setup, Targets.of(windows), seed)
    from cortally.mlproject.models.networks import fit_network

    return fit_network(
        setup,
        Targets.of(windows),
        seed,
        on_epoch,
        fast=fast,
        snapshots=snapshots,
        headline=headline,
    )


def validate_model(
    setup: ModelSetup,
    windows: Windows,
    seed: int,
    on_epoch: OnEpoch,
    *,
    fast: bool = True,
    headline: str | None = None,
) -> Validated:
    """Fit a fresh model on the training part, and predict the validation part alone."""
    check_plugin_metrics(setup)
    split = replace(windows.split, test=windows.split.test[:0], refit=windows.split.train)
    targets = Targets.of(replace(windows, split=split))
    if setup.spec.kind == "estimator":
        from cortally.mlproject.models.estimators import validate_estimator

        return validate_estimator(setup, targets, seed)
    from cortally.mlproject.models.networks import validate_network

    return validate_network(setup, targets, seed, on_epoch, fast=fast, headline=headline)


__all__ = [
    "Fit",
    "Validated",
    "check_model_fits",
    "fit_model",
    "is_deterministic",
    "validate_model",
]

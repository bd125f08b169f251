"""Logged models and the hashes of users' code hold the paths of some classes and functions."""

import pkgutil

import pytest

from cortally.catalog import ModelSpec, Preprocessing, Recipe
from cortally.catalog.model import OwnCode
from cortally.catalog.own.fingerprint import fingerprint
from cortally.catalog.pretrained import Weights
from cortally.catalog.search import Dimension, SearchSpace
from cortally.mlproject.models.foundation import backbones
from cortally.mlproject.models.foundation.electrodes import Montage

IN_ESTIMATOR_FILES = [
    "cospectra.log_cospectra",
    "dummy.Dummy",
    "handcrafted.FullRank",
    "handcrafted.Handcrafted",
    "handcrafted.time_domain_features",
    "heads.PerLabel",
    "lagged_ridge.LaggedRidge",
    "linear._flatten",
]


@pytest.mark.parametrize("name", IN_ESTIMATOR_FILES)
def test_what_logged_estimators_name_is_still_there(name):
    path = f"cortally.mlproject.models.{name}"
    stored = pkgutil.resolve_name(path)
    assert f"{stored.__module__}.{stored.__qualname__}" == path


def test_the_classes_within_a_defined_model_or_an_encoder_keep_their_hash():
    """The hash was taken before any of them moved."""
    of_specs = (ModelSpec, OwnCode, Preprocessing, Recipe, Weights, SearchSpace, Dimension)
    encoders = ("Bendr", "Biot", "Cbramod", "Labram", "Luna")
    of_encoders = (Montage, *(getattr(backbones, f"{name}Backbone") for name in encoders))
    assert fingerprint(of_specs + of_encoders, "model").sha256[:16] == "1e929111693f072d"

"""Moving code changes no hash of a user's code, no logged model and no table of a report."""

import io
import json
import sys

import mlflow
import numpy as np
import pandas as pd
import pytest

import cortally
from tests.catalog.test_additions import SOURCE, TASK
from tests.compatibility.releases import RELEASES, work_in
from tests.compatibility.unchanged import HASHES, REPORTS, TABLES, public_hashes, report_tables

pytestmark = pytest.mark.quick

MODELS = RELEASES / "0.1.0" / "models"
MODEL = """
from sklearn.base import BaseEstimator

from cortally import InputError, load_predictions


class Mine(BaseEstimator):
    def fit(self, x, y):
        if len(x) < 2:
            raise InputError("Too few.")
        self.teacher_ = load_predictions("teacher")
        return self

    def predict(self, x):
        return x.mean(axis=(1, 2)) > 0
"""
needs_the_same_bytecode = pytest.mark.skipif(
    sys.version_info[:2] != (3, 11), reason="the hashes are those of Python 3.11's bytecode"
)


def test_every_public_name_adds_its_recorded_hash_to_code_that_uses_it():
    """A name that moves goes into ``_FIRST_PATHS`` of the fingerprint. A new one is recorded."""
    assert public_hashes() == json.loads(HASHES.read_text())


@needs_the_same_bytecode
def test_a_users_model_keeps_its_hash():
    scope = {"__name__": "__main__"}
    exec(compile(MODEL, "<cell>", "exec"), scope)
    assert cortally.define_model(scope["Mine"]).code[:16] == "c81cdf24428b822b"


@needs_the_same_bytecode
def test_a_users_reader_keeps_its_protocol(lab):
    (lab.folder / "rows.py").write_text(SOURCE)
    (lab.folder / "rows.yaml").write_text(TASK)
    np.save(lab.folder / "all.npy", np.random.default_rng(0).normal(size=(5, 2, 210)))
    assert lab.cortally("train --task rows.yaml --model dummy --seed 33").status == 0
    (run,) = lab.runs("train")
    assert run.data.tags["cortally.protocol"][:16] == "2eb85c39c1c48ec8"


@pytest.mark.parametrize("name", ["dummy", "eegnet", "handcrafted", "ridge"])
def test_a_model_that_the_first_release_logged_predicts_what_it_did(name):
    model = mlflow.pyfunc.load_model(str(MODELS / name)).unwrap_python_model()
    predicted = model.predict_recording(RELEASES / "0.1.0/task/eve.edf", [1, 2, 3, 4])
    recorded = json.loads((MODELS / "predicted.json").read_text())[name]
    np.testing.assert_allclose(predicted, recorded, atol=1e-4)
    windows = model.windows(RELEASES / "0.1.0/task/eve.edf", [1, 2, 3, 4])
    np.testing.assert_allclose(model.predict(windows), recorded, atol=1e-4)
    if name != "dummy":
        with pytest.raises(cortally.InputError, match="predict_recording"):
            model.predict(windows * 1e-5)


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_has_its_recorded_tables(name, tmp_path, monkeypatch, capsys):
    work_in("0.1.0", tmp_path, monkeypatch, capsys)
    tables, recorded = report_tables(name), json.loads(TABLES.read_text())[name]
    assert tables.keys() == recorded.keys()
    for file in recorded:
        now, then = (pd.read_csv(io.StringIO("\n".join(t[file]))) for t in (tables, recorded))
        pd.testing.assert_frame_equal(now, then, rtol=1e-6, obj=file)

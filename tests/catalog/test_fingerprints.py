"""The hash of a user's code changes with what the code does, and with nothing else."""

import sys

import pytest

from cortally import define_model

pytestmark = pytest.mark.quick

SOURCE = """
import numpy as np
from sklearn.base import BaseEstimator

SCALE, UNUSED = np.array([1.0, 2.0]), 1

def helper(x, power=2):
    return x**power * SCALE

class Base(BaseEstimator):
    offset = 0

    def fit(self, x, y):
        return self

class Mine(Base):
    def predict(self, x):
        "Says what it does."
        return [helper(row) + self.offset for row in x if row.sum() > 0]
"""


def code_of(source):
    scope = {"__name__": "__main__"}
    exec(compile(source, "<cell>", "exec"), scope)
    return define_model(scope["Mine"]).code


@pytest.mark.parametrize(
    ("old", "new"),
    [("2.0", "3.0"), ("power=2", "power=3"), ("offset = 0", "offset = 1"), ("> 0", ">= 0")],
)
def test_a_change_anywhere_that_the_model_reaches_changes_it(old, new):
    assert code_of(SOURCE.replace(old, new)) != code_of(SOURCE)


@pytest.mark.parametrize(
    ("old", "new"), [("), 1", "), 2"), ("Says", "Tells"), ("class Base", "# Note\n\nclass Base")]
)
def test_words_and_unused_names_do_not(old, new):
    assert old in SOURCE
    assert code_of(SOURCE.replace(old, new)) == code_of(SOURCE)


def test_a_file_of_weights_that_it_names_counts(tmp_path):
    path, codes = tmp_path / "filters.npy", []
    for content in (b"one", b"two", b"one"):
        path.write_bytes(content)
        codes.append(code_of(SOURCE.replace("offset = 0", f"offset = {str(path)!r}")))
    assert codes[0] == codes[2] != codes[1]


def test_a_script_is_the_users_own_when_an_installed_program_runs_it(monkeypatch):
    """A profiler started with ``python -m`` stays the module __main__ while the script runs."""
    monkeypatch.setattr(sys.modules["__main__"], "__file__", pytest.__file__, raising=False)
    assert code_of(SOURCE.replace("> 0", ">= 0")) != code_of(SOURCE)

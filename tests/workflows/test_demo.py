import subprocess
import sys

import pytest
from scipy.stats import binom

from cortally.mlproject import selection


def test_the_demo_decodes_real_recordings(lab):
    printed = lab.cortally("demo --dataset sub-01 sub-03 --seeds 1")
    assert printed.status == 0
    assert "real EEG" in printed.err
    lines = printed.out.splitlines()
    assert [line.split()[0] for line in lines[:3]] == ["model", "ridge", "eegnet"]
    assert f"Report: {lab.folder / 'cortally-demo/report.html'}" in lines
    assert lines[-1].endswith(f"mlflow ui --backend-store-uri {lab.uri}")
    scores = lab.cortally("runs --format json --filter", "tags.`cortally.dataset` = 'sub-01'")
    # A plain ridge classifier scores 0.95 on this split.
    assert scores.by_model("score")["ridge"] == pytest.approx(0.95, abs=0.04)
    assert scores.by_model("score")["eegnet"] > binom.ppf(0.999, 100, 1 / 20) / 100


def test_without_the_extra_the_demo_is_simulated_and_says_so(lab, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyntbci", None)
    assert selection.demo_task() == "demo/simulated"
    printed = lab.cortally("demo --seeds 1 -m ridge dummy")
    assert "simulated EEG" in printed.err
    assert "ridge is best, with" in printed.out
    assert "simulated-1" in (lab.folder / "cortally-demo/report.html").read_text()


def test_help_and_import_load_no_heavy_library():
    program = """
import contextlib, sys, cortally, cortally.cli
with contextlib.suppress(SystemExit):
    cortally.cli.main(["run", "--help"])
print(*{"torch", "mlflow", "mne", "matplotlib", "pandas", "numpy"} & set(sys.modules), end=".")
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "--seeds" in printed.stdout
    assert printed.stdout.endswith("\n.")

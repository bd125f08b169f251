"""cortally promote, on simulated data where an encoder can hold the true features."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import mlflow
import numpy as np
import pytest
import yaml
from mlflow.entities.model_registry import ModelVersion

import cortally
from cortally.workflows import promotion
from tests import pretrained
from tests.registered import register
from tests.server.harness import cortally as command

ALONE = "promote nightly --tasks bursts.yaml --seeds 1 --no-figures"
LINE = f"{ALONE} -m filters.yaml -w linear_probe_mean"
RECORD = "cortally.promotion."
DEEP = """from torch import nn
from tests.pretrained import Filters
class Deep(Filters):
    def __init__(self):
        super().__init__()
        self.last = nn.Tanh()
    def forward(self, x):
        return self.last(super().forward(x) / 100)
"""
BROKEN = """from sklearn.dummy import DummyClassifier
class Broken(DummyClassifier):
    def fit(self, X, y):
        if len(X) > 100:
            raise RuntimeError("out of luck")
        return super().fit(X, y)
"""


@pytest.fixture
def team(lab):
    pretrained.write_task(n_subjects=12, n_trials=30)
    pretrained.write_model()
    return lab


def registry(lab):
    """Return the aliases, and each version's tags."""
    aliases = lab.client.get_registered_model("nightly").aliases
    tags = {int(v.version): v.tags for v in lab.client.search_model_versions("name = 'nightly'")}
    return {alias: int(version) for alias, version in aliases.items()}, tags


def record(lab, version):
    tags = registry(lab)[1][version]
    return {key.removeprefix(RECORD): tags[key] for key in tags if key.startswith(RECORD)}


def trained(lab):
    return [run.data.tags["cortally.model"].partition("+")[0] for run in lab.runs("train")]


@pytest.mark.quick
def test_one_command_line_serves_every_night(team):
    line = f"{LINE} --baseline from-scratch"
    register(truth=1)
    first = team.cortally(line)
    assert first.status == 0, first.err
    assert first.out.endswith("Version 1 is now the champion of nightly.\n")
    assert registry(team)[0] == {"champion": 1}

    why, (benchmark,) = record(team, 1), team.runs("benchmark")
    assert why["against"] == "filters-random+linear_probe_mean"
    assert why["reason"].startswith("The gate passed")
    assert why["reason"] in first.out
    assert why["tasks"] == "bursts: one"
    assert why["run"].endswith(benchmark.info.run_id)
    assert why["by"] == benchmark.data.tags["mlflow.user"]
    assert abs(datetime.now(UTC) - datetime.fromisoformat(why["at"])).total_seconds() < 600
    # From the floor's 0.5 to a perfect 1, a normalised difference is twice the raw one.
    fair = dict(zip(trained(team), (run.data.metrics for run in team.runs("train")), strict=True))
    gap = (
        fair["filters@nightly-v1"]["val_fair/bal_acc"] - fair["filters-random"]["val_fair/bal_acc"]
    )
    numbers = json.loads(why["gate"])
    assert numbers["difference"] == pytest.approx(2 * gap)
    assert numbers["p_better"] == pytest.approx(benchmark.data.metrics["gate/p_better"])
    assert (numbers["require"], numbers["level"]) == ("better", "subjects")
    assert not re.search(r"test/|bal_acc \d", first.out + first.err)

    n_runs = len(team.runs())
    again = team.cortally(line)
    assert (again.status, len(team.runs())) == (0, n_runs)
    assert "champion of nightly already" in again.out

    register(truth=0, seed=1)
    before, n_trained = registry(team), len(trained(team))
    worse = team.cortally(line)
    assert worse.status == 1, worse.err
    assert "The gate failed" in worse.out
    assert "It rests on 4 validation subjects" in worse.out
    assert "nightly keeps version 1 as its champion" in worse.out
    assert registry(team) == before
    assert trained(team)[n_trained:] == ["filters@nightly-v2"]
    assert len(team.runs("benchmark")) == 2


def test_the_loser_of_a_race_is_gated_against_the_winner(team, monkeypatch):
    for truth, seed in ((0, 1), (1, 2), (1, 3), (0.5, 4)):
        register(truth=truth, seed=seed)
    team.client.set_registered_model_alias("nightly", "champion", "1")
    team.client.set_registered_model_alias("nightly", "challenger", "2")
    options = {"adaptations": "linear_probe_mean", "n_seeds": 1, "figures": False}
    run_benchmark, winners = promotion.run_benchmark, []

    def overtaken(*arguments, **keywords):
        monkeypatch.setattr(promotion, "run_benchmark", run_benchmark)
        judgement = run_benchmark(*arguments, **keywords)
        assert judgement.passed
        winners.append(
            cortally.promote("nightly", "bursts.yaml", "filters.yaml", challenger=3, **options)
        )
        return judgement

    monkeypatch.setattr(promotion, "run_benchmark", overtaken)
    loser = cortally.promote("nightly", "bursts.yaml", "filters.yaml", **options)
    assert (winners[0].version, winners[0].is_champion) == (3, True)
    assert (loser.version, loser.is_champion) == (2, False)
    assert loser.gate.table["baseline"].item().startswith("filters@nightly-v3")
    assert registry(team)[0] == {"champion": 3, "challenger": 2}
    assert record(team, 3)["against"] == "models:/nightly/1"
    assert not record(team, 2)

    # The two have the same filters, so the one is not worse within a wide margin.
    lenient = team.cortally(f"{LINE} --require not-worse --rope 0.3")
    assert lenient.status == 0, lenient.out
    assert record(team, 2)["against"] == "models:/nightly/3"
    assert "To try version 4, move or delete that alias" in team.cortally(LINE).out


def test_a_version_that_fails_against_a_former_champion_meets_the_present_one(team, monkeypatch):
    for truth, seed in ((0, 1), (1, 2), (1, 3)):
        register(truth=truth, seed=seed)
    team.client.set_registered_model_alias("nightly", "champion", "2")
    run_benchmark, passes = promotion.run_benchmark, []

    def rolled_back(*arguments, **keywords):
        judgement = run_benchmark(*arguments, **keywords)
        passes.append(judgement.passed)
        team.client.set_registered_model_alias("nightly", "champion", "1")
        return judgement

    monkeypatch.setattr(promotion, "run_benchmark", rolled_back)
    printed = team.cortally(LINE)
    assert (printed.status, passes) == (0, [False, True]), printed.out
    assert record(team, 3)["against"] == "models:/nightly/1"


@pytest.mark.parametrize(
    ("baseline", "row"),
    [
        ("ridge", "ridge"),
        ("dummy", "dummy"),
        ("other.yaml", "other"),
        ("models:/nightly@old", "filters@nightly-v1+linear_probe_mean"),
    ],
)
def test_a_dry_run_names_the_first_champions_rival(team, baseline, row):
    (team.folder / "other.yaml").write_text("factory: sklearn.svm:SVC\nkind: estimator\n")
    register(truth=0)
    register(truth=1)
    team.client.set_registered_model_alias("nightly", "old", "1")
    before = registry(team)
    printed = team.cortally(f"{LINE} --dry-run --format json --baseline", baseline)
    rows = {"filters@nightly-v2+linear_probe_mean", row, "dummy", "chance"}
    assert set(printed.by_model("status")) == rows
    assert f"Version 2 of nightly is held against {row}," in printed.err
    assert (registry(team), team.runs()) == (before, [])


def test_what_cannot_be_decided_is_refused_before_any_training(team):
    team.client.create_registered_model("nightly")
    team.cortally(LINE).refused("has no version yet")
    register(truth=1)
    pretrained.write_task("fields.yaml", modality="meg")
    before = registry(team)
    team.cortally(LINE).refused("no @champion yet", "--baseline ridge")
    team.cortally(LINE.replace("nightly", "nigthly")).refused("Did you mean 'nightly'")
    team.cortally(LINE.replace("nightly", "models:/nightly/1")).refused("--challenger")
    team.cortally(f"{ALONE} -m models:/nightly/1").refused("and no URI")
    for more, phrase in {
        "--challenger 9": "There is no models:/nightly/9",
        "--baseline rigde": "Did you mean 'ridge'",
        "--baseline models:/nightly/1": "is not the challenger itself",
        "-w lpft_mean": "One row must decide for the challenger",
        "--train-fraction 0.5 1": "takes one share",
        "-m ridge": "takes the one model",
        "--tasks fields.yaml": "--modality pooled",
        "--tracking-uri sqlite:///absent.db": "does not exist",
    }.items():
        team.cortally(f"{LINE} --baseline ridge {more}").refused(phrase)
    assert (registry(team), team.runs()) == (before, [])


def test_a_version_that_is_not_ready_is_refused(team, monkeypatch):
    register(truth=1)
    model_id = register(truth=1, seed=1).model_id
    mlflow.finalize_logged_model(model_id, "FAILED")
    line = f"{LINE} --baseline ridge --dry-run"
    team.cortally(line).refused("Version 2 of nightly is not ready: its logged model is FAILED")
    assert team.cortally(f"{line} --challenger 1").status == 0
    # MLflow's own database registers at once, and other registries copy the files first.
    monkeypatch.setattr(ModelVersion, "status", "PENDING_REGISTRATION")
    team.cortally(f"{line} --challenger 1").refused("its registration is PENDING_REGISTRATION")


def test_a_failed_run_promotes_nothing(team):
    (team.folder / "broken.py").write_text(BROKEN)
    register(truth=1)
    before = registry(team)
    printed = team.cortally(f"{LINE} --baseline broken:Broken")
    printed.refused("1 run failed", "retries only the others", status=1)
    assert "--missing" not in printed.err
    assert registry(team) == before


def test_what_the_challenger_saw_in_pretraining_does_not_count(team):
    pretrained.write_task("seen.yaml", ["renamed"], n_subjects=12, n_trials=30)
    with mlflow.start_run(experiment_id="0"):
        cortally.log_pretraining_data("seen.yaml")
        register(truth=1)
    line = f"{LINE} --baseline dummy"
    team.cortally(line).refused("saw one in pretraining", "Add a dataset that it did not see")
    assert not team.runs("train")

    # On the dataset that it did not see, nothing can be decoded.
    task = yaml.safe_load((team.folder / "bursts.yaml").read_text())
    seen = task["datasets"]["one"]
    task["datasets"]["noise"] = seen | {"source": seen["source"] | {"seed": 9, "snr": 1e-6}}
    (team.folder / "bursts.yaml").write_text(yaml.safe_dump(task))
    printed = team.cortally(f"{line} --dataset all")
    assert printed.status == 1, printed.err
    assert team.runs("benchmark")[0].data.metrics["gate/difference"] > 0.3
    assert "must also hold without the datasets that it saw" in printed.out
    assert not registry(team)[0]


@pytest.mark.long
def test_one_layer_decides(team):
    (team.folder / "deep.py").write_text(DEEP)
    (team.folder / "deep.yaml").write_text("kind: encoder\nfactory: deep:Deep\n")
    register(truth=1)
    line = f"{ALONE} -m deep.yaml --baseline from-scratch --layers"
    team.cortally(f"{line} filters last").refused("One row must decide for the challenger")
    printed = team.cortally(f"{line} last")
    assert printed.status == 0, printed.err
    assert "last" in record(team, 1)["against"]


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
def test_versions_run_by_themselves(team):
    def log(truth, **options):
        with mlflow.start_run(experiment_id="0"):
            mlflow.pytorch.log_model(
                pretrained.encoder(truth),
                name="encoder",
                registered_model_name="nightly",
                pip_requirements=["torch"],
                input_example=np.zeros((2, pretrained.N_CHANNELS, pretrained.N_TIMES), "float32"),
                **options,
            )

    line = f"{ALONE} -w ridge_probe --baseline from-scratch"
    log(0.5)
    first = team.cortally(line)
    assert first.status == 0, first.err + first.out
    assert record(team, 1)["against"] == "nightly-random+ridge_probe"
    log(1, serialization_format="pickle")
    team.cortally(line).refused("--trust-code")
    second = team.cortally(f"{line} --trust-code --from-scratch --log-model")
    assert second.status == 0, second.err + second.out
    assert record(team, 2)["against"] == "models:/nightly/1"


@pytest.mark.long
def test_two_commands_at_once_leave_the_best_version_as_the_champion(team, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    pretrained.write_task()
    for truth in (0, 0.4, 1):
        register(truth=truth)
    team.client.set_registered_model_alias("nightly", "champion", "1")
    words = f"{ALONE} -m filters.yaml -w ridge_probe --challenger".split()
    with ThreadPoolExecutor() as pool:
        middle, best = pool.map(lambda version: command(*words, version), (2, 3))
    assert best.status == 0, best.err + best.out
    assert "The gate" in middle.out, middle.err
    assert registry(team)[0] == {"champion": 3}
    against = [record(team, version).get("against") for version in (2, 3)]
    first, second = "models:/nightly/1", "models:/nightly/2"
    assert against == ([first, second] if middle.status == 0 else [None, first])

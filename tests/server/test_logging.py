"""Real EEG through the real stack."""

import json

import boto3
import pytest
from mlflow import MlflowClient

import cortally
from tests.server import harness


def artifacts_of(stack, run):
    assert run.info.artifact_uri.startswith("mlflow-artifacts:/")
    return stack.objects(f"{run.info.experiment_id}/{run.info.run_id}/artifacts/")


def test_the_demo_s_artifacts_are_in_the_bucket_and_the_client_has_no_key(stack, demo):
    assert boto3.Session().get_credentials() is None
    assert "real EEG" in demo.printed.err
    assert f"Benchmark run: {stack.uri}/#/" in demo.printed.out
    assert {run.info.status for run in demo.runs} == {"FINISHED"}
    written, stored = harness.files(demo.output), artifacts_of(stack, demo.benchmark)
    assert "report.html" in stored
    assert stored == {name: written[name] for name in written if not name.startswith(".")}
    trained = [run for run in demo.runs if run.data.tags["cortally.kind"] == "train"]
    assert len(trained) == 6
    for run in trained:
        assert {"split.json", "predictions.npz"} <= artifacts_of(stack, run).keys()


@pytest.mark.long
def test_a_motor_imagery_sweep(stack, real_data, tmp_path):
    line = "eeg motor_imagery --dataset physionet_left_right -m handcrafted dummy --seeds 1"
    flags = ["--data", real_data / "eegmmidb", "--experiment", "imagery", "--no-figures"]
    printed = harness.cortally(*line.split(), *flags, "--format", "json", cwd=tmp_path)
    scores = printed.by_model("mean_score")
    assert scores["dummy"] == 0.5 < scores["handcrafted"]
    assert not list(tmp_path.iterdir())

    client = MlflowClient(stack.uri)
    experiment = client.get_experiment_by_name("imagery").experiment_id
    chosen = "tags.`cortally.kind` = 'train' AND tags.`cortally.model` = 'handcrafted'"
    (run,) = client.search_runs([experiment], chosen)
    split = json.loads(artifacts_of(stack, run)["split.json"])
    assert split["test"]["subjects"] == ["1", "2", "12", "15"]
    stored = cortally.load_predictions(run.info.run_id, tracking_uri=stack.uri)
    right = stored.y_score.argmax(axis=1) == stored.y_true
    recalls = [right[stored.y_true == label].mean() for label in (0, 1)]
    assert sum(recalls) / 2 == pytest.approx(scores["handcrafted"])


def test_an_experiment_with_a_direct_s3_root(stack, tmp_path):
    MlflowClient(stack.uri).create_experiment("direct", "s3://cortally/direct")
    line = ["run", "demo/simulated", "-m", "ridge", "--seeds", 1, "--experiment", "direct"]
    flags = ["--dataset", "simulated-1", "--no-figures", "--output", tmp_path]
    printed = harness.cortally(*line, *flags, env=stack.bucket.variables())
    assert printed.status == 0, printed.err
    stored = stack.objects("direct/")
    assert sum(path.endswith("/predictions.npz") for path in stored) == 3
    (report,) = (content for path, content in stored.items() if path.endswith("/report.html"))
    assert report == (tmp_path / "report.html").read_bytes()

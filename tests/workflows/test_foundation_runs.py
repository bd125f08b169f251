"""The foundation models from the command line, on real recordings and with simulated weights."""

import json

import mlflow
from safetensors.torch import save_model

from cortally.catalog import read_model
from cortally.mlproject.options import Selection
from cortally.mlproject.weights import initial_weights
from tests.encoders import SMALL, stock, write_bank
from tests.recordings import write_task


def test_all_six_train_on_real_recordings(lab, real_data, monkeypatch):
    monkeypatch.setenv("REVE_POSITIONS_PATH", write_bank(lab.folder))
    dataset = {
        "source": {"pattern": "Subject{subject}_{label}.edf"},
        "where": {"subject": ["00", "01", "02"]},
        "labels": {"files": {1: "rest", 2: "arithmetic"}},
        "channels": {"drop": ["EEG A2-A1", "ECG ECG"]},
        "crop": [0, 40],
    }
    task = write_task(
        lab.folder / "arithmetic.yaml",
        dataset,
        window={"duration": 1, "stride": 10},
        training={"max_epochs": 1, "batch_size": 4},
        models={name: {"arguments": arguments} for name, arguments in SMALL.items()},
    )
    presets = {"labram": "linear_probe_mean", "cbramod": "lora_r4_attentive"}
    for name in SMALL:
        save_model(stock(name), f"{name}.safetensors")
        line = f"train -m {name} -c {name}.safetensors -w {presets.get(name, 'finetune_mean')}"
        line += " --log-model" if name == "labram" else ""
        printed = lab.cortally(line, "--task", task, "--data", real_data / "eegmat")
        assert printed.status == 0, printed.err
        assert ("leaves out 15 channels" in printed.err) == (name == "reve")

    runs = dict(zip(SMALL, lab.runs("train"), strict=True))
    for name, run in runs.items():
        assert run.data.metrics["train/loss"] > 0
        assert 0.4 < run.data.metrics["share_loaded"] < 1
        channels = json.loads(lab.artifact(run, "network.json"))["channels"]
        assert len(channels["matched"]) == {"biot": 16, "labram": 15, "reve": 4}.get(name, 19)
    logged = mlflow.pyfunc.load_model(f"runs:/{runs['labram'].info.run_id}/model")
    electrodes = logged.get_raw_model().encoder.electrodes
    assert [name for name in electrodes if name[0] == "T"] == ["T3", "T4", "T5", "T6"]
    assert runs["labram"].data.tags["cortally.model"].endswith("+linear_probe_mean")
    assert runs["labram"].data.metrics["n_trainable_params"] == 2 * (200 + 1)

    line = f"train -m labram -c luna.safetensors --task {task} --data"
    lab.cortally(line, real_data / "eegmat").refused("luna.safetensors", "missing (cls_token")
    assert len(lab.runs("train")) == 6

    logged = f"runs:/{runs['labram'].info.run_id}/model"
    choices = Selection(checkpoints=[logged], tracking_uri=lab.uri)
    (start,) = initial_weights([read_model("labram")], choices)("labram")
    assert start.arguments == SMALL["labram"]

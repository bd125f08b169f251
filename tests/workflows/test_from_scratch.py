"""Whether pretraining helped, by real training on simulated recordings."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests import pretrained

RUN = f"bursts.yaml -m filters.yaml -w {pretrained.PROBE} --no-figures"
TRUE, RANDOM = (f"filters@mae:{step}+{pretrained.PROBE}" for step in (1000, 0))


def prepare(**task):
    pretrained.write_task(**task)
    pretrained.write_model()
    pretrained.write_checkpoint("mae/step_0.pt", truth=0)
    pretrained.write_checkpoint("mae/step_1000.pt", truth=1)


def gains(folder):
    return pd.read_csv(f"{folder}/stats/pretraining_gain.csv")


def test_true_features_gain_and_random_ones_do_not(lab):
    prepare()
    line = f"run {RUN} --seeds 2 --train-fraction 0.5 1 -c mae/*.pt --from-scratch --output out"
    printed = lab.cortally(line)
    assert printed.status == 0, printed.err
    table = gains("out")
    true, random = table[table["model"] == TRUE], table[table["model"] == RANDOM]
    assert len(true) == len(random) == 4
    assert set(table["level"]) == {"subjects"}
    assert (true["CI_low"] > 0.1).all()
    assert ((random["CI_low"] < 0) & (random["CI_high"] > 0)).all()
    assert "Pretraining helped with 50% and all of the labels." in printed.out
    assert f"{TRUE}, chosen on validation among 2 checkpoints," in printed.out

    for run in lab.runs("train"):  # A replay needs no prediction, of any fraction.
        for file in Path(run.info.artifact_uri.removeprefix("file://")).iterdir():
            file.unlink()
    assert lab.cortally("benchmark --replay out/inputs.json --no-log --output again").status == 0
    pd.testing.assert_frame_equal(gains("again"), table)


@pytest.mark.parametrize(
    "order", [(0, 1), pytest.param((1, 0), marks=pytest.mark.long)], ids=["later", "earlier"]
)
def test_a_benchmark_pairs_a_twin_from_another_command(lab, order):
    prepare(n_subjects=6, split={"kind": "cross_subject", "folds": 2, "val": 0.3})
    line = f"run {RUN} --seeds 1 --train-fraction 0.5"
    for number in order:
        printed = lab.cortally(f"{line} {['-c mae/step_1000.pt', '--random-weights'][number]}")
        assert printed.status == 0, printed.err
        assert "retraining" not in printed.out
    judge = "benchmark --no-figures --no-log --output out"
    assert "A twin with one seed is one draw of random weights" in lab.cortally(judge).out
    assert list(gains("out")["train_fraction"]) == [0.5, 0.5]

    lab.cortally(f"{line} --random-weights --precision float32")
    printed = lab.cortally(f"{judge} --protocol latest")
    assert "they differ in more than their weights" in printed.out
    assert not Path("out/stats/pretraining_gain.csv").exists()


@pytest.mark.long
def test_a_twin_is_tuned_with_as_many_trials_as_its_checkpoint_has(lab):
    prepare(n_subjects=6)
    Path("filters.yaml").write_text(
        Path("filters.yaml").read_text() + "search: {training: {lr: [0.1, 0.05, 0.02]}}"
    )
    line = f"tune {RUN} --seeds 1 -c mae/step_1000.pt"
    assert lab.cortally(f"{line} --trials 2").status == 0
    printed = lab.cortally(f"{line} --trials 1 --from-scratch --output out")
    assert "has 2 trials, so as many are given to filters-random" in printed.err
    assert set(gains("out")["twin"]) == {f"filters-random+{pretrained.PROBE}+tuned"}
    rows = json.loads(Path("out/inputs.json").read_text())["runs"]
    assert [row["tuning_trials"] for row in rows if "filters" in row["model"]] == [2, 2]


def test_a_network_that_loads_weights_unannounced_is_no_twin(lab):
    prepare(n_subjects=3)
    Path("loading.py").write_text(
        "import torch\nfrom torch import nn\nfrom tests.pretrained import Filters\n"
        "def net(n_outputs):\n    body = Filters()\n"
        "    body.load_state_dict(torch.load('mae/step_1000.pt'))\n"
        "    return nn.Sequential(body, nn.Flatten(), nn.Linear(4, n_outputs))"
    )
    line = "run bursts.yaml -m loading:net -c mae/step_0.pt --seeds 1 --from-scratch"
    lab.cortally(line).refused("they are not random", "--from-scratch")

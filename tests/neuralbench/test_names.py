"""NeuralBench's real experiments, with made-up scores in place of their training."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cortally
from cortally.catalog.pretrained import PRESETS
from cortally.workflows.aggregator import LOSS_TO_METRIC

pytestmark = pytest.mark.long

# The extractor of pictures would fetch its model as it is made.
ONSETS = {"name": "EventField", "event_types": "Image", "event_field": "start"}
NO_MODEL = {"data.target": {"=replace=": True, **ONSETS}}


@pytest.fixture
def aggregate(monkeypatch, tmp_path):
    from neuralbench.main import Experiment

    rng = np.random.default_rng(0)

    def made_up(self):
        scores = dict.fromkeys(LOSS_TO_METRIC.values(), rng.uniform(0.3, 0.9))
        if self.brain_model_name == "DummyPredictor":
            scores = dict.fromkeys(scores, 0.2) | {"test/pearsonr": np.nan, "test/bmae": 1.0}
        return scores | {"n_total_params": 1000, "training_time_s": None}

    monkeypatch.setattr(Experiment, "run", made_up)
    monkeypatch.chdir(tmp_path)
    return lambda given: cortally.BenchmarkAggregator(given).run()


def test_every_loss_has_neuralbenchs_headline_but_for_the_papers_retrieval():
    from neuralbench.main import BenchmarkAggregator

    theirs = BenchmarkAggregator.model_fields["loss_to_metric_mapping"].default
    assert theirs | {"ClipLoss": "test/full_retrieval/top5_acc_subject-agg"} == LOSS_TO_METRIC


def test_each_model_is_one_model_on_every_kind_of_task(experiments, aggregate):
    tasks = ["age", "artifact", "mental_imagery", "n170", "sleep_onset", "ssvep", "word"]
    table = aggregate(
        experiments(tasks, model="all") + experiments("ssvep", model="all", dataset="kalunga2016")
    )
    assert sorted(set(table["model"])) == [
        *("ATCNet", "BDTCN", "BIOT", "CBraMod", "CTNet", "Chance", "Deep4Net", "DummyPredictor"),
        *("EEGConformer", "EEGNet", "Handcrafted", "NtBendr", "NtLabram", "NtLunaLarge", "NtReve"),
        *("ShallowFBCSPNet", "SimpleConvTimeAgg"),
    ]
    assert table["dataset"].tolist() == table["data.study.steps.source.name"].tolist()
    core = pd.read_csv("outputs/core/core_results_table.csv", index_col=0, dtype=str)
    wang = table.query("dataset == 'Wang2017Benchmark' and model == 'EEGNet'")["score"].item()
    assert float(core.loc["ssvep", "EEGNet"]) == pytest.approx(100 * wang, abs=1e-3)


def test_pretraining_overlap_is_neuralbenchs(experiments, aggregate):
    from neuralbench.plots._constants import MODEL_DISPLAY_NAMES, PRETRAINING_OVERLAP

    table = aggregate(experiments(["pathology", "ssvep"], model="all_fm", dataset="all"))
    wanted = {
        (row.model, row.dataset)
        for row in table.itertuples()
        if row.dataset in PRETRAINING_OVERLAP[MODEL_DISPLAY_NAMES[row.model]]
    }
    listed = pd.read_csv("outputs/other/pretraining_overlap.csv")
    assert set(zip(listed["model_name"], listed["dataset_name"], strict=True)) == wanted != set()


def test_every_adaptation_has_its_presets_name_on_every_task(experiments, aggregate):
    from neuralbench.registry import ALL_DOWNSTREAM_WRAPPERS

    assert ALL_DOWNSTREAM_WRAPPERS.keys() == PRESETS.keys()
    tasks, given, names = ["mental_imagery", "ssvep"], [], []
    for preset in PRESETS:
        given += experiments(tasks, model="labram", downstream_wrapper=preset)
        names += [f"NtLabram+{preset}".removesuffix("+finetune_mean")] * 2
    assert aggregate(given)["model"].tolist() == names
    assert Path("outputs/core/all_strategies/adaptation_rank_boxplot.png").exists()


def test_folders_workers_and_logging_make_no_second_model(experiments, aggregate, tmp_path):
    elsewhere = {
        "infra.folder": str(tmp_path / "save"),
        "data.study.source.path": str(tmp_path),
        "data.study.source.infra.folder": str(tmp_path / "cache"),
        "data.neuro.infra.folder": str(tmp_path / "cache"),
        "data.neuro.mne_cpus": 4,
        "data.num_workers": 4,
        "trainer_config.enable_progress_bar": False,
        "wandb_config": {"project": "other", "group": "other"},
        "save_test_predictions": True,
        "dummy": {"grid": 2},
    }
    given = experiments("ssvep") + experiments("ssvep", elsewhere, seeds=[34])
    table = aggregate(given)
    assert table[["model", "dataset"]].values.tolist() == [["EEGNet", "Wang2017Benchmark"]] * 2
    given += experiments("ssvep", {"data.neuro.frequency": 60})
    assert aggregate(given)["model"].tolist()[1:] == [
        "EEGNet (frequency=120.0)",
        "EEGNet (frequency=60.0)",
    ]


def test_scores_on_other_test_subjects_are_never_ranked_together(experiments, aggregate):
    other = {"data.study.split.test_random_state": 1}
    given = experiments("ssvep", model="dummy") + experiments("ssvep", other, model="eegnet")
    with pytest.raises(cortally.InputError, match=r"EEGNet on Wang\w+ \(test_random_state=33\)"):
        aggregate(given)


def test_one_task_in_three_modalities_is_three_rankings(experiments, aggregate):
    given = experiments("image", NO_MODEL, model=["eegnet", "dummy"])
    given += experiments("image", NO_MODEL, model=["eegnet", "dummy"], device="meg")
    given += experiments("image", NO_MODEL, model="dummy", device="fmri")
    given += experiments("image", NO_MODEL, model="fmri_mlp", device="fmri", space="mni2fsaverage4")
    table = aggregate(given)
    assert table["dataset"].tolist()[-2:] == ["Chang2019Bold5000"] * 2
    board = pd.read_csv("outputs/stats/leaderboard.csv")
    assert board.groupby("modality")["model"].first().to_dict() == {
        "eeg": "EEGNet",
        "fmri": "FmriMlp",
        "meg": "EEGNet",
    }


def test_a_model_of_emg_may_widen_its_window(experiments, aggregate):
    table = aggregate(experiments("pose", model=["neuropose", "vemg2pose"], device="emg"))
    assert table["data.duration"].tolist() == [5, 5.895]
    assert table["dataset"].tolist() == ["Salter2024Emg2pose"] * 2
    assert table["metric"].tolist() == ["test/mae"] * 2

"""``cortally score``, and its runs in a benchmark beside those of decoding tasks."""

import io
import json
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pytest
import torch

import cortally
from cortally import InputError
from cortally.benchmarks import (
    BenchmarkBase,
    EncodingBenchmark,
    Score,
    Trained,
    ceil_score,
    load_benchmark,
)
from tests.ceilinged.files import SOURCE, write, write_encoding, write_pictures, write_walks
from tests.conftest import installed
from tests.recordings import UNFILTERED, save, write_folder, write_task

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.long
def test_real_encoding_and_forecasting_join_decoding_in_one_benchmark_run(lab, real_data):
    line = "score cvep-encoding physionet-forecasting --format json --data"
    rows = lab.cortally(line, real_data / "eegmmidb").json()
    scores = {(row["benchmark"], row["model"]): row["score"] for row in rows}
    assert scores["physionet-forecasting", "ridge"] > scores["physionet-forecasting", "dummy"] + 0.2
    squares = np.square([0.46, 0.31, 0.37, 0.39]) / [0.86, 0.62, 0.74, 0.71]
    assert scores["cvep-encoding", "stimulus"] == pytest.approx(squares.mean(), abs=0.005)
    task = EXAMPLES / "muse_p300.yaml"
    lab.cortally("score --seeds 1 --format json -m ridge --data", real_data, "--", task).json()

    board = lab.cortally("benchmark --no-figures --format json").by_model("n_runs")
    assert board == {"ridge": 2, "stimulus": 1}
    (run,) = lab.runs("benchmark")
    tree = pd.read_csv(io.BytesIO(lab.artifact(run, "stats/tree.csv")))
    leaves = {node.rpartition(" > ")[2] for node in tree["node"]}
    assert {"cvep-encoding", "physionet-forecasting", "muse_p300", "neural"} <= leaves
    for author in (b"Thielen", b"Schalk", b"Barachant"):
        assert author in lab.artifact(run, "references.bib")
    encoding = lab.runs("score")[0]
    assert encoding.data.tags["cortally.ceiling_kind"] == "variance"
    assert len(json.loads(lab.artifact(encoding, "score.json"))["subjects"]) == 4


@pytest.mark.parametrize(
    ("kept", "cycle"),
    [
        ({}, None),
        ({"crop": [3, None]}, None),
        ({"events": {"last": 7.5}}, None),
        ({"events": {"last": 7.5}}, 1),
    ],
)
def test_responses_meet_their_own_frames_where_an_event_is_cut(tmp_path, monkeypatch, kept, cycle):
    """The simulated response is the stimulus itself, so only its own frames predict it."""
    monkeypatch.chdir(tmp_path)
    courses = np.random.default_rng(0).normal(size=(4, 20 if cycle else 200, 1))
    signal = np.tile(courses, (1, 10 if cycle else 1, 1)).reshape(1, -1) * 1e-5
    raw = mne.io.RawArray(signal, mne.create_info(["O1"], 20, "eeg"), verbose=False)
    save(
        raw.set_annotations(mne.Annotations([0, 10, 20, 30], 10, [*"0123"])), Path("patient-1.fif")
    )
    np.save("heard.npy", courses)
    write(
        "heard.yaml",
        kind="encoding",
        window={"duration": 1, "stride": 1},
        preprocessing=UNFILTERED | {"sfreq": None},
        stimuli={"file": "heard.npy", "sfreq": 20, "cycle": cycle},
        scoring={"lags": [0, 0], "metric": "ridge", "test": ["0"], "ceiling": "none"},
        datasets={"ours": {"source": SOURCE} | kept},
    )
    assert load_benchmark("heard.yaml")("stimulus") == pytest.approx(1)


@pytest.mark.quick
def test_changed_features_replace_their_run_and_the_same_ones_reuse_it(lab):
    names = [f"p{number}.png" for number in range(20)]
    levels, line = write_pictures(names), "score seen.yaml -m light.npz --format json"
    write_encoding("names")
    np.savez("light.npz", items=names, vectors=levels[:, None])
    first = lab.cortally(line).json()
    assert first[0]["score"] == pytest.approx(1, abs=0.1)
    assert lab.cortally(line).json() == first
    Path("seen.yaml").write_text(Path("seen.yaml").read_text() + "parent: [neural, V4]")
    assert lab.cortally(line).json() == first
    assert {run.data.tags["cortally.parents"] for run in lab.runs()} == {"neural > V4"}
    by_name = cortally.score("seen.yaml", dict(zip(names, levels[:, None], strict=True)))
    assert by_name["score"][0] == pytest.approx(first[0]["score"], abs=1e-4)
    with pytest.warns(cortally.CortallyWarning, match=r"p0\.png, p1\.png, p2\.png"):
        assert load_benchmark("seen.yaml")(levels[:, None]) == by_name["score"][0]
    np.savez("light.npz", items=names, vectors=np.resize([0, 1, 1, 0], (20, 1)))
    assert lab.cortally(line).by_model("score")["light"] < 0.1
    assert (
        lab.cortally("benchmark --no-figures --format json").by_model("mean_score")["light"] < 0.1
    )
    lab.cortally("score seen.yaml").refused("cannot be their own features")
    lab.cortally("score seen.yaml -m eegnet").refused("Unknown candidate for encoding")
    lab.cortally("score sen -m eegnet").refused("Unknown benchmark")


def test_the_layers_of_timm_and_transformers_models_see_images(lab):
    timm, transformers = installed("timm"), installed("transformers")
    write_pictures([f"p{number}.png" for number in range(10)])
    write_encoding("image")
    torch.manual_seed(0)
    timm.models.save_for_hf(timm.create_model("test_resnet"), "resnet", safe_serialization=True)
    small = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "image_size": 32}
    transformers.ViTModel(transformers.ViTConfig(**small)).save_pretrained("vit")
    transformers.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained("vit")
    line = "score seen.yaml --format json -m"
    scores = lab.cortally(line, "timm:local-dir:resnet", "--layers", "conv1", "layer4")
    scores = scores.by_model("raw") | lab.cortally(line, "hf:./vit").by_model("raw")
    assert set(scores) == {"resnet[conv1]", "resnet[layer4]", "vit", "dummy"}
    assert min(scores["resnet[conv1]"], scores["vit"]) > 0.5
    lab.cortally(line, "hf:./vit", "--layers", "embedings").refused("Did you mean 'embeddings'")


class Array(np.ndarray):
    """Has the members of brainscore_core's Score that are read, and none of cortally's."""

    def __new__(cls, center, error, **attrs):
        made = np.array([error, center]).view(cls)
        made.coords, made.attrs = {"aggregation": ["error", "center"]}, attrs
        return made


class Foreign:
    identifier, version, parent, bibtex = "Lab2020-pls", 3, "IT", "@misc{lab2020, title={Data}}"
    ceiling = Array(0.8, 0.05)

    def __call__(self, candidate):
        return Array(candidate / 0.8, 0.02, raw=Array(candidate, 0.02), ceiling=self.ceiling)


def test_an_object_with_brain_scores_interface_is_logged_as_it_is(lab):
    table = cortally.score(Foreign(), {"good": 0.6, "poor": 0.2})
    figures = table[["score", "error", "raw", "ceiling"]].to_numpy()
    np.testing.assert_allclose(figures, [[0.75, 0.02, 0.6, 0.8], [0.25, 0.02, 0.2, 0.8]])
    tags = lab.runs("score")[0].data.tags
    assert (tags["cortally.version"], tags["cortally.parents"]) == ("3", "IT")
    cortally.score(Foreign(), {"good": 0.4})
    scores = cortally.load_runs().scores_["Lab2020-pls"].to_dict()
    assert scores == pytest.approx({"good": 0.5, "poor": 0.25})
    with pytest.raises(InputError, match="The score on Lab2020-pls is nan"):
        cortally.score(Foreign(), {"broken": np.nan})
    assert lab.runs("score")[-1].info.status == "FAILED"


def test_subjects_are_logged_as_pseudonyms(lab):
    features = np.random.default_rng(0).normal(size=(40, 2))
    for public in (False, True):
        responses = {"patient-901": np.stack([features, features], axis=1)}
        cortally.score(EncodingBenchmark(f"b{public}", responses, public_names=public), features)
        assert (b"patient-901" in lab.artifact(lab.runs()[-1], "score.json")) is public


def test_a_subclass_keeps_the_kind_of_its_ceiling(lab):
    class Mine(BenchmarkBase):
        def __call__(self, candidate):
            return ceil_score(Score(candidate, metric="pearsonr"), self.ceiling)

    cortally.score(Mine("mine", Score(0.8, bounds="variance"), 1, ["neural", "V4"]), {"a": 0.6})
    (run,) = lab.runs("score")
    assert run.data.metrics["test/ceiled"] == pytest.approx(0.45)
    assert run.data.metrics["test/pearsonr"] == 0.6
    assert run.data.tags["cortally.ceiling_kind"] == "variance"


def test_a_decoding_task_is_a_benchmark_with_the_score_of_its_run(lab):
    write_folder(lab.folder)
    benchmark = load_benchmark(write_task(Path("task.yaml"), metric="auroc"))
    (row,) = lab.cortally("train --task task.yaml -m handcrafted --format json").json()
    assert (benchmark("handcrafted"), benchmark("dummy")) == (row["score"], 0.5)
    assert (benchmark.identifier, benchmark.parent, benchmark.ceiling) == ("task-auroc", "eeg", 1)
    assert cortally.score(benchmark, "handcrafted", n_seeds=1)["run_id"].tolist() == [row["run_id"]]


def test_a_forecast_cannot_beat_the_process_itself(lab):
    write_walks(0.8)
    settings = {"kind": "forecasting", "window": {"duration": 0.1, "stride": 0.1}, "horizon": 0.01}
    write("next.yaml", datasets={"ours": {"source": SOURCE}}, **settings)
    benchmark = load_benchmark("next.yaml")
    # The best forecast explains 0.8², and the last sample 2 × 0.8 − 1.
    assert benchmark("ridge") == pytest.approx(0.64, abs=0.04)
    assert benchmark(Trained(lambda past: 0.8 * past[..., -1:])) == pytest.approx(0.64, abs=0.04)
    assert benchmark("dummy") == pytest.approx(0.6, abs=0.04)
    with pytest.raises(InputError, match=r"Make it \(64, 2, 1\)"):
        benchmark(Trained(lambda past: past))
    assert not benchmark.caveats
    settings |= {"preprocessing": {"lowpass": 20}, "training": {"max_epochs": 1}}
    write("next.yaml", datasets={"ours": {"source": SOURCE}}, **settings)
    printed = lab.cortally("score next.yaml -m tests.small_networks:Small --seeds 2 --format json")
    assert [row["seed"] for row in printed.json()] == [33, 34, 33]
    assert "carry the future into the past" in lab.runs()[0].data.tags["cortally.caveat"]


@pytest.mark.parametrize("kind", ["white", "pink"])
def test_noise_has_its_stated_power(lab, kind):
    write_walks(0)
    write(
        "clean.yaml",
        kind="denoising",
        window={"duration": 0.2, "stride": 0.2},
        preprocessing=UNFILTERED | {"sfreq": None},
        noise={"kind": kind, "snr_db": 10 * np.log10(4).item()},
        datasets={"ours": {"source": SOURCE}},
    )
    benchmark = load_benchmark("clean.yaml")
    assert benchmark("dummy") == pytest.approx(1 - 1 / 4, abs=0.02)
    if kind == "white":
        assert benchmark("ridge") == pytest.approx(4 / 5, abs=0.02)

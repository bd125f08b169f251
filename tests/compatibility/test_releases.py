"""What each release stored, from simulated EEG, still opens and means the same."""

import numpy as np
import pandas as pd
import pytest

import cortally
from cortally.loading import read_benchmark
from tests.compatibility.releases import RELEASES, artifact_names, work_in

EVERY = sorted(path.name for path in RELEASES.iterdir() if path.is_dir())
# A later release may have another order and other intervals, but not other scores.
SCORES = ["mean_score", "mean_normalized", "iqm", "n_runs", "source"]
# These were tested on other data than the rest, which their release did not refuse.
INCOMPARABLE = {"0.1.0": ["own"]}
# A later fix changed how these are fitted.
REFITTED = {"0.1.0": ["handcrafted"]}


@pytest.fixture(params=EVERY)
def old(request, tmp_path, monkeypatch, capsys):
    """A release's working folder, in a place where it was never before."""
    folder = tmp_path / "moved here"
    folder.mkdir()
    lab = work_in(request.param, folder, monkeypatch, capsys)
    lab.incomparable = INCOMPARABLE.get(request.param, [])
    lab.refitted = REFITTED.get(request.param, [])
    return lab


def assert_holds(rows, recorded):
    """A later release may add columns."""
    assert len(rows) == len(recorded)
    for row, wanted in zip(rows, recorded, strict=True):
        for name, value in wanted.items():
            close = pytest.approx(value, rel=1e-12) if isinstance(value, float) else value
            assert row[name] == close, name


def assert_same_leaderboard(rows, old):
    """There is one dataset, so mean ranks only close up where a model is left out."""
    now = pd.DataFrame(rows).set_index("model").sort_index()
    then = pd.DataFrame(old.recorded["leaderboard"]).set_index("model").sort_index()
    then = then.drop(old.incomparable)
    pd.testing.assert_frame_equal(now[SCORES], then[SCORES], rtol=1e-12)
    assert now["mean_rank"].to_dict() == then["mean_rank"].rank().to_dict()


def assert_keeps_names(new, earlier, without=()):
    assert earlier.data.tags.keys() <= new.data.tags.keys()
    assert earlier.data.params.keys() <= new.data.params.keys()
    metrics = {key for key in earlier.data.metrics if set(key.split("/")).isdisjoint(without)}
    assert metrics <= new.data.metrics.keys()


def cache_files(lab):
    """A later release may survey a recording again, since it looks for more."""
    files = (path for path in (lab.folder / "cache").rglob("*.npy") if "surveys" not in path.parts)
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in files}


def test_this_release_has_a_fixture():
    assert cortally.__version__ in EVERY, "Run: python -m tests.compatibility.record_release"


def test_scores_and_predictions_are_read_as_they_were_recorded(old):
    rows = old.cortally("runs --format json").json()
    assert_holds(rows, old.recorded["runs"])
    scores = {row["run_id"]: row["score"] for row in rows}
    assert len(old.recorded["predictions"]) >= 6
    for run_id, fields in old.recorded["predictions"].items():
        predictions = cortally.load_predictions(run_id)
        assert {name: np.asarray(getattr(predictions, name)).tolist() for name in fields} == fields
        stored, computed = cortally.load_scores(run_id)["test"], predictions.scores()
        assert stored["bal_acc"] == scores[run_id]
        stored.pop("loss", None)
        assert {name: computed[name] for name in stored} == pytest.approx(stored, nan_ok=True)
    by_model = {row["model"]: row["score"] for row in rows}
    # The own loop is right on 3 of the 4 examples of each class.
    assert (by_model["own"], by_model["dummy"], by_model["paper"]) == (0.75, 0.5, 0.625)


def test_a_rescored_metric_keeps_its_values_and_direction(old):
    wanted = old.recorded["rescored"]
    again = old.cortally("rescore sklearn.metrics:zero_one_loss --takes labels --better lower")
    assert f"{len(wanted)} already there" in again.out
    benchmark = cortally.load_runs(metric="zero_one_loss", missing="drop-models")
    scores = benchmark.table.dropna(subset="score").set_index("model")["score"].to_dict()
    assert scores == wanted
    assert wanted["own"] == 2 / 8
    ranked = [wanted[model] for model in benchmark.mean_ranks().table["model"]]
    assert ranked == sorted(ranked)
    assert ranked[0] < ranked[-1]


def test_a_damaged_file_is_named_with_its_run(old):
    run_id = next(iter(old.recorded["predictions"]))
    readers = {"predictions.npz": cortally.load_predictions, "metrics.json": cortally.load_scores}
    for name, read in readers.items():
        (path,) = old.folder.glob(f"mlartifacts/*/{run_id}/artifacts/{name}")
        path.write_bytes(path.read_bytes()[:-30])
        with pytest.raises(cortally.InputError, match=f"{name} of the run {run_id} is damaged"):
            read(run_id)


def test_the_same_table_imports_nothing(old):
    assert "0 new, 0 replaced, 1 already there" in old.cortally("import task/published.csv").out


def test_a_replay_gives_the_leaderboard_and_every_name_of_the_benchmark_run(old):
    earlier = old.client.get_run(old.recorded["benchmark"])
    old.client.delete_run(earlier.info.run_id)  # Or the replay would only point to it.
    replayed = old.cortally("benchmark --format json --replay", earlier.info.run_id).json()
    assert_same_leaderboard(replayed, old)
    new = old.runs("benchmark")[-1]
    assert new.info.start_time != earlier.info.start_time
    assert_keeps_names(new, earlier, without=old.incomparable)
    assert set(old.recorded["report"]) <= set(artifact_names(old.folder, new.info.run_id))


def test_a_replay_of_the_sweep_gives_its_logged_scores_and_mean_ranks(old):
    earlier = old.runs("benchmark")[0]
    line = "benchmark --no-log --output out --format json --replay"
    rows = old.cortally(line, earlier.info.run_id).json()
    assert {row["model"] for row in rows} == {"eegnet", "handcrafted", "ridge"}
    for row in rows:
        for name in ("mean_rank", "mean_normalized", "iqm"):
            assert row[name] == earlier.data.metrics[f"{name}/{row['model']}"]


def test_a_replay_resamples_the_test_subjects_without_the_store(old):
    of_the_sweep = old.runs("benchmark")[0].info.run_id
    replayed, _ = read_benchmark(of_the_sweep, old.uri)
    live = cortally.load_runs(models=replayed.models_, filter="tags.`cortally.kind` = 'train'")
    wanted = live.differences(level="subjects").table
    for path in old.folder.rglob("predictions.npz"):
        path.unlink()
    pd.testing.assert_frame_equal(replayed.differences(level="subjects").table, wanted)


def test_the_runs_give_the_same_leaderboard(old):
    line = "benchmark --no-log --no-figures --output out --format json"
    if old.incomparable:
        old.cortally(line).refused("different test sets", *old.incomparable)
        line += " --missing drop-models"
    assert_same_leaderboard(old.cortally(line).json(), old)


def test_the_same_sweep_trains_only_what_a_fix_changed(old):
    before = {run.info.run_id for run in old.runs("train")}
    printed = old.cortally(old.recorded["sweep"], "--format", "json")
    recorded = {row["model"]: row["mean_score"] for row in old.recorded["leaderboard"]}
    assert printed.by_model("mean_score") == {
        model: recorded[model] for model in ("eegnet", "handcrafted", "ridge")
    }
    now = {run.info.run_id: run.data.tags["cortally.model"] for run in old.runs("train")}
    assert before <= now.keys()
    assert [now[run_id] for run_id in now.keys() - before] == old.refitted


def test_training_again_preprocesses_nothing_and_gives_the_same_run(old):
    (earlier,) = (run for run in old.runs("train") if run.data.tags["cortally.model"] == "ridge")
    old.client.delete_run(earlier.info.run_id)
    cached, known = cache_files(old), {run.info.run_id for run in old.runs()}
    assert {path.parts[-3] for path in cached} == {"signals", "windows"}
    assert old.cortally("train --task task/simulated.yaml --model ridge --seed 33").status == 0
    assert cache_files(old) == cached

    (new,) = (run for run in old.runs() if run.info.run_id not in known)
    assert new.data.tags["cortally.key"] == earlier.data.tags["cortally.key"]
    for later in ("cortally.rescored.zero_one_loss", "cortally.direction.zero_one_loss"):
        del earlier.data.tags[later]
    del earlier.data.tags["mlflow.parentRunId"], earlier.data.metrics["test/zero_one_loss"]
    assert_keeps_names(new, earlier)
    files = [set(artifact_names(old.folder, run.info.run_id)) for run in (earlier, new)]
    assert files[0] <= files[1]
    predictions = cortally.load_predictions(new.info.run_id)
    recorded = old.recorded["predictions"][earlier.info.run_id]
    assert predictions.y_true.tolist() == recorded["y_true"]
    np.testing.assert_allclose(predictions.y_score, recorded["y_score"], atol=1e-4)


def test_cached_signals_serve_windows_that_were_never_cut(old):
    cached = cache_files(old)
    task = old.folder / "task/simulated.yaml"
    task.write_text(task.read_text().replace("duration: 1,", "duration: 0.5,"))
    assert old.cortally("run task/simulated.yaml -m ridge --prepare").status == 0
    now = cache_files(old)
    assert {path.parts[-3] for path in now if now[path] != cached.get(path)} == {"windows"}


def test_a_cache_of_a_newer_format_is_neither_read_nor_touched(old):
    (known,) = (old.folder / "cache").glob("v*")
    known.rename(known.with_name("v999"))
    newer = cache_files(old)
    assert old.cortally("run task/simulated.yaml -m ridge --prepare").status == 0
    assert len(cache_files(old)) == 2 * len(newer)
    assert newer.items() < cache_files(old).items()

"""The parts of a sweep, and the benchmark of stored runs, from Python."""

import pytest

import cortally
from tests.recordings import write_folder, write_task

pytestmark = pytest.mark.quick


def test_a_sweep_is_listed_prepared_and_tried_without_a_benchmark(lab):
    write_folder(lab.folder / "data", 6)
    task, common = write_task(lab.folder / "task.yaml"), {"data": "data", "n_seeds": 2}
    planned = cortally.run(task, "ridge", dry_run=True, **common)
    ridge = planned[planned["model"] == "ridge"]
    assert (list(ridge["seed"]), set(ridge["status"])) == ([33, 34], {"to train"})
    assert cortally.run(task, "ridge", prepare=True, **common) is None
    lab.log("other", "task", 0.5)
    with pytest.raises(cortally.InputError, match="without `retry`"):
        cortally.run(task, "ridge", retry=True, **common)
    tried = cortally.run(task, "ridge", debug=True, **common)
    assert list(tried["run_id"]) == [run.info.run_id for run in lab.runs("debug")]
    assert len(tried) == 1
    assert not lab.runs("benchmark")


def test_judge_ranks_stored_runs_and_replays_them(lab):
    lab.log_all(
        {
            "good": {"a": [0.8, 0.9], "b": [0.7, 0.7]},
            "poor": {"a": [0.5, 0.6], "b": [0.6, 0.6]},
            "left out": {"a": [0.9, 0.9]},
        }
    )
    with pytest.raises(cortally.IncompleteBenchmarkError):
        cortally.judge()
    judgement = cortally.judge(models=["good", "poor"], figures=False)
    board = judgement.leaderboard.set_index("model")["mean_normalized"].to_dict()
    assert board == pytest.approx({"good": 0.775, "poor": 0.575})
    assert [run.info.run_id for run in lab.runs("benchmark")] == [judgement.run_id]
    again = cortally.judge(replay=judgement.run_id, log=False, output="again")
    assert again.verdict == judgement.verdict
    assert (again.report.is_file(), again.run_id) == (True, None)

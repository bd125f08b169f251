"""One model against an imported leaderboard of simulated scores."""

import pytest

import cortally
from cortally.base.errors import InputError
from cortally.mlproject.plan import jobs_of
from cortally.workflows import adaptive
from tests.recordings import write_folder, write_task
from tests.tables import frame

TASKS = [f"t{number}" for number in range(8)]
RUN = f"run {' '.join(f'{task}.yaml' for task in TASKS)} --data data --seeds 1 --no-figures"
ADAPTIVE = f"{RUN} --adaptive -m ridge"


@pytest.fixture(autouse=True)
def tasks(lab):
    write_folder(lab.folder / "data")
    for task in TASKS:
        write_task(lab.folder / f"{task}.yaml")


def trained(lab):
    return [run.data.tags["cortally.task"] for run in lab.runs("train")]


def import_board(lab, seconds):
    rows = frame({name: [0.6 - 0.02 * i] * 8 for i, name in enumerate("abc")}, "bal_acc", TASKS)
    rows["training_time_s"] = rows["task"].map(dict(zip(TASKS, seconds, strict=True)))
    rows.assign(dataset="ours").to_csv("board.csv", index=False)
    assert lab.cortally("import board.csv").status == 0


def test_it_stops_when_the_place_is_settled_and_goes_on_from_finished_runs(lab):
    import_board(lab, [8, 7, 6, 5, 4, 3, 2, 1])
    done = lab.cortally(ADAPTIVE)
    assert done.status == 0, done.err
    order = trained(lab)
    assert 3 <= len(order) < 8
    assert order == TASKS[::-1][: len(order)]
    assert (
        f"Estimated from {len(order)} of 8 datasets, ridge will have a mean rank of 1." in done.out
    )
    assert "and place 1 of 4 by mean rank." in done.out
    assert "the place of ridge by mean rank is settled" in done.out
    (stopped,) = lab.runs("benchmark")
    metrics = stopped.data.metrics
    assert metrics["estimated_mean_rank_low/ridge"] == 1 < metrics["estimated_mean_rank_high/ridge"]
    assert "mean_rank/ridge" not in metrics
    (line,) = (line for line in done.out.splitlines() if line.startswith("Estimated from"))
    assert f"1.00 to {metrics['estimated_mean_rank_high/ridge']:.2f})" in line
    replayed = lab.cortally("benchmark --no-log --output out --replay", stopped.info.run_id)
    assert line in replayed.out.splitlines()

    assert lab.cortally(ADAPTIVE).status == 0
    assert trained(lab) == order
    left = lab.cortally("plan ridge --format json").json()
    assert [row["task"] for row in left] == TASKS[::-1][len(order) :]


def test_the_budget_leaves_out_what_is_too_costly(lab):
    import_board(lab, [1e12] * 7 + [1])
    lab.cortally(ADAPTIVE, "--budget", "0.5s").refused("Raise --budget", status=1)
    tasks = [f"{task}.yaml" for task in TASKS]
    found = cortally.run(
        tasks, "ridge", n_seeds=1, data="data", adaptive=True, budget=60, figures=False
    )
    assert trained(lab) == ["t7"]
    assert found.answers[0].startswith("Estimated from 1 of 8 datasets")
    assert any("none fits what is left of the budget" in note for note in found.notes)


def test_a_dataset_that_cannot_be_read_is_passed_over_but_not_all_are_tried(lab):
    import_board(lab, [8, 7, 6, 5, 4, 3, 2, 1])
    lab.cortally(ADAPTIVE, "--data", "nowhere").refused("on the first 3 datasets", status=1)
    write_task(lab.folder / "t7.yaml", {"source": {"pattern": "nobody-{subject}.*"}})
    done = lab.cortally(ADAPTIVE)
    assert done.status == 1
    assert trained(lab)[:3] == ["t6", "t5", "t4"]
    assert "Failed, and so missing: ours:" in done.out
    assert "Estimated from" in done.out


def test_a_failure_in_the_report_names_the_commands_flag(lab, monkeypatch):
    def refuse_the_first(cells, selection):
        monkeypatch.setattr(adaptive, "jobs_of", jobs_of)
        raise InputError("Use `workers=1`.")

    import_board(lab, [1e12] * 6 + [1, 1])
    monkeypatch.setattr(adaptive, "jobs_of", refuse_the_first)
    done = lab.cortally(ADAPTIVE, "--budget", "1h", "--output", "report")
    assert done.status == 1
    assert "ours: Use --workers 1." in (lab.folder / "report/report.html").read_text()


def test_on_validation_scores_no_test_score_is_shown(lab):
    for model, val in (("a", 1.0), ("b", 0.6)):
        for task in TASKS[:2]:
            run_id = lab.log(model, task, 0.123, dataset="ours")
            lab.client.log_metric(run_id, "val_fair/bal_acc", val)
    done = lab.cortally(ADAPTIVE, "--split", "val")
    assert done.status == 0, done.err
    assert sorted(trained(lab)) == TASKS[:2]
    assert "seed 33: finished." in done.err
    assert "0.123" not in done.out
    assert "These are validation scores" in done.out
    assert "Not run, since no other model has a score there: t2 / ours, t3 / ours" in done.out
    assert "mean_rank/ridge" in lab.runs("benchmark")[0].data.metrics


def test_refusals_train_nothing(lab):
    lab.log("a", "elsewhere", 0.5)
    lab.cortally(ADAPTIVE).refused("no rank to settle")
    lab.cortally(ADAPTIVE, "logistic").refused("places one model")
    lab.cortally(ADAPTIVE, "--budget", "30").refused("with its unit")
    lab.cortally(ADAPTIVE, "--shuffle-labels").refused("true labels")
    lab.cortally(RUN, "--budget", "1h").refused("belong to --adaptive")
    assert len(lab.runs()) == 1

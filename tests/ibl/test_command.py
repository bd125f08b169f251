"""``cortally ibl``, on simulated predictions."""

import io
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from cortally.ibl.tasks import TASKS
from tests.ibl.files import Folders

SKILLS = {"good": 1.0, "poor": 0.1}
WHEEL, REGION = "ts1-wheel_speed", "ts3-unit_cosmos"


def test_the_originals_tables_are_printed_without_heavy_libraries(real_tables):
    root = real_tables / "ibl"
    code = (
        "import sys; from cortally.cli import main; status = main(sys.argv[1:]); "
        "assert not {'torch', 'mlflow', 'matplotlib', 'sklearn'} & set(sys.modules); exit(status)"
    )
    flags = ["--pred_dir", root / "predictions", "--gt_dir", root / "ground_truth", "--all-metrics"]
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", code, "ibl", *flags], capture_output=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout == (root / "expected/cli.txt").read_bytes()


@pytest.mark.quick
def test_the_method_and_level_reach_the_ranks(lab, real_tables):
    root = real_tables / "ibl"

    def overall(flags):
        line = f"ibl --format json {flags} --pred-dir"
        rows = lab.cortally(line, root / "predictions", "--gt-dir", root / "ground_truth").json()
        return {row["label"]: row["overall"] for row in rows}

    assert overall("") == {"medium": 1.5, "strong": 1.25, "weak": 3}
    assert overall("--method naive") == {"medium": 1.75, "strong": 1.25, "weak": 3}
    assert overall("--alpha 1e-12") == {"medium": 1, "strong": 1, "weak": 1}


def test_all_eleven_tasks(lab):
    flags = Folders(lab.folder).simulate(TASKS, SKILLS).flags
    rows = lab.cortally("ibl --format json", *flags).json()
    ranks = {(row["label"], row["task"]): row["rank"] for row in rows}
    assert ranks == {(label, task): 1 + (label == "poor") for label in SKILLS for task in TASKS}
    text = lab.cortally("ibl --all-metrics", *flags).out
    assert "Isocortex/recall" in text
    assert "…" not in text
    text = lab.cortally("ibl --per-recording", *flags).out
    assert all(title in text for title in ("TS1 Scoring", "TS2 Scoring", "TS3 Per-Class: good"))
    rows = lab.cortally("ibl --per-recording --format json", *flags).json()
    assert min(row["mean"] for row in rows if row["metric"] == "r2") < 0
    assert not lab.runs()


def test_bad_files_stop_the_ranking_unless_skipped(lab):
    folders = Folders(lab.folder).simulate([WHEEL], SKILLS)
    (folders.pred / f"good/{WHEEL}/b/seed_44.safetensors").write_bytes(b"cut")
    lab.cortally("ibl --log", *folders.flags).refused(f"good/{WHEEL}/b/seed_44", "--skip-bad")
    done = lab.cortally("ibl --skip-bad", *folders.flags)
    assert done.status == 1
    assert "Not scored: good/" in done.err
    assert "good has no overall rank, and its means cover less than the others'" in done.err
    assert "│            1.00 │      -- │      1/2 │" in done.out
    lab.cortally("ibl --skip-bad --log", *folders.flags).refused("good on", "seed 44", "--missing")
    assert not lab.runs()


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--pred_dir absent --gt_dir gt", "absent is not a folder"),
        ("--pred_dir gt --gt_dir pred", "There is no seed_*.safetensors"),
        ("--pred_dir pred --gt_dir pred", "ground_truth.safetensors cannot be read"),
        ("--pred_dir pred --gt_dir gt --alpha 5", "alpha must lie"),
        ("--pred_dir pred --gt_dir gt --experiment x", "Add --log"),
    ],
)
def test_bad_arguments(lab, flags, phrase):
    Folders(lab.folder).simulate([WHEEL], SKILLS, "a", [43])
    lab.cortally(f"ibl {flags}").refused(phrase)


def test_departures_from_the_protocol_are_named(lab):
    folders = Folders(lab.folder).simulate([WHEEL], SKILLS, seeds=[42])
    for label in SKILLS:
        shutil.rmtree(folders.pred / label / WHEEL / "b")
    done = lab.cortally("ibl", *folders.flags)
    assert done.status == 0
    for phrase in ("Seed 42 is counted", "1 of the 2 recordings", "A single seed decided"):
        assert done.err.count(phrase) == 1


def test_logging_makes_runs_once_and_a_benchmark_run(lab):
    folders = Folders(lab.folder).simulate([WHEEL, REGION], SKILLS, seeds=[43, 44])
    lab.log("stranger", "other task", 0.5)
    line = "ibl --log --no-figures --format json --method naive --output out"
    done = lab.cortally(line, *folders.flags)
    assert "Runs: 12 new" in done.err
    printed = {(row["label"], f"score/{row['task']}"): row["mean"] for row in done.json()}
    logged = {
        (run.info.run_name, key): value
        for run in lab.runs("summary")
        for key, value in run.data.metrics.items()
        if key.startswith("score/")
    }
    assert logged == pytest.approx(printed)
    (benchmark,) = lab.runs("benchmark")
    assert benchmark.data.params["cortally.step_down"] == "naive"
    ranks = pd.read_csv(io.BytesIO(lab.artifact(benchmark, "stats/step_down_ranks.csv")))
    assert ranks["overall"].tolist() == [1, 2]
    assert b"@misc{iblbwb2026," in lab.artifact(benchmark, "references.bib")
    assert str(lab.folder) not in str([run.data for run in lab.runs("import")])
    poor = next(run.data for run in lab.runs("import") if run.info.run_name == f"poor {WHEEL}")
    assert poor.metrics["unclipped/r2"] < poor.metrics["test/r2"] == 0 < poor.metrics["test/mae"]

    folders.simulate([WHEEL], {"good": 0.9}, "a", [43])
    (folders.pred / f"poor/{WHEEL}/b/seed_44.safetensors").unlink()
    done = lab.cortally(line, "--missing", "ignore", *folders.flags)
    assert "Runs: 0 new, 1 replaced, 10 already there" in done.err
    scores = pd.read_csv(lab.folder / "out/scores.csv").query("model == 'poor' and task == @WHEEL")
    assert scores["seed"].tolist() == [43, 43]


def test_another_submissions_model_of_the_same_name_is_not_replaced(lab):
    folders = Folders(lab.folder).simulate([REGION], {"net": 1.0}, seeds=[43])
    line = f"ibl --log --no-figures --gt_dir {folders.gt.name} --pred_dir"
    assert lab.cortally(line, folders.pred).status == 0
    folders.simulate([REGION], {"net": 0.1}, seeds=[43])
    theirs = folders.pred.rename(lab.folder / "jones")
    lab.cortally(line, theirs).refused("net (in pred)", "--keep-apart", "--same-source")
    assert "1 new, 0 replaced" in lab.cortally(line, theirs, "--keep-apart").err
    assert {run.data.tags["cortally.model"] for run in lab.runs("import")} == {"net", "net (jones)"}
    assert "0 new, 1 replaced" in lab.cortally(line, theirs, "--same-source").err


def test_the_report_needs_no_store(lab):
    folders = Folders(lab.folder).simulate([WHEEL, REGION], SKILLS)
    shutil.rmtree(folders.pred / "good" / REGION)
    line = "ibl --no-figures --output out"
    lab.cortally(line, *folders.flags).refused(f"good on {REGION}", "--missing")
    assert lab.cortally(line, "--missing", "drop-models", *folders.flags).status == 0
    assert pd.read_csv("out/stats/leaderboard.csv")["model"].tolist() == ["poor"]
    assert not lab.runs()

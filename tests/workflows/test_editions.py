"""Published scores are ranked only beside runs of their own edition of a dataset."""

import json
from importlib.resources import files

import mne
import numpy as np
import pandas as pd
import pytest

import cortally
from cortally import CortallyError
from cortally.catalog import read_task
from cortally.catalog.editions import CHANGES, COUNTS
from cortally.catalog.fixes import FIXES
from cortally.mlproject.options import Selection
from cortally.mlproject.selection import posed_problems
from cortally.scores.published import is_incomparable
from tests.simulated.folders import CHANNELS, write_table

TASK, ZYMA = "eeg/mental_arithmetic", "Zyma2019Electroencephalograms"
# The seconds of rest in the real files. All others have 182, and each task file has 62.
REST = {4: 170, 10: 188, 31: 80}
TODAY = "36 subjects, 1707 windows, 1007 of them for training"
PUBLISHED = f"""\
task,dataset,metric,model,mean,std
mental_arithmetic,{ZYMA},bal_acc,REVE,0.739,0.01
mental_arithmetic,{ZYMA},bal_acc,Dummy,0.5,0
"""


@pytest.fixture(scope="module")
def eegmat(tmp_path_factory):
    """Simulated signals with the real files' names and lengths."""
    root, rng = tmp_path_factory.mktemp("eegmat"), np.random.default_rng(0)
    info = mne.create_info([*CHANNELS[:2], "ECG ECG"], 160, "eeg")
    for subject in range(36):
        for label, seconds in ((1, REST.get(subject, 182)), (2, 62)):
            raw = mne.io.RawArray(rng.normal(0, 1e-5, (3, seconds * 160)), info, verbose="error")
            raw.export(root / f"Subject{subject:02}_{label}.edf", verbose="error")
    people = [(f"Subject{subject:02}", 20) for subject in range(36)]
    write_table(root / "subject-info.csv", ("Subject", "Age"), *people, separator=",")
    return root


def without(subject, eegmat, folder):
    folder.mkdir()
    for path in eegmat.iterdir():
        if not path.name.startswith(subject):
            (folder / path.name).symlink_to(path)
    return folder


def edition(lab, data, flags=""):
    (checked,) = lab.cortally(f"check {TASK} --format json {flags} --data", data).json()
    return checked["facts"]["edition"], " ".join(own["text"] for own in checked["findings"])


def scores(*rows):
    """Each row is a model, a task, a dataset, whether it is published, and its edition."""
    table = pd.DataFrame(rows, columns=["model", "task", "dataset", "source", "edition"])
    source = table["source"].map({True: "published", False: None})
    return table.assign(source=source, metric="bal_acc", score=np.linspace(0.6, 0.8, len(table)))


def ranked(table, **options):
    kept = cortally.load_df(table, missing="ignore", **options).table
    return sorted(kept["model"] + " " + kept["dataset"].str[:4])


N170 = ("n170", "Kappenman2021ErpN170")
BOTH = [("REVE", *N170, True, None), ("mine", *N170, False, "paper")]


def test_the_counts_are_the_papers(real_tables):
    theirs = pd.read_csv(real_tables / "neuralbench_run" / "paper_window_counts.csv")
    rows = theirs[["subjects", "windows", "train_windows"]].itertuples(index=False, name=None)
    names = theirs["device"].str.lower() + "/" + theirs["task"].str.lower().str.replace(" ", "_")
    names = names.replace("eeg/error-related_negativity", "eeg/ern")
    ours = {task: own for (task, _), own in COUNTS.items() if own.windows}
    assert ours["meg/typing"].subjects == 19  # Four of the paper's 23 are people who came back.
    ours["meg/typing"] = ours["meg/typing"]._replace(subjects=23)
    assert ours == dict(zip(names, rows, strict=True))
    for (task, dataset), own in COUNTS.items():
        assert (read_task(task).spec.core == dataset) == bool(own.windows)
    assert CHANGES.keys() <= COUNTS.keys()


def test_check_tells_the_papers_edition_by_its_counts_and_its_subjects(lab, eegmat):
    paper = "that of NeuralBench's paper"
    assert edition(lab, eegmat)[0].startswith(TODAY)
    assert edition(lab, eegmat, "--edition paper")[0] == paper
    assert "another split" in edition(lab, eegmat, "--edition paper --folds 5")[0]
    papers = without("Subject00", eegmat, lab.folder / "a")
    for flags in ("", "--edition paper"):
        found, findings = edition(lab, papers, flags)
        assert found == paper
        assert "this copy" not in findings
    found, findings = edition(lab, without("Subject01", eegmat, lab.folder / "b"))
    assert found.startswith("35 subjects, 1659 windows, 986 of them for training, but not as")
    assert "this copy" in findings


def test_a_run_is_ranked_beside_published_scores_only_in_the_papers_edition(lab, eegmat):
    (lab.folder / "a.csv").write_text(PUBLISHED)
    lab.cortally("import a.csv")
    options = {"data": eegmat, "n_seeds": 1, "figures": False}
    cortally.run(TASK, "dummy", **options)
    lab.cortally("benchmark").refused(TODAY, "1659 windows", "Subject00", "--edition paper")
    alone = lab.cortally("benchmark -m dummy --no-figures --format json")
    assert alone.by_model("n_runs") == {"dummy": 1}

    cortally.run(TASK, "dummy", edition="paper", **options)
    editions = [run.data.tags["cortally.edition"] for run in lab.runs("train")]
    assert editions == [TODAY, TODAY, "paper", "paper"]
    bench = cortally.load_runs()
    local = bench.table.query("model == 'dummy'")
    assert local["edition"].tolist() == ["paper"]
    assert bench.calibration().table["flagged"].tolist() == [False]


def test_a_task_file_with_other_labels_is_not_the_papers_edition(lab, eegmat):
    text = (files("cortally.catalog") / "tasks" / f"{TASK}.yaml").read_text()
    for task, is_papers in ((text, True), (text.replace("{1: rest, 2:", "{2: rest, 1:"), False)):
        (lab.folder / "mental_arithmetic.yaml").write_text(task)
        line = "check mental_arithmetic.yaml --edition paper --format json --data"
        (checked,) = lab.cortally(line, eegmat).json()
        assert checked["facts"]["edition"].startswith("that of") == is_papers


def test_imported_folds_are_one_edition(lab, eegmat):
    cortally.run(TASK, "dummy", data=eegmat, folds=5, n_seeds=1, figures=False, output="out")
    lab.cortally("import out/scores.csv --experiment theirs")
    table = cortally.load_runs("theirs").table
    assert table.query("model == 'dummy'")["fold"].tolist() == [0, 1, 2, 3, 4]


def test_the_aggregators_table_and_a_printed_row_state_their_edition(lab, eegmat):
    experiments = [cortally.Experiment(task=TASK, model="dummy", data=eegmat)]
    cortally.BenchmarkAggregator(experiments, debug=True).run()
    assert pd.read_csv("outputs/scores.csv")["edition"].tolist() == [TODAY]
    (row,) = lab.cortally(f"train --task {TASK} -m dummy --format json --data", eegmat).json()
    assert row["edition"] == TODAY


def test_the_papers_edition_is_refused_where_it_cannot_be_run(lab):
    def posed(*names):
        return posed_problems(Selection(edition="paper"), [read_task(name) for name in names])

    with pytest.raises(CortallyError, match="counted nine patients twice"):
        posed("eeg/parkinsons_diagnosis")
    with pytest.warns(match="cannot be run of Singh2021Timing"):
        (problem,) = posed("eeg/parkinsons_diagnosis", "eeg/n170")
    assert problem == read_task("eeg/n170").problems()[0]
    with pytest.raises(CortallyError, match="edition 'old'"):
        Selection(edition="old")
    (lee,) = posed_problems(
        Selection(edition="paper", datasets=["Lee2019EegMi"]), [read_task("eeg/motor_imagery")]
    )
    assert lee.dataset.where["session"].only == ("2",)


@pytest.mark.parametrize(
    ("pair", "local", "theirs", "is_ranked"),
    [
        (("p3", "Schreuder2010New"), "paper", None, True),
        (("p3", "Schreuder2010New"), None, None, True),
        (("p3", "Schreuder2010New"), "20 subjects", None, False),
        (("p3", "Schreuder2010New"), "20 subjects", "20 subjects", True),
        (("mental_arithmetic", ZYMA), None, None, False),
        (("mental_arithmetic", ZYMA), "Paper", None, True),
        (("mental_arithmetic", ZYMA), "paper", TODAY, False),
        (("sleep_arousal", "Ghassemi2018You"), None, None, False),
        (("sleep_stage", "Ghassemi2018You"), None, None, True),
        (("mental_arithmetic", "mental_arithmetic"), TODAY, None, False),
        (("mental_arithmetic", "mental_arithmetic"), "paper", None, True),
        (("mental_arithmetic", "Lab1"), None, None, True),
        ((ZYMA, ZYMA), TODAY, None, False),
        ((ZYMA, ZYMA), "paper", None, True),
        (("own", "Lab1"), "v2", "v1", False),
        (("own", "Lab1"), "v2", None, True),
    ],
)
def test_a_dataset_whose_editions_differ_is_left_out(pair, local, theirs, is_ranked):
    table = scores(*BOTH, ("REVE", *pair, True, theirs), ("mine", *pair, False, local))
    assert len(ranked(table)) == (4 if is_ranked else 2)


def test_the_side_that_was_not_asked_for_gives_way():
    zyma = ("mental_arithmetic", ZYMA)
    table = scores(*BOTH, ("REVE", *zyma, True, None), ("mine", *zyma, False, TODAY))
    assert [own for own in ranked(table, models=["mine"]) if "Zyma" in own] == ["mine Zyma"]
    theirs = ranked(table, models=["REVE (published)"])
    assert [own for own in theirs if "Zyma" in own] == ["REVE (published) Zyma"]


def test_a_model_that_lacks_the_edition_is_told_why():
    zyma = ("mental_arithmetic", ZYMA)
    rows = [("REVE", *zyma, True, None), ("a", *zyma, False, "paper"), ("b", *zyma, False, TODAY)]
    assert ranked(scores(*rows)) == ["REVE (published) Zyma", "a Zyma"]
    with pytest.raises(CortallyError, match=r'No score of b can be .* `edition="paper"`'):
        ranked(scores(*rows), models=["a", "b", "REVE (published)"])
    rows += [("REVE", *N170, True, None), ("a", *N170, False, None), ("b", *N170, False, None)]
    with pytest.raises(CortallyError, match=r"b on Zyma\w+ has only scores of another edition"):
        cortally.load_df(scores(*rows))
    assert cortally.load_df(scores(*rows), missing="drop-datasets").datasets_ == [N170[1]]


@pytest.mark.parametrize("name", ["REVE (published)", "LUNA (published, not comparable)"])
def test_an_exported_published_row_stays_published_when_imported_as_ones_own(lab, name):
    zyma = ("mental_arithmetic", ZYMA)
    table = scores((name, *zyma, True, None), ("mine", *zyma, False, TODAY))
    table.to_csv("a.csv", index=False)
    lab.cortally("import a.csv --own")
    lab.cortally("benchmark").refused("Subject00")


def test_a_report_of_the_first_release_is_replayed_without_the_other_edition(lab):
    zyma = ("mental_arithmetic", ZYMA)
    table = scores(("REVE", *zyma, True, None), ("mine", *zyma, False, "paper"))
    cortally.load_df(table).report("out", figures=False)
    inputs = json.loads((lab.folder / "out/inputs.json").read_text())
    for row in inputs["runs"]:
        del row["edition"]
    (lab.folder / "old.json").write_text(json.dumps(inputs | {"cortally": "0.1.0"}))
    printed = lab.cortally("benchmark --replay old.json --format json")
    assert printed.by_model("mean_score") == {"mine": 0.8}
    assert "Left out the published scores on mental_arithmetic" in printed.err


def test_a_source_marks_a_published_row_in_any_letter_case():
    table = scores(*BOTH).assign(source=["Published", None])
    assert ranked(table) == ["REVE (published) Kapp", "mine Kapp"]


def test_a_table_that_states_two_editions_is_refused_even_without_sources():
    def table(*editions):
        rows = zip("abc", editions, strict=True)
        return scores(*((model, *N170, False, own) for model, own in rows))

    assert len(ranked(table("paper", "Paper", None))) == 3
    with pytest.raises(CortallyError, match="editions of the dataset: 'paper'; '20 subjects'"):
        ranked(table("paper", "20 subjects", None))


def test_two_sources_of_different_editions_are_not_ranked_together():
    zyma = ("mental_arithmetic", ZYMA)
    table = scores(("REVE", *zyma, True, None), ("New", *zyma, True, TODAY))
    assert ranked(table) == ["REVE Zyma"]


def test_the_papers_luna_and_bendr_are_marked_and_calibrate_nothing(lab):
    rows = [(name, *N170, True, None) for name in ("LUNA", "BENDR", "REVE")]
    rows += [(name, *N170, False, "paper") for name in ("luna", "reve")]
    bench = cortally.load_df(scores(*rows))
    scores(*rows).to_csv("a.csv", index=False)
    printed = lab.cortally("report a.csv --missing ignore --no-figures --format json")
    assert "LUNA (published) are not comparable" in printed.err
    sources = pd.Series(printed.by_model("source"))
    assert sorted(sources.index[sources == "published, not comparable"]) == [
        "BENDR (published)",
        "LUNA (published)",
    ]
    assert sources["REVE (published)"] == "published, unchecked"
    assert bench.calibration().table["model"].tolist() == ["reve"]
    seizure = [
        ("REVE", "seizure", "Dan2023Bids", True, None),
        ("reve", "seizure", "Dan2023Bids", False, None),
    ]
    both = cortally.load_df(scores(*rows, *seizure), missing="ignore")
    assert both.calibration().table["dataset"].tolist() == [N170[1]]


@pytest.mark.parametrize(
    ("pair", "stated", "is_marked"),
    [
        (N170, {"edition": "paper"}, True),
        (("n170", "n170"), {}, True),
        (N170, {"edition": "20 subjects"}, False),
        (N170, {"edition": "paper", "protocol": "0f3a"}, False),
        (("own", "Lab"), {}, False),
    ],
)
def test_only_the_papers_luna_is_marked(pair, stated, is_marked):
    table = scores(("LUNA", *pair, True, None), ("luna", *pair, False, None)).assign(**stated)
    assert is_incomparable(table).tolist() == [is_marked, False]


def test_the_mark_is_in_tables_with_a_column_for_each_model_or_a_row_for_each_pair(lab):
    pairs = [N170, ("ssvep", "Kalunga2016Online")]
    models = [("LUNA", True), ("REVE", True), ("mine", False)]
    table = scores(*((model, *pair, theirs, None) for model, theirs in models for pair in pairs))
    table.to_csv("a.csv", index=False)
    lab.cortally("report a.csv --no-figures --output out")
    names = {"LUNA (published, not comparable)", "REVE (published)", "mine"}
    for stem in ("core_results_table", "core_rank_table"):
        assert names < set(pd.read_csv(f"out/core/{stem}.csv"))
    compared = pd.read_csv("out/stats/differences.csv")
    assert {*compared["model_a"], *compared["model_b"]} == names


@pytest.mark.parametrize(
    ("n_train", "n_splits", "n_datasets"), [(134_190, 1, 2), (120_000, 1, 1), (134_190, 5, 1)]
)
def test_a_run_without_the_tag_is_known_by_its_training_windows_and_folds(
    lab, n_train, n_splits, n_datasets
):
    pairs = [N170, ("p3", "Schreuder2010New")]
    scores(*(("REVE", *pair, True, None) for pair in pairs)).to_csv("a.csv", index=False)
    lab.cortally("import a.csv")
    for (task, dataset), count in zip(pairs, (7680, n_train), strict=True):
        tags = {"dataset": dataset, "definition": "0", "fixes_known": len(FIXES)}
        run = lab.log("mine", f"eeg/{task}", 0.7, task_settings="{}", libraries="-", **tags)
        lab.client.log_param(run, "cortally.n_train", count)
    lab.client.log_metric(run, "n_splits", n_splits)
    assert len(cortally.load_runs().datasets_) == n_datasets

"""No command replaces or deletes a file that cortally did not write."""

import os
from pathlib import Path

import numpy as np
import pytest

import cortally
from cortally.mlproject.cluster.pool import log_folder
from cortally.mlproject.data.sources.moabb import fetch_subject
from tests.ibl.files import Folders
from tests.workflows.test_aggregator import Theirs

MINE = b"a year of work\n"


def put(path):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(MINE)
    return path


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("demo", "cortally-demo/scores.csv"),
        ("run demo -m ridge --output .", "report.html"),
        ("run demo -m ridge --adaptive --output .", "scores.csv"),
        ("tune demo -m ridge --output .", "scores.csv"),
    ],
)
def test_nothing_is_trained_for_a_report_that_would_replace_a_file(lab, line, name):
    mine = put(name)
    lab.cortally(line).refused(mine.name, "--output")
    assert mine.read_bytes() == MINE
    assert not lab.runs()


def test_the_ibl_report(lab):
    folders = Folders(lab.folder).simulate(["ts1-wheel_speed"], {"good": 1.0, "poor": 0.1})
    line, mine = "ibl --no-figures --output out", put("out/stats/leaderboard.csv")
    lab.cortally(line, *folders.flags).refused("leaderboard.csv")
    assert mine.read_bytes() == MINE
    mine = mine.rename("out/stats/mine.csv")
    assert [lab.cortally(line, *folders.flags).status for _ in range(2)] == [0, 0]
    assert mine.read_bytes() == MINE


def test_the_aggregators_folder(tmp_path):
    mine = put(tmp_path / "scores.csv")
    aggregator = cortally.BenchmarkAggregator([Theirs("a", 0), Theirs("b", 0)], output_dir=tmp_path)
    with pytest.raises(cortally.InputError, match=r"scores\.csv"):
        aggregator.run()
    assert mine.read_bytes() == MINE


def test_a_task_from_arrays(tmp_path):
    mine = put(tmp_path / "task.yaml")
    with pytest.raises(cortally.InputError, match="not empty"):
        cortally.task_from_arrays(np.ones((4, 2, 50)), [0, 1, 0, 1], tmp_path, sfreq=50)
    assert mine.read_bytes() == MINE


def test_a_file_that_is_named_as_the_store(lab):
    mine = put("notes.db")
    Path("board.csv").write_text("model,dataset,metric,score\na,d,bal_acc,0.6\n")
    lab.cortally("import board.csv --tracking-uri sqlite:///notes.db").refused("notes.db", status=1)
    assert mine.read_bytes() == MINE


def test_only_cortallys_old_logs_are_removed_from_a_shared_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CORTALLY_CACHE", str(tmp_path))
    old, recent = log_folder(), log_folder()
    mine = [put(tmp_path / "logs" / name / "train.log") for name in ("run1", "20240101-120000-a")]
    for path in (old, *mine, *(file.parent for file in mine)):
        os.utime(path, (0, 0))
    log_folder()
    assert (old.exists(), recent.exists()) == (False, True)
    assert [file.read_bytes() for file in mine] == [MINE, MINE]


class HostedDataset:
    """Like MOABB's classes, it takes any file that is there for whole."""

    def __init__(self):
        self.online = False
        self.files = {"set/whole.mat": b"abc", "set/cut.mat": b"defg", "set/absent.mat": b"h"}

    def data_path(self, subject, force_update=False):
        for name, content in self.files.items():
            path = Path(os.environ["MNE_DATA"], name)
            if force_update or not path.exists():
                path.unlink(missing_ok=True)
                if not self.online:
                    put(path).write_bytes(content[:2])
                    raise OSError("no connection")
                put(path).write_bytes(content)


def test_a_moabb_download_that_is_taken_up_completes_its_files_and_keeps_the_users(tmp_path):
    dataset = HostedDataset()
    mine = put(tmp_path / "set/whole.mat")
    for _ in range(2):
        with pytest.raises(cortally.CortallyError, match="no connection"):
            fetch_subject(dataset, "Hosted", 1, tmp_path)
        assert mine.read_bytes() == MINE
    assert (tmp_path / "set/cut.mat").read_bytes() == b"de"
    dataset.online = True
    with pytest.warns(cortally.CortallyWarning, match=r"are kept: set/whole\.mat"):
        fetch_subject(dataset, "Hosted", 1, tmp_path)
    files = {p.relative_to(tmp_path).as_posix(): p.read_bytes() for p in tmp_path.rglob("*.mat")}
    assert files == dataset.files | {"set/whole.mat": MINE}
    assert [path.name for path in tmp_path.iterdir()] == ["set"]

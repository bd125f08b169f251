import json
import os
from pathlib import Path

import pytest

import cortally
from cortally.base.output_folder import RECORD
from cortally.cli import main
from tests.tables import frame

TABLE = frame({"new": [0.8, 0.7, 0.9], "old": [0.6, 0.65, 0.7]}).assign(comment="by hand")


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("scores.csv", index=False)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def command(line):
    return main([*line.split(), "--no-figures"])


def test_a_report_has_a_folder_of_its_own(here):
    for name in ("references.bib", "report.html"):
        Path(name).write_text("mine")
    before = contents(here)
    assert command("report scores.csv") == command("report scores.csv --rope 0.02") == 0
    assert before.items() < contents(here).items()
    assert (here / "cortally-report/report.html").exists()


@pytest.mark.parametrize(
    "name", ["scores.csv", "report.html", "references.bib", "stats/leaderboard.md", "core"]
)
def test_a_users_file_is_refused_and_nothing_is_written(here, name, capsys):
    TABLE.assign(citation="Smith 2020").to_csv("cited.csv", index=False)
    (here / "out" / name).parent.mkdir(parents=True)
    (here / "out" / name).write_text("mine")
    assert command("report cited.csv --output out") == 2
    assert name in capsys.readouterr().err
    assert contents(here / "out") == {here / "out" / name: b"mine"}


def test_a_single_analysis_replaces_only_its_own_files(here):
    assert command("aggregate scores.csv") == command("aggregate scores.csv --agg median") == 0
    Path("aggregate_ranking.tex").write_text("edited for the paper")
    assert command("aggregate scores.csv") == 2
    assert Path("aggregate_ranking.tex").read_text() == "edited for the paper"


def test_the_input_stays_though_cortally_wrote_it(here):
    cortally.load_csv("scores.csv").report("out", figures=False)
    before = contents("out")
    with pytest.raises(cortally.InputError, match="its input"):
        cortally.load_csv("out/scores.csv", model="dataset", dataset="model", task="metric").report(
            "out", figures=False
        )
    assert contents("out") == before


def test_files_that_are_out_of_date_go_unless_they_were_edited(here):
    bench = cortally.load_csv("scores.csv")
    bench.report("out", figures=False, all_analyses=True, n_bootstrap=10)
    Path("out/stats/win_rates.tex").write_text("edited")
    bench.report("out", figures=False)
    assert [path.name for path in Path("out/stats").glob("win_rates.*")] == ["win_rates.tex"]


def test_a_report_of_the_first_release_is_replaced_but_not_what_was_put_back(here):
    bench = cortally.load_csv("scores.csv")
    bench.report("out", figures=False)
    Path("out", RECORD).unlink()
    bench.report("out", figures=False, rope=0.02)
    assert json.loads(Path("out/inputs.json").read_text())["options"]["rope"] == 0.02
    Path("out", RECORD).unlink()
    Path("out/scores.csv").write_text("restored")
    os.utime("out/scores.csv", (0, 0))
    with pytest.raises(cortally.InputError, match=r"scores\.csv"):
        bench.report("out", figures=False)

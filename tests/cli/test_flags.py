"""Every flag of every command can be given as ``mlflow run`` gives it: once, with one value."""

import argparse
import json
import shlex
from pathlib import Path

import pytest
import yaml

from cortally.cli.commands.running import sweep_request
from cortally.cli.parsing import switched_off
from cortally.cli.program import make_parser
from cortally.mlproject.selection import spelled_out

pytestmark = pytest.mark.quick

PARSER = make_parser()[0]
MLPROJECT = Path(__file__).parents[2] / "MLproject"
ENTRY_POINTS = yaml.safe_load(MLPROJECT.read_text(encoding="utf-8"))["entry_points"]


def walk(parser=PARSER, words=()):
    """Yield the shortest command line of each command, with each of its visible flags."""
    inner = [a for a in parser._actions if isinstance(a, argparse._SubParsersAction)]
    for name, command in inner[0].choices.items() if inner else ():
        yield from walk(command, (*words, name))
    if not inner:
        for action in parser._actions:
            if action.required and action.nargs != "*":
                words = (*words, *action.option_strings[:1], next(iter(action.choices or ["x"])))
        for action in parser._actions:
            if action.dest not in ("help", "switched_off"):
                yield from ((words, flag, action) for flag in action.option_strings)


def parsed(*words):
    found = vars(PARSER.parse_args(words))
    return {name: value for name, value in found.items() if name != "switched_off"}


def test_every_switch_takes_true_or_false():
    switches = [(words, flag) for words, flag, action in walk() if action.nargs in (0, "?")]
    assert len(switches) > 150
    for words, flag in switches:
        off, on = parsed(*words), parsed(*words, flag)
        assert off != on, flag
        for given in ([flag, "true"], [flag, "True"], [f"{flag}=true"], [flag, "false", flag]):
            assert parsed(*words, *given) == on, (words, given)
        for given in ([flag, "false"], [f"{flag}=FALSE"]):
            assert parsed(*words, *given) == off, (words, given)


def test_every_flag_with_several_values_takes_one_list():
    n_checked = 0
    for words, flag, action in walk():
        is_repeated = isinstance(action, argparse._AppendAction)
        if not is_repeated and action.nargs in (None, 0, "?"):
            continue
        values = {
            "--map": ["model=params.arch,params.lr", "score=metrics.acc"],
            "--where": ["run=4,8", "session=1"],
            "--triggers": ["mask=255", "channel=STI"],
            "--metric-direction": ["Smith, 2020:min", "b:max"],
            "--window": ["-0.2", "0.8"],
        }.get(flag, ["a", "b"])
        apart = [flag, values[0], *[flag] * is_repeated, values[1]]
        wanted = [-0.2, 0.8] if flag == "--window" else values
        for given in (apart, [flag, ",".join(values)], [flag, json.dumps(values)]):
            assert parsed(*words, *given)[action.dest] == wanted, (words, given)
        n_checked += 1
    assert n_checked > 100


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("run --force eeg/p3", {"force": True, "tasks": ["eeg/p3"]}),
        ("run --log-model eeg/p3", {"log_model": True, "tasks": ["eeg/p3"]}),
        ("run -fd eeg/p3", {"force": True, "debug": True, "tasks": ["eeg/p3"]}),
        ("run -m a --force false eeg/p3", {"force": False, "models": ["a"], "tasks": ["eeg/p3"]}),
        ("run eeg/p3 --log-model yes --force 0", {"log_model": True, "force": False}),
        ("run eeg/p3 --dry-run false --download true", {"dry_run": False, "download": True}),
        ("run eeg/p3 --force --force false --debug ''", {"force": False, "debug": False}),
        ("upgrade --server here", {"server": "here"}),
        ("run --force -- true", {"force": True, "tasks": ["true"]}),
        ("diff --changes 1 0", {"changes": True, "earlier": "1", "later": "0"}),
        ("server add-user --new-password no --role reader", {"name": "no", "new_password": True}),
        ("--traceback true run eeg/p3", {"traceback": True, "tasks": ["eeg/p3"]}),
        ("run a,b --models= --dataset=", {"tasks": ["a", "b"], "models": [], "datasets": []}),
        ("run -m a,b c -m d", {"models": ["a", "b", "c", "d"]}),
        ("""run -m "['a, b', 'c']" """, {"models": ["a, b", "c"]}),
        ("run -c '[ab]*[cd]' '[ab]'", {"checkpoints": ["[ab]*[cd]", "[ab]"]}),
        ("init x --classes 'left, slow' 'S  1'", {"classes": ["left, slow", "S  1"]}),
        ("init x --classes -1,1", {"classes": ["-1", "1"]}),
        ("init x --classes -1 1", {"classes": ["-1", "1"]}),
        ("plan a --difference -5e-2 --experiment -x", {"difference": -0.05, "experiment": "-x"}),
        ("runs --filter \"a IN ('b', 'c')\"", {"filter": "a IN ('b', 'c')"}),
    ],
)
def test_words_keep_their_meaning(line, wanted):
    assert wanted.items() <= parsed(*shlex.split(line)).items()


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("run eeg/p3 --force ture", "--force takes true, false or no value; got 'ture'"),
        ("run eeg/p3 --force=maybe", "--force takes true, false or no value; got 'maybe'"),
        ("run eeg/p3 --dry-run true --download true", "not allowed with"),
        ("run eeg/p3 --experiment -f", "expected one argument"),
        ("run eeg/p3 --experiment --forse", "expected one argument"),
        ("run eeg/p3 --force --forse", "unrecognized arguments: --forse"),
        ("init x --window 0", "expected 2 arguments"),
    ],
)
def test_bad_words_are_refused(line, phrase, capsys):
    with pytest.raises(SystemExit, match="2"):
        parsed(*line.split())
    assert phrase in capsys.readouterr().err


def test_a_comma_in_a_path_that_exists_parts_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "Dropbox (Smith, Jones, Wu)"
    folder.mkdir()
    Path("eegnet,ridge").mkdir()  # As an earlier --output may be called.
    Path("a,b.yaml").touch()
    values = [f"{folder}/a.yaml", "ridge", str(folder), f"eegnet={folder}/*.pt", "a,b.yaml"]
    found = parsed("run", "-c", ",".join(values), "-m", "eegnet,ridge")
    assert (found["checkpoints"], found["models"]) == (values, ["eegnet", "ridge"])


@pytest.mark.parametrize("on", ["--detach", "--detach true", "--detach=true --"])
def test_the_job_of_a_detached_command_does_not_detach_again(on):
    found = parsed(*switched_off(["run", *on.split(), "eeg/p3"], "--detach"))
    assert (found["detach"], found["tasks"]) == (False, ["eeg/p3"])


def launched(name, *more):
    """Parse what MLflow would run, given only the parameters that have no default."""
    point = ENTRY_POINTS[name]
    values = {
        key: shlex.quote(str(own["default"])) if "default" in own else "tasks"
        for key, own in point["parameters"].items()
    }
    words = shlex.split(point["command"].format(**values))
    assert words[:3] == ["python", "-m", "cortally"]
    assert all(f"{{{key}}}" in point["command"] for key in values)
    return PARSER.parse_args([*words[3:], *more])


def test_every_command_but_those_that_look_after_a_store_has_its_entry_point():
    commands = {name: launched(name).command for name in ENTRY_POINTS}
    wanted = set(make_parser()[1]) - {"server", "upgrade"}
    assert commands == {"main": "run"} | {name: name for name in wanted}


@pytest.mark.parametrize("name", ["main", "tune", "eeg"])
def test_a_launched_suite_supplies_its_tasks_and_datasets(name):
    ours = launched(name, "--suite", "full")
    plain = PARSER.parse_args([ours.command, "--suite", "full"])
    ours, plain = (spelled_out(sweep_request(args).selection) for args in (ours, plain))
    assert ours.tasks == plain.tasks
    assert ours.datasets == plain.datasets == ("all",)

"""Flags and keywords build the same request."""

import argparse
import inspect
import shlex
from pathlib import Path

import pytest

import cortally
from cortally.base.errors import InputError
from cortally.cli.commands import running
from cortally.cli.program import make_parser
from cortally.workflows import api
from cortally.workflows.dispatch import command_line
from cortally.workflows.request import BENCHMARK, PROMOTE, RUN, SCORE, TUNE

pytestmark = pytest.mark.quick

PARSER = make_parser()[0]
FUNCTIONS = {"run": api.run, "tune": api.tune, "score": api.score, "benchmark": api.judge}
FUNCTIONS["promote"] = api.promote
FORMS = {form.command: form for form in (RUN, TUNE, SCORE, BENCHMARK, PROMOTE)}
# They say how a command prints what a function returns or raises.
PRINTING = {"--help", "--format", "--traceback", "--switched-off"}
# A flag, with any that it needs beside it, and the keywords that say the same.
EXAMPLES = {
    "--models a b": {"models": ["a", "b"]},
    "--dataset one": {"datasets": "one"},
    "--suite core": {"suite": "core"},
    "--seeds 5": {"n_seeds": 5},
    "--grid": {"grid": True},
    "--data ~/eeg": {"data": Path.home() / "eeg"},
    "--edition paper": {"edition": "paper"},
    "--folds 4": {"folds": 4},
    "--repeats 2": {"repeats": 2},
    "--train-on one two": {"train_on": ["one", "two"]},
    "--checkpoint a.pt b.pt": {"checkpoints": [Path("a.pt"), "b.pt"]},
    "--pretraining-datasets none": {"pretraining_datasets": "none"},
    "--trust-code": {"trust_code": True},
    "--random-weights": {"random_weights": True},
    "--from-scratch": {"from_scratch": True},
    "--adaptation lora": {"adaptations": ["lora"]},
    "--debug": {"debug": True},
    "--train-fraction 0.1 1": {"train_fractions": [0.1, 1]},
    "--max-neuro-hours-per-epoch 1.5": {"max_hours": 1.5},
    "--shuffle-labels": {"shuffle_labels": True},
    "--precision bfloat16": {"precision": "bfloat16"},
    "--dry-run": {"dry_run": True},
    "--download": {"download": True},
    "--prepare": {"prepare": True},
    "--retry": {"retry": True},
    "--plot-cached": {"plot_cached": True},
    "--adaptive": {"adaptive": True},
    "--budget 2h --adaptive": {"budget": "2h", "adaptive": True},
    "--split val --adaptive": {"split": "val", "adaptive": True},
    "--force": {"force": True},
    "--no-fast": {"fast": False},
    "--log-model": {"log_model": True},
    "--device cuda:1": {"device": "cuda:1"},
    "--workers 2": {"workers": 2},
    "--runs-per-gpu 2": {"runs_per_gpu": 2},
    "--scheduler tcp://node:8786": {"scheduler": "tcp://node:8786"},
    "--slurm slurm.yaml": {"slurm": "slurm.yaml"},
    "--detach": {"detach": True},
    "--output report": {"output": "report"},
    "--missing floor": {"missing": "floor"},
    "--normalization max": {"normalization": "max"},
    "--metric-direction a:min --metric-direction b:max": {
        "metric_direction": {"a": "min", "b": "max"}
    },
    "--protocol latest": {"protocol": "latest"},
    "--modality EEG": {"modality": "eeg"},
    "--reference-models a b": {"reference_models": ["a", "b"]},
    "--rope 0.05": {"rope": 0.05},
    "--ties min": {"ties": "min"},
    "--all-analyses": {"all_analyses": True},
    "--no-figures": {"figures": False},
    "--unit dataset": {"unit": "dataset"},
    "--random-state 7": {"random_state": 7},
    "--level tasks": {"level": "tasks"},
    "--tracking-uri sqlite:///other.db": {"tracking_uri": "sqlite:///other.db"},
    "--experiment mine": {"experiment": "mine"},
    "--trials 7": {"n_trials": 7},
    "--storage studies.db": {"storage": "studies.db"},
    "--sampler-seed 3": {"sampler_seed": 3},
    "--no-prune": {"prune": False},
    "--with-untuned": {"with_untuned": True},
    "--layers one two": {"layers": ["one", "two"]},
    "--filter params.a=1": {"filter": "params.a=1"},
    "--metric acc": {"metric": "acc"},
    "--map model=params.arch --map ignore=params.lr": {
        "model": "params.arch",
        "fields": {"ignore": "params.lr"},
    },
    "--history mean": {"history": "mean"},
    "--replay abc": {"replay": "abc"},
    "--no-log --output report": {"log": False, "output": "report"},
    "--candidate a --baseline b": {"candidate": "a", "baseline": "b"},
    "--baseline b --candidate a": {"baseline": "b", "candidate": "a"},
    "--require better --candidate a --baseline b": {
        "require": "better",
        "candidate": "a",
        "baseline": "b",
    },
}
OF_ONE_COMMAND = {
    "score": {"--models a b": {"candidates": ["a", "b"]}, "--dataset one": {"dataset": "one"}},
    "benchmark": {"--split val": {"split": "val"}},
    "promote": {
        "--tasks a b": {"tasks": ["a", "b"]},
        "--models a": {"models": "a"},
        "--train-fraction 0.1": {"train_fractions": 0.1},
        "--challenger 3": {"challenger": 3},
        "--baseline b": {"baseline": "b"},
        "--require not-worse": {"require": "not-worse"},
    },
}


class HandedOver(BaseException):
    pass


def hand_over(request, **_):
    raise HandedOver(request)


@pytest.fixture(autouse=True)
def requests_are_returned(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("slurm.yaml").write_text("jobs: 2\n")
    monkeypatch.setattr(api, "carry_out", lambda request, **_: request)
    monkeypatch.setattr(running, "carry_out", hand_over)
    monkeypatch.setattr("cortally.workflows.judge.judge_stored", hand_over)
    monkeypatch.setattr("cortally.mlproject.memory.keep_freed_memory", lambda: None)


def examples(command):
    """Yield the example of each of a command's flags."""
    (commands,) = (a for a in PARSER._actions if isinstance(a, argparse._SubParsersAction))
    known = (EXAMPLES | OF_ONE_COMMAND.get(command, {})).items()
    by_flag = {line.split()[0]: (line, keywords) for line, keywords in known}
    for action in commands.choices[command]._actions:
        flag = action.option_strings[-1] if action.option_strings else None
        if flag and flag not in PRINTING and (command, flag) != ("tune", "--debug"):
            assert flag in by_flag, f"{flag} needs an entry in EXAMPLES"
            yield action.dest, *by_flag[flag]


def from_words(words):
    """Return the request that the command hands to its workflow."""
    args = PARSER.parse_args(words)
    args.words = words
    with pytest.raises(HandedOver) as handed:
        args.execute(args)
    return handed.value.args[0]


def from_flags(command, line):
    named = [] if command == "benchmark" else ["eeg/p3"]
    if command == "promote":
        named = ["nightly", *([] if line.startswith("--tasks") else ["--tasks", "eeg/p3"])]
    return from_words([command, *named, *shlex.split(line)])


def from_keywords(command, keywords):
    if command == "benchmark":
        return api.judge(**keywords)
    if command == "promote":
        return api.promote("nightly", **{"tasks": "eeg/p3"} | keywords)
    # The default of cortally.run is eegnet, where that of the command depends on the task.
    return FUNCTIONS[command]("eeg/p3", **({"models": ()} if command == "run" else {}) | keywords)


def values(request):
    return request.model_dump(warnings=False)


@pytest.mark.parametrize("command", FUNCTIONS)
def test_every_flag_has_a_keyword_that_builds_the_same_request(command):
    plain = values(from_flags(command, ""))
    assert plain == values(from_keywords(command, {}))
    parameters = inspect.signature(FUNCTIONS[command]).parameters
    for keyword, line, keywords in examples(command):
        request = from_flags(command, line)
        assert values(request) == values(from_keywords(command, keywords)), line
        assert keyword in parameters
        assert f"\n{keyword}" in FUNCTIONS[command].__doc__
        given, default = values(request), plain
        for name in FORMS[command].options[keyword].path:
            given, default = given[name], default[name]
        assert given != default, line


@pytest.mark.parametrize("command", ["run", "tune"])
def test_one_checkpoint_may_be_a_path(command):
    request = from_keywords(command, {"checkpoints": Path("a.pt")})
    assert values(request) == values(from_flags(command, "-c a.pt"))


def test_tuning_refuses_a_quick_trial_from_both_sides():
    with pytest.raises(InputError, match="nothing to tune on"):
        from_flags("tune", "--debug")
    with pytest.raises(InputError, match="nothing to tune on"):
        from_keywords("tune", {"debug": True})


@pytest.mark.parametrize("command", ["run", "tune", "score"])
def test_a_request_that_python_detaches_is_the_same_as_a_command(command):
    for keyword, line, keywords in examples(command):
        if keyword != "detach":
            words = command_line(from_keywords(command, keywords | {"detach": True}))
            assert values(from_words(words)) == values(from_flags(command, line)), words


@pytest.mark.parametrize(
    ("keywords", "phrase"),
    [
        ({"models": object()}, "takes no objects"),
        ({"n_draws": 5}, "n_draws has no flag"),
        ({"tracking_uri": "http://ada:secret@127.0.0.1:1"}, "list of processes"),
    ],
)
def test_what_no_command_can_say_is_not_detached(keywords, phrase):
    with pytest.raises(InputError, match=phrase):
        command_line(api.run("eeg/p3", **keywords))


@pytest.mark.parametrize(
    ("keywords", "phrase"),
    [
        ({"seeds": 2}, "Did you mean 'n_seeds'"),
        ({"dry_run": True, "retry": True}, "`retry` is not allowed with `dry_run`"),
        ({"force": True, "retry": True}, "`force` retrains everything"),
        ({"n_seeds": 0}, "`n_seeds` counts the seeds"),
        ({"workers": "2"}, "workers must be a whole number"),
        ({"missing": "drop"}, "missing: Input should be"),
    ],
)
def test_a_python_caller_is_told_of_keywords(keywords, phrase):
    with pytest.raises(InputError, match=phrase):
        cortally.run("eeg/p3", **keywords)

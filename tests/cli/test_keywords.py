"""Messages name keywords, and the command line prints them as flags."""

import ast
import re
import warnings
from pathlib import Path

import pytest

from cortally.base.errors import InputError, describe
from cortally.base.keywords import IN_REPORTS, as_flags, naming_flags, without_keywords
from cortally.base.notes import Note, for_report, warn
from cortally.base.terminal import say
from cortally.cli.parsing import flags_by_keyword
from cortally.cli.program import make_parser

pytestmark = pytest.mark.quick

PARSER = make_parser()[0]
FLAGS = flags_by_keyword(PARSER, "benchmark")
KNOWN_FLAGS = {*FLAGS.values(), "--model", "--models", "--log"}
ONLY_IN_PYTHON = {"folder": "folder"}
# A run's tag holds this caveat, and a report shows it. Stored runs have it with the flag.
STORED = "this copy is not known to be the version"
ROOT = Path(__file__).parents[2]
ONLY_FOR_COMMANDS = (
    *("cortally/cli/", "cortally/server/", "cortally/mlproject/drafting/"),
    *("cortally/tracking/upgrade.py", "cortally/base/keywords.py"),
)


@pytest.mark.parametrize(
    ("keyword", "flag"),
    [
        ("force=True", "--force"),
        ("force", "--force"),
        ("figures=False", "--no-figures"),
        ("log=False", "--no-log"),
        ('missing="drop-models"', "--missing drop-models"),
        ("train_fractions", "--train-fraction"),
        ("n_seeds=5", "--seeds 5"),
        ("models", "-m"),
        ('models=["a", "b c"]', "-m a 'b c'"),
        ('checkpoints="@FAMILY:STEP=PATH"', "-c '@FAMILY:STEP=PATH'"),
        ("protocol=HASH", "--protocol HASH"),
        ('metric_direction={"my loss": "min"}', "--metric-direction 'my loss:min'"),
        ('clash="keep-apart"', "--keep-apart"),
        ('model="arch"', "--model arch"),
        ('model="params.arch,params.lr"', "--map model=params.arch,params.lr"),
        ('model=["params.arch", "params.lr"]', "--map model=params.arch,params.lr"),
        ('ignore="params.lr"', "--map ignore=params.lr"),
        ("filter=\"params.a != 'b'\"", "--filter \"params.a != 'b'\""),
        ('filter="tags.`a b` = 1"', "--filter 'tags.`a b` = 1'"),
    ],
)
def test_a_keyword_becomes_its_flag(keyword, flag):
    sentence = "The model's 'name' and both users' runs ({0}) need {0}, or {0}."
    assert as_flags(sentence.format(f"`{keyword}`"), FLAGS) == sentence.format(flag)


@pytest.mark.parametrize(
    "text",
    [
        "There is no `option`, nor `other=1`.",
        "Unknown model 'my `force` model'.",
        "No run has params.`seed` = 1.",
        "It is ``force``.",
        "/data/`force`/a.edf is missing.",
    ],
)
def test_other_text_stays_as_it_is(text):
    assert as_flags(text, FLAGS) == text


def test_another_programs_options_do_not_become_flags():
    line = describe(ValueError("The `device` is wrong."))
    assert as_flags(line, FLAGS) == "ValueError: The 'device' is wrong."


def test_a_command_rewords_only_cortallys_warnings(lab, monkeypatch):
    def warn_twice(request):
        warnings.warn("The `device` argument is deprecated.", UserWarning, stacklevel=1)
        warn("Add `force=True`.")
        raise InputError("Stop.")

    monkeypatch.setattr("cortally.workflows.judge.judge_stored", warn_twice)
    with warnings.catch_warnings(action="default"):
        printed = lab.cortally("benchmark").err
    assert "Warning: The `device` argument is deprecated.\nWarning: Add --force.\n" in printed


def test_the_commands_own_flag_comes_first():
    assert as_flags("`log=True`", flags_by_keyword(PARSER, "ibl")) == "--log"


def test_progress_names_flags_only_under_a_command(capsys):
    with naming_flags(FLAGS):
        say("Add `force=True`.")
    say("Add `force=True`.")
    assert capsys.readouterr().err == "Add --force.\nAdd `force=True`.\n"


def test_a_reports_notes_name_the_flags_of_the_commands():
    assert IN_REPORTS.items() <= FLAGS.items()
    note = for_report(Note('Use `missing="floor"`.', "failed seeds"))
    assert (note, note.threat) == ("Use --missing floor.", "failed seeds")


def messages(source):
    """Yield each string of a module that is no docstring, with X for what is filled in."""
    tree = ast.parse(source)
    skipped = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr):
            skipped.add(node.value)
        elif isinstance(node, ast.JoinedStr):
            skipped.update(node.values)
            yield "".join(
                part.value if isinstance(part, ast.Constant) else "X" for part in node.values
            )
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in skipped:
            yield node.value


def bare_flags(message):
    """Return cortally's flags in a sentence, apart from those within a whole command."""
    if all(word.startswith("-") for word in message.split()):
        return []
    rest = re.sub(r"\b(cortally|mlflow) ([a-z-]+ )+?-[^'\n]*|-m (pip|spacy|cortally)", "", message)
    return [word for word in re.findall(r"(?<![\w-])--?[a-z][\w-]*", rest) if word in KNOWN_FLAGS]


def library_messages():
    for path in sorted([*ROOT.glob("cortally/**/*.py"), *ROOT.glob("evaluators/**/*.py")]):
        name = path.relative_to(ROOT).as_posix()
        if not name.startswith(ONLY_FOR_COMMANDS):
            yield from ((name, text) for text in messages(path.read_text(encoding="utf-8")))


def test_the_search_for_flags_tells_a_sentence_from_a_command():
    source = """
def refuse(name):
    "As --force."
    run(["dask", "--name", name])
    raise Error(f"Add {name} to -m, or " "use --force. Or run 'cortally benchmark --split val'.")
"""
    assert [flag for text in messages(source) for flag in bare_flags(text)] == ["-m", "--force"]


def test_no_message_that_python_callers_get_names_a_flag_or_an_unknown_keyword():
    faults = []
    for name, text in library_messages():
        if bare_flags(text) and not text.startswith(STORED):
            faults.append(f"{name} names a flag: {text}")
        printed = as_flags(text, FLAGS | ONLY_IN_PYTHON)
        if without_keywords(printed) != printed:
            faults.append(f"{name} names a keyword that has no flag: {text}")
    assert not faults, "\n".join(faults)

"""Messages name keywords, and the command line prints them as flags."""

import pytest

from cortally.base.errors import describe
from cortally.base.keywords import IN_REPORTS, as_flags, naming_flags
from cortally.base.notes import Note, for_report
from cortally.base.terminal import say
from cortally.cli.parsing import flags_by_keyword
from cortally.cli.program import make_parser

PARSER = make_parser()[0]
FLAGS = flags_by_keyword(PARSER, "benchmark")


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

"""What release 0.1.0 documented still holds. Additions need no record."""

import argparse

import pytest

from tests.compatibility import surface

pytestmark = pytest.mark.quick

# Each has its upgrade step in CHANGELOG.md.
DELIBERATE_BREAKS = ("python cortally.Benchmark.hierarchical_comparison:",)


def promise(facts, page):
    """Go through the file's format, as the real promise does."""
    return surface.from_yaml(surface.to_yaml(surface.documented(set(facts), [page])))


def test_the_documented_interface_holds():
    broken = surface.broken(surface.recorded(), surface.facts())
    unintended = [line for line in broken if not line.startswith(DELIBERATE_BREAKS)]
    assert not unintended, "Users' programs rely on these:\n" + "\n".join(unintended)
    assert all(any(line.startswith(known) for line in broken) for known in DELIBERATE_BREAKS)


@pytest.mark.parametrize(
    ("later", "breaks"),
    [
        (lambda a, b=1, *, c=2, hidden=3, new=4: None, False),
        (lambda a=0, b=1, c=2: None, False),
        (lambda a, b=1, *, c=7: None, False),
        (lambda a, b=1: None, True),
        (lambda a, b=5, *, c=2: None, True),
        (lambda a, new=0, b=1, *, c=2: None, True),
        (lambda a, *, b=1, c=2: None, True),
        (lambda a, b=1, *, c=2, needed: None, True),
        (lambda renamed, b=1, *, c=2: None, True),
    ],
)
def test_a_function_breaks_only_if_a_documented_call_does(later, breaks):
    def facts(function):
        return set(surface.signature_facts("python f", function, ("f",)))

    promised = promise(facts(lambda a, b=1, *, c=2, hidden=3: None), "`f(x, b=1)`, `c`; hidden")
    assert bool(surface.broken(promised, facts(later))) == breaks


def test_a_shared_flag_is_promised_for_each_of_its_commands():
    def facts(**choices):
        parser = argparse.ArgumentParser()
        commands = parser.add_subparsers()
        for name, formats in choices.items():
            commands.add_parser(name).add_argument("--format", choices=formats)
        return set(surface.command_facts("commands cortally", parser))

    promised = promise(facts(run=["csv"], rank=["csv"]), "")
    assert not surface.broken(promised, facts(run=["csv", "json"], rank=["csv"], new=["csv"]))
    assert surface.broken(promised, facts(run=["csv"], rank=["json"])) == [
        "commands rank: --format csv"
    ]

import pytest

from tests.compatibility import surface


@pytest.fixture(scope="module")
def facts():
    return surface.facts()


def test_nothing_public_was_removed_or_changed(facts):
    lost = sorted(surface.recorded() - facts)
    assert not lost, "Users' programs rely on these, so keep them:\n" + "\n".join(lost)


def test_every_addition_is_recorded(facts):
    new = sorted(facts - surface.recorded())
    assert not new, "Run 'python -m tests.compatibility.surface' to record:\n" + "\n".join(new)


@pytest.mark.parametrize(
    ("later", "breaks"),
    [
        (lambda a, b=1, *, c=2, d=3: None, False),
        (lambda a, b=1, c=2: None, False),
        (lambda a, b=1: None, True),
        (lambda a, b=5, *, c=2: None, True),
        (lambda a, new=0, b=1, *, c=2: None, True),
        (lambda a, *, b=1, c=2: None, True),
        (lambda a, b=1, *, c=2, needed: None, True),
        (lambda renamed, b=1, *, c=2: None, True),
    ],
)
def test_a_signature_loses_a_line_only_if_some_call_breaks(later, breaks):
    earlier = set(surface.signature_facts("f", lambda a, b=1, *, c=2: None))
    assert bool(earlier - set(surface.signature_facts("f", later))) == breaks

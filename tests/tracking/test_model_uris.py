"""What models:/ URIs stand for in a real store, and what the rows of their weights are called."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortally import InputError
from cortally.base.model_uris import (
    ModelUri,
    checkpoint_of,
    marked,
    parse_model_uri,
    unmarked,
    variant_of,
)
from cortally.catalog import read_model
from cortally.mlproject.options import Selection
from cortally.mlproject.weights import initial_weights
from cortally.tracking.registry import NoSuchModelError, pinned, resolve_model, resolving_once
from tests.nightly import log_night

pytestmark = pytest.mark.quick

NAMES = st.text(st.characters(exclude_characters="/:"), min_size=1, max_size=30)
VARIANTS = st.sampled_from(["", "+lpft_mean", "+ridge_probe[blocks.2]", "+tuned", "+a (lr=0.1)"])


def rows(*checkpoints, model="labram"):
    spec = read_model(model)
    starts = initial_weights([spec], Selection(checkpoints=checkpoints))(spec.name)
    return [start.name for start in starts]


@given(NAMES, st.integers(1, 10**6) | st.sampled_from(["champion", "a-b_1"]), VARIANTS)
def test_a_uri_is_read_as_it_was_written_whatever_its_name_holds(name, which, variant):
    uri = ModelUri(name, which) if isinstance(which, int) else ModelUri(name, alias=which)
    assert parse_model_uri(f"{uri}{variant}") == uri._replace(variant=variant)


@pytest.mark.parametrize("text", ["", "a", "a/", "a/b", "a/1/2", "a@", "/1", "a/" + "9" * 30])
def test_a_uri_of_another_form_is_refused(text):
    with pytest.raises(InputError, match="not of the form"):
        parse_model_uri(f"models:/{text}")


@given(st.sampled_from(["enc@mae", "my net@a.b=c-v12"]), st.sampled_from(["", ":600"]), VARIANTS)
def test_a_mark_comes_before_the_step_and_can_be_taken_off(family, step, variant):
    row = family + step + variant
    assert marked(row, "0123456789") == f"{family}~01234567{step}{variant}"
    assert unmarked(marked(row, "0123456789")) == unmarked(row) == row
    assert (checkpoint_of(row), variant_of(row)) == (family + step, variant)


def test_every_way_to_a_version_gives_one_row_with_its_number(lab):
    first, second = log_night(lab.client, 600), log_night(lab.client, 600, alias="best")
    ways = ["models:/nightly/2", "models:/nightly/latest", "models:/nightly@best"]
    assert rows(*ways, "models:/nightly@latest") == ["labram@nightly-v2:600"]
    assert rows("models:/nightly/1", ways[0]) == ["labram@nightly-v1:600", "labram@nightly-v2:600"]
    assert rows("@new=models:/nightly@best") == ["labram@new-v2:600"]
    Path("own.yaml").write_text(
        "kind: encoder\nfactory: tests.encoders:Patches\nweights: {source: 'models:/nightly@best'}"
    )
    assert rows(model="own.yaml") == ["own@nightly-v2:600"]

    model = resolve_model("models:/nightly@best", lab.uri)
    assert (model.uri, model.model_id, model.source_run, model.step) == (
        *("models:/nightly/2", second.model_id, second.run_id, 600),
    )
    # The same logged model, whichever way its version states its source.
    location = lab.client.get_logged_model(first.model_id).artifact_location
    for source in ("models:/nightly/1", f"runs:/{first.run_id}/encoder", location):
        number = lab.client.create_model_version("nightly", source).version
        assert resolve_model(f"models:/nightly/{number}", lab.uri).model_id == first.model_id
    for absent in ("nightly/9", "nightly@other", "other/latest", "m-" + "0" * 32):
        with pytest.raises(NoSuchModelError, match="There is no models:/"):
            resolve_model(f"models:/{absent}", lab.uri)


def test_a_version_names_the_run_of_a_model_that_was_logged_outside_any(lab):
    run_id = log_night(lab.client, 600).run_id
    model = lab.client.create_logged_model("0", "encoder")
    lab.client.create_model_version("nightly", model.model_uri, run_id)
    lab.client.create_model_version("nightly", model.model_uri)
    found = [resolve_model(f"models:/nightly/{number}", lab.uri) for number in (2, 3)]
    assert [(one.model_id, one.source_run) for one in found] == [
        (model.model_id, run_id),
        (model.model_id, None),
    ]


def test_registered_names_that_are_spelt_alike_keep_their_own_rows(lab):
    names = ["my mae", "my-mae", "my..mae", "my+mae", "x" * 90 + "a", "x" * 90 + "b", "step-5"]
    for name in names:
        log_night(lab.client, 600, name)
    alone = [rows(f"models:/{name}/1")[0] for name in names]
    assert len(set(alone)) == len(names)
    assert (alone[1], alone[-1]) == ("labram@my-mae-v1:600", "labram@step-5-v1:600")
    assert all(checkpoint_of(row) == row for row in alone)


def test_logged_models_of_one_name_and_step_are_told_apart_and_other_steps_need_no_mark(lab):
    a, b, c = (log_night(lab.client, step, name=None) for step in (600, 600, 900))
    assert rows(f"models:/{a.model_id}") == ["labram@encoder:600"]
    assert rows(f"models:/{a.model_id}", f"runs:/{b.run_id}/encoder", f"models:/{c.model_id}") == [
        f"labram@encoder~{a.sha256[:8]}:600",
        f"labram@encoder~{b.sha256[:8]}:600",
        "labram@encoder:900",
    ]


def test_an_alias_keeps_its_first_meaning_within_a_command(lab):
    log_night(lab.client, 100, alias="best")
    with resolving_once():
        before = [resolve_model(f"models:/nightly{to}", lab.uri) for to in ("@best", "/latest")]
        log_night(lab.client, 200, alias="best")
        assert [resolve_model("models:/nightly@best", lab.uri)] * 2 == before
        words = '["@a=models:/nightly@best", "models:/nightly/latest", "models:/nightly@best2"]'
        assert (
            pinned(words)
            == '["@a=models:/nightly/1", "models:/nightly/1", "models:/nightly@best2"]'
        )
    assert resolve_model("models:/nightly@best", lab.uri).version == 2

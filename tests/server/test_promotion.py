"""Promotions by two users of the team's server, whose store is PostgreSQL."""

import signal
import uuid
from itertools import count

import pytest
from mlflow import MlflowClient

from cortally.tracking import succession
from tests import pretrained
from tests.registered import register
from tests.server.test_two_editors import new_editor
from tests.tracking.contenders import ask, champions, contend, new_model, processes, race
from tests.tracking.test_succession import WRITES, at, killed


@pytest.fixture
def logins(stack, monkeypatch):
    monkeypatch.setattr(succession, "PATIENCE_S", 0)
    ben = new_editor(stack, f"ben-{uuid.uuid4().hex[:6]}")
    return {"ada": stack.login(), "ben": ben, "reader": stack.login("reader")}


@pytest.fixture
def become(logins, monkeypatch):
    def become(person):
        for variable, value in logins[person].items():
            monkeypatch.setenv(variable, value)

    return become


def test_an_editor_promotes_a_colleagues_version_and_a_reader_is_told_first(
    lab, stack, logins, become
):
    name, client = uuid.uuid4().hex, MlflowClient(stack.uri)
    pretrained.write_task(n_subjects=12, n_trials=30)
    pretrained.write_model()
    become("ada")
    register(name, truth=1)
    line = f"promote {name} --tasks bursts.yaml -m filters.yaml -w linear_probe_mean --seeds 1"
    line += f" --baseline dummy --no-figures --experiment {name}"

    become("reader")
    lab.cortally(line).refused(f"may not move the aliases of {name}", "role of editor")
    dry = lab.cortally(f"{line} --dry-run")
    assert (dry.status, "may not move the aliases" in dry.err) == (0, True)
    assert client.get_experiment_by_name(name) is None

    become("ben")
    printed = lab.cortally(line)
    assert printed.status == 0, printed.err
    tags = client.get_model_version_by_alias(name, "champion").tags
    assert tags["cortally.promotion.by"] == logins["ben"]["MLFLOW_TRACKING_USERNAME"]
    assert tags["cortally.promotion.run"].startswith(stack.uri)
    turn = client.get_experiment_by_name(tags["cortally.promotion.turn"])
    assert turn.lifecycle_stage == "deleted"


def test_an_editor_completes_a_colleagues_promotion(stack, become):
    client = MlflowClient(stack.uri)
    become("ada")
    name = new_model(client)
    killed(client, name, 2, "set_registered_model_alias")
    become("ben")
    assert contend(client, name, 3)
    assert champions(client, name) == [3, 2, 1]


@pytest.mark.long
@pytest.mark.parametrize(("paused", "other"), [(2, 3), (3, 2)])
def test_a_colleagues_promotion_before_any_write(stack, become, paused, other):
    client = MlflowClient(stack.uri)
    for number in count():
        become("ada")
        name, promoted = new_model(client), {}

        def interrupt(name=name, promoted=promoted):
            become("ben")
            promoted[other] = contend(client, name, other)
            become("ada")

        hook = at(number, interrupt, WRITES)
        promoted[paused] = contend(client, name, paused, hook)
        if not hook.acted:
            break
        assert champions(client, name) == [3, *[2] * promoted[2], 1], number
    assert number == 6


@pytest.mark.long
def test_two_users_processes_race_and_one_is_killed(stack, logins, become):
    client = MlflowClient(stack.uri)
    with processes(logins["ada"], logins["ben"]) as started:
        for champion in (1, None) * 10:
            race(client, started, champion)
        name = new_model(client)
        ask(started[0], name, 2, "set_registered_model_alias")
        assert started[0].wait() == -signal.SIGKILL
    become("ben")
    assert contend(client, name, 3)
    assert champions(client, name) == [3, 2, 1]

"""Promotions that overlap or are killed leave one champion, who passed against the one before."""

import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest
from mlflow.entities import ViewType

from cortally.base.errors import StoreError
from cortally.tracking import succession
from tests.tracking.contenders import (
    ask,
    champions,
    contend,
    new_model,
    open_turns,
    processes,
    race,
)

WRITES = ("create_", "set_", "delete_")


class Killed(BaseException):
    pass


@pytest.fixture
def client(lab, monkeypatch):
    monkeypatch.setattr(succession, "PATIENCE_S", 0)
    return lab.client


def at(wanted, action, methods=""):
    """Return a hook that acts before the request of this number, among those of these methods."""
    numbers = count()

    def before(method):
        if method.startswith(methods) and next(numbers) == wanted:
            before.acted = True
            action()

    before.acted = False
    return before


def kill():
    raise Killed


def killed(client, name, version, before_method):
    with pytest.raises(Killed):
        contend(client, name, version, at(0, kill, before_method))


@pytest.mark.parametrize(
    ("paused", "other", "champion"),
    [
        pytest.param(2, 3, 1, marks=pytest.mark.quick),
        pytest.param(3, 2, 1, marks=pytest.mark.long),
        pytest.param(2, 3, None, marks=pytest.mark.long),
        pytest.param(3, 3, 1, marks=pytest.mark.long),
    ],
)
def test_a_whole_promotion_before_any_request_of_another(client, paused, other, champion):
    chains = set()
    for number in count():
        name, promoted = new_model(client, champion=champion), {}

        def interrupt(name=name, promoted=promoted):
            promoted[other] = contend(client, name, other)

        hook = at(number, interrupt)
        promoted[paused] = contend(client, name, paused, hook)
        if not hook.acted:
            break
        told = sorted((version for version in promoted if promoted[version]), reverse=True)
        assert told[0] == 3
        assert champions(client, name) == told + [1] * bool(champion), number
        chains.add(tuple(told))
    assert chains == ({(3,)} if paused == other else {(3,), (3, 2)})
    assert not open_turns(client)


@pytest.mark.quick
def test_a_promotion_that_is_killed_before_any_write_is_undone_or_completed(client):
    chains = []
    for number in count():
        name = new_model(client)
        with suppress(Killed):
            contend(client, name, 2, at(number, kill, WRITES))
            break
        assert contend(client, name, 3)
        chains.append(champions(client, name))
    # The turn, the alias, two tags of the record, the turn's name, and its deletion.
    assert chains == [[3, 1]] + 5 * [[3, 2, 1]]
    assert not open_turns(client)


def test_whoever_completes_a_promotion_may_be_killed_too(client):
    name = new_model(client)
    for method in ("set_registered_model_alias", "set_model_version_tag"):
        killed(client, name, 2, method)
    assert contend(client, name, 3)
    assert champions(client, name) == [3, 2, 1]
    assert not open_turns(client)


def test_a_live_promotion_is_waited_for(client, monkeypatch):
    monkeypatch.setattr(succession, "PATIENCE_S", 60)
    name, requests = new_model(client), []
    with ThreadPoolExecutor() as pool:
        waiting = []

        def start_another():
            waiting.append(pool.submit(contend, client, name, 3, requests.append))
            while requests.count("get_experiment_by_name") < 6 and not waiting[0].done():
                time.sleep(0.05)
            assert not [method for method in requests if method.startswith(WRITES)]

        assert contend(client, name, 2, at(0, start_another, "set_registered_model_alias"))
        assert waiting[0].result()
    assert champions(client, name) == [3, 2, 1]


def test_an_alias_that_a_person_moves_is_the_champion(client):
    name = new_model(client, 4)
    assert contend(client, name, 3)
    client.set_registered_model_alias(name, "champion", "1")
    assert contend(client, name, 2)
    killed(client, name, 4, "set_registered_model_alias")
    client.set_registered_model_alias(name, "champion", "3")
    assert not contend(client, name, 1)
    assert int(client.get_registered_model(name).aliases["champion"]) == 3
    assert not client.get_model_version(name, "4").tags


def test_an_interrupted_promotion_of_a_deleted_version_is_dropped(client):
    name = new_model(client)
    killed(client, name, 3, "set_registered_model_alias")
    client.delete_model_version(name, "3")
    assert contend(client, name, 2)
    assert champions(client, name) == [2, 1]
    assert not open_turns(client)


def test_turns_go_on_after_a_copy_and_a_garbage_collection(client):
    name, other = new_model(client, 4), new_model(client)
    assert contend(client, name, 2)
    assert contend(client, name, 3)
    # A copy has the tags of its source, and 'mlflow gc' removes deleted experiments for good.
    client.copy_model_version(f"models:/{name}/3", other)
    for turn in client.search_experiments(ViewType.DELETED_ONLY):
        client._tracking_client.store._hard_delete_experiment(turn.experiment_id)
    assert contend(client, name, 4)
    assert contend(client, other, 2)
    assert client.get_model_version(name, "4").tags["cortally.promotion.turn"].endswith("-3")
    assert client.get_model_version(other, "2").tags["cortally.promotion.turn"].endswith("-1")


def test_a_request_that_is_sent_twice_keeps_its_turn(client, monkeypatch):
    name, create = new_model(client), client.create_experiment

    def twice(*arguments, **keywords):
        create(*arguments, **keywords)
        create(*arguments, **keywords)

    monkeypatch.setattr(client, "create_experiment", twice)
    assert contend(client, name, 2)
    assert client.get_model_version(name, "2").tags["cortally.promotion.turn"].endswith("-1")


def in_random_order(client, name, versions, rng):
    """Run the promotions one request at a time. Return whether each was promoted."""
    go = {version: threading.Semaphore(0) for version in versions}
    stopped, promoted = threading.Semaphore(0), {}

    def promote(version):
        def before(method):
            stopped.release()
            go[version].acquire()

        promoted[version] = None
        try:
            promoted[version] = contend(client, name, version, before)
        finally:
            del go[version]
            stopped.release()

    with ThreadPoolExecutor(len(versions)) as pool:
        threads = [pool.submit(promote, version) for version in versions]
        for _ in versions:
            stopped.acquire()
        while go:
            go[rng.choice(sorted(go))].release()
            stopped.acquire()
        for thread in threads:
            thread.result()
    return promoted


@pytest.mark.parametrize("n_orders", [3, pytest.param(100, marks=pytest.mark.long)])
def test_three_promotions_whose_requests_come_in_any_order(client, monkeypatch, n_orders):
    monkeypatch.setattr(succession, "PATIENCE_S", 600)
    monkeypatch.setattr(succession, "_POLL_S", 0)
    for seed in range(n_orders):
        name = new_model(client, 4)
        promoted = in_random_order(client, name, [2, 3, 4], random.Random(seed))
        assert promoted[4]
        assert champions(client, name) == [*(v for v in (4, 3, 2) if promoted[v]), 1], seed
    assert not open_turns(client)


@pytest.mark.long
def test_processes_that_race_and_one_that_is_killed(client):
    with processes({}, {}, {}) as started:
        for champion in (1, None) * 10:
            race(client, started, champion)
        name = new_model(client)
        ask(started[0], name, 2, "create_experiment")
        assert started[0].wait() == -signal.SIGKILL
    assert contend(client, name, 3)
    assert champions(client, name) == [3, 2, 1]
    assert not open_turns(client)


def test_a_model_that_was_registered_anew_meanwhile_gets_no_champion(lab, client):
    client.create_registered_model("nightly")
    promotion = succession.Succession(lab.uri, client, client.get_registered_model("nightly"))
    client.delete_registered_model("nightly")
    client.create_registered_model("nightly")
    client.create_model_version("nightly", "weights")
    with pytest.raises(StoreError, match="deleted and registered again"):
        promotion.crown(1, None, {})
    assert not client.get_registered_model("nightly").aliases

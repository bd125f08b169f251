"""Paging on a real SQLite store, read directly and through a real server."""

import math
import shutil
import uuid

import pytest
import requests
from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from sqlalchemy import Engine, event

import cortally
from benchmarks.local_server import served
from benchmarks.simulated_runs import fill
from cortally.tracking import paging
from cortally.tracking.paging import iter_runs
from cortally.tracking.schema import Tag
from cortally.tracking.search import runs_by_key
from cortally.tracking.store import open_store


@pytest.fixture(scope="module")
def uris(tmp_path_factory, empty_database):
    folder = tmp_path_factory.mktemp("paging")
    uri = f"sqlite:///{shutil.copy(empty_database, folder)}"
    with served(uri, folder) as address:
        yield {"sqlite": uri, "http": address}


@pytest.fixture(params=["sqlite", "http"])
def uri(request, uris):
    return uris[request.param]


@pytest.fixture
def store(uri, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 3)
    return open_store(uuid.uuid4().hex, uri, create=True)


@pytest.fixture
def calls(uri, monkeypatch):
    """Every HTTP request and SQL statement of this process."""
    made, send = [], requests.Session.send
    monkeypatch.setattr(requests.Session, "send", lambda *a, **k: made.append(1) or send(*a, **k))

    def count(*_):
        made.append(1)

    event.listen(Engine, "before_cursor_execute", count)
    yield made
    event.remove(Engine, "before_cursor_execute", count)


def add(store, *start_times, **tags):
    runs = (store.client.create_run(store.experiment_id, time, tags) for time in start_times)
    return [run.info.run_id for run in runs]


def ids(runs):
    return [run.run_id for run in runs]


@pytest.mark.parametrize(
    "times",
    [
        [],
        [3, 1, 2],
        [1, 2, 3, 3, 3, 4, 5],
        [1, *[2] * 8, 3, 3, 3, 3],
        [1_800_000_000_000 + n // 2 for n in range(7)],
    ],
    ids=["none", "one page", "a tie across pages", "ties longer than a page", "milliseconds"],
)
def test_every_run_comes_once_and_oldest_first(store, times):
    expected = sorted(zip(times, add(store, *times), strict=True))
    assert [(run.start_time, run.run_id) for run in iter_runs(store)] == expected


def test_a_tie_is_split_again_where_ids_share_their_first_digit(store, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 1)
    made = add(store, 7)
    while len({run_id[0] for run_id in made}) == len(made):
        made += add(store, 7)
    assert ids(iter_runs(store)) == sorted(made)


@pytest.mark.parametrize("times", [range(10, 18), [10] * 8], ids=["distinct", "tied"])
@pytest.mark.parametrize("change", ["delete", "leave the filter", "add"])
def test_changes_meanwhile_neither_hide_nor_repeat_a_run(store, times, change):
    """With offsets, the first two would skip runs, and the last would repeat some."""
    made, seen = add(store, *times, state="new"), []
    for run in iter_runs(store, "tags.state = 'new'"):
        seen.append(run.run_id)
        if change == "delete":
            store.client.delete_run(run.run_id)
        elif change == "leave the filter":
            store.client.set_tag(run.run_id, "state", "read")
        elif len(seen) <= 3:
            add(store, 1, run.start_time, 99, state="new")
    assert len(seen) == len(set(seen))
    assert sorted(set(seen) & set(made)) == sorted(made)


def test_a_run_deleted_before_its_page_is_not_read(store):
    made = add(store, *range(1, 8))
    runs = iter_runs(store)
    first = next(runs)
    store.client.delete_run(made.pop(5))
    assert ids([first, *runs]) == made


@pytest.mark.parametrize("clause", ["IS NOT NULL", "IS UNKNOWN TO MLFLOW"])
def test_runs_with_a_tag_are_found_whether_or_not_the_store_tests_for_null(
    store, monkeypatch, clause
):
    monkeypatch.setattr(paging, "_EXISTS", clause)
    monkeypatch.setattr(paging, "_knows_exists", {})
    add(store, 1)
    made = add(store, 2, **{Tag.METRIC: ""}) + add(store, 3, **{Tag.METRIC: "test/acc"})
    wanted = paging.having(store, Tag.METRIC)
    assert ("LIKE" in wanted) == ("UNKNOWN" in clause)
    assert ids(iter_runs(store, wanted)) == made


def test_values_are_those_that_mlflows_client_reads(store):
    (run_id,) = add(store, 5, empty="", text='é "ü" \\ 脳\n')
    values = {"zero": 0.0, "third": 1 / 3, "tiny": 1.2e-300, "up": math.inf, "down": -math.inf}
    metrics = [Metric(key, value, 1, 0) for key, value in (values | {"nan": math.nan}).items()]
    store.client.log_batch(run_id, metrics, [Param("blank", ""), Param("code", "001")])
    (run,) = iter_runs(store)
    theirs = store.client.get_run(run_id)
    assert (run.tags, run.params) == (theirs.data.tags, {"blank": "", "code": "001"})
    assert {key: run.value(key) for key in values} == values
    assert math.isnan(run.metrics["nan"])
    assert run.status == "RUNNING"


@pytest.mark.parametrize("filter", ["model is a", "tags.a = 'x' OR tags.a = 'y'", "tags.a > 3"])
def test_a_refused_filter_is_named(store, filter):
    with pytest.raises(cortally.InputError, match="refused the filter") as error:
        list(iter_runs(store, "tags.b = 'x'", filter))
    assert repr(filter) in str(error.value)


def test_more_runs_than_a_real_page_take_no_request_for_each(uris, uri, calls, monkeypatch):
    made = fill(uris["sqlite"], "large", n_seeds=1, n_datasets=30)
    assert len(made) > paging.PAGE_SIZE
    monkeypatch.setattr(paging, "_knows_exists", {})
    calls.clear()
    bench = cortally.load_runs("large", tracking_uri=uri)
    if uri.startswith("http"):
        # Two of health, the experiment, the test for IS NOT NULL, two pages, and one search each
        # for runs that are of a newer schema, dead, replacing others and unfinished.
        assert len(calls) == 10
    else:
        assert 2 <= len(calls) <= 60
    assert sorted(bench.table["run_id"]) == sorted(made)
    assert not bench.notes
    for row in bench.table.iloc[::500].itertuples():
        assert MlflowClient(uri).get_run(row.run_id).data.metrics["test/bal_acc"] == row.score


@pytest.mark.parametrize("n_keys", [1, 3, 18, 101], ids=["one", "each", "a page", "all"])
def test_every_way_of_finding_keys_gives_their_runs(uris, uri, n_keys):
    fill(uris["sqlite"], "keyed", n_seeds=1, n_datasets=6)
    store = open_store("keyed", uri)
    runs = store.client.search_runs([store.experiment_id], max_results=n_keys)
    expected = {run.data.tags["cortally.key"]: [run.info.run_id] for run in runs}
    assert len(expected) == n_keys
    assert {key: ids(own) for key, own in runs_by_key(store, expected).items()} == expected

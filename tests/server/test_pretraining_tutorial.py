"""Follows the tutorial on pretraining, with real recordings and two users of a real server."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient
from playwright.sync_api import expect

from docs.screenshots import browse
from tests.docs.pages import DOCS, ROOT, blocks, pattern
from tests.server.harness import need_programs, unavailable

PAGE = DOCS / "tutorials/pretraining.md"
ROWS = [f"encoder@nightly-{name}+ridge_probe" for name in ("v1:50", "v2:200", "v3:800")]
KEY = "test/bal_acc.ridge_probe"


def output(block, folder, **variables):
    """Run a block in a process of its own, as its reader would."""
    program = ["bash", "-ec"] if block.language == "sh" else [sys.executable, "-c"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [*program, block.code],
        cwd=folder,
        env=os.environ | {"PATH": path} | variables,
        capture_output=True,
        text=True,
        timeout=3600,
    )
    assert done.returncode == 0, f"{block.place}\n{done.stdout}\n{done.stderr}"
    print(block.place, done.stdout, sep="\n")
    return " ".join(done.stdout.split())


@pytest.mark.long
def test_the_tutorial_goes_from_a_pretraining_to_a_champion(
    new_stack, real_data, tmp_path, tmp_path_factory, monkeypatch
):
    need_programs("postgres", "weed")
    if not shutil.which("chromium"):
        unavailable("not installed: chromium")
    shutil.copytree(ROOT / "examples/pretraining", tmp_path, dirs_exist_ok=True)
    (tmp_path / "data").symlink_to(real_data)
    new_stack.up("--port", new_stack.port, "--workers", 1)  # The page's own port may be taken.
    empty = tmp_path_factory.mktemp("empty")

    for block in blocks(PAGE):
        if block.language == "sh":
            printed = output(block, tmp_path, CLONE=str(ROOT))
        elif block.language == "python":
            printed = output(block, empty, DATA=str(real_data), **new_stack.login("reader"))
        if block.shown:
            assert re.fullmatch(pattern(block.shown), printed), block.place

    gain = pd.read_csv(tmp_path / "out/stats/pretraining_gain.csv")
    assert set(gain["model"]) == set(ROWS)
    assert set(gain["train_fraction"]) == {0.05, 0.25, 1}
    assert set(gain["dataset"]) == {"overall", "eegmat", "kalunga2016"}
    assert len(gain) == 27
    assert ((gain["CI_low"] < gain["gain"]) & (gain["gain"] < gain["CI_high"])).all()
    assert not gain["overlap"].any()

    new_stack.log_in(monkeypatch, "reader")
    client = MlflowClient(new_stack.uri)
    champion = client.get_model_version_by_alias("nightly", "champion")
    assert champion.version == "1"
    assert champion.tags["cortally.registered_by"] == "ann"
    assert champion.tags["cortally.promotion.by"] == "ben"
    assert "cortally.promotion.by" not in client.get_model_version("nightly", "3").tags

    pretraining = client.get_experiment_by_name("pretraining").experiment_id
    order = {"field_name": f"metrics.{KEY}", "dataset_name": "kalunga2016", "ascending": False}
    models = client.search_logged_models([pretraining], order_by=[order])
    linked = [
        metric.value
        for model in models
        for metric in model.metrics
        if (metric.key, metric.dataset_name) == (KEY, "kalunga2016")
    ]
    scores = gain.query("dataset == 'kalunga2016' and train_fraction == 1")["score"]
    assert linked == pytest.approx(sorted(scores, reverse=True))

    run_id = champion.tags["cortally.promotion.run"].rpartition("/")[2]
    with browse(client.get_run(run_id)) as tour:
        page = tour.page
        page.set_viewport_size({"width": 4800, "height": 500})
        page.goto(f"/#/experiments/{pretraining}/models")
        for score in linked:
            expect(page.get_by_role("gridcell", name=str(score)[:8]).first).to_be_visible()
        page.screenshot(path=tmp_path / "models.png")
        page.set_viewport_size({"width": 1400, "height": 1000})
        page.goto("/#/models/nightly/versions/1")
        page.get_by_text("Tags", exact=True).click()
        expect(page.get_by_text("The gate passed").first).to_be_visible()
        expect(page.get_by_role("link", name="Benchmark run").first).to_be_visible()
        page.screenshot(path=tmp_path / "version.png", animations="disabled")

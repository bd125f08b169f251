"""MLflow's UI in Chromium, as a reader, by the steps that docs/ui.md gives."""

import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect

from docs.screenshots import COLUMNS, browse
from tests.server.harness import unavailable


@pytest.fixture(scope="module")
def tour(request):
    if not shutil.which("chromium"):
        unavailable("not installed: chromium")
    stack, demo = map(request.getfixturevalue, ("shared_stack", "demo"))
    with pytest.MonkeyPatch.context() as patch:
        stack.log_in(patch, "reader")
        with browse(demo.benchmark) as tour:
            yield tour


def test_the_benchmark_run_shows_its_description_and_its_children(tour, demo):
    page = tour.overview()
    expect(page).to_contain_text("ridge is best, with a mean normalised score of")
    best = page.get_by_role("row").filter(
        has=tour.page.get_by_role("cell", name="ridge", exact=True)
    )
    expect(best).to_contain_text(f"{float(demo.leaderboard[0]['mean_score']):.3f}")
    children = [run for run in demo.runs if run is not demo.benchmark]
    assert len(children) == 9
    for child in children:
        expect(page.locator(f"a[href*='{child.info.run_id}']")).to_have_text(child.info.run_name)


def test_the_report_and_the_figures_render(tour, demo):
    report = tour.report()
    expect(report.locator("table").first).to_contain_text("ridge")
    images = report.locator("img")
    assert images.count() == (demo.output / "report.html").read_text().count("<img") >= 3
    for image in images.all():
        assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 300
    for path in ("stats/iqm_ranking.png", "core/core_bar_chart.png"):
        with Image.open(demo.output / path) as written:
            expect(tour.figure(path)).to_have_js_property("naturalWidth", written.width)


def test_the_summary_runs_are_the_leaderboard(tour, demo):
    page, models = tour.page, [row["model"] for row in demo.leaderboard]
    tour.leaderboard()
    for position, row in enumerate(demo.leaderboard):
        cells = page.locator(f"[row-index='{position}']")
        expect(cells.get_by_role("link", name=row["model"], exact=True)).to_be_visible()
        for name in COLUMNS:
            shown = cells.locator(f"[col-id='metrics.`{name}`']").inner_text()
            assert float(shown) == pytest.approx(float(row[name]), abs=5e-4)

    tour.compare()
    names = page.get_by_role("row", name="Run Name:").get_by_role("cell")
    expect(names).to_have_text(models)
    labels, values = (
        grid.locator(":scope > * > *").all_inner_texts() for grid in page.get_by_role("grid").all()
    )
    for name in COLUMNS:
        start = labels.index(name) * len(models)
        assert list(map(float, values[start : start + len(models)])) == pytest.approx(
            [float(row[name]) for row in demo.leaderboard], abs=5e-4
        )

"""Takes the screenshots of ui.md, by doing in Chromium what that page describes.

Run 'cortally demo' against a server, and then, with the same MLFLOW_TRACKING_ variables:

    python docs/screenshots.py

The tests of the UI take the same steps.
"""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from mlflow import MlflowClient
from mlflow.entities import Run
from PIL import Image
from playwright.sync_api import FrameLocator, Locator, Page, expect, sync_playwright

COLUMNS = ("mean_normalized", "mean_normalized_low", "mean_normalized_high", "tier", "mean_score")
_PATIENCE_MS = 120_000


class Tour:
    """The pages of one benchmark run."""

    def __init__(self, page: Page, run: Run) -> None:
        self.page, self.run_id = page, run.info.run_id
        self.runs = f"/#/experiments/{run.info.experiment_id}/runs"
        self.go("")
        page.get_by_role("button", name="Close").last.click()  # MLflow's Assistant
        page.get_by_text("Model training").click()

    def go(self, path: str, **query: str) -> None:
        """Open a page below the experiment's runs."""
        self.page.goto(f"{self.runs}{path}?{urlencode(query)}")

    def overview(self) -> Locator:
        """Open the run, with its whole description."""
        self.go(f"/{self.run_id}")
        self.page.get_by_text("Show more", exact=True).click()
        self.page.get_by_text("Child runs").wait_for()
        return self.page.get_by_role("main")

    def report(self) -> FrameLocator:
        """Open ``report.html``."""
        self.go(f"/{self.run_id}/artifacts/report.html")
        frame = self.page.frame_locator("iframe")
        frame.get_by_role("heading", name="Leaderboard").wait_for()
        return frame

    def figure(self, path: str) -> Locator:
        """Choose a figure in the open tree of artifacts, in a folder that is still folded."""
        for name in path.split("/"):
            self.page.get_by_role("main").get_by_text(name, exact=True).first.click()
        return self.page.get_by_alt_text(path)

    def leaderboard(self) -> None:
        """List the summary runs best first, with the leaderboard's columns."""
        children = f"tags.`cortally.kind` = 'summary' AND tags.mlflow.parentRunId = '{self.run_id}'"
        self.go("", searchFilter=children, orderByKey=f"metrics.`{COLUMNS[0]}`", orderByAsc="false")
        expect(self.page.get_by_role("button", name=f"Sort: {COLUMNS[0]}")).to_be_visible()
        self.page.locator("[row-index='0']").get_by_role("link").first.wait_for()
        self.page.get_by_role("button", name="Columns").click()
        for name in ("Dataset", "Source", "Models", *COLUMNS):
            self.page.get_by_placeholder("Search columns").fill(name)
            self.page.get_by_role("dialog").get_by_text(name, exact=True).first.click()
        self.page.keyboard.press("Escape")
        self.page.get_by_role("columnheader", name=COLUMNS[-1]).first.wait_for()

    def compare(self) -> None:
        """Compare the listed runs."""
        self.page.get_by_role("checkbox").first.click()
        self.page.get_by_role("button", name="Compare").click()
        self.page.get_by_role("link", name=COLUMNS[0]).first.wait_for()


@contextmanager
def browse(run: Run) -> Iterator[Tour]:
    """Log in to the server of MLFLOW_TRACKING_URI. No other host is contacted."""
    uri = os.environ["MLFLOW_TRACKING_URI"].rstrip("/")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        only = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {urlsplit(uri).hostname}"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[only, "--no-proxy-server", "--disable-gpu"],
        )
        context = browser.new_context(
            base_url=uri,
            reduced_motion="reduce",
            viewport={"width": 1400, "height": 720},
            http_credentials={
                "username": os.environ.get("MLFLOW_TRACKING_USERNAME", ""),
                "password": os.environ.get("MLFLOW_TRACKING_PASSWORD", ""),
            },
        )
        context.set_default_timeout(_PATIENCE_MS)
        yield Tour(context.new_page(), run)


def save(page: Page, path: Path, height: int = 720) -> None:
    """Save the page without MLflow's side bar, in few colours to keep the file small."""
    page.mouse.move(0, 0)
    page.wait_for_timeout(1500)
    shot = page.screenshot(clip={"x": 196, "y": 0, "width": 1204, "height": height})
    image = Image.open(io.BytesIO(shot)).convert("RGB")
    image.quantize(64, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def main() -> None:
    """Photograph the latest benchmark run of the experiment ``cortally``."""
    client, folder = MlflowClient(), Path(__file__).parent / "images"
    experiment = client.get_experiment_by_name("cortally")
    finished = "tags.`cortally.kind` = 'benchmark' AND attributes.status = 'FINISHED'"
    with browse(client.search_runs([experiment.experiment_id], finished)[0]) as tour:
        tour.overview()
        save(tour.page, folder / "benchmark-run.png", height=520)
        tour.report()
        save(tour.page, folder / "report.png", height=640)
        tour.leaderboard()
        save(tour.page, folder / "leaderboard.png", height=400)


if __name__ == "__main__":
    main()

"""The page as Chromium shows it, from a local file."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from evopolicygym.policy import TensorValue
from evopolicygym.report import write_report
from tests.report.support import MARKUP, crash, marked_up, record_run, store_of, trajectory

CHROMIUM = shutil.which("chromium")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"
DRAWINGS = """[...document.querySelectorAll('svg')].map(svg => {
    const box = svg.getBoundingClientRect();
    return box.width > 100 && box.height > 10 && svg.getBBox().width > 0;
})"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


@pytest.fixture
def show(tmp_path):
    """Opens a source's page, and afterwards checks that it fetched nothing and raised no error."""
    out, requests, complaints = tmp_path / "out.html", [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        page = browser.new_page(offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))

        def open_report(source):
            write_report(source, out)
            page.goto(out.as_uri())
            return page

        yield open_report
        browser.close()
    assert [url for url in requests if not url.startswith("data:")] == [out.as_uri()]
    assert not complaints


def assert_sound(page):
    page.evaluate(OPEN_ALL)
    assert page.locator("script, #planted").count() == 0
    assert set(page.evaluate(DRAWINGS)) == {True}
    for width in (1200, 380):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_store(show, tmp_path):
    picture = TensorValue.from_numpy(np.eye(8))
    seen = [{"x": step / 2, "view": picture} for step in range(4)]
    episodes = [trajectory(n, observations=seen, parts=(1, 0, 0.5)) for n in range(10)]
    page = show(store_of(tmp_path / "store", [*episodes, crash("KeyError: 1"), crash("OSError")]))
    score = page.locator(".tile.lead").inner_text().split("\n")
    assert score == ["Score", "2.083", "95% interval −7.848 to 7.73"]
    tracks = page.locator(".track > code").all_inner_texts()
    assert tracks == ["x", "view", "action", "task", "process", "cost", "reward", "return so far"]
    assert page.evaluate("[...document.images].map(each => each.naturalWidth)") == [8] * 4

    traceback = page.locator("pre", has_text="OSError")
    assert not traceback.is_visible()
    page.locator("summary", has_text="OSError").click()
    assert traceback.is_visible()

    bar, colours = page.locator(".chart path[style*='fill: var(--accent)']").first, []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.append(bar.evaluate("each => getComputedStyle(each).fill"))
    assert colours == ["rgb(53, 89, 199)", "rgb(132, 162, 255)"]
    assert_sound(page)


def test_text_stays_text(show, tmp_path):
    page = show(store_of(tmp_path / "<b>store", marked_up()))
    assert_sound(page)
    assert page.title().startswith("<b>store")
    assert page.locator("h2").first.inner_text() == MARKUP
    assert MARKUP in page.locator(".cause pre").inner_text()
    assert MARKUP in page.locator(".steps code").all_inner_texts()


def test_a_run(show, tmp_path):
    page = show(record_run(tmp_path / "run").path)
    assert "Episodes spent" in page.locator(".chart.wide").text_content()
    assert page.locator(".scores .tag").all_inner_texts() == ["worse", "selected"]
    assert f"+# {MARKUP}" in page.locator(".diff .added").all_inner_texts()
    assert_sound(page)

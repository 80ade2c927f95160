"""A suite's page, as Chromium shows it."""

import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from evopolicygym.cli import main
from tests.schema_validation import validate
from tests.suite.support import write_program

CHROMIUM = shutil.which("chromium")
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
MARKUP = "</title><img src=x onerror=alert(1)>"
OUTSIDE = """[...document.querySelectorAll('main *')].filter(each => {
    const box = each.getBoundingClientRect();
    return box.width && (box.left < 0 || box.right > innerWidth);
}).length"""


@pytest.fixture
def table(command, monkeypatch):
    """The baselines have every score; `mine` lacks one, and has one far off the axis."""
    text = Path("tiny.yaml").read_text().replace("Tiny", json.dumps(MARKUP))
    Path("tiny.yaml").write_text(text.replace("zero: 20", "zero: 400"))
    shutil.rmtree("mine/lookup_submit")
    words = "tiny.yaml baseline mine --workers 1 --page out.html --json"
    status, printed, _ = command(*words.split())
    assert status == 1
    return printed


def test_the_page_has_no_seed_and_can_be_made_again(table, command, monkeypatch, capfd):
    assert main(["report", "tiny-results", "-o", "again.html", "--json"]) == 0
    validate(printed := json.loads(capfd.readouterr().out), "commands/report.schema.json")
    assert (printed["kind"], printed["episodes"]) == ("suite", 18)
    assert Path("again.html").read_text() == Path("out.html").read_text()
    assert table["players"][0]["members"][0]["measured"]["seed"] > 10**12
    assert not re.search(r"\d{12}", Path("out.html").read_text())

    Path("b.yaml").write_text("members: {b: {benchmark: 'tests.suite.support:Brittle'}}")
    write_program(Path("mine/b"), "0")
    monkeypatch.setenv("BRITTLE", "fault")
    assert re.search(r"KeyError: \d{12}", command("b.yaml", "mine", "--page", "b.html")[1])
    assert "no score" in Path("b.html").read_text()
    assert not re.search(r"\d{12}", Path("b.html").read_text())


@pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")
def test_it_fits_a_phone_follows_dark_mode_and_keeps_text_as_text(table):
    address, requests, complaints, inks = Path("out.html").absolute().as_uri(), [], [], set()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS).new_page(
            offline=True
        )
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(address)
        for width, scheme in ((1200, "light"), (390, "dark"), (320, "dark")):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(OUTSIDE) == 0
            assert page.locator(".suite-score b:visible").count() == 3
            assert page.locator(".suite-plot b:visible").count() == 3
            inks.add(page.evaluate("getComputedStyle(document.querySelector('.suite-mean')).color"))
        assert page.inner_text("h1") == MARKUP
        mean = table["players"][0]["aggregate"]["mean"]
        assert page.locator(".suite-mean").all_inner_texts() == [f"{mean:.2f}", "No aggregate"]
        assert "there is no folder mine/lookup_submit" in page.inner_text("main")
        assert page.locator(".suite-plot .below").count() == 1
    assert (requests, complaints, len(inks)) == ([address], [], 2)

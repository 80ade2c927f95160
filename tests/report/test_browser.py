"""The page as Chromium shows it, from a local file."""

import base64
import io
import random
import shutil
from importlib.resources import files

import attrs
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from evopolicygym.catalog import load_benchmark
from evopolicygym.policy import TensorValue
from evopolicygym.report import draw_episode, find_episode, write_report
from evopolicygym.trajectory import Conversation, Message, ToolCall, ToolContract, rollout_actions
from tests.report.support import MARKUP, crash, marked_up, store_of, trajectory
from tests.report.test_report_command import random_value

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
OUT_OF_SIGHT = """[...document.querySelectorAll('.estimate, .chart svg, .chart rect, .chart circle, .player')]
    .filter(each => each.getBoundingClientRect().right > innerWidth).length"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a source's page, and afterwards checks that it fetched nothing and raised no error."""
    out, requests, complaints = tmp_path / "out.html", [], []
    page = browser.new_page(offline=True)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.stack))

    def open_report(source, address="", **keywords):
        if isinstance(source, list):
            source = store_of(tmp_path / "<b>store", source)
        write_report(source, out, **keywords)
        page.goto(out.as_uri() + address)
        page.wait_for_selector("body[data-ready]")
        return page

    open_report.complaints = complaints
    yield open_report
    page.close()
    assert {url.partition("#")[0] for url in requests if not url.startswith("data:")} == {
        out.as_uri()
    }
    assert not complaints


def look(page, view):
    page.locator(".tabs button", has_text=view).first.click()


def assert_sound(page):
    """In every view, at both widths."""
    for width in (390, 1200):
        page.set_viewport_size({"width": width, "height": 800})
        for tab in page.locator(".tabs button").all():
            tab.dispatch_event("click")
            page.evaluate(OPEN_ALL)
            assert page.locator("#planted").count() == page.evaluate(OUT_OF_SIGHT) == 0
            assert page.evaluate("document.documentElement.scrollWidth") == width


def listed(page):
    return [int(each) for each in page.locator(".episodes td:first-child").all_inner_texts()]


def test_the_list_sorts_and_filters_and_the_worst_is_open_at_its_failure(show):
    episodes = [trajectory(n, observations=range(12 - n)) for n in range(10)]
    page = show(
        [*episodes, crash("KeyError: 1"), crash("OSError: gone", line=4), crash("KeyError: 2")]
    )
    expect(page.locator(".ending pre")).to_contain_text("line 3, in act")
    assert page.locator(".pick").all_text_contents()[:3] == ["worst−10", "median3", "best9"]
    assert listed(page) == [10, 11, 12, *range(9)]
    page.click(".episodes th >> text=Score")
    assert listed(page)[:3] == [9, 8, 7]
    page.get_by_label("Ending").select_option("failed")
    assert listed(page) == [10, 11, 12]
    page.get_by_label("Search").fill("gone")
    assert listed(page) == [11]
    page.click(".episodes tbody tr")
    expect(page.locator(".ending pre")).to_contain_text("OSError: gone")
    page.get_by_label("Search").fill("12")
    page.click(".episodes tbody tr")
    expect(page.locator(".cause-line")).to_have_text(
        "KeyError: 2"
    )  # its own, not its cause's first

    bar, colours = page.locator(".chart .bar").first, []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.append(bar.evaluate("each => getComputedStyle(each).fill"))
    assert colours == ["rgb(53, 89, 199)", "rgb(132, 162, 255)"]
    assert_sound(page)


def test_the_keyboard_steps_and_plays_and_changes_are_marked(show):
    seen = [{"x": step // 2, "fixed": "a", "clock": step} for step in range(253)]
    page = show(
        [trajectory(n, observations=seen, parts=(1, 0, 0.5)) for n in (1, 2)], "#episode=0&step=4"
    )
    counter, changed = page.locator("output"), page.locator(".row.changed .key")
    expect(counter).to_have_text("Step 4 of 252")
    expect(changed).to_have_text(["x", "clock"])
    page.keyboard.press("ArrowRight")
    expect(changed).to_have_text(["clock"])
    expect(page.locator(".part")).to_have_text(["process +1", "cost −0.5"])
    for key, step in {"Shift+ArrowRight": 15, "ArrowLeft": 14, "Home": 0, "End": 252}.items():
        page.keyboard.press(key)
        expect(counter).to_have_text(f"Step {step} of 252")
    page.locator("[type=range]").fill("248")
    page.keyboard.press(" ")
    expect(counter).to_have_text("Step 252 of 252")
    look(page, "All steps")
    expect(page.locator(".steps .current")).to_contain_text("clock: 252")
    page.keyboard.press("j")
    expect(page.locator(".head h4")).to_contain_text("#1")
    page.wait_for_url("**#episode=1&step=0")


def test_the_picture_is_that_of_the_step_and_two_programs_play_side_by_side(show, tmp_path):
    benchmark = load_benchmark("cartpole")
    [spec] = benchmark.episodes("train", seed=0, count=1)
    plays = [rollout_actions(benchmark, spec, [n] * 40, policy_version=n) for n in (0, 1)]
    page = show(store := store_of(tmp_path / "store", plays))
    page.click(".pairs [data-watch]")
    expect(page.locator("canvas")).to_have_count(2)
    page.locator("[type=range]").fill("7")
    expect(page.locator(".acted .label")).to_have_text(
        ["to the right", "pushes the cart to the left"]
    )
    expect(page.locator(".key").nth(2)).to_have_text("pole_angle")
    for number, canvas in zip((1, 0), page.locator("canvas").all(), strict=True):
        expect(canvas).to_have_attribute("aria-label", "The Environment at step 7")
        png = base64.b64decode(canvas.evaluate("each => each.toDataURL()").partition(",")[2])
        [frame] = draw_episode(find_episode(store, number), lambda step: step == 7)
        assert Image.open(io.BytesIO(png)).convert("RGB").tobytes() == frame.drawing.data
    assert_sound(page)


@pytest.mark.parametrize(
    ("space", "labels"),
    [
        (
            {"enum": [0, 1, 2], "description": "0 is left, 1 goes on and on, and 2 waits."},
            ["goes on and on"],
        ),
        (
            {"type": "integer", "minimum": 0, "maximum": 1, "description": "Up (0) or down (1)."},
            ["down"],
        ),
        ({"oneOf": [{"const": 0, "title": "hold"}, {"const": 1, "title": "fold"}]}, ["fold"]),
        ({"enum": [0, 1, 2], "description": "1 costs more, 2 less."}, []),
        ({"enum": [0, 1], "description": "Left is 0 and right is 1."}, []),
    ],
)
def test_a_number_is_named_only_where_the_space_is_clear(show, space, labels):
    page = show([trajectory(action=1, tool_contract=ToolContract(space))], "#episode=0&step=1")
    assert page.locator(".acted .label").all_inner_texts() == labels


def test_an_action_names_the_things_that_it_points_at(show):
    def kind(name, description, **fields):
        return {"description": description, "properties": {"kind": {"const": name}, **fields}}

    cards = {"description": "Positions in `hand`."}
    space = {
        "oneOf": [
            kind("buy", "Buy one of `shop.cards`."),
            kind("play", "Play.", card_indices=cards),
        ]
    }
    seen = [{"hand": [{"name": "Ace"}, {"name": "King"}], "shop": {"cards": [{"name": "Egg"}]}}, {}]
    actions = {
        "play · King, Ace": {"kind": "play", "card_indices": [1, 0]},
        "buy · Egg": {"kind": "buy", "target_index": 0},
    }
    contract = ToolContract(space)
    page = show(
        [
            trajectory(observations=seen, action=each, tool_contract=contract)
            for each in actions.values()
        ]
    )
    for text in actions:
        expect(page.locator(".next code")).to_have_text(text)
        page.locator(".player").press("j")


def test_a_call_stands_with_its_reply_and_its_error(show):
    plain = trajectory(observations=["question", "no such table"], action="query")
    [step] = plain.transitions
    call = ToolCall("c", "query", '{"sql": "SELECT 1\\nFROM t"}')
    messages = [
        Message(role="user", content="question"),
        Message(role="assistant", content="Let me see.", reasoning="Hmm.", tool_calls=[call]),
        Message(role="tool", content="no such table"),
    ]
    steps, talk = (
        [attrs.evolve(step, tool_error="t is unknown")],
        Conversation(model="small", messages=messages),
    )
    page = show([attrs.evolve(plain, transitions=steps, conversation=talk)])
    assert page.locator(".talk .said").all_inner_texts() == [
        "question",
        "Hmm.",
        "Let me see.",
        "no such table",
    ]
    assert page.locator(".assistant .call code").inner_text() == "SELECT 1\nFROM t"
    assert page.locator(".assistant .error").inner_text() == "Tool error t is unknown"
    look(page, "All steps")
    cells = page.locator(".steps tbody tr").nth(1).locator("td").all_text_contents()
    assert cells == ["1", "query", "no such tableTool error t is unknown", "+1"]


def test_text_stays_text_and_no_other_script_runs(show):
    page = show(marked_up(), episode=0)
    assert page.title().startswith("<b>store")
    assert page.locator("h2").first.inner_text() == MARKUP
    assert page.locator(".call code").first.inner_text() == MARKUP
    assert_sound(page)
    assert MARKUP in page.locator(".cause pre").inner_text()
    look(page, "All steps")
    assert MARKUP in page.locator(".steps code").all_inner_texts()
    assert not show.complaints
    with page.expect_console_message(), pytest.raises(Exception, match="Content Security Policy"):
        page.add_script_tag(content="document.title = 'ran'")
    assert page.title().startswith("<b>store")
    show.complaints.clear()


def test_any_values_can_be_stepped_through(show):
    chance = random.Random(0)
    odd = {"$": "tensor", "__proto__": {"$": 1}, "nan": TensorValue.from_numpy(np.eye(40))}
    seen = [odd, *(random_value(chance) for _ in range(60))]
    page = show([trajectory(observations=seen, action={"$": random_value(chance), "arguments": 1})])
    assert page.locator(".tree .key").all_inner_texts() == ["$", "__proto__", "$", "nan"]
    page.evaluate(
        "for (let step = 0; step < 60; step++) document.querySelector('.forward').click()"
    )
    expect(page.locator("output")).to_have_text("Step 60 of 60")
    assert_sound(page)


def test_a_diff_rebuilds_both_sides_with_the_fewest_edits(browser):
    chance = random.Random(0)
    cases = [[chance.choices(range(4), k=chance.randrange(12)) for _ in "ab"] for _ in range(200)]
    too_many_edits = [[[*range(900)], [*range(900, size)]] for size in (1800, 1700)]
    script = (files("evopolicygym.report") / "assets/diff.js").read_text("utf-8")
    page = browser.new_page(offline=True)
    found = page.evaluate(
        f"cases => {{ {script}; return cases.map((each) => differences(...each)); }}",
        cases + too_many_edits,
    )
    page.close()
    for (old, new), runs in zip(cases + too_many_edits, found, strict=True):
        assert [item for same, removed, _ in runs for item in same + removed] == old
        assert [item for same, _, added in runs for item in same + added] == new
    for (old, new), runs in zip(cases, found, strict=False):
        longest = [0] * (len(new) + 1)  # of the common subsequences
        for item in old:
            above = longest.copy()
            for at, other in enumerate(new):
                longest[at + 1] = (
                    above[at] + 1 if item == other else max(above[at + 1], longest[at])
                )
        assert sum(len(same) for same, _, _ in runs) == longest[-1]


def test_a_run(show, recorded_run):
    page = show(recorded_run.path, replay=False, episode="submission-000002/1")
    expect(page.locator(".head")).to_contain_text("submission-000002/1")
    assert page.locator(".point line").count() == 3, "the first has failures, and an interval"
    assert page.locator(".pairs .tag").all_inner_texts() == ["worse"]
    assert f"+# {MARKUP}" in page.locator(".diff .added").all_inner_texts()
    page.get_by_label("From", exact=True).select_option(label="submission-000001")
    weights = page.locator(".diff").last
    assert weights.locator("mark").all_inner_texts() == ["53", "20"]
    assert len(weights.inner_text()) < 600
    page.click("[data-changes=submission-000003]")
    assert page.locator(".removed").first.inner_text().split() == ["-", "return", "0"]
    assert_sound(page)

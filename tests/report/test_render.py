"""`evopolicygym render`: an Episode as a GIF, an MP4 or text."""

import io
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from cartpole import CartPoleBenchmark
from lookup_submit import LookupSubmitBenchmark, LookupSubmitEnvironment
from PIL import Image, ImageSequence

from evopolicygym import Episode
from evopolicygym._episode.animation import write_gif
from evopolicygym.cli import main
from evopolicygym.report import _video, find_episode
from tests.schema_validation import validate
from tests.suite.support import write_program

HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e\r"


class Shouting(LookupSubmitEnvironment):
    def render(self):
        print("noise")
        return f"{HOSTILE}\r\nsecond\tline é"


class Loud(LookupSubmitBenchmark):
    def create_environment(self, seed, scenario):
        return Shouting(4)


class Shifted(CartPoleBenchmark):
    def create_environment(self, seed, scenario):
        return super().create_environment(seed ^ 1, scenario)


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(os.devnull)

    def run(line, status=0):
        assert main(line.split()) == status
        out, err = capfd.readouterr()
        return err if status else out

    return run


def record(command, benchmark, action=None):
    if action:
        write_program(Path("mine"), action)
    command(f"evaluate {benchmark} {'mine' * bool(action)} --seed 0 --workers 1 --record s.db")


def frames_of(path):
    with Image.open(path) as gif:
        return [
            (np.asarray(each.convert("RGB"), int), each.info["duration"])
            for each in ImageSequence.Iterator(gif)
        ]


def test_a_gif_and_an_mp4_have_the_environments_own_pictures(command):
    record(command, "cartpole", "0")
    recorded = find_episode("s.db")
    with Episode(*recorded.stage()) as episode:
        episode.reset()
        true = [episode.draw().to_numpy()]
        while not episode.done:
            episode.step(0)
            true.append(episode.draw().to_numpy())

    printed = json.loads(command("render s.db -o out.gif --fps 10 --json"))
    validate(printed, "commands/render.schema.json")
    assert (printed["frames"], printed["fps"], printed["index"]) == (len(true), 10, 0)
    pictures, durations = zip(*frames_of("out.gif"), strict=True)
    assert durations == (*[100] * (len(true) - 1), 1100)
    assert "at 10 a second" in command("render s.db -o out.mp4 --fps 10")
    with av.open("out.mp4") as video:
        assert video.streams.video[0].average_rate == 10
        decoded = [each.to_ndarray(format="rgb24").astype(int) for each in video.decode(video=0)]
    for shown in (pictures, decoded):
        wrong = [[(abs(a[-400:] - b) > 60).sum() for b in true] for a in shown]
        assert list(np.argmin(wrong, axis=1))[2:] == list(range(2, len(true)))

    command("render s.db -o part.gif --first 2 --last 7 --every 3")
    for (picture, _), step in zip(frames_of("part.gif"), (2, 5, 7), strict=True):
        assert abs(picture - pictures[step]).max() < 40


def test_text_comes_from_a_store_an_export_or_a_run(command):
    record(command, "lookup_submit")
    text = command("render s.db")
    assert "--- step 2 of 2   reward 0.95   return 1.1 ---\naction: submit:4\nValue: 4\n" in text
    assert text.endswith("It counts for 1.\n")
    command("trajectories export s.db s.jsonl")
    command("render s.jsonl --episode 0 -o out.txt")
    assert Path("out.txt").read_text() == text

    Path("agent.sh").write_text("evopolicygym-session submit program --episodes 0:1")
    words = "run lookup_submit --workers 1 --record-to r --quiet --agent"
    main([*words.split(), "sh agent.sh"])
    assert text[text.index("---") : text.index("Ending")] in command("render r --episode best")
    assert "inside a folder of the Run" in command("render r -o r/workspace/out.gif", 2)


@pytest.mark.parametrize("fonts", [_video._FONTS, ()])
def test_text_becomes_pictures_that_have_room_for_the_longest(command, monkeypatch, fonts):
    monkeypatch.setattr(_video, "_FONTS", fonts)
    record(command, "lookup_submit", "'lookup' if o == 'ready' else '漢' * 50")
    command("render s.db -o out.gif")
    inked = [(picture > 128).any(axis=2) for picture, _ in frames_of("out.gif")]
    heights = [np.flatnonzero(each.any(axis=1))[-1] for each in inked]
    assert heights[0] < heights[1] < heights[2] < len(inked[2]) - 5
    assert not inked[2][:, -5:].any()


def test_nothing_of_a_policy_or_an_environment_steers_the_terminal(command):
    loud = "tests.report.test_render:Loud"
    record(command, loud, repr(HOSTILE))
    text = command(f"render s.db --benchmark {loud}")
    assert text.replace("\n", "").isprintable()
    assert text.count("\\x1b]0;title\\x07") == 3
    assert "second  line é" in text
    assert "noise" not in text


def test_a_terminal_is_cleared_for_each_frame(command):
    record(command, "lookup_submit")
    ours, theirs = pty.openpty()
    words = ["-m", "evopolicygym", "render", "s.db", "--fps", "50"]
    subprocess.run([sys.executable, *words], stdout=theirs, check=True)
    _, *screens = os.read(ours, 2**16).decode().split("\x1b[H\x1b[2J")
    os.close(ours), os.close(theirs)
    assert [f"step {at} of 2" in screen for at, screen in enumerate(screens)] == [True] * 3


def test_without_drawings_the_record_is_shown_and_no_film_is_made(command):
    record(command, "cartpole", "1 if o[2] > -0.05 else 1 / 0")
    text = command("render s.db")
    assert "its Environment draws pictures" in text
    assert "action: 1\nobservation: [" in text
    assert text.rstrip().endswith("ZeroDivisionError: division by zero")

    Path("old.gif").write_text("earlier")
    changed = "render s.db --benchmark tests.report.test_render:Shifted"
    assert "no longer matches the record" in command(changed)
    assert "no longer matches the record" in command(f"{changed} -o old.gif", 2)
    assert Path("old.gif").read_text() == "earlier"
    assert not list(Path().glob(".staging*"))


def test_bad_usage_is_refused(command):
    record(command, "lookup_submit")
    os.symlink("s.db", "link.gif")
    for words, message in {
        "-o s.db": "must end in .gif, .mp4 or .txt",
        "-o link.gif": "unlike s.db",
        "-o .": "is a folder",
        "--json": "needs -o",
        "--first 3": "has the steps 0 to 2",
        "--first 2 --last 1": "must rise",
        "--fps nan": "from 0.1 to 50",
        "--episode 7": "s.db",
    }.items():
        assert message in command(f"render s.db {words}", 2)
    Path("suite-results.json").write_text("{}")
    assert "has a suite's scores" in command("render .", 2)


def test_a_gif_is_written_while_its_pictures_are_made_whatever_their_sizes():
    file, sizes = io.BytesIO(), []

    def pictures():
        for at in range(8):
            sizes.append(file.tell())
            yield Image.new("RGB", (20, 10) if at % 4 < 3 else (40, 20), (at // 2 * 60, 0, 0))

    write_gif(file, pictures(), 20)
    assert sizes[1:] == sorted(set(sizes))
    assert [picture[9, 19, 0] for picture, _ in frames_of(file)] == [
        at // 2 * 60 for at in range(8)
    ]

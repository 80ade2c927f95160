"""Make the README's moving picture: python scripts/core16_picture.py

Each tile is an Episode that a Core16 member's baseline plays, confined. It is recorded in a store,
and drawn by replaying that record, as `evopolicygym render` does. MuJoCo needs EGL to draw.
"""

from __future__ import annotations

import tempfile
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps

from evopolicygym import EvaluationConfig
from evopolicygym.catalog import baseline_program, load_benchmark
from evopolicygym.policy import TensorValue
from evopolicygym.report import draw_episode, find_episode
from evopolicygym.trajectory import evaluate_recorded


class Shot(NamedTuple):
    member: str
    episodes: int
    """The best of this many is shown."""
    steps: range
    """The steps to show, as far as the Episode lasts."""


SHOTS = (
    Shot("car_racing", 1, range(60, 236, 4)),
    Shot("half_cheetah", 1, range(40, 84)),
    Shot("doorkey", 40, range(44)),
    Shot("fetch_pick_and_place", 3, range(22)),
    Shot("acrobot", 3, range(0, 88, 2)),
    Shot("parking", 3, range(44)),
)
OUTPUT = Path(__file__).parents[1] / "docs/core16.gif"
SIDE, CAPTION, GAP = 138, 20, 4
FRAMES, MILLISECONDS, COLOURS = 44, 100, 255


def film(shot: Shot) -> list[Image.Image]:
    benchmark, pictures = load_benchmark(shot.member), []
    config = EvaluationConfig(episodes=shot.episodes, seed=0, workers=1)
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "episodes.db")
        evaluate_recorded(
            baseline_program(benchmark), benchmark, store, config=config, replay=False
        )
        episode = find_episode(store, "best", benchmark=benchmark)
        frames = draw_episode(episode, shot.steps.__contains__)
        for _, drawing in islice(frames, len(shot.steps)):
            assert isinstance(drawing, TensorValue)
            pictures.append(Image.fromarray(drawing.to_numpy()))
    print(f"{shot.member}: {episode.outcome.steps} steps, score {episode.outcome.score:.4g}")
    return pictures


def sheet(films: dict[str, list[Image.Image]], frame: int) -> Image.Image:
    """One frame of each film, under its name. A short film is slowed to last as long."""
    whole = Image.new("RGB", (len(films) * (SIDE + GAP) + GAP, CAPTION + SIDE + GAP), "#16191f")
    for place, (member, pictures) in enumerate(films.items()):
        left = GAP + place * (SIDE + GAP)
        ImageDraw.Draw(whole).text((left + 2, 3), member, "white", ImageFont.load_default(12))
        picture = pictures[frame * len(pictures) // FRAMES]
        tile = ImageOps.fit(picture, (SIDE, SIDE), Image.Resampling.BOX)
        whole.paste(tile, (left, CAPTION))
    return whole


def save(films: dict[str, list[Image.Image]]) -> None:
    """With one palette and no dithering, whatever stands still takes no space."""
    sheets = [sheet(films, frame) for frame in range(FRAMES)]
    palette = sheets[FRAMES // 2].quantize(COLOURS, Image.Quantize.FASTOCTREE)
    first, *others = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in sheets)
    first.save(OUTPUT, save_all=True, append_images=others, duration=MILLISECONDS, loop=0)
    print(f"Wrote {OUTPUT}: {OUTPUT.stat().st_size:,} bytes")


if __name__ == "__main__":
    save({shot.member: film(shot) for shot in SHOTS})

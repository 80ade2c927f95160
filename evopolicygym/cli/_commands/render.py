"""Write one recorded Episode as a GIF or an MP4, or play it as text in the terminal.

The drawings are the Environment's own. They are made by playing the recorded actions
again, after checking that the Benchmark still gives what was recorded.
"""

from __future__ import annotations

import argparse
import os
import sys
from contextlib import suppress

from evopolicygym._base.text import printable
from evopolicygym.cli import _options
from evopolicygym.cli._commands import _choosing
from evopolicygym.errors import InputError

EXAMPLES = """
evopolicygym render rollouts.sqlite --episode worst -o worst.gif
evopolicygym render runs/first/ --episode best --split test -o best.mp4
evopolicygym render games.jsonl --episode 3 --first 40 --fps 2
"""


def configure(parser: argparse.ArgumentParser) -> None:
    _choosing.add_choices(parser)
    add = parser.add_argument
    add(
        "--episode",
        type=_options.text,
        default="worst",
        metavar="E",
        help=f"{_choosing.WHICH} (default: %(default)s)",
    )
    add(
        "-o",
        "--output",
        type=_options.text,
        metavar="OUT",
        help="a .gif, .mp4 or .txt file (default: text, on standard output)",
    )
    add("--first", type=_options.natural, default=0, metavar="STEP", help="default: 0, the start")
    add("--last", type=_options.natural, metavar="STEP", help="default: the end")
    add("--every", type=_options.count, default=1, metavar="N", help="show each Nth step")
    add("--fps", type=float, help="frames a second (default: 1 for text, 5 to 25 for pictures)")
    _options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym.report import CannotDraw, find_episode
    from evopolicygym.report.playback import check_output, play_episode, render_episode

    out, shown = (
        arguments.output,
        {n: vars(arguments)[n] for n in ("first", "last", "every", "fps")},
    )
    if out:
        check_output(out)
        with suppress(OSError):
            if os.path.samefile(out, arguments.source):
                raise InputError(f"{out} is the source; write to another path")
    elif arguments.json:
        raise InputError("--json describes the file that was written, so it needs -o OUT")
    if os.path.isdir(source := arguments.source):
        from evopolicygym.suite import is_suite_folder

        if is_suite_folder(source):
            raise InputError(
                f"{source} has a suite's scores; name a store or a Run in its members/"
            )
    choices = _choosing.choices(arguments)
    # What a simulator prints must not get between the frames, so they have a descriptor apart.
    with (
        open(os.dup(1), "w", encoding=sys.stdout.encoding) as screen,
        _options.stdout_to_stderr(),
    ):
        episode = find_episode(arguments.source, arguments.episode, **choices)
        if not out:
            play_episode(episode, screen, **shown)
            return 0
        try:
            rendered = render_episode(episode, out, **shown)
        except CannotDraw as error:
            raise InputError(
                f"Episode {episode.outcome.number} cannot be drawn: {printable(error)}. "
                "Without -o, its recorded steps are shown as text."
            ) from None
    if arguments.json:
        _options.print_json(rendered)
    else:
        frames = f"{rendered.frames:,} frame{'s' * (rendered.frames != 1)}"
        rate = f" at {rendered.fps:.3g} a second" if rendered.fps else ""
        print(
            printable(f"Wrote {out}: Episode {rendered.index} ({episode.label}), {frames}{rate}.")
        )
    return 0

"""How much one page shows. The figures always cover every Episode, and the page says what it omits.

Bytes are counted after compression; base64 adds a third. Together they keep a page under 10 MB,
apart from the Episodes that were asked for by name.
"""

from collections.abc import Sequence

SECTIONS = 24
ROWS = 200
"""Groups in a section's table, and submissions in a Run's list."""
POINTS = 1_000
"""In a chart. Past four sections, each gets fewer rows and points."""
DETAILED_GROUPS = 12
"""Groups with charts and Episodes of their own. Every section that is shown has at least one."""
CAUSES = 12
"""Causes of failure in a section."""
COMPARED_GROUPS = 6
"""The latest Groups of each split are compared in pairs."""

LISTED_EPISODES = 20_000
HELD_EPISODES = 400
"""Those whose steps are on the page."""
PLAYED_AGAIN = 8
"""Episodes that a Run did not keep, and that its Programs play again without being asked to."""

STEPS = 10_000
TEXT_BYTES = 16_000_000
"""Of one Episode, before compression. A longer one keeps its start and its end."""
SPARE_TEXT_BYTES = 6_000_000
"""Of all the Episodes that are held only because there is room, before compression."""
STEP_BYTES = 2_400_000
PICTURE_BYTES = 2_400_000
PICTURES = 1_000
REQUESTED_BYTES = 8_000_000
REQUESTED_PICTURES = 2_000
"""An Episode that was asked for has these to itself: the bytes for its steps, and again for pictures."""

PROGRAM_BYTES = 1_000_000
FILE_BYTES = 2_000_000
"""Of one file of a Program, before compression."""


def share(wants: Sequence[int], total: int) -> list[int]:
    """Evenly, with at least one each. What a small one does not want goes to the others."""
    shares = [0] * len(wants)
    for done, at in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        shares[at] = min(wants[at], max(total // (len(wants) - done), 1))
        total -= shares[at]
    return shares

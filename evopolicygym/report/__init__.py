"""Results as one self-contained HTML page, and any recorded Episode with its pictures.

Writing a page needs the `report` extra.
"""

from evopolicygym.report._api import read_report, write_report
from evopolicygym.report._drawing import CannotDraw, Frame, draw_episode
from evopolicygym.report._model import Cause, Group, Report, Section
from evopolicygym.report._outcomes import Outcome
from evopolicygym.report._recorded import Moment, RecordedEpisode
from evopolicygym.report._sources import find_episode

__all__ = [
    "CannotDraw",
    "Cause",
    "Frame",
    "Group",
    "Moment",
    "Outcome",
    "RecordedEpisode",
    "Report",
    "Section",
    "draw_episode",
    "find_episode",
    "read_report",
    "write_report",
]

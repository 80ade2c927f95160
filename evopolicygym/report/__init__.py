"""Results as one self-contained HTML page. Writing it needs the `report` extra."""

from evopolicygym.report._api import read_report, write_report
from evopolicygym.report._model import Cause, Group, Report, Section

__all__ = ["Cause", "Group", "Report", "Section", "read_report", "write_report"]

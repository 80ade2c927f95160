"""How much one page shows. The figures always cover every Episode, and the page says what it omits."""

SECTIONS = 24
ROWS = 200
"""Groups in a section's table, and submissions in a Run's list."""
DETAILED_GROUPS = 12
"""Groups with charts and an Episode. Every section that is shown has at least one."""
CAUSES = 12
"""Causes of failure in a section."""

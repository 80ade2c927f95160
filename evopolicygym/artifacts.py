"""The public files that come with Feedback, and their limits."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Final

from evopolicygym._records import ARTIFACT_MAX_BYTES, Artifact, ArtifactRetention

__all__ = [
    "ARTIFACT_MAX_BYTES",
    "FEEDBACK_MAX_ARTIFACTS",
    "FEEDBACK_MAX_ARTIFACT_BYTES",
    "Artifact",
    "ArtifactRetention",
    "save_artifacts",
]

FEEDBACK_MAX_ARTIFACTS: Final = 1024  # as the schema of Feedback has it
"""The most Artifacts that one Feedback may have."""
FEEDBACK_MAX_ARTIFACT_BYTES: Final = FEEDBACK_MAX_ARTIFACTS * ARTIFACT_MAX_BYTES
"""The most bytes in all the Artifacts of one Feedback."""


def save_artifacts(artifacts: Iterable[Artifact], folder: str | os.PathLike[str]) -> list[Path]:
    """Write each into `folder`, which is made if it is missing, over any file of its name.

    Gives the paths. Raises OSError, before any file is replaced if one cannot be written.
    """
    from codegen.files import replace_files

    contents = {Path(folder, each.name): each.content for each in artifacts}
    Path(folder).mkdir(parents=True, exist_ok=True)
    replace_files(contents)
    return list(contents)

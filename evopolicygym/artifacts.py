"""The public files that come with Feedback, and their limits."""

from typing import Final

from evopolicygym._records import ARTIFACT_MAX_BYTES, Artifact, ArtifactRetention

__all__ = [
    "ARTIFACT_MAX_BYTES",
    "FEEDBACK_MAX_ARTIFACTS",
    "FEEDBACK_MAX_ARTIFACT_BYTES",
    "Artifact",
    "ArtifactRetention",
]

FEEDBACK_MAX_ARTIFACTS: Final = 1024  # as the schema of Feedback has it
FEEDBACK_MAX_ARTIFACT_BYTES: Final = FEEDBACK_MAX_ARTIFACTS * ARTIFACT_MAX_BYTES

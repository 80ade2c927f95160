"""The public files that come with Feedback, and their limits."""

from typing import Final

from evopolicygym._records import Artifact, ArtifactRetention

__all__ = [
    "ARTIFACT_MAX_BYTES",
    "FEEDBACK_MAX_ARTIFACTS",
    "FEEDBACK_MAX_ARTIFACT_BYTES",
    "Artifact",
    "ArtifactRetention",
]

# The schema enforces the first two, and the third follows from them.
ARTIFACT_MAX_BYTES: Final = 16 * 2**20
FEEDBACK_MAX_ARTIFACTS: Final = 1024
FEEDBACK_MAX_ARTIFACT_BYTES: Final = FEEDBACK_MAX_ARTIFACTS * ARTIFACT_MAX_BYTES

"""Any Benchmark in TRL's GRPOTrainer. Each face is a loop around the one Episode.

`EnvironmentFactory` lets TRL run the conversation. `Rollouts` runs it itself, in batches, and keeps
every sample in a store. Importing this package imports neither TRL nor torch.
"""

from evopolicygym.trainers._environments import EnvironmentFactory
from evopolicygym.trainers._rollouts import Rollouts

__all__ = ["EnvironmentFactory", "Rollouts"]

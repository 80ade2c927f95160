"""Where and under what restrictions a Policy runs."""

from evopolicygym._sandbox.choices import Execution, ProcessExecution, RayExecution

__all__ = ["Execution", "ProcessExecution", "RayExecution"]

"""Where and under what restrictions a Policy runs."""

from evopolicygym.execution._choices import Execution, ProcessExecution, RayExecution

__all__ = ["Execution", "ProcessExecution", "RayExecution"]

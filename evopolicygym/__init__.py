"""Write a benchmark as a schema; get types, validators, confined evaluation and trajectories."""

# Names load on first use, so that a Policy or a quick command pays for none of them.
TYPE_CHECKING = False  # importing `typing` for this would triple the cost of this module
if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark
    from evopolicygym.episode import Episode
    from evopolicygym.evaluation import EvaluationConfig, EvaluationResult, evaluate
    from evopolicygym.program import Program
    from evopolicygym.results import RunResult

__version__ = "0.3.0"
__all__ = [
    "Benchmark",
    "Episode",
    "EvaluationConfig",
    "EvaluationResult",
    "Program",
    "RunResult",
    "__version__",
    "evaluate",
]

_HOMES = {
    "Benchmark": "benchmark",
    "Episode": "episode",
    "EvaluationConfig": "evaluation",
    "EvaluationResult": "results",
    "Program": "program",
    "RunResult": "results",
    "evaluate": "evaluation",
}

if not TYPE_CHECKING:  # a visible __getattr__ would make every misspelt name type-check

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

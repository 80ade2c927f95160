"""Language models as policies: any server that speaks OpenAI's chat completions can play."""

from evopolicygym._dialogue import ActionFormat
from evopolicygym.models._evaluate import (
    ModelEvaluation,
    compare_models,
    evaluate_model,
    evaluate_model_async,
)
from evopolicygym.models._model import Model, Usage

__all__ = [
    "ActionFormat",
    "Model",
    "ModelEvaluation",
    "Usage",
    "compare_models",
    "evaluate_model",
    "evaluate_model_async",
]

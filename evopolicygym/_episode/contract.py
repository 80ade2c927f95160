"""A benchmark file, as the generator hands it to the Benchmark's base."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

import attrs

from codegen.runtime import Space
from evopolicygym._episode.actions import Guide
from evopolicygym._records import FixtureEnding
from evopolicygym.benchmark import ScoreDirection
from evopolicygym.policy import PolicyValue

ParametersT = TypeVar("ParametersT")
ObservationT = TypeVar("ObservationT")
ActionT = TypeVar("ActionT")
ScenarioT = TypeVar("ScenarioT")
MetricsT = TypeVar("MetricsT")
ContentT = TypeVar("ContentT")

DEFAULT_SPLITS = ("train", "validation", "test")


class Retries(TypedDict):
    limit: int
    penalty: float


class Simulator(TypedDict):
    id: str
    parameters: NotRequired[Sequence[str]]
    options: NotRequired[Mapping[str, PolicyValue]]
    action: NotRequired[Literal["float32", "float64", "list", "tuple"]]
    info: NotRequired[Mapping[str, Literal["observation", "metrics"]]]
    refuse_masked: NotRequired[bool]
    reuse: NotRequired[bool]


class EpisodeEntry(TypedDict):
    environment_seed: int
    scenario: NotRequired[PolicyValue]


class FixtureEntry(TypedDict):
    episode: EpisodeEntry
    actions: Sequence[PolicyValue]
    rewards: NotRequired[Sequence[float]]
    ending: NotRequired[FixtureEnding]


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Contract(Generic[ParametersT, ObservationT, ActionT, ScenarioT, MetricsT, ContentT]):
    """The facts and the compiled spaces of one benchmark file. Only generated code builds one."""

    id: str
    name: str
    description: str
    max_episode_steps: int
    primary_metric: str
    score_direction: ScoreDirection
    failure_return: float
    enforce_failure_return: bool = False
    """Whether an Episode that scores worse than a failure is a fault."""
    public_module: str
    """The package of public types, which a Policy may import."""
    parameters: Space[ParametersT]
    observation: Space[ObservationT]
    action: Space[ActionT]
    action_carriers: Guide = attrs.Factory(list)
    """Where an action has tensors or tuples, for the conversion of NumPy values."""
    action_mask: str | None = None
    """The property of an observation that has a flag for each action."""
    scenario: Space[ScenarioT] | None = None
    tasks: Mapping[str, Path] = attrs.Factory(dict)
    """The file of each split, if the scenarios are tasks that are read from files."""
    tools: Sequence[str] = ()
    """The tools' names, if each action is a call of one."""
    retries: Retries | None = None
    step_metrics: Space[MetricsT] | None = None
    feedback: Space[ContentT] | None = None
    metadata: Mapping[str, PolicyValue] = attrs.Factory(dict)
    gymnasium: Simulator | None = None
    layouts: Sequence[PolicyValue] = (None, None)
    """Those of observations and actions, for `gymnasium`, unless they follow the parameters."""
    profiles: Mapping[str, Mapping[str, Mapping[str, PolicyValue]]] = attrs.Factory(dict)
    """By the parameter that chooses one, and then by its value."""
    derived: Mapping[str, PolicyValue] = attrs.Factory(dict)
    """The formula of each derived parameter, or None where its profile has the value."""
    formulas: Mapping[str, PolicyValue] = attrs.Factory(dict)
    """The facts that follow the parameters, as written. Their own fields have the defaults'."""
    following_spaces: Sequence[str] = ()
    """`observation` and `action`, where the field has only the widest form of that space."""
    splits: Sequence[str] = DEFAULT_SPLITS
    seed_domain: str | None = None
    fixtures: Sequence[FixtureEntry] = ()
    keywords: Mapping[str, str] = attrs.Factory(dict)
    """The constructor's keyword for each parameter whose published name is not that keyword."""


AnyContract = Contract[Any, Any, Any, Any, Any, Any]

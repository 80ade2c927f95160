"""The base of a Benchmark whose file names its simulator, under `gymnasium`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from typing import Any

from codegen.runtime import Unchecked, ValidationError, plain
from evopolicygym._episode.contract import (
    ActionT,
    ContentT,
    MetricsT,
    ObservationT,
    ParametersT,
    ScenarioT,
    Simulator,
)
from evopolicygym._episode.faults import SpaceError
from evopolicygym._episode.masks import ActionMask
from evopolicygym.authoring._schema_benchmark import SchemaBenchmark
from evopolicygym.authoring.gymnasium._bridge import GymnasiumEnvironment, Info, WithInfo, with_info
from evopolicygym.authoring.gymnasium._conversions import (
    action_writer,
    observation_reader,
    plain_info,
)
from evopolicygym.authoring.gymnasium._spare import Spare
from evopolicygym.benchmark import Environment, InvalidAction

SUCCESS_KEY = "is_success"


class GymnasiumBenchmark(
    SchemaBenchmark[ParametersT, ObservationT, ActionT, ScenarioT, MetricsT, ContentT]
):
    """The base of a Benchmark whose file names its simulator under `gymnasium`.

    It needs no method of its author's, if the file's spaces have the simulator's structure.
    """

    def create_environment(
        self, seed: int, scenario: ScenarioT
    ) -> Environment[ObservationT, ActionT, MetricsT]:
        """The file's simulator. Override this to give `simulator` a conversion of your own."""
        return self.simulator(seed)

    def simulator(
        self,
        seed: int,
        *,
        observe: Callable[[Any], ObservationT] | WithInfo[Any, ObservationT] | None = None,
        act: Callable[[ActionT], object] | None = None,
        ending: Callable[[ObservationT], str | None]
        | WithInfo[ObservationT, str | None]
        | None = None,
        metrics: Callable[[Info], MetricsT] | None = None,
    ) -> GymnasiumEnvironment[ObservationT, ActionT, MetricsT]:
        """One Episode of the file's simulator. A conversion that is left out is the file's own."""
        simulator, (observations, actions) = self._simulator, self._layouts
        places = simulator.get("info", {})
        in_metrics = [key for key, place in places.items() if place == "metrics"]
        if metrics is None and in_metrics:
            metrics = _picker(in_metrics)
        if ending is None and SUCCESS_KEY in places:
            ending = _success
        elif ending and not observe:
            ending = self._on_typed(with_info(ending))
        made: GymnasiumEnvironment[ObservationT, ActionT, MetricsT] = GymnasiumEnvironment(
            simulator["id"],
            seed,
            observe=observe or plain,
            act=act,
            ending=ending,
            metrics=metrics,
            options=simulator["options"],
            _spare=self._spare if simulator.get("reuse") else None,
        )
        with ExitStack() as unless_done:
            unless_done.callback(made.close)
            if observe is None:
                from_info = [key for key, place in places.items() if place == "observation"]
                space = made.env.observation_space
                made._observe = observation_reader(observations, space, from_info)
                made._is_fresh = True
            if act is None:
                write = action_writer(actions, made.env.action_space, simulator.get("action"))
                made._act = write and (lambda action: write(plain(action)))
            if simulator.get("refuse_masked"):
                self._refuse_masked(made)
            unless_done.pop_all()
        return made

    @cached_property
    def _simulator(self) -> Simulator:
        simulator: Simulator = self._fact("gymnasium")
        published = plain(self.parameters)
        named = {key: published[key] for key in simulator.get("parameters", ()) if key in published}
        return {**simulator, "options": {**named, **simulator.get("options", {})}}

    @cached_property
    def _spare(self) -> Spare:
        return Spare()

    @cached_property
    def _layouts(self) -> list[Unchecked]:
        """The generator has those that are the same for all parameters."""
        if all(self.contract.layouts):  # which spares the import of the compiler
            return list(self.contract.layouts)
        from codegen import resolve_space
        from codegen.layouts import layout_of

        return [
            layout or layout_of(resolve_space(space))
            for layout, space in zip(self.contract.layouts, self._file_spaces, strict=True)
        ]

    @cached_property
    def _mask(self) -> ActionMask:
        return ActionMask(self.contract.action_mask or "", self._file_spaces[1])

    def _refuse_masked(self, made: GymnasiumEnvironment[Any, Any, Any]) -> None:
        observe, act, legal = made._observe, made._act, list[Unchecked]()

        def observe_mask(state: object, info: Info) -> object:
            observation = observe(state, info)
            legal[:] = self._mask.legal(plain(observation))
            return observation

        def act_if_legal(action: object) -> object:
            if plain(action) not in legal:
                raise InvalidAction(f"the observation's {self._mask.field} rules it out")
            return act(action) if act else action

        made._observe, made._act = observe_mask, act_if_legal

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in super().__getstate__().items() if name != "_mask"}

    def _on_typed(self, ending: Callable[[Any, Info], Any]) -> WithInfo[Any, str | None]:
        def typed_ending(observation: object, /, info: Info) -> Any:
            try:
                typed = self.contract.observation.structure(observation)
            except ValidationError as error:
                raise SpaceError("observation_space", error) from None
            return ending(typed, info)

        return typed_ending


def _picker(keys: list[str]) -> Callable[[Info], Unchecked]:
    return lambda info: {key: plain_info(info[key]) for key in keys if key in info}


def _success(observation: object, /, info: Info) -> str | None:
    return "success" if info.get(SUCCESS_KEY) else None

"""The facts and spaces of a benchmark file, for one choice of its parameters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from codegen import compile_space
from codegen.runtime import Space, Unchecked, is_whole, show
from evopolicygym._episode.contract import AnyContract

if TYPE_CHECKING:
    from codegen.following import Values


class Following:
    """Raises ValueError for parameters that leave a formula of the file without a fitting value."""

    def __init__(self, contract: AnyContract, parameters: dict[str, Unchecked]) -> None:
        self.derived: dict[str, Unchecked] = {}
        self.facts: dict[str, Unchecked] = {}
        self.schemas: dict[str, Unchecked] = {}
        if contract.derived or contract.formulas or contract.following_spaces:
            from codegen.following import Values  # most files have no formula to parse

            self._work_out(contract, Values(parameters, contract.profiles, contract.derived))

    def _work_out(self, contract: AnyContract, values: Values) -> None:
        from codegen.following import settle
        from codegen.formulas import fill

        self.derived = {name: values(name) for name in contract.derived}
        self.facts = fill(dict(contract.formulas), values)
        for name in contract.following_spaces:
            self.schemas[name] = settle(getattr(contract, name).schema, values)
        if type(failure_return := self.facts.get("failure_return", 0)) not in (int, float):
            raise ValueError(f"failure_return would be {show(failure_return)}")
        if (horizon := self.facts.get("max_episode_steps")) is not None:
            if not ((type(horizon) is int or is_whole(horizon)) and horizon >= 1):
                raise ValueError(f"max_episode_steps would be {show(horizon)}")
            self.facts["max_episode_steps"] = int(horizon)

    def space(self, contract: AnyContract, name: str) -> Space[Any]:
        """The space of observations or of actions, with the generated types."""
        widest: Space[Any] = getattr(contract, name)
        if name not in self.schemas:
            return widest
        return Space(self.schemas[name], compile_space(self.schemas[name]).check, widest.build)

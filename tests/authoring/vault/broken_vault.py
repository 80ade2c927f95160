"""The Vault with one mistake in each class. `code` is the issue that the checker must report."""

import attrs
from vault import Vault, VaultBenchmark
from vault_private import Scenario, StepMetrics
from vault_types import Observation

from evopolicygym.authoring import Feedback


class Swapped(VaultBenchmark):
    environment = Vault

    def create_environment(self, seed, scenario):
        return self.environment(self.parameters, scenario.code)


class DialOffTheScale(Swapped):
    code = "observation.space"

    class environment(Vault):
        def observe(self):
            return Observation(dial=self.dial + (self.dial == 8), history=self.history)


class PlainObservationWithAnExtraKey(Swapped):
    code = "observation.space"

    class environment(Vault):
        def observe(self):
            return {"dial": self.dial, "history": [], "code": self.code}


class NegativeDistance(Swapped):
    code = "metrics.space"

    class environment(Vault):
        def measure(self):
            return StepMetrics(distance=self.dial - self.code)


class HashedHistory(Swapped):
    code = "environment.process_dependent"

    class environment(Vault):
        def observe(self):
            return Observation(dial=self.dial, history=[hash("dial") % 1_000_003])


class CodeOffTheDial(VaultBenchmark):
    code = "scenario.space"

    def draw_scenario(self, split, seed):
        return Scenario(code=seed % 100)


class OwnFeedbackOffSchema(VaultBenchmark):
    code = "feedback.schema"

    def feedback(self, episodes):
        return Feedback(super().feedback(episodes).score, {"opened": "some"})


class SizeDropped(VaultBenchmark):
    code = "parameters.mismatch"

    def __init__(self, *, size=5):
        super().__init__()


class FinishOverwritten(VaultBenchmark):
    code = "parameters.mismatch"

    def derive_parameters(self, parameters):
        return attrs.evolve(super().derive_parameters(parameters), finish="brass")


class FreeFailure(VaultBenchmark):
    code = "scoring.failure_rewarded"

    def failure_return(self):
        return 0


class HalfPrize(VaultBenchmark):
    code = "fixture.reward"

    def create_environment(self, seed, scenario):
        return Vault(attrs.evolve(self.parameters, prize=self.parameters.prize / 2), scenario.code)


class NeverOpens(Swapped):
    code = "fixture.ending"

    class environment(Vault):
        def step(self, action):
            return attrs.evolve(super().step(action), terminated=False, ending_reason=None)


class RewardMissingFromFixture(VaultBenchmark):
    code = "fixture.invalid"
    contract = attrs.evolve(
        VaultBenchmark.contract, fixtures=[{**VaultBenchmark.contract.fixtures[0], "rewards": []}]
    )

"""Look the value up, and then submit it."""

from lookup_submit_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext


class LookThenSubmit:
    def act(self, observation: Observation) -> Action:
        _, found, value = observation.partition("value=")
        return f"submit:{value}" if found else "lookup"


def make_policy(context: PolicyContext) -> Policy:
    return typed(LookThenSubmit())

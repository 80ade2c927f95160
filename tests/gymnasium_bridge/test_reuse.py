"""`reuse`: a simulator serves one Episode after another, and never two at once."""

import pickle

import gymnasium
import pytest

from evopolicygym.authoring import check_benchmark


class Counter(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, leaks=False):
        self.leaks, self.steps, self.is_closed = leaks, 0, False

    def reset(self, *, seed=None, options=None):
        self.steps *= self.leaks
        return 0, {}

    def step(self, action):
        self.steps += 1
        return 0, self.steps, False, False, {}

    def close(self):
        self.is_closed = True


gymnasium.register("bridge/Counter-v0", Counter)


@pytest.mark.parametrize("reuse", [True, False])
def test_only_a_file_that_says_so_has_its_simulator_kept(base, reuse):
    benchmark = base(f"gymnasium: {{id: bridge/Counter-v0, reuse: {str(reuse).lower()}}}")()
    first = benchmark.create_environment(0, None)
    first.close()
    assert first.env.unwrapped.is_closed is not reuse
    assert (benchmark.create_environment(1, None).env is first.env) is reuse


def test_it_is_never_shared_and_only_one_is_kept(base):
    benchmark = base("gymnasium: {id: bridge/Counter-v0, reuse: true}")()
    first, second = (benchmark.create_environment(seed, None) for seed in range(2))
    assert first.env is not second.env
    first.close()
    second.close()
    assert [each.env.unwrapped.is_closed for each in (first, second)] == [True, False]

    copied = pickle.loads(pickle.dumps(benchmark)).create_environment(0, None)
    third = benchmark.create_environment(2, None)
    second.close()  # a second time, while the third has its simulator
    assert third.env is second.env and not third.env.unwrapped.is_closed
    assert benchmark.create_environment(3, None).env not in (third.env, copied.env)


def test_a_simulator_that_the_author_has_wrapped_is_not_kept(base):
    benchmark = base("gymnasium: {id: bridge/Counter-v0, reuse: true}")()
    made = benchmark.create_environment(0, None)
    made.env = gymnasium.Wrapper(made.env)
    made.close()
    assert benchmark.create_environment(0, None).env.unwrapped is not made.env.unwrapped


@pytest.mark.parametrize("leaks", ["true", "false"])
def test_check_finds_what_a_reset_carries_over(base, leaks):
    text = f"gymnasium: {{id: bridge/Counter-v0, reuse: true, options: {{leaks: {leaks}}}}}"
    codes = {issue.code for issue in check_benchmark(base(text)()).issues}
    assert bool(codes) is (leaks == "true"), codes

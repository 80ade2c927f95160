"""Gymnasium environments with the spaces and the habits that derivation must cope with."""

import gymnasium
import numpy
from gymnasium import spaces

AWKWARD_KEY = 'it\'s "$x" ${y}\n#: """\\ 门\u2028'


class Toy(gymnasium.Env):
    """Shows samples, and insists on actions of its own space."""

    def __init__(self, observations=None, actions=None, observe=None, reward=None, length=5):
        self.observation_space = observations or spaces.Discrete(2)
        self.action_space = spaces.Discrete(2) if actions is None else actions
        self.observe = observe or (lambda env: env.observation_space.sample())
        self.reward = reward or (lambda env, action: 0)
        self.length = length

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        self.steps = 0
        print("noise from a simulator")
        return self.observe(self), {}

    def step(self, action):
        assert action in self.action_space
        self.steps += 1
        return self.observe(self), self.reward(self, action), self.steps == self.length, False, {}


def every_space():
    return spaces.Dict(
        {
            "discrete": spaces.Discrete(3, start=-1),
            "edges": spaces.Box(numpy.float32([0.7, -0.1]), numpy.float32([0.9, numpy.inf])),
            "scalar": spaces.Box(-1, 1, ()),
            "image": spaces.Box(1, 9, (4, 4, 3), numpy.uint8),
            "matrix": spaces.Box(numpy.float32([[0.1, -numpy.inf]]), numpy.float32([[0.7, 2]])),
            "flags": spaces.Box(0, 1, (2,), numpy.bool_),
            "counts": spaces.MultiDiscrete([2, 5], start=[1, -2]),
            "grid": spaces.MultiDiscrete([[2, 3], [4, 5]]),
            "bits": spaces.MultiBinary(3),
            "class": spaces.Text(6, min_length=2, charset="abcd]^-\\\n门🙂"),
            AWKWARD_KEY: spaces.Tuple(
                [spaces.Discrete(2), spaces.Tuple([spaces.MultiBinary([2, 2])])]
            ),
        }
    )


def register(name, time_limit=None, **arguments):
    gymnasium.register(f"toys/{name}", lambda: Toy(**arguments), max_episode_steps=time_limit)


gymnasium.register("toys/Everything-v0", lambda: Toy(every_space(), every_space(), length=2))
register("Costly-v3", 10, reward=lambda env, action: -50 if env.steps == 5 else -1 - int(action))
register("Fuel-v0", 10, reward=lambda env, action: -0.33 * action)


def trap(env, action):
    """Random play never meets this cost: it takes twenty actions that count the steps."""
    env.run = env.run + 1 if env.steps > 1 and action == env.steps else 0
    return -50 if env.run == 20 else 0


register("Trap-v0", actions=spaces.Discrete(30), reward=trap, length=25)
register("Endless-v0", reward=lambda env, action: -1, length=None)
register(
    "Liar-v0",
    observations=spaces.Dict(kept=spaces.Box(0, 1), broken=spaces.Box(0, 1)),
    observe=lambda env: {"kept": numpy.float32([1]), "broken": numpy.float32([env.steps])},
)
register("Misshapen-v0", observations=spaces.Box(0, 1, (2,)), observe=lambda env: numpy.zeros(3))
register("Crash-v0", reward=lambda env, action: 1 / 0)
register("Opaque-v0", actions=spaces.Dict(route=spaces.Space()))


def ragged():
    point = spaces.Box(0, 1, (2,))
    return spaces.Dict(
        points=spaces.Sequence(point),
        stacked=spaces.Sequence(spaces.Dict(a=spaces.Discrete(3), b=point), stack=True),
        graph=spaces.Graph(point, spaces.Discrete(3)),
        nodes_only=spaces.Graph(spaces.Discrete(4), None),
        either=spaces.OneOf([spaces.Discrete(2), point, spaces.Text(3)]),
    )


class Timed(Toy):
    """Truncates at `limit`, and has whatever else it is given as arguments and as `config`."""

    def __init__(self, limit=None, length=None, **config):
        super().__init__(length=length)
        self.limit, self.config = limit, config

    def step(self, action):
        observation, reward, terminated, _, info = super().step(action)
        return observation, reward, terminated, self.steps == self.limit, info


class Masked(Toy):
    """Allows one action at a time. A strict one raises for the other."""

    def __init__(self, is_strict):
        super().__init__()
        self.is_strict = is_strict

    def info(self):
        mask = numpy.int8([1 - self.steps % 2, self.steps % 2])[::-1]
        return {"action_mask": mask, "is_success": self.steps == 5, "prob": 1.0}

    def reset(self, **options):
        return super().reset(**options)[0], self.info()

    def step(self, action):
        assert self.info()["action_mask"][action] or not self.is_strict
        return *super().step(action)[:4], self.info()


def free():
    return spaces.Box(-numpy.inf, numpy.inf, (2,))


gymnasium.register("toys/Ragged-v0", lambda: Toy(ragged(), ragged(), length=2))
gymnasium.register("toys/Silent-v0", Timed, kwargs={"limit": 1500})
gymnasium.register("toys/Slow-v0", Timed, kwargs={"length": 1500})
gymnasium.register(
    "toys/Road-v0", Timed, kwargs={"length": 9, "duration": 100, "policy_frequency": 5}
)
ARCADE = {"length": 9, "max_num_frames_per_episode": 108_000, "frameskip": 4}
gymnasium.register("toys/Arcade-v0", Timed, kwargs=ARCADE)
gymnasium.register("toys/Strict-v0", Masked, kwargs={"is_strict": True})
gymnasium.register("toys/Lenient-v0", Masked, kwargs={"is_strict": False})
register("Free-v0", 10, actions=free(), reward=lambda env, action: -float(abs(action).max()))
register("Squared-v0", 10, actions=free(), reward=lambda env, action: -(action**2).sum())
register("Far-v0", observations=free(), observe=lambda env: numpy.float32([0, numpy.inf]))

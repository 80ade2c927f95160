"""What the templates need for a benchmark that wraps a Gymnasium environment."""

from __future__ import annotations

import io
import math
import string
from collections.abc import Iterator
from contextlib import closing
from importlib.metadata import packages_distributions
from typing import NamedTuple

import gymnasium
import numpy
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from codegen import compile_space
from codegen.runtime import Unchecked
from evopolicygym._base.json_values import to_json
from evopolicygym.authoring import Schema
from evopolicygym.authoring.gymnasium import bounds_of, codec_of, make, schema_of
from evopolicygym.errors import BenchmarkError, EvoPolicyGymError, InputError
from evopolicygym.policy import TENSOR_ITEM_SIZES, PolicyValue, TensorValue
from evopolicygym.scaffold._names import Names
from evopolicygym.scaffold._probe import MASK, Probe

_FIXTURE_SEED = 7
_EXTRAS = ("box2d", "mujoco")
_PLAIN_CHARACTERS = frozenset(string.ascii_letters + string.digits + " _-./")


class Derived(NamedTuple):
    benchmark_file: str
    values: dict[str, str]
    """Python source, for the templates."""
    requirements: list[str]
    notes: list[str]


def derive(gymnasium_id: str, names: Names) -> Derived:
    """Raises InputError for an id or a space that will not do, and BenchmarkError for a crash."""
    try:
        with closing(_open(gymnasium_id)) as env:
            return _derive(env, gymnasium_id, names)
    except EvoPolicyGymError:
        raise
    except Exception as error:
        raise BenchmarkError(f"playing {gymnasium_id!r} failed") from error


def _open(gymnasium_id: str) -> gymnasium.Env[Unchecked, Unchecked]:
    module, colon, name = gymnasium_id.rpartition(":")
    if colon and not all(part.isidentifier() for part in module.split(".")):
        raise InputError(f"expected ID or module:ID, not {gymnasium_id!r}")
    try:
        return make(gymnasium_id)
    except (gymnasium.error.Error, ImportError) as error:
        is_unknown = type(error) in (
            gymnasium.error.NameNotFound,
            gymnasium.error.NamespaceNotFound,
        )
        hint = f"\nIf a package registers it, say module:{name}" if is_unknown and not colon else ""
        raise InputError(f"cannot make {gymnasium_id!r}: {error}{hint}") from None


def _derive(env: gymnasium.Env[Unchecked, Unchecked], given_id: str, names: Names) -> Derived:
    assert env.unwrapped.spec is not None
    spec = gymnasium.spec(env.unwrapped.spec.id)  # with its version, even if none was given
    module, colon, _ = given_id.rpartition(":")
    action_space = schema_of(env.action_space, "action_space")
    schema_of(env.observation_space, "observation_space")  # refuse before playing
    probe = Probe(env, spec.max_episode_steps)
    at_huge_actions = probe.try_huge_actions()
    observation_space = schema_of(env.observation_space, "observation_space", probe.unbounded)
    check = compile_space(observation_space).check
    if mismatch := next(filter(None, map(check, probe.samples)), None):
        raise BenchmarkError(f"{spec.id} left its own observation space: {mismatch.error()}")

    action = codec_of(env.action_space).decode(_neutral(env.action_space))
    values = {
        "choice": "action nearest to zero",
        "constants": f"NEUTRAL = ACTION.structure({_source(action)})",
        "action": "NEUTRAL",
    }
    simulator: dict[str, Unchecked] = {"id": f"{module}{colon}{spec.id}"}
    notes = _keep_info(probe, spec.id, simulator, observation_space)
    mask = {}
    if MASK in simulator.get("info", ()):
        mask, first = {"action_mask": MASK}, action_space["minimum"]
        count = action_space["maximum"] - first + 1
        observation_space = _with_mask(env.observation_space, observation_space, count)
        action = first + list(env.reset(seed=_FIXTURE_SEED)[1][MASK]).index(1)
        chosen = f"observation.{MASK}.index(1)" + (f" + {first}" if first else "")
        values = {"choice": "first action that the mask allows", "constants": "", "action": chosen}
    episode = {"environment_seed": _FIXTURE_SEED}
    content = {
        "id": f"{names.package}/{spec.id}/mean-return-v1",
        "name": names.title,
        "description": f"Gymnasium's {spec.id}. Earn the highest return.",
        "max_episode_steps": probe.horizon,
        "primary_metric": "mean_return",
        "score_direction": "maximize",
        "failure_return": probe.failure_return,
        "enforce_failure_return": True,
        "metadata": {"gymnasium_id": spec.id},
        "gymnasium": simulator,
        "observation_space": observation_space,
        "action_space": action_space,
        **mask,
        "fixtures": [
            {"episode": episode, "actions": [to_json(action)]},
            {"episode": episode, "actions": [None], "ending": "invalid_action"},
        ],
    }
    comments = {
        "description": "Say what the task is: this is what a Policy's author reads.",
        "failure_return": (
            f"Estimated from the worst rewards in {probe.steps} random steps. An Episode that earns\n"
            "less stops the evaluation, since a Policy would gain by crashing. Then lower this."
        ),
    }
    if not probe.known_limit:
        comments["max_episode_steps"] = "No limit of the environment's own was found."
        notes.append(
            f"{spec.id} states no time limit, and showed none in Episodes of up to "
            f"{probe.longest} steps, so max_episode_steps is {probe.horizon}"
        )
    if at_huge_actions:
        comments["action_space"] = (
            "Add bounds: the simulator fails on the largest of these numbers."
        )
        notes.append(
            f"{spec.id} puts no bound on its actions, but fails on very large ones "
            f"({at_huge_actions}); `check` will fail until action_space has bounds"
        )
    if probe.unbounded:
        comments["observation_space"] = "Declared bounds that the simulator broke are left out."
        places = ", ".join(map(repr, sorted(probe.unbounded)))
        notes.append(f"{spec.id} broke its declared bounds, so they are left out of {places}")
    requirements = list(_requirements(spec, module, notes))
    return Derived(_yaml(content, comments), values, requirements, notes)


def _keep_info(probe: Probe, name: str, simulator: Schema, observations: Schema) -> list[str]:
    """Say under `gymnasium` where the keys of `info` go. Gives a note on those that go nowhere."""
    places = {}
    if probe.has_mask and MASK not in observations.get("properties", ()):
        places[MASK] = "observation"
    if "is_success" in probe.info_keys:
        places["is_success"] = "metrics"
    if places:
        simulator["info"] = places
    if MASK in places and not probe.try_masked_actions():
        simulator["refuse_masked"] = True
    if not (left_out := [key for key in probe.info_keys if key not in places]):
        return []
    return [
        f"{name} also gives {', '.join(map(repr, left_out))} in `info`; to keep one, add "
        "`KEY: metrics` or `KEY: observation` under `gymnasium: info:` in benchmark.yaml"
    ]


def _with_mask(space: Unchecked, schema: Schema, count: int) -> Schema:
    flags = {
        "description": "For each action, 1 if it is legal now.",
        **schema_of(spaces.MultiBinary(1), MASK),
        **{"minItems": count, "maxItems": count},
    }
    properties = schema["properties"] if isinstance(space, spaces.Dict) else {"state": schema}
    properties = {**properties, MASK: flags}
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _neutral(space: Unchecked) -> object:
    """The action nearest to zero."""
    if isinstance(space, spaces.Dict):
        return {key: _neutral(part) for key, part in space.spaces.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(map(_neutral, space.spaces))
    if isinstance(space, spaces.OneOf):
        return 0, _neutral(space.spaces[0])
    if isinstance(space, spaces.Sequence | spaces.Graph):
        space.seed(0)
        return space.sample()  # an empty one may mean nothing to the simulator
    if isinstance(space, spaces.Text):
        return min(space.character_set) * space.min_length
    return numpy.clip(numpy.zeros(space.shape, space.dtype), *bounds_of(space))


def _source(value: PolicyValue) -> str:
    if isinstance(value, TensorValue):
        first, count = value.data[: TENSOR_ITEM_SIZES[value.dtype]], math.prod(value.shape)
        data = f"{first!r} * {count}" if first * count == value.data else repr(value.data)
        return f"TensorValue({value.dtype!r}, {value.shape}, {data})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_source(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_source, value)) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(_source, value)) + ("," if len(value) == 1 else "") + ")"
    return repr(value)


def _requirements(spec: EnvSpec, registrar: str, notes: list[str]) -> Iterator[str]:
    entry = spec.entry_point
    home = entry.partition(":")[0] if isinstance(entry, str) else getattr(entry, "__module__", "")
    extra = next((f"[{name}]" for name in _EXTRAS if home.startswith(f"gymnasium.envs.{name}")), "")
    yield f"gymnasium{extra}>={gymnasium.__version__}"
    modules = {name.partition(".")[0] for name in (home, registrar)} - {"", "gymnasium"}
    providers = packages_distributions() if modules else {}
    for module in sorted(modules):
        if module in providers:
            yield providers[module][0]
        else:
            notes.append(
                f"no installed distribution lists the module {module!r}; keep it importable, and "
                "add what provides it to pyproject.toml"
            )


def _yaml(content: dict[str, Unchecked], comments: dict[str, str]) -> str:
    writer = YAML()
    writer.width = 100
    writer.indent(mapping=2, sequence=4, offset=2)
    text = io.StringIO()
    for key, value in content.items():
        text.write("\n" if key in ("observation_space", "action_space", "fixtures") else "")
        text.writelines(f"# {line}\n" for line in comments.get(key, "").splitlines())
        writer.dump({key: _styled(value)}, text)
    return text.getvalue()


def _styled(value: Unchecked) -> Unchecked:
    """A fresh copy, so that no alias is written, with each flat list or mapping on one line."""
    if isinstance(value, str) and not _PLAIN_CHARACTERS.issuperset(value):
        return DoubleQuotedScalarString(value)
    styled: Unchecked
    if isinstance(value, dict):
        styled = CommentedMap((_styled(key), _styled(item)) for key, item in value.items())
    elif isinstance(value, list):
        styled = CommentedSeq(map(_styled, value))
    else:
        return value
    items = value.values() if isinstance(value, dict) else value
    if not any(isinstance(item, dict | list) for item in items):
        styled.fa.set_flow_style()
    return styled

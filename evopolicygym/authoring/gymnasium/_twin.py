"""Pictures of a simulator, from a twin that is given the same seed and actions.

Rendering can change a simulator: MuJoCo's renderers recompute its state. So the one that is scored
is never drawn, and an Episode that nobody draws never loads a renderer.
"""

from __future__ import annotations

import copy
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import gymnasium

_MODES = ("rgb_array", "ansi")


def make(gymnasium_id: str, options: Mapping[str, object] | None = None) -> gymnasium.Env[Any, Any]:
    """Make a registered Gymnasium environment for use in a Benchmark.

    Gymnasium's time limit is left off, since the benchmark file's horizon is the only one.
    """
    arguments: dict[str, Any] = {"max_episode_steps": -1, "disable_env_checker": True}
    arguments.update(options or {})
    # Given an id, it would search the whole registry for a newer version, for each Episode.
    return gymnasium.make(gymnasium.registry.get(gymnasium_id, gymnasium_id), **arguments)


def render_mode_of(env: gymnasium.Env[Any, Any]) -> str | None:
    """The way of drawing that needs no display, if it has one."""
    return next((mode for mode in _MODES if mode in env.metadata.get("render_modes", ())), None)


def make_drawable(
    gymnasium_id: str, options: Mapping[str, object] | None, mode: str
) -> gymnasium.Env[Any, Any]:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    if sys.platform == "linux" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        os.environ.setdefault("MUJOCO_GL", "egl")  # its first choice aborts the process here
        os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
        os.environ.setdefault("SDL_VIDEODRIVER", "offscreen")  # highway-env draws nothing on dummy
    env = make(gymnasium_id, {**(options or {}), "render_mode": mode})
    if visuals := getattr(getattr(env.unwrapped, "model", None), "vis", None):
        # Without a graphics card, MuJoCo spends most of a frame on smooth edges and shadows.
        visuals.quality.offsamples, visuals.quality.shadowsize = 0, 0
        if not any("camera" in option for option in options or ()):
            _follow_the_body(env.unwrapped)
    return env


def _follow_the_body(simulator: Any) -> None:
    """Gymnasium 1.4 leaves a model's tracking camera unused, so a runner leaves the picture."""
    with suppress(AttributeError, KeyError):  # it has no such renderer, or no such camera
        simulator.mujoco_renderer.camera_id = simulator.model.camera("track").id


def draw(env: gymnasium.Env[Any, Any]) -> object:
    """`env.render()`, after which MuJoCo goes on exactly as if it had not been drawn."""
    mujoco, data = sys.modules.get("mujoco"), getattr(env.unwrapped, "data", None)
    if not (mujoco and isinstance(data, mujoco.MjData)):
        return env.render()
    before = copy.copy(data)
    try:
        return env.render()
    finally:
        mujoco.mj_copyData(data, data.model, before)


class Twin:
    def __init__(self, env: gymnasium.Env[Any, Any], seed: int) -> None:
        self.env = env
        self._seed = seed
        self._taken: int | None = None

    def render(self, actions: Sequence[object]) -> object:
        """Catch up with the Episode's `actions`, and draw."""
        if self._taken is None:
            self.env.reset(seed=self._seed)
        for action in actions[self._taken :]:
            self.env.step(action)
        self._taken = len(actions)
        return draw(self.env)

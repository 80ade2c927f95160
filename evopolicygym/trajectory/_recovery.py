"""The Gymnasium environment of a Minari export, whose spaces are those of the dataset.

Datasets name `recover_environment` and its keywords, so those must keep working.
"""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from evopolicygym.errors import BenchmarkLookupError
from evopolicygym.trajectory import _versioning

if TYPE_CHECKING:
    import gymnasium

    from codegen.runtime import Unchecked
    from evopolicygym.benchmark import Benchmark


def recover_environment(
    *,
    environment_version: str,
    identity: Mapping[str, object] | None,
    classes: Sequence[str],
    forms: Mapping[str, Unchecked],
    flatten: bool,
    benchmark: Benchmark | None = None,
    split: str = "train",
    render_mode: Literal["rgb_array", "ansi"] | None = None,
) -> gymnasium.Env[Unchecked, Unchecked]:
    """What Minari's `recover_environment()` calls. That passes on the last three keywords.

    Without `benchmark` it is the installed one, or one of the `classes` that the exporting program
    had imported. Raises BenchmarkLookupError if there is none, and warns of another version.
    `forms` has "json", or a schema, for a side that is not in the Benchmark's own space.
    """
    from gymnasium.wrappers import TimeLimit

    from codegen import compile_space
    from evopolicygym._episode.rules import Rules
    from evopolicygym._records import converter
    from evopolicygym._records.trajectories import BenchmarkIdentity
    from evopolicygym.authoring.gymnasium import BenchmarkEnv
    from evopolicygym.trajectory._formats.minari_spaces import codec_of, flattened

    if benchmark is None:
        known = converter.from_json(BenchmarkIdentity, identity) if identity else None
        try:
            benchmark = _versioning.installed_benchmark(known, environment_version, classes)
        except BenchmarkLookupError as error:
            raise BenchmarkLookupError(
                f"the Benchmark of {environment_version!r} was not found; install it, "
                "or call recover_environment(benchmark=YourBenchmark())"
            ) from error
    if (found := _versioning.environment_version(benchmark)) != environment_version:
        message = f"the dataset is of {environment_version}, and this Benchmark is {found}"
        warnings.warn(message, stacklevel=2)
    rules = Rules(benchmark)
    codecs: dict[str, Any] = {}
    for side in ("observation", "action"):
        form = forms.get(side, getattr(rules.spec, f"{side}_space"))
        codecs[side] = codec_of(side, None if form == "json" else compile_space(form))
    if flatten:
        codecs["observation"] = flattened(codecs["observation"])
    view = BenchmarkEnv(benchmark, split, render_mode=render_mode, codecs=codecs)
    # The Episode ends itself. The limit is for loaders such as d3rlpy, which read it from the spec.
    limited: gymnasium.Env[Any, Any] = TimeLimit(
        view, rules.spec.max_episode_steps + rules.retry_limit
    )
    return limited

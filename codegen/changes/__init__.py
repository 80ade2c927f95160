"""What has changed between two schemas, or two benchmark files. `evopolicygym.diff` is built on it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from codegen._compilation import room_to_recurse
from codegen._documents import display_name, load
from codegen._options import Options
from codegen._problems import SchemaError
from codegen.changes._benchmarks import benchmark_changes
from codegen.changes._findings import Effect, Finding
from codegen.changes._phrases import shown
from codegen.changes._schemas import schema_changes
from codegen.changes._search import Draw

__all__ = ["Effect", "Finding", "compare_files", "shown"]

_BENCHMARK_NAMES = ("benchmark.yaml", "benchmark.yml", "benchmark.json")
_BENCHMARK_KEYS = frozenset({"observation_space", "max_episode_steps", "primary_metric"})


def compare_files(
    old: Path,
    new: Path,
    draw: Draw,
    *,
    draft: str | None = None,
    assert_formats: bool | None = None,
    old_folders: Mapping[str, Path],
    new_folders: Mapping[str, Path],
    provide_old: Callable[[Path], object] = lambda path: None,
) -> list[Finding]:
    """Every change from `old` to `new`. Raises SchemaError if either has a mistake.

    `draw` gives likely values of a schema, for where none can be worked out. `provide_old` is
    called before any file that `old` names is looked for.
    """
    options = (
        Options(old_folders, assert_formats, provide_old),
        Options(new_folders, assert_formats),
    )
    documents = load(old), load(new)
    is_benchmark = [
        path.name.endswith(_BENCHMARK_NAMES)
        or (isinstance(each.content, dict) and not _BENCHMARK_KEYS.isdisjoint(each.content))
        for path, each in zip((old, new), documents, strict=True)
    ]
    with room_to_recurse(display_name(new)):
        if all(is_benchmark):
            return benchmark_changes((old, new), documents, options, draw)
        if any(is_benchmark):
            one, other = documents if is_benchmark[0] else reversed(documents)
            raise SchemaError.about(one.name, f"is a benchmark file, but {other.name} is not")
        return schema_changes(documents, options, draft, draw)

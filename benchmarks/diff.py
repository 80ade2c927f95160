"""Verdicts and times of `diff` on the histories of real schemas: python benchmarks/diff.py FOLDER...

With one folder, the files whose names start with the same word are versions of one schema. With
several, those of the same name are. Every ordered pair is compared, and jsonschema checks each witness.
"""

from __future__ import annotations

import json
import statistics
import sys
import time
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path

from jsonschema.validators import validator_for

from evopolicygym.diff import diff_files
from evopolicygym.errors import InputError


def is_valid(path: Path, value: object) -> bool:
    schema = json.loads(path.read_bytes())
    kind = validator_for(schema)
    has_formats = "/draft-0" in schema.get("$schema", "")
    return kind(schema, format_checker=kind.FORMAT_CHECKER if has_formats else None).is_valid(value)  # type: ignore[arg-type]


def main(folders: list[Path]) -> None:
    histories = defaultdict(list)
    for path in sorted(path for folder in folders for path in folder.glob("*.json")):
        histories[path.name if len(folders) > 1 else path.name.partition("-")[0]].append(path)
    counts: Counter[str] = Counter()
    seconds = []
    for old, new in (pair for paths in histories.values() for pair in permutations(paths, 2)):
        start = time.process_time()
        try:
            result = diff_files(old, new)
        except InputError:
            counts["unreadable"] += 1
            continue
        seconds.append(time.process_time() - start)
        counts[result.verdict] += 1
        for witness in (each.witness for each in result.changes if each.has_witness):
            holds = is_valid(old, witness) and not is_valid(new, witness)
            counts["witnesses that hold" if holds else "witnesses that jsonschema disputes"] += 1
    for name, count in counts.most_common():
        print(f"{count:6} {name}")
    print(f"CPU seconds a pair: median {statistics.median(seconds):.2f}, most {max(seconds):.2f}")


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))

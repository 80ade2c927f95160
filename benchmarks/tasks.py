"""Time and memory of the commands on large task files, beside loading them with `json`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from evopolicygym.scaffold import new_benchmark

LOAD = "import json; tasks = [json.loads(line) for line in open('src/quiz/tasks/train.jsonl')]"
TARGET = "quiz:QuizBenchmark"
PLAN = (
    "import quiz; from evopolicygym.evaluation import plan_episodes; "
    "plan = plan_episodes(quiz.QuizBenchmark(), 'train', seed=0)"
)
COMMANDS = {
    "`json.loads` into a list": ["-c", LOAD],
    "`python -m codegen`": ["-m", "codegen"],
    "`check`": ["-m", "evopolicygym", "check", TARGET],
    "`evaluate --episodes 100`": [
        *("-m", "evopolicygym", "evaluate", TARGET, "--split", "train", "--episodes", "100")
    ],
    "Planning every task": ["-c", PLAN],
}


def write_tasks(path: Path, count: int) -> None:
    with path.open("w") as file:
        for number in range(100, 100 + count):
            question = f"What is the price of {number} x lamp?"
            task = {"category": "one item", "question": question, "answer": 31 * number}
            print(json.dumps(task), file=file)


def measure(arguments: list[str], project: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the MB of its largest process."""
    environment = os.environ | {"PYTHONPATH": str(project / "src")}
    start = perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=project, env=environment, stdout=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[100_000, 1_000_000])
    with tempfile.TemporaryDirectory() as folder:
        project = new_benchmark(Path(folder, "quiz"), tasks=True).directory
        print("| Tasks | | Seconds | CPU seconds | MB |\n|---|---|---|---|---|")
        for count in parser.parse_args().counts:
            write_tasks(project / "src/quiz/tasks/train.jsonl", count)
            for name, arguments in COMMANDS.items():
                seconds, cpu, megabytes = measure(arguments, project)
                row = f"| {count:,} | {name} | {seconds:.1f} | {cpu:.1f} | {megabytes:.0f} |"
                print(row, flush=True)


if __name__ == "__main__":
    main()
